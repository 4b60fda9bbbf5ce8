"""The experiment's data and its ablation of the marks. paper.sh runs this."""

import json
import os
import pathlib
import subprocess
import sys

from paper.pages import pages_of

# isort: split
import pyarrow.parquet
import torch

from paper import hotpotqa, marks

ROOT = pathlib.Path(__file__).parents[2]
TINY = ROOT / "tests/fixtures/deepseek"
CASE = marks.read_cases(ROOT / "examples/cases.jsonl", 1)[0]


def test_the_hubs_table_gives_the_figures_of_the_published_file(tmp_path):
    titles, sentences = ["Pump", "Gate"], [["It leaks.", " ", " Its seal is old."], ["It is shut."]]
    asked = {"question": "Which seal is old?", "answer": "the pump's"}
    published = asked | {
        "context": list(zip(titles, sentences, strict=True)),
        "supporting_facts": [["Pump", 2], ["Gate", 0], ["Gate", 902]],
    }
    (tmp_path / "published.json").write_text(json.dumps([published]))
    row = asked | {
        "id": "q",
        "context": {"title": titles, "sentences": sentences},
        "supporting_facts": {"title": ["Pump", "Gate", "Gate"], "sent_id": [2, 0, 902]},
    }
    folder = tmp_path / f"datasets--hotpotqa--hotpot_qa/snapshots/{hotpotqa.REVISION}/distractor"
    folder.mkdir(parents=True)
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist([row]), folder / f"{hotpotqa.FILES['dev'][0]}.parquet"
    )

    def fetch(split):
        offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
        return subprocess.run(
            [sys.executable, "-m", "paper.hotpotqa", split], env=offline, capture_output=True
        )

    def figures(name):
        said = subprocess.check_output(["ocrmem", "eval", "--json", tmp_path / name])
        return json.loads(said)["groups"][0]["figures"] | {"milliseconds": None}

    (tmp_path / "cases.jsonl").write_bytes(fetch("dev").stdout)
    case = marks.read_cases(tmp_path / "cases.jsonl", 1)[0]
    assert case["queries"][0]["evidence"] == ["s2", "s3"]
    assert {"s2", "s3"} <= {box.step for box in pages_of(case["steps"], "low")[0].boxes}
    assert figures("cases.jsonl") == figures("published.json")
    assert fetch("train").stderr.startswith(b"cannot download hotpotqa/hotpot_qa")


def test_without_marks_a_page_keeps_its_text_and_has_no_red():
    page = pages_of(CASE["steps"], "low")[0]
    marked, plain = (
        marks.Writer(TINY, "cpu", style).pixels(page).int() for style in ("marks", "text")
    )
    is_red = marked[..., 0] > marked[..., 2]
    assert is_red.any() and (plain[is_red] == 255).all()
    assert (plain - marked)[~is_red].max() <= 1  # The faintest edge of a coloured letter.


def test_an_adapter_learns_to_write_the_answer(tmp_path):
    writer, lesson = marks.Writer(TINY, "cpu", "marks"), CASE | {"queries": CASE["queries"][:1]}
    with torch.no_grad():
        assert marks.measure(writer, [lesson], 8)["figures"]["f1"]["mean"] == 0
    marks.train(writer, [lesson] * 80, 0.03, tmp_path / "checkpoint")
    with torch.no_grad():
        assert marks.measure(writer, [lesson], 8)["figures"]["f1"]["mean"] == 100


def test_a_resumed_adapter_has_the_weights_of_an_unbroken_one():
    unbroken, resumed = (torch.load(f"{run}/text.checkpoint")[1] for run in ("unbroken", "broken"))
    torch.testing.assert_close(unbroken, resumed, rtol=0, atol=0)
