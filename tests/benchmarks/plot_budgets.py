"""Plots recall against budget, from `ocrmem eval --json` with two locators on the same sets."""

import argparse
import json
import pathlib

from matplotlib import pyplot

BUDGETS = [256, 512, 1024, 2048, 4096, 8192]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("default", type=pathlib.Path)
    parser.add_argument("bm25", type=pathlib.Path)
    parser.add_argument("out", type=pathlib.Path)
    args = parser.parse_args()
    runs = {
        "default": [json.loads(line) for line in args.default.open()],
        "the index alone": [json.loads(line) for line in args.bm25.open()],
    }
    figure, panels = pyplot.subplots(
        1, len(runs["default"]), figsize=(12, 3), sharey=True, squeeze=False, layout="constrained"
    )
    for label, reports in runs.items():
        for panel, report in zip(panels[0], reports, strict=True):
            points = [report["groups"][0]["figures"][f"evidence@{budget}"] for budget in BUDGETS]
            means, margins = ([point[key] for point in points] for key in ("mean", "margin"))
            panel.errorbar(list(map(str, BUDGETS)), means, margins, marker=".", label=label)
            panel.set(title=pathlib.Path(report["file"]).stem, xlabel="budget, tokens")
    panels[0, 0].set(ylabel="evidence in the block, %", ylim=(0, 102))
    panels[0, 0].legend(loc="lower right")
    figure.savefig(args.out, dpi=90)


if __name__ == "__main__":
    main()
