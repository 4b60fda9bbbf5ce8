"""grep beside ripgrep, a file's history beside a recall, and logs that have not changed."""

import argparse
import collections
import itertools
import json
import os
import pathlib
import statistics
import subprocess
import tempfile
import time

from hook_benchmark import read, store
from rounds import median_and_range

ROUNDS = 5
STEPS = 300_000
SEARCHES = [
    ["no such text anywhere"],
    ["Segmentation fault"],
    ["ModuleNotFoundError"],
    ["-i", "connection refused"],
    ["-E", r"error E\d{4}|errno \d+"],
]


def seconds(*command, **options):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, **options)
    assert not done.returncode or (command[0], done.returncode) == ("rg", 1), done.stderr
    return time.perf_counter() - start


def compare(label, ours, theirs):
    rounds = [
        [statistics.median(seconds(*each) for _ in range(3)) for each in (ours, theirs)]
        for _ in range(ROUNDS)
    ]
    times = " and ".join(
        f"{1000 * statistics.median(each):.0f}" for each in zip(*rounds, strict=True)
    )
    print(f"{label}: {times} ms, {median_and_range(a / b for a, b in rounds)}", flush=True)


def copies_of(steps):
    for number, step in enumerate(itertools.islice(itertools.cycle(steps), STEPS)):
        yield step | {"id": f"s{number}", "episode": f"{step['episode']} r{number // len(steps)}"}


def searches(steps, folder):
    bank, texts = ["--bank", folder / "large.db"], folder / "texts"
    if not texts.exists():
        store("ocrmem", bank[1], copies_of(steps))
        texts.mkdir()
        for step in copies_of(steps):
            with (texts / step["episode"].replace("/", "-")).open("a") as file:
                print(step["text"], file=file)
    for search in SEARCHES:
        flags = [each for each in search if each != "-E"] if "-E" in search else ["-F", *search]
        compare(f"grep {search}", ["ocrmem", "grep", *bank, *search], ["rg", "-na", *flags, texts])
    edits = (
        json.loads(s["text"]) for s in steps if s.get("tool") == "Edit" and s["role"] != "tool"
    )
    names = collections.Counter(
        pathlib.Path(edit["file_path"]).name for edit in edits
    ).most_common()
    for name, count in names[0], names[len(names) // 2], names[-1]:
        asking = ["ocrmem", "recall", *bank, "--peek", f"why was {name} changed?"]
        compare(f"history of a file with {count} edits", ["ocrmem", "history", *bank, name], asking)


def unchanged_logs(steps, folder):
    """As Claude Code would have written them, but with every step a message."""
    logs = folder / "home/.claude/projects/shop"
    logs.mkdir(parents=True, exist_ok=True)
    for step in copies_of(steps):
        session = step["episode"].replace("/", "-")
        record = {"type": "assistant", "sessionId": session, "uuid": step["id"], "cwd": "/shop"}
        with (logs / f"{session}.jsonl").open("a") as file:
            print(
                json.dumps(record | {"message": {"role": "assistant", "content": step["text"]}}),
                file=file,
            )
    variables = {"HOME": str(folder / "home"), "PATH": os.environ["PATH"]}
    command = ["ocrmem", "setup", "claude-code", "--all-projects"]
    first, *later = (seconds(*command, env=variables, cwd=folder) for _ in range(1 + ROUNDS))
    again = statistics.median(later)
    print(
        f"{len(list(logs.iterdir()))} logs: {first:.1f} s, and then {1000 * again:.0f} ms, or 1/{first / again:.0f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "logs", nargs="+", type=pathlib.Path, help="of Claude Code, in the native format"
    )
    parser.add_argument(
        "--keep", type=pathlib.Path, help="only search, and keep the bank in this folder"
    )
    args = parser.parse_args()
    steps = [step for log in args.logs for step in read(log)]
    with tempfile.TemporaryDirectory() as name:
        searches(steps, args.keep or pathlib.Path(name))
        if not args.keep:
            unchanged_logs(steps, pathlib.Path(name))


if __name__ == "__main__":
    main()
