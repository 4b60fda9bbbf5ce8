"""Plots what the gateway keeps under a limit of tokens, beside plain masking, and checks that limit."""

import argparse
import itertools
import json
import pathlib
import runpy
import sys
import tempfile

from matplotlib import pyplot

import ocrmem

LIMITS = [8000, 16000, 32000]


def kept(play, runs, limit):
    """By us and by masking, which has no limit."""
    with tempfile.TemporaryDirectory() as folder, ocrmem.MemoryBank(f"{folder}/bank.db") as bank:
        context = ocrmem.Context(bank, limit=limit, reach="request")

        def send(history, reply):
            prompt = context.prepare({"messages": history})
            context.record(prompt, reply)
            if prompt.tokens > limit:
                sys.exit(f"a prompt has {prompt.tokens} tokens")
            return prompt.request

        sums = [play(run, send) for run in runs]
    return [
        100 * sum(run[way]["kept"] for run in sums) / sum(run[way]["calls"] for run in sums)
        for way in ("ours", "masking")
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=pathlib.Path, help="in the native format")
    parser.add_argument("--scorer", required=True, help="the gateway's")
    parser.add_argument("--out", required=True, type=pathlib.Path)
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    figure, panels = pyplot.subplots(
        1, len(args.logs), figsize=(8, 3), sharey=True, squeeze=False, layout="constrained"
    )
    for panel, log in zip(panels[0], args.logs, strict=True):
        steps = map(json.loads, log.read_bytes().splitlines())
        runs = itertools.groupby(steps, lambda step: step["episode"])
        runs = [scorer["messages_of"](list(run)) for _, run in runs]
        ours, masking = zip(*(kept(scorer["play"], runs, limit) for limit in LIMITS), strict=True)
        print(log.stem, *(f"{each:.1f}" for each in ours), f"masking {masking[0]:.1f}")
        labels = [f"{limit:,}" for limit in LIMITS]
        panel.plot(labels, ours, marker="o", label="ocrmem")
        panel.plot(labels, masking, linestyle="--", label="masking, with no limit")
        panel.set(title=log.stem, xlabel="limit, tokens")
    panels[0, 0].set(ylabel="calls whose values are kept, %", ylim=(80, 101))
    panels[0, 0].legend(loc="lower right")
    figure.savefig(args.out, dpi=90)


if __name__ == "__main__":
    main()
