"""Whether confidence tells an issue about a project that the history knows from one about another."""

import argparse
import collections
import json
import pathlib
import statistics
import subprocess
import sys
import tempfile

KNOWN = [["django"], ["sympy", "sphinx"], ["django", "sympy", "sphinx"]]


def confidences(command, history, runs):
    issues = [next(step["text"] for step in run if step["role"] == "user") for run in runs]
    with tempfile.TemporaryDirectory() as folder:

        def ocrmem(*arguments, given):
            lines = "\n".join(map(json.dumps, given)).encode()
            bank = ["--bank", f"{folder}/bank.db"]
            return subprocess.check_output([command[0], *arguments, *bank], input=lines)

        ocrmem("import", "-", given=[step for run in history for step in run])
        asked = [{"text": issue, "peek": True} for issue in issues]
        found = ocrmem("recall", "--json", "--queries", "-", *command[1:], given=asked)
    return [json.loads(line)["confidence"] for line in found.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=pathlib.Path, help="of SWE-bench runs, in the native format")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="ocrmem, and flags for recall")
    args = parser.parse_args()
    projects = collections.defaultdict(lambda: collections.defaultdict(list))
    for step in map(json.loads, args.log.open(encoding="utf-8", newline="\n")):
        projects[step["episode"].rpartition("-")[0]][step["episode"]].append(step)

    related, unrelated = [], []
    for known in KNOWN:
        own = [run for name in known for run in projects[name].values()]
        others = [run for name in projects if name not in known for run in projects[name].values()]
        for half in 0, 1:
            related += confidences(args.command, own[half::2], own[1 - half :: 2])
        unrelated += confidences(args.command, own, others)
    over = 100 * statistics.fmean(confidence >= 0.5 for confidence in related)
    under = 100 * statistics.fmean(confidence < 0.5 for confidence in unrelated)
    print(f"{over:.1f}% of {len(related)} related issues reach 0.5")
    print(f"{under:.1f}% of {len(unrelated)} unrelated issues are under it")
    sys.exit(min(over, under) < 80)


if __name__ == "__main__":
    main()
