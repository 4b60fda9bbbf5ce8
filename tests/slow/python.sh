# The wheel that pip builds from git is small and self-contained, and works with no torch. With its
# extras, it then meets torch, the real frameworks, the official MCP client and Chromium.
tests=$root/tests/front/python
at_most_megabytes() {
  size=$(du -s --block-size=1MB "$2" | cut -f 1)
  echo "$2: $size MB"
  [ "$size" -le "$1" ]
}

python3 -m venv tools
tools/bin/pip install --quiet auditwheel
tools/bin/pip wheel --quiet --no-deps "git+file://$root"
at_most_megabytes 50 ocrmem-*-manylinux_2_28_*.whl
tools/bin/auditwheel show --json ocrmem-*.whl | grep -E '"overall_tag": "manylinux_2_(17|2[4-8])_'

python3 -m venv light
PATH=$scratch/light/bin:$PATH sh -c "$(grep -m 1 '^pip install' "$root/docs/python.md")"
at_most_megabytes 150 light
light/bin/pip install --quiet pytest
PATH=$scratch/light/bin:$PATH pytest -q -p no:cacheprovider \
  "$tests/test_bank.py" "$tests/test_manual.py" "$tests/test_options.py"
if grep -rlaF /.env/ light/lib/*/site-packages/ocrmem; then exit 1; fi
# The system's certificates are found with no setting.
env -u SSL_CERT_FILE -u SSL_CERT_DIR -u CURL_CA_BUNDLE HF_HOME="$scratch/hub" \
  light/bin/ocrmem models pull minilm 2>/dev/null
light/bin/ocrmem add --bank ocrmem.db valve
HF_HOME=$scratch/hub light/bin/ocrmem recall --encoder minilm valve 2>&1 | grep -F 'ocrmem[torch]'

python3 -m venv full
full/bin/pip install --quiet "$(echo ocrmem-*.whl)[torch,langchain,openai-agents]" langchain-anthropic langchain-openai mcp playwright pytest
(cd "$root" && mypy --python-executable "$scratch/full/bin/python" src/front/python/ocrmem)
HF_HOME=$scratch/hub PATH=$scratch/full/bin:$PATH PYTHONPATH=$root/tests/support pytest -q -p no:cacheprovider "$tests" --ignore "$tests/test_manual_scripts.py"
PATH=$scratch/full/bin:$PATH OCRMEM_SLOW=pip OCRMEM_WHEEL=$(echo "$scratch"/ocrmem-*.whl) \
  pytest -q -p no:cacheprovider "$tests/test_manual_scripts.py"
