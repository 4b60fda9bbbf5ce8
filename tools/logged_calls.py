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


def situation_of(steps: list[Record]) -> str:
    return transcript(s | {"text": head(s["text"], TOKENS_OF_A_STEP)} for s in steps[-SHOWN_STEPS:])


def wanted_of(call: Record, past: list[Record], older: set[str]) -> set[str]:
    """The call's values that the past gave, if a memory is both needed and able to supply them."""
    if call["role"] != "assistant" or not call.get("call_id"):
        return set()
    recent = values_in([step["text"] for step in past[-SHOWN_STEPS:]])
    used = values_in(object_in(call["text"]))
    needed, at_hand = used & older, used & recent
    is_cut_off = at_hand - needed - values_in(situation_of(past))
    return needed | at_hand if needed - recent and not is_cut_off else set()


def read_runs(file: pathlib.Path) -> list[tuple[str, list[Record]]]:
    runs: dict[str, list[Record]] = {}
    with file.open(encoding="utf-8-sig", newline="\n") as lines:
        for step in map(json.loads, filter(str.strip, lines)):
            if "text" in step and step.setdefault("role", "user") != "system":
                runs.setdefault(step.get("episode", "default"), []).append(step)
    return random.Random(1).sample(list(runs.items()), len(runs))


def score(memory: Memory, call: Record, wanted: set[str]) -> dict[str, float]:
    situation = situation_of(memory.steps)
    history = memory.recall(situation, SHOWN_STEPS) + situation
    names = json.dumps(dict.fromkeys(object_in(call["text"]), "..."))
    prompt = f"{history}\nNow call {call.get('tool')}. Fill in {names}"
    reply = memory.setting.model.ask(INSTRUCTIONS, prompt)
    return {
        "step_success": wanted <= values_in(object_in(reply)),
        "values_in_prompt": wanted <= values_in(history),
    }


def calls_of(memory: Memory) -> Iterator[dict[str, float]]:
    for episode, steps in read_runs(memory.setting.args.log):
        memory.begin(episode, scope=episode)  # Another run of the same task holds the answers.
        older: set[str] = set()
        for number, step in enumerate(steps):
            if wanted := wanted_of(step, memory.steps, older):
                yield score(memory, step, wanted)
            # What the model said on the way to a call would give it away, so a turn is added whole.
            if step["role"] not in ("assistant", "thought") or step is steps[-1]:
                for each in steps[len(memory.steps) : number + 1]:
                    memory.add(each)
                    if len(memory.steps) > SHOWN_STEPS:
                        older |= values_in(memory.steps[-SHOWN_STEPS - 1]["text"])
        memory.end(succeeded=True)


if __name__ == "__main__":
    parser = runner.make_parser(__doc__)
    parser.add_argument(
        "log", type=pathlib.Path, help="in the native format, as ocrmem export writes"
    )
    parser.add_argument("--calls", type=int, default=200, help="the most to try")
    args = parser.parse_args()
    runner.run(lambda memory: itertools.islice(calls_of(memory), args.calls), args, "calls")
