"""How the ablation of the marks writes an answer, and scores one."""

import pathlib
import sys

import pytest

sys.path.append(str(pathlib.Path(__file__).parents[2] / "tools"))
from paper.answers import STYLES, score  # noqa: E402
from paper.pages import pages_of  # noqa: E402

STEPS = [{"id": f"s{n}", "text": f"Valve {n} is\nin bay {n * n}."} for n in range(60)]


@pytest.mark.parametrize("resolution", ["high", "low"])
@pytest.mark.parametrize("style", STYLES)
def test_the_answer_that_is_taught_scores_full_marks(style, resolution):
    pages, evidence = pages_of(STEPS, resolution), {"s1", "s2", "s57"}
    assert len(pages) > 1
    assert [box.step for page in pages for box in page.boxes] == [step["id"] for step in STEPS]
    write = STYLES[style].write
    answers = [
        ("\n".join(write(box) for box in page.boxes if box.step in evidence), page.boxes)
        for page in pages
    ]
    assert score(style, answers, evidence) == {"f1": 100, "altered_lines": 0}


def test_a_near_answer_counts_and_one_that_points_at_nothing_is_wrong():
    boxes = pages_of(STEPS[:2], "high")[0].boxes
    _, top, _, bottom = boxes[1].corners
    for style, answer, altered in [
        ("marks", "2\n9", 0),
        ("text", "Valve 1 is in the bay 1\nzzz", 2),
        ("corners", f"[[0, {top + 3}, 900, {bottom - 2}]]\n[[0, 0, 999, 999]]", 0),
    ]:
        assert score(style, [(answer, boxes)], {"s0", "s1"}) == {"f1": 50, "altered_lines": altered}
    assert score("marks", [("", boxes)], {"s0"})["f1"] == 0
