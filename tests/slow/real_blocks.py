"""On real logs: the calibration of confidence, and the token estimate beside a real tokenizer."""

import argparse
import collections
import json
import pathlib
import statistics
import subprocess
import sys
import tempfile

import tokenizers


def read(path):
    return [json.loads(line) for line in path.open(encoding="utf-8", newline="\n")]


def recall(cli, log, queries):
    with tempfile.TemporaryDirectory() as folder:
        bank = pathlib.Path(folder, "bank.db")
        subprocess.run([cli, "import", "--bank", bank, log], check=True, capture_output=True)
        command = [cli, "recall", "--bank", bank, "--json", "--peek", "--queries", "-"]
        lines = subprocess.check_output(command, input=json.dumps(queries).encode())
    return [json.loads(line) for line in lines.splitlines()]


def turns_of(log):
    results = [step for step in read(log) if step["role"] == "tool"]
    return [
        {"asker": step["episode"], "before": step["id"], "window": 5}
        for step in results[:: max(len(results) // 150, 1)]
    ]


def calibration_error(forecasts):
    """In points, over ten bins of (confidence, whether the question has an answer)."""
    gaps = collections.Counter()
    for confidence, answerable in forecasts:
        gaps[min(int(10 * confidence), 9)] += confidence - answerable
    return 100 * sum(map(abs, gaps.values())) / len(forecasts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=pathlib.Path)
    parser.add_argument("--questions", type=pathlib.Path, required=True, help="about the first log")
    parser.add_argument("--tokenizer", required=True)
    parser.add_argument("--cli", default="build/bin/ocrmem")
    args = parser.parse_args()

    questions = read(args.questions)
    results = recall(args.cli, args.logs[0], [{"text": q["text"]} for q in questions])
    error = calibration_error(
        [(r["confidence"], bool(q["answers"])) for r, q in zip(results, questions, strict=True)]
    )
    print(f"confidence: a calibration error of {error:.1f} points on {len(questions)} questions")

    results += [result for log in args.logs for result in recall(args.cli, log, turns_of(log))]
    tokenizer = tokenizers.Tokenizer.from_file(args.tokenizer)
    ratios = [
        result["tokens"] / len(tokenizer.encode(result["text"], add_special_tokens=False))
        for result in results
        if result["text"]
    ]
    mean, below = statistics.fmean(ratios), sum(ratio < 1 for ratio in ratios)
    print(
        f"the estimate: {mean:.3f}x the tokenizer's, and below it in {below} of {len(ratios)} blocks"
    )
    sys.exit(error > 8 or mean > 1.15 or below > len(ratios) / 100)


if __name__ == "__main__":
    main()
