"""Makes cases in which a long query mentions one of many short lines, labelled by rule.

Without them the ranker prefers a long text that shares many words to a short one that is meant.
"""

import argparse
import itertools
import json
import pathlib
import random
import re
from collections.abc import Iterator

from generated import Record
from make_log_cases import episodes_of, read

LINES = 200


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower()))


def case_of(lines: list[str], query: str, meant: list[str], role: str) -> Record:
    return {
        "steps": [{"id": str(i), "role": role, "text": line} for i, line in enumerate(lines)],
        "queries": [{"text": query, "evidence": [str(lines.index(line)) for line in meant]}],
    }


def titles(cases: list[Record], chance: random.Random) -> Iterator[Record]:
    """An article's opening asks for its title, among titles and sentences on related subjects."""
    for first in range(0, min(len(cases), 1200), 4):
        own, *others = cases[first : first + 4]
        article = chance.choice(episodes_of(own["steps"]))
        title = article[0]["episode"]
        steps = [step for case in (own, *others) for step in case["steps"]]
        lines = {step["episode"] for step in steps}
        lines |= {s["text"] for s in steps if s["episode"] != title and chance.random() < 0.4}
        query = " ".join(step["text"] for step in article[:4])
        if words_of(title) & words_of(query):
            yield case_of(chance.sample(sorted(lines), len(lines)), query, [title], "note")


def acted_on(run: list[Record]) -> Iterator[Record]:
    """What an agent says before a call asks for the line of earlier output that the call quotes."""
    lines: list[str] = []
    for before, step in itertools.pairwise(run):
        if before["role"] == "tool":
            pieces = re.split(r"\n|(?<=}), ", before["text"])
            lines = list(dict.fromkeys(lines + [p.strip() for p in pieces if p.strip()]))[-LINES:]
        if not step.get("call_id") or step["role"] == "tool" or before.get("call_id"):
            continue
        names = re.findall(r"[\w.-]*(?:_|[a-z][A-Z]|\w\.\w|\d{5})[\w.-]*", step["text"][:300])
        meant = [line for line in lines if len(line) < 200 and any(name in line for name in names)]
        said = before["text"][-900:]
        meant = [line for line in meant if words_of(line) & words_of(said)]
        if len(lines) > 40 and len(said) > 80 and 1 <= len(meant) <= 2:
            yield case_of(lines, said, meant, "tool")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=pathlib.Path, help="the file of cases to write")
    parser.add_argument("articles", type=pathlib.Path, help="cases whose episodes are titles")
    parser.add_argument("logs", nargs="+", type=pathlib.Path, help="in the native format")
    args = parser.parse_args()
    runs = [run for path in args.logs for run in episodes_of(read(path))]
    with args.out.open("w", encoding="utf-8") as out:
        for case in itertools.chain(
            titles(read(args.articles), random.Random(1)), *map(acted_on, runs)
        ):
            print(json.dumps(case), file=out)


if __name__ == "__main__":
    main()
