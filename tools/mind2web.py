"""Mind2Web, with an OpenAI-compatible model and each memory. docs/tasks.md has the method."""

import html.parser
import json
import pathlib
import re
import statistics
from collections.abc import Iterator

from tasks import runner
from tasks.memory import Memory
from tasks.model import Record, object_in

INSTRUCTIONS = """You operate a web page. Choose the next action for the task.
Reply with JSON only: {"element": "<id>", "op": "CLICK" or "TYPE" or "SELECT", "value": "<text, if any>"}"""
NAMING_ATTRIBUTES = ("aria_label", "alt", "title", "placeholder", "name", "value", "role", "type")
VOID_TAGS = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}


class Elements(html.parser.HTMLParser):
    """A line for each element of a page, by its backend_node_id, in document order."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.lines: dict[str, str] = {}
        self._open: list[tuple[str, str]] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        node = given.get("backend_node_id") or ""
        self.lines[node] = " ".join(
            [f"[{node}] <{tag}>", *filter(None, map(given.get, NAMING_ATTRIBUTES))]
        )[:160]
        if tag not in VOID_TAGS:
            self._open.append((tag, node))

    def handle_endtag(self, tag: str) -> None:
        while any(tag == name for name, _ in self._open) and self._open.pop()[0] != tag:
            pass

    def handle_data(self, data: str) -> None:
        for _, node in self._open:
            self.lines[node] = " ".join([self.lines[node], *data.split()])[:160]


def candidates(task: Record, action: Record, count: int) -> list[str]:
    """Those that share most words with the task. The labels play no part."""
    allowed = {c["backend_node_id"] for c in action["pos_candidates"] + action["neg_candidates"]}
    lines = [
        line for node, line in Elements(action["cleaned_html"]).lines.items() if node in allowed
    ]
    wanted = set(re.findall(r"\w+", task["confirmed_task"].lower()))
    best = sorted(lines, key=lambda line: -len(wanted & set(re.findall(r"\w+", line.lower()))))
    return [line for line in lines if line in best[:count]]


def action_f1(predicted: str, expected: str) -> float:
    ours, theirs = set(predicted.split()), set(expected.split())
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def score(reply: str, action: Record) -> tuple[float, float, float]:
    """Whether the element is right, the operation's F1, and whether both are perfect."""
    if not (answer := object_in(reply)):
        return 0, 0, 0

    def spelled(operation: Record) -> str:
        op = str(operation.get("op", "")).upper()
        return op if op == "CLICK" else f"{op} {operation.get('value') or ''}"

    element = str(answer.get("element")) in {c["backend_node_id"] for c in action["pos_candidates"]}
    f1 = action_f1(spelled(answer), spelled(action["operation"]))
    return element, f1, element and f1 == 1


def play(task: Record, memory: Memory) -> Iterator[tuple[float, float, float]]:
    """The history is always the recorded one, so a mistake does not carry over."""
    last = "none"
    for number, (action, done) in enumerate(
        zip(task["actions"], task["action_reprs"], strict=False)
    ):
        shown = candidates(task, action, memory.setting.args.candidates)
        page = "\n".join(shown)
        right = tuple(f"[{c['backend_node_id']}]" for c in action["pos_candidates"])
        situation = f"Task: {task['confirmed_task']}\nLast action: {last}"
        if any(line.startswith(right) for line in shown):
            prompt = f"{memory.recall(situation, 0)}{situation}\nElements:\n{page}"
            yield score(memory.setting.model.ask(INSTRUCTIONS, prompt), action)
        else:
            yield 0, 0, 0
        if number == 0:
            memory.add({"role": "user", "text": task["confirmed_task"]})
        memory.add({"role": "tool", "text": page})
        memory.add({"role": "assistant", "text": done})
        last = done


def benchmark(memory: Memory) -> Iterator[dict[str, float]]:
    for file in memory.setting.args.files:
        for task in json.loads(file.read_bytes()):
            memory.begin(task["annotation_id"], "default")
            element, f1, step = map(statistics.fmean, zip(*play(task, memory), strict=True))
            memory.end(succeeded=True)
            yield {
                "element_accuracy": element,
                "action_f1": f1,
                "step_success": step,
                "task_success": step == 1,
            }


if __name__ == "__main__":
    parser = runner.make_parser(__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path, help="the published JSON files")
    parser.add_argument("--candidates", type=int, default=50, help="elements shown of each page")
    parser.set_defaults(memories=["none", "text", "optical"], budgets=[1024, 2048, 4096, 8192])
    runner.run(benchmark, parser.parse_args(), "tasks")
