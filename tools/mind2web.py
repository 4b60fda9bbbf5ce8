"""Runs Mind2Web with an OpenAI-compatible model: with no memory, text retrieval and optical memory.

docs/mind2web.md defines the metrics, and lists what the paper leaves open.
"""

import argparse
import email.utils
import html.parser
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from typing import Any

Record = dict[str, Any]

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
    try:
        answer = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
    except ValueError:
        return 0, 0, 0

    def spelled(operation: Record) -> str:
        op = str(operation.get("op", "")).upper()
        return op if op == "CLICK" else f"{op} {operation.get('value') or ''}"

    element = str(answer.get("element")) in {c["backend_node_id"] for c in action["pos_candidates"]}
    f1 = action_f1(spelled(answer), spelled(action["operation"]))
    return element, f1, element and f1 == 1


def seconds_to_wait(error: OSError, attempt: int) -> float:
    told = error.headers.get("Retry-After", "") if isinstance(error, urllib.error.HTTPError) else ""
    if date := email.utils.parsedate_tz(told):
        return max(0, email.utils.mktime_tz(date) - time.time())
    return int(told) if told.isdecimal() else min(2**attempt, 60)


def ask(args: argparse.Namespace, prompt: str, attempt: int = 0) -> str:
    body = {
        "model": args.model,
        "messages": [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": prompt},
        ],
    }
    request = urllib.request.Request(
        args.url.rstrip("/") + "/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    is_openai = request.full_url.startswith("https://api.openai.com/")
    if key := os.environ.get(args.key_variable or ("OPENAI_API_KEY" if is_openai else "")):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urllib.request.urlopen(request, timeout=300) as response:
            return str(json.load(response)["choices"][0]["message"]["content"] or "")
    except OSError as error:
        lasts = isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429
        if lasts or attempt == args.retries:
            raise
        time.sleep(seconds_to_wait(error, attempt))
    return ask(args, prompt, attempt + 1)


def run_task(
    args: argparse.Namespace, task: Record, bank: pathlib.Path
) -> dict[tuple[str, int], list[tuple[float, float, float]]]:
    """The history is always the recorded one, so a mistake does not carry over."""

    def ocrmem(verb: str, *flags: str, text: str) -> str:
        return subprocess.check_output(
            [args.cli, verb, "--bank", bank, *flags, "-"], input=text, text=True
        )

    results: dict[tuple[str, int], list[tuple[float, float, float]]] = {}
    locators = {"text": args.text_locator, "optical": args.locator}
    for number, action in enumerate(task["actions"]):
        shown = candidates(task, action, args.candidates)
        page = "\n".join(shown)
        right = tuple(f"[{c['backend_node_id']}]" for c in action["pos_candidates"])
        situation = f"Task: {task['confirmed_task']}\nLast action: {task['action_reprs'][number - 1] if number else 'none'}"
        for memory, budget in [
            ("none", 0),
            *((name, budget) for name in locators for budget in args.budgets),
        ]:
            scores = results.setdefault((memory, budget), [])
            if not any(line.startswith(right) for line in shown):
                scores.append((0, 0, 0))
                continue
            evidence = ""
            if memory != "none" and bank.exists():
                evidence = ocrmem(
                    "recall",
                    "--peek",
                    "--top-k",
                    "20",
                    "--locator",
                    locators[memory],
                    "--scorer",
                    "boxes" if memory == "text" else "ranker",
                    "--budget",
                    str(budget),
                    text=situation,
                )
            reply = ask(args, f"{evidence}{situation}\nElements:\n{page}")
            scores.append(score(reply, action))
        steps = [("user", task["confirmed_task"])] * (number == 0) + [
            ("tool", page),
            ("assistant", task["action_reprs"][number]),
        ]
        ocrmem(
            "import",
            "--episode",
            task["annotation_id"],
            text=json.dumps(
                [
                    {
                        "id": f"{task['annotation_id'][:8]}-{number}-{role}",
                        "role": role,
                        "text": text,
                    }
                    for role, text in steps
                ]
            ),
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path, help="the published JSON files")
    parser.add_argument("--url", required=True, help="up to and including /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--key-variable", help="by default OPENAI_API_KEY, for OpenAI only")
    parser.add_argument("--cli", default="ocrmem")
    parser.add_argument("--budgets", nargs="+", type=int, default=[1024, 2048, 4096, 8192])
    parser.add_argument("--candidates", type=int, default=50, help="elements shown of each page")
    parser.add_argument("--retries", type=int, default=8, help="after 429, 5xx or no answer")
    parser.add_argument("--locator", default="compact")
    parser.add_argument("--text-locator", default="dense", choices=["dense", "bm25"])
    args = parser.parse_args()

    tasks: dict[tuple[str, int], list[list[float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for file in args.files:
            try:
                for task in json.loads(file.read_bytes()):
                    print(task["annotation_id"], file=sys.stderr)
                    for setting, steps in run_task(
                        args, task, pathlib.Path(folder, "bank.db")
                    ).items():
                        means = [statistics.fmean(metric) for metric in zip(*steps, strict=True)]
                        tasks.setdefault(setting, []).append([*means, means[-1] == 1])
            except (
                OSError,
                ValueError,
                LookupError,
                TypeError,
                subprocess.CalledProcessError,
            ) as error:
                sys.exit(f"{file}: {error!r}")
    for (memory, budget), rows in tasks.items():
        names = ("element_accuracy", "action_f1", "step_success", "task_success")
        figures = {
            name: round(100 * statistics.fmean(column), 1)
            for name, column in zip(names, zip(*rows, strict=True), strict=True)
        }
        print(json.dumps({"memory": memory, "budget": budget, "tasks": len(rows), **figures}))


if __name__ == "__main__":
    main()
