"""Invented notes, diaries and prompts, labelled by rule: what a small or young memory is asked."""

import datetime
import random
import re

from generated import Record, make_id, make_name


def listed(text: str) -> list[str]:
    return re.split(r",\s+", text.strip())


KINDS = listed("""north, spare, office, garden, staging, backup, guest, kitchen, main, rental, billing,
    school, basement, mobile, export, weekly, client, blue, upstairs, test, harbour, payroll""")
THINGS = listed("""gate, router, heater, scanner, database, bicycle, invoice, cluster, fridge, queue,
    tractor, camera, mailbox, dashboard, kiln, ferry, newsletter, generator, piano, greenhouse,
    webhook, ladder, bucket, aquarium, certificate, projector, scheduler, trailer, alarm, tunnel""")
# A statement, and ways to ask for it. {s} is the subject, {v} a number and {n} a name.
FACTS = [
    ("The code for the {s} is {v}.", "what is the code for the {s}?, {s} code, how do I unlock the {s}"),
    ("{n} looks after the {s}.", "who looks after the {s}?, who is responsible for the {s}, {s} owner"),
    ("We keep the {s} in room {v}.", "where is the {s}?, which room is the {s} in?, {s} location"),
    ("The {s} costs {v} euros a year.", "how much is the {s}?, {s} price, what does the {s} cost"),
    ("{s} failed: timeout after {v} ms", "why did the {s} fail?, {s} error, fix the {s} failure"),
    ("Never restart the {s} before asking {n}.", "can I restart the {s}?, restart the {s}, {s} rules"),
    ("My {s} is number {v}.", "which {s} is mine?, what's my {s} number, my {s}"),
    ("The {s} holds up to {v} litres.", "{s} capacity, how much fits in the {s}?, maximum volume of the {s}"),
    ("I ordered a new {s} from {n}.", "where did I buy the {s}?, who sold me the {s}, {s} supplier"),
    ("{s} {v}", "{s}, which {s}?, find the {s}, the {s} again"),
]  # fmt: skip
EXCHANGES = [
    ("Why does the {s} keep stopping?", "A loose cable. {n} tightened it."),
    ("Which {s} should we use?", "Take number {v}, since it is newer."),
    ("Who has the key to the {s}?", "{n} does."),
    ("When is the {s} serviced?", "Every {v} days."),
]
CHORES = listed("""Finished batch {v} without trouble., Sent the usual report to {n}., ping {v} ok,
    Checked item {v} and found nothing new., Meeting with {n} ran late., yes and push it when done,
    OK., Thanks!, Understood., Please continue with part {v}., Sure. I will write that up.,
    Job {v} completed in the usual time., Note {v}: nothing to add about the weather.""")
PROMPTS = listed("""write a poem about {w}, tell me a joke about {w}, explain {w} to a child,
    what is the history of {w}?, translate {w} into French, draw a picture of {w},
    give me a recipe with {w}, write a short story about {w}, is {w} dangerous?, {w},
    recommend a book on {w}, how do I get better at {w}?""")
TOPICS = listed("""autumn, volcanoes, chess, jazz, penguins, the moon, lentils, origami, Portugal, rain,
    sailing, dinosaurs, calculus, love, cats, the sea, football, mushrooms, opera, sleep, spring""")
ASIDES = listed("""that works for me, makes sense to me, ship it, carry on with the rest, one more time,
    what do you think?, can you be more brief?, how are you today?, good morning, same as before,
    do the next one, take your time, all good here, I am back, what is 12 times 31?""")
READINGS = listed("""{s} level was {v} percent., Weighed the {s}: {v} kg., {s} temperature {v} C,
    Visited {n} about the {s}., Deployed build {v} to the {s}.""")


def fill(template: str, subject: str, chance: random.Random) -> str:
    number = chance.choice([str(chance.randrange(2, 9000)), make_id(chance.randrange(6), chance)])
    return template.format(s=subject, v=number, n=make_name(chance))


def unrelated_prompt(chance: random.Random) -> str:
    if chance.random() < 0.3:
        return chance.choice(ASIDES)
    return chance.choice(PROMPTS).format(w=chance.choice(TOPICS))


