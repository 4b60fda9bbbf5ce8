"""Derives more training cases from the public sets, by rule, for what those sets lack.

They have few named speakers, long histories, varied wordings or questions with no answer.
A derived query keeps the id of its source, so that both are held out together.
"""

import argparse
import json
import pathlib
import random
import re
from collections.abc import Callable, Iterator

import generated
from generated import Record

NAMES = re.findall(
    r"\w+",
    """Ada Amir Beth Carlos Chloe Dana Diego Elena Farid Grace Hana Igor Jonas Kavya Leo Lucia
    Marta Mei Nadia Noah Olga Omar Paula Priya Quinn Rosa Sven Tariq Uma Victor Wendy Yuki Zoe""",
)
WORDINGS = [
    "{}",
    "{}",
    "look up {}",
    "anything on {}?",
    "I need the details of {} again",
    "which result mentioned {}",
    "what happened with {} earlier",
    "search history: {}",
    "Remind me what came back for {}.",
]


def read(folder: pathlib.Path, name: str) -> list[Record]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def batches(cases: list[Record], size: int, chance: random.Random) -> Iterator[list[Record]]:
    shuffled = chance.sample(cases, len(cases))
    for first in range(0, len(shuffled), size):
        yield shuffled[first : first + size]


def merge(cases: list[Record], chance: random.Random) -> Record:
    """One history, in which each case's episodes distract the others' queries."""
    episodes: dict[tuple[int, str], list[Record]] = {}
    queries = []
    for number, case in enumerate(cases):
        for step in case["steps"]:
            episode = episodes.setdefault((number, step["episode"]), [])
            episode.append({**step, "id": f"{number}-{step['id']}"})
        for query in case["queries"]:
            queries.append({**query, "evidence": [f"{number}-{id}" for id in query["evidence"]]})
    ordered = chance.sample(list(episodes.values()), len(episodes))
    ordered.sort(key=lambda steps: steps[0].get("time", ""))
    for number, steps in enumerate(ordered):
        for step in steps:
            step["episode"] = re.sub(r"^session_\d+$", f"chat {number + 1}", step["episode"])
    return {"steps": [step for steps in ordered for step in steps], "queries": queries}


def words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}|\d+", text.lower())}


def capitalised(text: str) -> set[str]:
    return set(re.findall(r"(?<= )[A-Z][a-z]{3,}\b", text))


def in_third_person(question: str, name: str) -> str:
    for pattern, replacement in [
        (r"\b[Dd]o I\b", "does I"),
        (r"\b[Hh]ave I\b", "has I"),
        (r"\b[Aa]m I\b", "is I"),
        (r"\bI(?: am|'m)\b", "I is"),
        (r"\bI(?: have|'ve)\b", "I has"),
    ]:
        question = re.sub(pattern, replacement, question)
    question = re.sub(
        r"\b(I|me|[Mm]y)\b",
        lambda m: name + ("'s" if m[0].lower() == "my" else ""),
        question,
        count=1,
    )
    return re.sub(r"\b[Mm]y\b", "their", re.sub(r"\bI\b", "they", question))


def as_talk(case: Record, speaker: str, listener: str, chance: random.Random) -> Record:
    """A user's chat with an assistant, as short turns between two people."""
    query = case["queries"][0]
    wanted = words(query["text"])
    answer = words(str(query.get("answer", "")))
    steps: list[Record] = []
    evidence = []
    for step in case["steps"]:
        sentences = re.split(r"(?<=[.!?])\s+", step["text"].split("\n")[0])
        if step["role"] != "user":
            if chance.random() < 0.8:
                text = " ".join(sentences[: chance.randint(1, 2)])[:300]
                steps.append({**step, "role": listener, "text": text})
            continue
        overlaps = [len(words(s) & wanted) + 2 * len(words(s) & answer) for s in sentences]
        core = overlaps.index(max(overlaps))
        if step["id"] in query["evidence"]:
            evidence.append(step["id"])
        else:
            core = chance.randrange(len(sentences))
        kept = sentences[max(0, core - chance.randint(0, 1)) : core + chance.randint(1, 2)]
        # Some of what is not evidence is said by the other, so that the speaker has to be checked.
        swapped = step["id"] not in evidence and chance.random() < 0.4
        steps.append({**step, "role": listener if swapped else speaker, "text": " ".join(kept)})
    asked = {
        "id": query["id"],
        "text": in_third_person(query["text"], speaker),
        "evidence": evidence,
    }
    return {"steps": steps, "queries": [asked] if evidence else []}


