"""A case's pages as the library draws them, with what each box holds."""

import dataclasses
import pathlib
import tempfile
from collections.abc import Sequence
from typing import Any, Literal

import ocrmem

EVERYTHING = 10**6


@dataclasses.dataclass(frozen=True)
class Box:
    mark: int
    corners: tuple[int, ...]  # Left, top, right and bottom, from 0 to 999 as DeepSeek-OCR has them.
    step: str
    text: str  # On one line.


@dataclasses.dataclass
class Page:
    side: int
    rgb: bytes
    boxes: list[Box]


class Onlooker:
    name = "onlooker"

    def __init__(self) -> None:
        self.seen: list[tuple[Page, list[tuple[int, int, int, int]]]] = []

    def locate(self, query: str, pages: Sequence[ocrmem.Page]) -> list[list[float]]:
        self.seen += [(Page(page.resolution, page.rgb(), []), page.boxes) for page in pages]
        return [[1.0] * len(page.boxes) for page in pages]


def pages_of(
    steps: list[dict[str, Any]], resolution: Literal["adaptive", "high", "low"]
) -> list[Page]:
    onlooker = Onlooker()
    with (
        tempfile.TemporaryDirectory() as folder,
        ocrmem.MemoryBank(
            pathlib.Path(folder, "bank.db"), locator=onlooker, resolution=resolution
        ) as bank,
    ):
        bank.add_all(steps)
        found = bank.recall("all", preset="paper", budget=EVERYTHING, limit=EVERYTHING, peek=True)
    for hit in sorted(found.hits, key=lambda hit: hit.mark):
        page, frames = onlooker.seen[hit.page - 1]
        x, y, width, height = frames[hit.mark - 1]
        corners = tuple(999 * edge // page.side for edge in (x, y, x + width, y + height))
        page.boxes.append(Box(hit.mark, corners, hit.step, " ".join(hit.text.split())))
    return [page for page, _ in onlooker.seen]
