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
kill_once broken/text.checkpoint text
"$root/run" paper --small --out broken
cmp unbroken/adapter/adapter_model.safetensors broken/adapter/adapter_model.safetensors
cmp unbroken/report.md broken/report.md
ls broken/budgets.png broken/needles.png
if "$root/run" paper --out full --device cuda:99 2>said; then exit 1; fi
grep 'cuda:99 does not work' said
ldd "$root/.cache/paper/torch/lib/libocrmem_torch.so" | grep 'libtorch_cuda.so => /'

# The parts that need the experiment's packages.
PYTHONPATH=$root/tools:$root/.cache/paper:$build/python PATH=$build/bin:$PATH \
  pytest -q -p no:cacheprovider "$root/tests/slow/test_paper.py"

# The runner for AppWorld calls only what its package has.
python3 -m venv world
world/bin/pip install --quiet appworld==0.1.3.post1
PATH=$build/bin:$PATH world/bin/pytest -q -p no:cacheprovider "$root/tests/tools/test_tasks.py" -k appworld | grep '^2 passed'
