# The real Claude Code, from its makers' package, against a scripted model on loopback.
python3 -m venv venv
if venv/bin/pip install --quiet claude-agent-sdk pytest; then
  PATH=$build/bin:$PATH PYTHONPATH=$root/tests/support venv/bin/pytest -q -p no:cacheprovider "$root/tests/slow/test_claude_code.py"
else
  echo "skipped: claude-agent-sdk cannot be installed here"
fi
