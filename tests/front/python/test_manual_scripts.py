"""Runs the manual's `sh` blocks, in which every command must succeed.

Only what a reader would fill in is replaced. There is no GPU, so the CPU stands in for it. The blocks
that install, compile or download take minutes, and run when OCRMEM_SLOW names their kind.
"""

import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest
import stand_ins
from test_manual import NO_AGENTS, PAGES, ROOT, make_home

BUILD = pathlib.Path(shutil.which("ocrmem")).parents[1]
TRAIN = ROOT.parent / "shared/data"
KINDS = {"pip": "pip install", "tools": r"cmake |\./run |models pull|tools/training"}
BLOCKS = [
    pytest.param(block, id=f"{page.relative_to(ROOT)}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S), 1)
]


def fill_home(home):
    make_home(home)
    for name in "tools", "src", "cmake", "include":
        (home / name).symlink_to(ROOT / name)
    shutil.copy(ROOT / "examples/logs/claude-code.jsonl", home / "session.jsonl")
    shutil.copy(ROOT / "examples/embed.c", home)
    (home / "test_task").mkdir()
    shutil.copy(ROOT / "tests/fixtures/mind2web.json", home / "test_task")
    facts = [
        f"The {thing} is in bay {n}." for n, thing in enumerate(["pump", "gate", "valve", "door"])
    ]
    steps = [{"id": str(n), "text": fact} for n, fact in enumerate(facts)]
    query = {"text": "where is the pump?", "evidence": ["0"], "answer": "bay 0"}
    (home / "cases.jsonl").write_text(json.dumps({"id": "c", "steps": steps, "queries": [query]}))
    question = {
        "_id": "q",
        "question": query["text"],
        "answer": "bay 0",
        "context": [["Depot", facts]],
    }
    for name in "hotpot_train_v1.1.json", "hotpot_dev_distractor_v1.json":
        (home / name).write_text(json.dumps([question | {"supporting_facts": [["Depot", 0]]}]))


# Cases are made from the whole sets, but training sees only each file's start.
TRAIN_BRIEFLY = """ocrmem() {
  local words=()
  for word; do
    case $word in
      */runs/*.jsonl) head -n 100 "$word" >"start-${word##*/}"; word=start-${word##*/} ;;
      *.jsonl) head -n 2 "$word" >"start-${word##*/}"; word=start-${word##*/} ;;
    esac
    words+=("$word")
  done
  command ocrmem "${words[@]}"
}
"""


def variables_of_model_card(home):
    if not TRAIN.exists():
        pytest.skip(f"{TRAIN} is absent")
    logs = [TRAIN / f"runs/train/{n}.jsonl" for n in ("claude-code", "swe", "retail", "airline")]
    with logs[0].open() as lines:
        first, second = [s for s in map(json.loads, lines) if s["role"] == "user"][:2]
    prompts = [
        {"label": "helps", "wants": [first["text"][:20]], "text": first["text"]},
        {"label": "quiet", "step": second["id"]},
    ]
    (home / "prompts.jsonl").write_text("".join(json.dumps(each) + "\n" for each in prompts))
    return {
        "train": str(TRAIN / "train"),
        "logs": " ".join(map(str, logs)),
        "questions": str(TRAIN / "questions/train.jsonl"),
        "reversals": str(TRAIN / "questions/reversed-train.jsonl"),
        "replayed": str(TRAIN.parent / "logs/openai_chat/tau_retail_29_runs.json"),
        "prompts": "prompts.jsonl",
    }


@pytest.mark.parametrize("block", BLOCKS)
def test_each_script_runs(block, request, tmp_path):
    kind = next((kind for kind, sign in KINDS.items() if re.search(sign, block)), None)
    if kind != os.environ.get("OCRMEM_SLOW"):
        pytest.skip(f"it runs where OCRMEM_SLOW is {kind}")
    fill_home(tmp_path)
    variables = os.environ | NO_AGENTS | {"NO_PROXY": "127.0.0.1,localhost"}
    variables.pop("OCRMEM_BANK", None)
    if kind is None:
        variables["HOME"] = str(tmp_path)
    else:
        variables["OCRMEM_BANK"] = str(tmp_path / "own.db")
    opening = "ocrmem import session.jsonl; ocrmem add --bank agent.db valve\n"
    blanks = {
        "SESSION": "4f9c2d",
        "--device cuda": "--device cpu",
        "build/bin/": f"{BUILD}/bin/",
        "PREFIX/include": f"{ROOT}/include",
        "PREFIX/lib": f"{BUILD}/lib",
        "./run test": "./run test -R Examples",
        "./run ": f"{ROOT}/run ",
        "-S . ": f"-S {ROOT} ",
        "PATH=...": f"PATH={ROOT}/.env -DOCRMEM_BUILD_TESTS=OFF -DCMAKE_BUILD_TYPE=None",
    }
    if "postgresql://" in block or "$OLD" in block:
        server = request.getfixturevalue("server")
        blanks["postgresql://agent@db.internal/memory"] = f"'{server.new_database()}'"
        variables |= {"OLD": server.new_database(), "NEW": server.new_database()}
        opening += 'ocrmem add --bank "$OLD" --scope acme valve\n'
    if kind == "pip":
        wheel = pathlib.Path(os.environ["OCRMEM_WHEEL"])  # It was built from the repository's URL.
        shutil.copy(wheel, tmp_path)
        blanks["git+URL"] = wheel.as_uri()
        blanks["pip install .\n"] = f"pip install {wheel}\n"
    if "tools/training" in block:
        variables |= variables_of_model_card(tmp_path)
        opening += TRAIN_BRIEFLY
    with stand_ins.serving() as url:
        for port in 8000, 8080:
            blanks[f"http://localhost:{port}"] = url
        opening += "llama-server() { :; }\n"  # The stand-in is serving already.
        if "ocrmem serve" in block:
            blanks["https://api.anthropic.com"] = f"{url} --port 0"
            opening += "trap 'kill %1' EXIT\n"
            opening += """claude() { python3 -c 'import sys, urllib.request as web; web.urlopen(
                sys.argv[1] + "/v1/chat/completions", b"{\\"messages\\": [{\\"content\\": \\"hi\\"}]}")' "$ANTHROPIC_BASE_URL"; }\n"""
        if "pull deepseek" in block:
            variables |= {
                "HF_ENDPOINT": url,
                "HF_HOME": str(tmp_path / "hub"),
                "HF_HUB_CACHE": str(tmp_path / "hub"),
            }
            # Its weights are random, so this must find that it cannot read.
            blanks["verify --device cpu"] = (
                "verify --device cpu 2>&1 | cat >verified || grep misread verified"
            )
        for blank, filling in blanks.items():
            block = block.replace(blank, filling)
        # A list that is joined by && does not stop the shell when its first part fails.
        script = opening + block.replace("&&\n", "\n")
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
