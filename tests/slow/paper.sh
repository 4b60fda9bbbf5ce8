# The small mode of ./run paper gives the same report after a kill, in training and after it.
"$root/run" paper --small --out unbroken
kill_once() {
  setsid "$root/run" paper --small --out broken &
  until [ -e "$1" ]; do kill -0 $! && sleep 0.05 || exit 1; done
  kill -9 "-$!"
  wait $! || true
  [ ! -e "broken/$2.json" ]
}
kill_once broken/adapter.checkpoint train
kill_once broken/untuned.json needles
"$root/run" paper --small --out broken
cmp unbroken/adapter/adapter_model.safetensors broken/adapter/adapter_model.safetensors
cmp unbroken/report.md broken/report.md
ls broken/budgets.png broken/needles.png
if "$root/run" paper --out full 2>said; then exit 1; fi
grep 'hotpot_train_v1.1.json is missing' said

# The runner for AppWorld calls only what its package has.
python3 -m venv world
world/bin/pip install --quiet appworld==0.1.3.post1
PATH=$build/bin:$PATH world/bin/pytest -q -p no:cacheprovider "$root/tests/tools/test_tasks.py" -k appworld | grep '^2 passed'
