"""What the default selection spends and finds, beside plain BM25 with twice the tokens.

The baseline is the scorer's own, and so is its count: four characters a token, and ten a hit.
"""

import argparse
import json
import pathlib
import runpy
import statistics
import subprocess
import sys
import tempfile

MEAN_TOKENS = 625


def within(hits, tokens):
    for hit in hits:
        if (cost := len(hit["text"]) / 4 + 10) <= tokens:
            tokens -= cost
            yield hit


def found(by, query, hits):
    if by == "answer":
        return 100 * any(query["answer"] in hit["text"] for hit in hits)
    return 100 * len({hit["step"] for hit in hits} & {*query["evidence"]}) / len(query["evidence"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=pathlib.Path)
    parser.add_argument("by", choices=["evidence", "answer"])
    parser.add_argument("--scorer", required=True)
    parser.add_argument("--cli", default="build/bin/ocrmem")
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    cases = [json.loads(line) for line in args.cases.open(encoding="utf-8")]
    asked = [(case, query) for case in cases for query in case["queries"]]
    with tempfile.TemporaryDirectory() as folder:
        bank = pathlib.Path(folder, "bank.db")
        steps = "\n".join(json.dumps(s | {"scope": c["id"]}) for c in cases for s in c["steps"])
        subprocess.run(
            [args.cli, "import", "--bank", bank, "-"],
            input=steps.encode(),
            check=True,
            capture_output=True,
        )
        results = scorer["recall"](args.cli, bank, asked, [])

    def mean_found(selections):
        pairs = zip(asked, selections, strict=True)
        return statistics.fmean(found(args.by, query, hits) for (_, query), hits in pairs)

    tokens = statistics.fmean(result["tokens"] for result in results)
    ours = mean_found(result["hits"] for result in results)
    theirs = mean_found(
        within(hits, 2 * MEAN_TOKENS) for case in cases for hits in scorer["bm25_hits"](case)
    )
    print(
        f"{args.cases.stem}: {ours:.1f} in {tokens:.0f} tokens, "
        f"BM25 {theirs:.1f} in {2 * MEAN_TOKENS}"
    )
    sys.exit(tokens > MEAN_TOKENS or ours < theirs)


if __name__ == "__main__":
    main()
