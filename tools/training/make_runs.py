"""Makes invented runs in which a step names a record, and the next call needs one of its fields.

Real runs have too few such turns for the ranker to learn that they point at that record alone.
"""

import argparse
import json
import pathlib
import random
from collections.abc import Iterator

from generated import FIELDS, THINGS, VALUES, VERBS, Record, make_id

RUNS = 60
FORMS = ["json", "json", "lines", "sentence"]


def written(fields: dict[str, str], form: str) -> str:
    if form == "json":
        return json.dumps(fields)
    if form == "lines":
        return "".join(f"{name}: {value}\n" for name, value in fields.items())
    return ", ".join(f"{name} {value}" for name, value in fields.items()) + "."


def exchange(tool: str, arguments: Record, result: str) -> list[Record]:
    return [
        {"role": "assistant", "tool": tool, "text": json.dumps(arguments)},
        {"role": "tool", "tool": tool, "text": result},
    ]


def run(chance: random.Random) -> Iterator[list[Record]]:
    """Yields steps that share a call id."""
    thing, form, style = chance.choice(THINGS), chance.choice(FORMS), chance.randrange(6)
    coded, plain = (chance.sample(FIELDS, chance.randint(1, most)) for most in (3, 6))
    poll, act = chance.sample(VERBS, 2)
    batch, told_by_user = chance.choice([1, 1, 1, 4]), chance.random() < 0.3
    key = chance.choice([thing, f"{thing}_id", "id"])
    waiting: list[dict[str, str]] = []
    yield [{"role": "user", "text": f"Deal with each {thing} as it comes up."}]
    for _ in range(chance.choice([15, 40, 120]) // batch + 4):
        if len(waiting) < 4 or chance.random() < 0.7:
            for _ in range(batch):
                waiting.append(
                    {key: make_id(style, chance)}
                    | {name: chance.choice(VALUES) for name in plain}
                    | {name: make_id(style + len(name), chance) for name in coded}
                )
            yield exchange(poll, {}, "\n".join(written(new, form) for new in waiting[-batch:]))
            continue
        due = waiting.pop(chance.randrange(len(waiting)))
        if told_by_user:
            yield [{"role": "user", "text": f"Now {act} {due[key]}, please."}]
        else:
            yield exchange(poll, {}, written({"due": act, key: due[key]}, form))
        yield exchange(act, {name: due[name] for name in (key, coded[0])}, "Done.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=pathlib.Path, help="the log to write")
    chance = random.Random(1)
    with parser.parse_args().out.open("w", encoding="utf-8") as out:
        for number in range(RUNS):
            for turn, steps in enumerate(run(chance)):
                for step in steps:
                    call = {"call_id": str(turn)} if "tool" in step else {}
                    print(json.dumps({"episode": f"run {number}", **step, **call}), file=out)


if __name__ == "__main__":
    main()
