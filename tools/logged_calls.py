"""Has a model make again the calls of a log that needed an older value. docs/tasks.md has the method."""

import itertools
import json
import pathlib
import random
import re
from collections.abc import Iterator

from tasks import runner
from tasks.memory import Memory, head, transcript
from tasks.model import Record, object_in

INSTRUCTIONS = "You are an agent that calls tools. Reply with the call's arguments as one JSON object, and nothing else. Copy ids exactly from the history."
SHOWN_STEPS = 3
TOKENS_OF_A_STEP = 150
VALUE = re.compile(r"(?a)\w[\w@./-]{3,}\w")


def values_in(item: object) -> set[str]:
    """Ids, paths and the like. An argument's name is not one."""
    if isinstance(item, dict | list):
        return set().union(*map(values_in, item.values() if isinstance(item, dict) else item))
    return {value for value in VALUE.findall(str(item)) if re.search(r"[\d_@/]", value)}


def turn_of(steps: list[Record], call: int) -> int:
    """Where the model's turn began. What it said on the way to the call would give that away."""
    return next(
        (n + 1 for n in reversed(range(call)) if steps[n]["role"] not in ("assistant", "thought")),
        0,
    )


def wanted_of(steps: list[Record], call: int) -> set[str]:
    """The call's values that the history gave, if some of them are only in its older part."""
    if steps[call]["role"] != "assistant" or not steps[call].get("call_id"):
        return set()
    past = steps[: turn_of(steps, call)]
    wanted = values_in(object_in(steps[call]["text"])) & values_in([step["text"] for step in past])
    return wanted if wanted - values_in([step["text"] for step in past[-SHOWN_STEPS:]]) else set()


def read_runs(file: pathlib.Path) -> list[tuple[str, list[Record]]]:
    runs: dict[str, list[Record]] = {}
    with file.open(encoding="utf-8-sig", newline="\n") as lines:
        for step in map(json.loads, filter(str.strip, lines)):
            if "text" in step and step.setdefault("role", "user") != "system":
                runs.setdefault(step.get("episode", "default"), []).append(step)
    return random.Random(1).sample(list(runs.items()), len(runs))


def succeeds(memory: Memory, call: Record, wanted: set[str]) -> bool:
    shown = memory.steps[-SHOWN_STEPS:]
    names = json.dumps(dict.fromkeys(object_in(call["text"]), "..."))
    situation = transcript(step | {"text": head(step["text"], TOKENS_OF_A_STEP)} for step in shown)
    prompt = f"{memory.recall(situation, len(shown))}{situation}\nNow call {call.get('tool')}. Fill in {names}"
    return wanted <= values_in(object_in(memory.setting.model.ask(INSTRUCTIONS, prompt)))


def calls_of(memory: Memory) -> Iterator[dict[str, float]]:
    for episode, steps in read_runs(memory.setting.args.log):
        memory.begin(episode, scope=episode)  # Another run of the same task holds the answers.
        for number, step in enumerate(steps):
            for earlier in steps[len(memory.steps) : turn_of(steps, number)]:
                memory.add(earlier)
            if wanted := wanted_of(steps, number):
                yield {"step_success": succeeds(memory, step, wanted)}
        for earlier in steps[len(memory.steps) :]:
            memory.add(earlier)
        memory.end(succeeded=True)


if __name__ == "__main__":
    parser = runner.make_parser(__doc__)
    parser.add_argument(
        "log", type=pathlib.Path, help="in the native format, as ocrmem export writes"
    )
    parser.add_argument("--calls", type=int, default=200, help="the most to try")
    args = parser.parse_args()
    runner.run(lambda memory: itertools.islice(calls_of(memory), args.calls), args, "calls")