def talks(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    cases = [
        case
        for case in read(folder, "longmemeval-oracle")
        if case["queries"][0]["kind"]
        not in ("single-session-assistant", "single-session-preference")
    ]
    for _ in range(3):
        for batch in batches(cases, 20, chance):
            pair = chance.sample(NAMES, 2)
            yield merge(
                [
                    as_talk(case, pair[i % 2], pair[1 - i % 2], chance)
                    for i, case in enumerate(batch)
                ],
                chance,
            )


def long_chats(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    for batch in batches(read(folder, "longmemeval-oracle"), 15, chance):
        yield merge(batch, chance)


def long_documents(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    for batch in batches(chance.sample(read(folder, "hotpotqa"), 300), 10, chance):
        yield merge(batch, chance)
    for case in read(folder, "squad"):
        yield {**case, "queries": chance.sample(case["queries"], min(90, len(case["queries"])))}


def meetings(folder: pathlib.Path, _: random.Random) -> Iterator[Record]:
    """Only the queries that are about one thing, not a whole stretch of the meeting."""
    for case in read(folder, "qmsum"):
        yield {**case, "queries": [q for q in case["queries"] if len(q["evidence"]) <= 12]}


def agent_runs(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    """The set's own templates are reworded, so that they cannot be learned."""
    for case in read(folder, "agent"):
        for query in case["queries"]:
            if query["kind"] == "exact":
                query["text"] = chance.choice(WORDINGS).format(query["answer"])
            elif lookup := re.fullmatch(r"Which item is the (.*) with (.*)\?", query["text"]):
                query["text"] = chance.choice(WORDINGS).format(f"{lookup[1]}, {lookup[2]}")
            else:
                need = chance.choice(["", "Next I need the ", "Looking for: ", "To do: find "])
                query["text"] = query["text"].replace("Needed: ", need)
        yield case


def unanswerable(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    """Each history is asked about another, or about an id that it never saw."""
    for cases, count in [
        (chance.sample(read(folder, "hotpotqa"), 120), 1),
        (list(talks(folder, chance))[:15], 6),
        (list(long_chats(folder, chance))[:15], 3),
    ]:
        for case, other in zip(cases, cases[1:], strict=False):
            asked = other["queries"][:count]
            yield {
                **case,
                "queries": [{"id": q["id"], "text": q["text"], "evidence": []} for q in asked],
            }
    for case in read(folder, "agent"):
        history = " ".join(step["text"] for step in case["steps"])
        ids = [q["answer"] for q in case["queries"] if q["kind"] == "exact"][:12]
        unseen = [re.sub(r"\d", lambda _: str(chance.randrange(10)), id) for id in ids]
        texts = [chance.choice(WORDINGS).format(id) for id in unseen if id not in history]
        yield {**case, "queries": [{"text": text, "evidence": []} for text in texts]}


def lookalikes(_: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    for _number in range(90):
        yield generated.history_of_lookalikes(chance)


def other_scripts(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    for case in chance.sample(read(folder, "hotpotqa"), 150) + list(talks(folder, chance))[:6]:
        respell = generated.cipher(chance)
        yield {
            "steps": [
                {**s, "text": respell(s["text"]), "episode": respell(s["episode"])}
                for s in case["steps"]
            ],
            "queries": [{**q, "text": respell(q["text"]), "answer": None} for q in case["queries"]],
        }


def strays(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    """Single sentences from articles, dropped into histories that are about other things."""
    articles = read(folder, "squad")
    for case in read(folder, "agent") + chance.sample(read(folder, "qmsum"), 12):
        steps = case["steps"][:300]
        queries = []
        for number, article in enumerate(chance.sample(articles, 14)):
            query = chance.choice([q for q in article["queries"] if len(q["evidence"]) == 1])
            queries.append(
                {**query, "evidence": [f"stray{number}"] if number < 10 else [], "answer": None}
            )
            if number < 10:
                text = next(s["text"] for s in article["steps"] if s["id"] in query["evidence"])
                place = chance.randrange(len(steps))
                steps.insert(place, {**steps[place], "id": f"stray{number}", "text": text})
        yield {"steps": steps, "queries": queries}


def namesakes(folder: pathlib.Path, chance: random.Random) -> Iterator[Record]:
    """Copies of a sentence that differ by one name, and its question for a name there or not."""
    facts = [
        (query, step["text"], names)
        for article in read(folder, "squad")
        for query in article["queries"]
        for step in article["steps"]
        if query["evidence"] == [step["id"]]
        and (names := capitalised(query["text"]) & capitalised(step["text"]))
    ]
    hosts = [*long_chats(folder, chance), *talks(folder, chance), *read(folder, "agent")]
    for _ in range(130):
        steps = chance.choice(hosts)["steps"][: chance.choice([8, 30, 80, 200])]
        queries = []
        for query, text, names in chance.sample(facts, 4):
            name = re.compile(rf"\b{chance.choice(sorted(names))}\b")
            absent, *present = (generated.make_name(chance) for _ in range(chance.randint(2, 5)))
            for other in present:
                place = chance.randrange(len(steps))
                copy = {"id": f"copy {len(steps)}", "text": name.sub(other, text)}
                steps.insert(place, steps[place] | copy)
            queries += [
                {"id": query["id"], "text": name.sub(asked, query["text"]), "evidence": evidence}
                for asked, evidence in [(present[-1], [copy["id"]]), (absent, [])]
            ]
        yield {"steps": steps, "queries": queries}


def without_runs(case: Record, openings: set[str]) -> Record:
    episodes = {step["episode"] for step in case["steps"] if step["text"] in openings}
    steps = [step for step in case["steps"] if step["episode"] not in episodes]
    ids = {None, *(step["id"] for step in steps)}
    return {
        "steps": steps,
        "queries": [q for q in case["queries"] if ids >= {q.get("before"), *q["evidence"]}],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=pathlib.Path, help="the folder of public training sets")
    parser.add_argument("out", type=pathlib.Path, help="the folder to write")
    parser.add_argument(
        "--without", type=pathlib.Path, help="a tau-bench log whose runs to leave out"
    )
    args = parser.parse_args()
    runs = json.loads(args.without.read_text()) if args.without else []
    openings = {run["traj"][1]["content"] for run in runs}
    args.out.mkdir(parents=True, exist_ok=True)
    makers: list[Callable[[pathlib.Path, random.Random], Iterator[Record]]] = [
        talks,
        long_chats,
        long_documents,
        meetings,
        agent_runs,
        unanswerable,
        lookalikes,
        other_scripts,
        strays,
        namesakes,
    ]
    for make in makers:
        with (args.out / f"{make.__name__}.jsonl").open("w", encoding="utf-8") as out:
            for case in make(args.train, random.Random(make.__name__)):
                if (kept := without_runs(case, openings))["queries"]:
                    print(json.dumps(kept), file=out)


if __name__ == "__main__":
    main()
