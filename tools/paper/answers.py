"""Three ways for a model to say what matters on a page. Each has a line for each box."""

import dataclasses
import difflib
import re
from collections.abc import Callable

from paper.pages import Box


def by_mark(line: str, boxes: list[Box]) -> Box | None:
    return next((box for box in boxes if str(box.mark) == line), None)


def by_text(line: str, boxes: list[Box]) -> Box | None:
    texts = {box.text: box for box in boxes}
    return next((texts[text] for text in difflib.get_close_matches(line, texts, 1)), None)


def by_corners(line: str, boxes: list[Box]) -> Box | None:
    """Every box is as wide as the page, so only its top and bottom tell it apart."""
    corners = re.findall(r"[0-9]{1,3}", line)
    if len(corners) != 4:
        return None
    top, bottom = map(int, corners[1::2])
    for box in boxes:
        shared = min(bottom, box.corners[3]) - max(top, box.corners[1])
        if 2 * shared > max(bottom, box.corners[3]) - min(top, box.corners[1]):
            return box
    return None


@dataclasses.dataclass
class Style:
    request: str
    write: Callable[[Box], str]
    read: Callable[[str, list[Box]], Box | None]


STYLES = {
    "marks": Style("the number of each red box", lambda box: str(box.mark), by_mark),
    "text": Style("the text of each passage", lambda box: box.text, by_text),
    "corners": Style(
        "the corners of each passage", lambda box: str([list(box.corners)]), by_corners
    ),
}


def score(style: str, answers: list[tuple[str, list[Box]]], evidence: set[str]) -> dict[str, float]:
    """Of a query, from each page's answer. A line that points at nothing is a wrong choice."""
    lines = [
        (line, STYLES[style].read(line, boxes))
        for answer, boxes in answers
        for line in filter(None, map(str.strip, answer.split("\n")))
    ]
    chosen = {box.step for _, box in lines if box}
    count = len(chosen) + sum(box is None for _, box in lines)
    altered = sum(box is None or box.text != line for line, box in lines) if style == "text" else 0
    return {"f1": 200 * len(chosen & evidence) / (count + len(evidence)), "altered_lines": altered}
