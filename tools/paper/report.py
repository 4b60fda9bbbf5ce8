"""The report of the experiment, from the results of its stages."""

import json
import pathlib
from collections.abc import Iterable
from typing import Any

from matplotlib import pyplot

Group = dict[str, Any]

LOCATORS = {
    "tuned": "DeepSeek-OCR with the adapter",
    "untuned": "DeepSeek-OCR alone",
    "compact": "The compact locator",
    "bm25": "BM25",
}
BUDGETS = [256, 512, 1024, 2048, 4096, 8192]
PAPER = "The paper (not ours)"
PAPERS_NEEDLES = {"4000 tokens": "98.5", "32000 tokens": "94.1"}
PAPERS_RESOLUTIONS = {
    "low": ("512", "39.7 at 65"),
    "tuned": ("Fading", "46.1 at 82"),
    "high": ("1024", "46.5 at 256"),
}
PAPERS_ANSWERS = {
    "marks": ("The numbers of the marks", "46.1"),
    "text": ("The text, with no marks", "39.2"),
    "corners": ("The corners of the text, with no marks", "44.5"),
}


def cell(group: Group, name: str) -> str:
    figure = group["figures"][name]
    return f"{figure['mean']:.1f}" + (
        "" if figure["margin"] is None else f" ±{figure['margin']:.1f}"
    )


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows])


def plot(lines: dict[str, list[float]], ticks: list[str], label: str, file: pathlib.Path) -> str:
    figure, panel = pyplot.subplots(figsize=(6, 3.5), layout="constrained")
    for name, values in lines.items():
        panel.plot(ticks, values, marker=".", label=name)
    panel.set(ylabel=label, ylim=(0, 102))
    panel.legend()
    figure.savefig(file)
    return f"![{label}]({file.name})"


def write_report(folder: pathlib.Path, is_small: bool) -> pathlib.Path:
    def groups(stage: str) -> list[Group]:
        return list(json.loads((folder / f"{stage}.json").read_text())["groups"])

    results = {label: groups(stage)[0] for stage, label in LOCATORS.items()}
    needles = groups("needles")
    at_budgets = [f"evidence@{budget}" for budget in BUDGETS]
    budgets = [f"{budget} tokens" for budget in BUDGETS]
    parts = [
        "# OCR-Memory's experiment",
        "**This is the small mode. Its DeepSeek-OCR is tiny and random, and was trained on the cases that it is asked. The figures show only that each stage runs.**"
        if is_small
        else "The cases are the first of dev.jsonl. If that is HotpotQA's distractor dev set, the compact locator was trained on a sixth of its questions, which flatters its rows.",
        f"There are {groups('tuned')[0]['queries']} queries. A margin is half the 95% interval. The paper's figures are second-hand, from published reading notes, and come from other data.",
        "## Finding the evidence",
        table(
            ["Locator", "F1", "Recall@5"],
            ([name, cell(each, "f1"), cell(each, "recall@5")] for name, each in results.items()),
        ),
        "## Budgets",
        table(
            ["Evidence in a block of", *budgets],
            ([name, *(cell(each, at) for at in at_budgets)] for name, each in results.items()),
        ),
        plot(
            {
                name: [each["figures"][at]["mean"] for at in at_budgets]
                for name, each in results.items()
            },
            budgets,
            "Evidence in the block, %",
            folder / "budgets.png",
        ),
        "## Needles",
        table(
            ["History", "Recall@1", PAPER],
            (
                [each["name"], cell(each, "recall@1"), PAPERS_NEEDLES.get(each["name"], "")]
                for each in needles
            ),
        ),
        plot(
            {LOCATORS["tuned"]: [each["figures"]["recall@1"]["mean"] for each in needles]},
            [each["name"] for each in needles],
            "Needles ranked first, %",
            folder / "needles.png",
        ),
        "## Resolution",
        table(
            [
                "Pages",
                "F1",
                "Visual tokens a query",
                f"{PAPER}: Mind2Web's step success, at visual tokens a page",
            ],
            (
                [
                    name,
                    cell(groups(stage)[0], "f1"),
                    cell(groups(stage)[0], "visual_tokens"),
                    theirs,
                ]
                for stage, (name, theirs) in PAPERS_RESOLUTIONS.items()
            ),
        ),
        "## Marks",
        "Each row has an adapter of its own, trained alike and more briefly than the one above, so compare them only with each other.",
        table(
            [
                "The model writes",
                "F1",
                "Lines a query that are not stored text",
                "Tokens written a query",
                f"{PAPER}: Mind2Web's step success",
            ],
            (
                [
                    name,
                    *(
                        cell(groups(stage)[0], each)
                        for each in ("f1", "altered_lines", "written_tokens")
                    ),
                    theirs,
                ]
                for stage, (name, theirs) in PAPERS_ANSWERS.items()
            ),
        ),
    ]
    report = folder / "report.md"
    report.write_text("\n\n".join(part.strip() for part in parts) + "\n")
    return report