def chores(count: int, chance: random.Random) -> list[Record]:
    templates = chance.sample(CHORES, chance.choice([1, 3, len(CHORES)]))
    roles = chance.choice([["user"], ["user", "assistant"], ["tool"], ["note"]])
    return [
        {"role": roles[i % len(roles)], "text": fill(chance.choice(templates), "", chance)}
        for i in range(count)
    ]


def numbered(groups: list[list[Record]], chance: random.Random) -> list[Record]:
    """The groups' steps with ids, in episodes of some one length."""
    length = chance.choice([1, 4, 30, 1000])
    return [
        {"id": f"{place}.{i}", "episode": f"run {place // length}", **step}
        for place, group in enumerate(groups)
        for i, step in enumerate(group)
    ]


def notes(host: list[Record], chance: random.Random) -> Record:
    """A few facts among the host's steps, asked for in few words, and prompts about other things."""
    things = chance.sample(THINGS, 8)
    groups = [[{k: v for k, v in step.items() if k not in ("id", "episode")}] for step in host]
    queries: list[Record] = [{"text": unrelated_prompt(chance), "evidence": []}]
    role = chance.choice(["user", "user", "assistant", "tool", "note"])
    count = chance.choice([1, 2, 4, 6])
    for number, thing in enumerate(things[: count + 1]):
        kind, other_kind = chance.sample(KINDS, 2)
        subject = thing if chance.random() < 0.3 else f"{kind} {thing}"
        statement, asked = chance.choice(FACTS)
        texts = [(role, statement)]
        question = chance.choice([*listed(asked), "{s}"]).format(s=subject)
        if chance.random() < 0.25:
            request, reply = chance.choice(EXCHANGES)
            texts = [("user", request), ("assistant", reply)]
            question = chance.choice([request, request.lower().strip("?"), "{s}"]).format(s=subject)
        steps = [
            {"id": f"fact {number}.{i}", "role": speaker, "text": fill(text, subject, chance)}
            for i, (speaker, text) in enumerate(texts)
        ]
        present = number < count
        queries.append({"text": question, "evidence": [s["id"] for s in steps if present]})
        if present:
            groups.insert(chance.randint(0, len(groups)), steps)
        if present and subject != thing and chance.random() < 0.4:
            twin = {"role": role, "text": fill(statement, f"{other_kind} {thing}", chance)}
            groups.insert(chance.randint(0, len(groups)), [twin])
    return {"steps": numbered(groups, chance), "queries": queries}


def diary(chance: random.Random) -> Record:
    """The same entries day after day, asked for by a day or a month."""
    first = datetime.date(2021, 1, 1) + datetime.timedelta(chance.randrange(700))
    days = [first + datetime.timedelta(i) for i in range(chance.choice([3, 12, 90, 360]))]
    series = {
        f"{chance.choice(KINDS)} {thing}": chance.choice(READINGS)
        for thing in chance.sample(THINGS, chance.randint(1, 2))
    }
    role = chance.choice(["user", "tool", "note", "assistant"])
    entries = {
        day: [
            {"id": f"{day} {subject}", "role": role, "text": fill(template, subject, chance)}
            for subject, template in series.items()
        ]
        + chores(chance.choice([0, 0, 1]), chance)
        for day in days
    }
    queries = []
    for number in range(4):
        subject, day = chance.choice(list(series)), chance.choice(days)
        phrase = chance.choice(
            [f"on {day.day} {day:%B}", f"on {day:%B} {day.day}, {day.year}", f"on {day}"]
        )
        evidence = [f"{day} {subject}"]
        if number == 0 and len(days) > 30:
            phrase = f"in {day:%B %Y}"
            evidence = [f"{d} {subject}" for d in days if f"{d:%B %Y}" == f"{day:%B %Y}"]
        if number == 1:
            text = chance.choice(
                [f"The {subject} will be inspected {phrase}.", f"Booked a repair {phrase}."]
            )
            entries[chance.choice(days)].append({"id": f"plan {day}", "role": "user", "text": text})
            evidence += [f"plan {day}"] if subject in text else []
        wording = chance.choice(["{} {}", "what about the {} {}?", "how was the {} {}"])
        queries.append({"text": wording.format(subject, phrase), "evidence": evidence})
    groups = [[step | {"time": f"{day}T12:00"} for step in entries[day]] for day in days]
    return {"steps": numbered(groups, chance), "queries": queries}
