"""AppWorld, through its own package, with each memory. docs/tasks.md has the method."""

import re
from collections.abc import Iterator
from typing import Any

import appworld

from tasks import runner
from tasks.memory import Memory, head, transcript

INSTRUCTIONS = """You do a task for your supervisor by running Python in a shell that keeps its variables. \
Reply with one short block of code, and you will be shown what it prints. You learn about the apps from \
apis.api_docs.show_app_descriptions(), apis.api_docs.show_api_descriptions(app_name=...) and \
apis.api_docs.show_api_doc(app_name=..., api_name=...). Your supervisor's passwords are in \
apis.supervisor.show_account_passwords(). When you have finished, call apis.supervisor.complete_task(), \
with answer=... if the task asks a question."""
TOKENS_OF_A_STEP = 2000
LEVELS = {1: "easy", 2: "medium", 3: "hard"}


def play(world: Any, memory: Memory) -> None:
    boss = world.task.supervisor
    task = f"I am {boss.first_name} {boss.last_name} ({boss.email}, {boss.phone_number}). {world.task.instruction}"
    memory.add({"role": "user", "text": task})
    shown: list[dict[str, str]] = []
    for _ in range(memory.setting.args.turns):
        situation = f"Task: {task}\n" + transcript(
            s | {"text": head(s["text"], TOKENS_OF_A_STEP)} for s in shown
        )
        reply = memory.setting.model.ask(
            INSTRUCTIONS, memory.recall(situation, len(shown) or 1) + situation
        )
        block = re.search(r"```\w*\n(.*?)(```|\Z)", reply, re.S)
        code = block[1] if block else reply
        shown = [{"role": "assistant", "text": code}, {"role": "tool", "text": world.execute(code)}]
        for step in shown:
            memory.add(step)
        if world.task_completed():
            return


def benchmark(memory: Memory) -> Iterator[dict[str, float]]:
    args = memory.setting.args
    experiment = f"ocrmem-{type(memory).__name__}-{memory.setting.budget}"
    for task in appworld.load_task_ids(args.split)[: args.tasks]:
        memory.begin(task, "default")
        with appworld.AppWorld(task_id=task, experiment_name=experiment) as world:
            play(world, memory)
            verdict = world.evaluate()
        memory.end(verdict.success)
        yield {
            "task_success": verdict.success,
            LEVELS.get(verdict.difficulty, "unrated"): verdict.success,
        }


if __name__ == "__main__":
    parser = runner.make_parser(__doc__)
    parser.add_argument("split", help="such as dev or test_normal")
    parser.add_argument("--tasks", type=int, help="only the first so many")
    parser.add_argument("--turns", type=int, default=40, help="the most for a task")
    runner.run(benchmark, parser.parse_args(), "tasks")
