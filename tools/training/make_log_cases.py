"""Makes training cases of agents' logs, of questions about one of them, and of invented notes."""

import argparse
import itertools
import json
import pathlib
import random
import re
from collections.abc import Iterator

import everyday
from generated import Record

FRAMES = [
    "{}",
    "{}",
    "what about {}?",
    "where did we see {}",
    "what did it say about {}?",
    "find {}",
]


def read(path: pathlib.Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def episodes_of(steps: list[Record]) -> list[list[Record]]:
    return [list(run) for _, run in itertools.groupby(steps, lambda step: step["episode"])]


def groups_of(steps: list[Record], count: int, chance: random.Random) -> list[list[Record]]:
    """The episodes dealt at random into so many histories."""
    episodes = episodes_of(steps)
    hands = chance.sample([i % count for i in range(len(episodes))], len(episodes))
    return [
        [step for run, hand in zip(episodes, hands, strict=True) if hand == i for step in run]
        for i in range(count)
    ]


def padded(text: str, others: list[Record], chance: random.Random) -> str:
    """As a prompt is, that says more than it asks."""
    aside = " ".join(chance.choice(others)["text"].split()[: chance.randint(8, 50)])
    return chance.choice([f"{aside}\n{text}", f"{text}\n{aside}"])


def sessions(
    steps: list[Record], questions: list[Record], chance: random.Random
) -> Iterator[Record]:
    """Each question is asked of the whole log, and of two smaller histories that hold its source.

    Those with no answer are few, so they are asked of more histories.
    """
    for count in (1, 3, 8):
        hands = [chance.randrange(count) if count > 3 else None for _ in questions]
        for hand, history in enumerate(groups_of(steps, count, chance)):
            ids = {step["id"] for step in history}
            queries = [
                {
                    **question,
                    "id": question["text"],
                    "evidence": [question["source"]] if question["answers"] else [],
                }
                for question, dealt in zip(questions, hands, strict=True)
                if (question["source"] in ids if question["answers"] else dealt in (hand, None))
            ]
            yield {"steps": history, "queries": queries}


def project_of(run: list[Record]) -> str:
    """SWE-bench names a run for its project and a number."""
    return re.sub(r"-\d+$", "", run[0]["episode"])


def long_prompts(run: list[Record], replies: int, chance: random.Random) -> list[str]:
    """The run's task, and some of what the agent said, which reads like another prompt."""
    long = [s for s in run if not s.get("call_id") and len(s["text"].split()) >= 40]
    asked = [s["text"] for s in long if s["role"] == "user"][:1]
    said = [s["text"] for s in long if s["role"] == "assistant"]
    texts = asked + chance.sample(said, min(replies, len(said)))
    # What wraps every task would tell one log from another.
    bare = [re.sub(r"^<\w+>\n.*:\n|</\w+>$", "", text) for text in texts]
    return [chance.choice(both)[:8000] for both in zip(texts, bare, strict=True)]


def prompts(
    sessions_log: list[Record], issues_log: list[Record], chance: random.Random
) -> Iterator[Record]:
    """Long prompts, asked of other runs of their own project, and of other projects' alone."""
    projects = {"": episodes_of(sessions_log)}
    for run in episodes_of(issues_log):
        projects.setdefault(project_of(run), []).append(run)
    for _ in range(120):
        known = chance.sample(sorted(projects), chance.randint(1, 4))
        history: list[Record] = []
        related: list[str] = []
        for name in known:
            runs = chance.sample(projects[name], len(projects[name]))
            kept = chance.randint(1, min(12, max(1, len(runs) - 1)))
            history += itertools.chain(*runs[:kept])
            related += [text for run in runs[kept:][:4] for text in long_prompts(run, 1, chance)]
        others = [name for name in projects if name not in known]
        unrelated = [
            text
            for name in chance.choices(others, k=max(3, len(related) // 2))
            for text in long_prompts(chance.choice(projects[name]), 1, chance)
        ]
        queries = [{"text": text, "evidence": [], "related": True} for text in related]
        yield {
            "steps": history,
            "queries": queries + [{"text": t, "evidence": []} for t in unrelated],
        }


def keywords(step: Record, chance: random.Random) -> Record | None:
    """A query of some words from one line of the step, whose answer is that line's middle."""
    lines = [
        line
        for line in re.split(r"\n|\\n|(?<=[.!?}],) |(?<=[.!?]) ", step["text"])
        if 40 < len(line) < 300
    ]
    if not lines:
        return None
    line = chance.choice(lines).strip()
    words = list(dict.fromkeys(re.findall(r"[A-Za-z_#][\w#.-]{2,}\w|\d{4,}", line)))
    if len(words) < 4:
        return None
    picked = sorted(chance.sample(words, chance.randint(2, 4)), key=words.index)
    return {
        "text": chance.choice(FRAMES).format(" ".join(picked)),
        "evidence": [step["id"]],
        "answers": [line[len(line) // 2 - 15 : len(line) // 2 + 15]],
        "words": picked,
    }


def searches(logs: list[list[Record]], chance: random.Random) -> Iterator[Record]:
    """Keyword queries in every kind of log, and prompts that belong to another kind or to none."""
    for steps in logs:
        foreign = [s for log in logs if log is not steps for s in log if s["role"] == "user"]
        for history in groups_of(steps, 8, chance):
            queries = []
            for step in chance.sample([s for s in history if s["role"] != "system"], 90):
                query = keywords(step, chance)
                # Its words must single out the line, or nearly.
                if query and sum(all(w in s["text"] for w in query["words"]) for s in history) <= 4:
                    if chance.random() < 0.25:
                        query["text"] = padded(query["text"], foreign, chance)
                    queries.append(query)
            queries += [
                {"text": everyday.unrelated_prompt(chance), "evidence": []} for _ in range(5)
            ]
            yield {"steps": history, "queries": queries}


def notes(logs: list[list[Record]], chance: random.Random) -> Iterator[Record]:
    for _ in range(450):
        size = chance.choice([0, 1, 3, 10, 40, 300])
        host = everyday.chores(size, chance)
        if chance.random() < 0.25:
            host = chance.choice(episodes_of(chance.choice(logs)))[:size]
        yield everyday.notes(host, chance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=pathlib.Path, help="the folder to write")
    parser.add_argument(
        "logs",
        nargs="+",
        type=pathlib.Path,
        help="in the native format; the second is of SWE-bench",
    )
    parser.add_argument("--questions", type=pathlib.Path, required=True, help="about the first log")
    parser.add_argument(
        "--reversals", type=pathlib.Path, required=True, help="likewise, where it changed its mind"
    )
    args = parser.parse_args()
    logs = [read(path) for path in args.logs]
    questions = read(args.questions)
    ids = {step["id"] for step in logs[0]}
    if any(question["source"] not in ids for question in questions if question["answers"]):
        parser.error(f"the questions are not about {args.logs[0]}: give their log first")
    chance = random.Random(1)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, cases in {
        "sessions": sessions(logs[0], questions, chance),
        "searches": searches(logs, chance),
        "notes": notes(logs, chance),
        "diaries": (everyday.diary(chance) for _ in range(120)),
        "reversals": (
            case for _ in range(3) for case in sessions(logs[0], read(args.reversals), chance)
        ),
        "prompts": prompts(logs[0], logs[1], chance),
    }.items():
        with (args.out / f"{name}.jsonl").open("w", encoding="utf-8") as out:
            for case in cases:
                print(json.dumps(case), file=out)


if __name__ == "__main__":
    main()
