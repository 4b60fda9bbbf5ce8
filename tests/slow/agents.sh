# The real Claude Code and Codex, from their makers' packages, against a scripted model on loopback.
python3 -m venv venv
if venv/bin/pip install --quiet claude-agent-sdk openai-codex-cli-bin pytest; then
  PATH=$build/bin:$PATH PYTHONPATH=$root/tests/support venv/bin/pytest -q -p no:cacheprovider \
    "$root/tests/slow/test_claude_code.py" "$root/tests/slow/test_agents.py"
else
  echo "skipped: the agents cannot be installed here"
fi
