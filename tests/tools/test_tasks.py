"""The task runner, with each benchmark and memory, against a scripted model."""

import http.server
import inspect
import json
import operator
import pathlib
import re
import runpy
import sys
import threading
import types

import pytest

ROOT = pathlib.Path(__file__).parents[2]
MIND2WEB = ROOT / "tests/fixtures/mind2web.json"
TYPING = '{"element": 2, "op": "TYPE", "value": "New Haven"}'


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        instructions, prompt = (message["content"] for message in body["messages"])
        self.server.prompts.append(prompt)
        self.server.keys.append(self.headers["Authorization"])
        reply = self.server.script(instructions, prompt)
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Retry-After", "Sat, 01 Jan 2000 00:00:00 GMT")
        self.end_headers()
        answer = {"choices": [{"message": {"content": reply}}], "usage": {"total_tokens": 7}}
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.prompts, server.keys = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(model, monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(ROOT / "tools")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run_tool(name, *arguments):
        common = [
            "--url",
            f"http://127.0.0.1:{model.server_port}",
            "--model",
            "m",
            "--text-locator",
            "bm25",
        ]
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), *common])
        runpy.run_path(str(ROOT / f"tools/{name}.py"), run_name="__main__")
        return {
            line["memory"]: line for line in map(json.loads, capsys.readouterr().out.splitlines())
        }

    return run_tool


def test_mind2web_scores_each_memory_by_task(run, model):
    def script(_, prompt):
        if "Elements:\n[5] <button> Search" not in prompt:
            return TYPING
        return '{"element": "5", "op": "CLICK"}' if "%% memory" in prompt else "I am lost."

    model.script = script
    names = ("tasks", "element_accuracy", "action_f1", "step_success", "task_success")
    lines = run("mind2web", MIND2WEB, "--budgets", 500)
    assert {memory: [line[name] for name in names] for memory, line in lines.items()} == {
        "none": [2, 75, 58.3, 25, 0],
        "text": [2, 100, 83.3, 50, 50],
        "optical": [2, 100, 83.3, 50, 50],
    }
    assert "[2] <input> To\n[3] <a> Help" in model.prompts[0]


def test_openais_key_goes_elsewhere_only_if_it_is_named(run, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    model.script = lambda *_: 401
    for variable in "", "OPENAI_API_KEY":
        with pytest.raises(SystemExit, match="401"):
            run("mind2web", MIND2WEB, "--key-variable", variable)
    assert model.keys == [None, "Bearer k"]


def test_it_retries_and_gives_nothing_for_an_action_with_no_right_candidate(run, model, tmp_path):
    task = json.loads(MIND2WEB.read_text())[0]
    task["actions"][1] = task["actions"][0] | {"pos_candidates": []}
    (tmp_path / "tasks.json").write_text(json.dumps([task]))
    model.script = lambda *_: 429 if len(model.prompts) == 1 else TYPING
    line = run("mind2web", "tasks.json", "--memories", "none")["none"]
    assert (line["step_success"], line["margins"]["step_success"], len(model.prompts)) == (
        50,
        None,
        2,
    )


@pytest.fixture
def log(tmp_path):
    """Each run's refund needs an order that was named long before."""
    steps = []
    for order in "W48213", "W90577":
        chat = [("user", f"Please refund my order {order}, the kettle leaks.")]
        chat += [
            (role, f"Remark {n} is about the weather, which stays mild. " * 3)
            for n in range(9)
            for role in ("assistant", "user")
        ]
        chat += [
            ("user", "Go ahead with the refund of my order."),
            ("assistant", f"Refunding {order}."),
        ]
        own = [{"role": role, "text": text} for role, text in chat]
        own.append(
            {
                "role": "assistant",
                "tool": "refund",
                "call_id": "c",
                "text": json.dumps({"order_id": order}),
            }
        )
        steps += [step | {"episode": f"run {len(steps)}"} for step in own]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, steps)))
    return "log.jsonl"


def copier(instructions, prompt):
    orders = re.findall(r"W\d{5}", prompt)
    if instructions.startswith("Summarise"):
        return " ".join(["The order is", *orders])
    return (
        "To refund: refund({order})"
        if "routines" in instructions
        else json.dumps({"order_id": orders})
    )


def test_only_a_memory_that_reaches_back_supplies_a_logged_value(run, model, log):
    model.script = copier
    lines = run("logged_calls", log, "--budgets", 128)
    assert {memory: line["step_success"] for memory, line in lines.items()} == {
        "none": 0,
        "window": 0,
        "text": 100,
        "memorybank": 100,
        "awm": 0,
        "acon": 100,
        "optical": 100,
    }
    assert [lines["none"][name] for name in ("calls", "model_calls", "tokens")] == [2, 1, 7]
    assert lines["awm"]["model_calls"] == 1.5 and lines["acon"]["model_calls"] >= 2
    assert any(prompt.startswith("Workflows that worked:\nTo refund") for prompt in model.prompts)
    assert not any("W48213" in prompt and "W90577" in prompt for prompt in model.prompts)
    assert run("logged_calls", log, "--memories", "window")["window"]["step_success"] == 100
    assert all(line["values_in_prompt"] == line["step_success"] for line in lines.values())


def test_a_call_is_skipped_if_its_value_was_cut_from_the_prompt(run, model, tmp_path):
    model.script = lambda *_: "{}"
    for filler, calls in (0, 2), (200, 1):
        texts = ["order W48213", "a", "b", "word " * filler + "card C7731"]
        steps = [{"text": text} for text in texts]
        for arguments in {"order": "W48213", "card": "C7731"}, {"order": "W48213"}:
            steps.append({"role": "assistant", "call_id": "c", "text": json.dumps(arguments)})
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, steps)))
        line = run("logged_calls", "log.jsonl", "--memories", "window")["window"]
        assert (line["calls"], line["values_in_prompt"], line["step_success"]) == (calls, 100, 0)


def test_a_broken_run_resumes_without_asking_twice(run, model, log):
    model.script = lambda *asked: 400 if len(model.prompts) == 6 else copier(*asked)
    with pytest.raises(SystemExit):
        run("logged_calls", log, "--budgets", 128)
    resumed = run("logged_calls", log, "--budgets", 128)
    asked = len(model.prompts)
    assert run("logged_calls", log, "--budgets", 128, "--cache", "fresh.db") == resumed
    assert len(model.prompts) - asked == asked - 1


def test_memorybank_forgets_what_it_does_not_recall(run, tmp_path):
    from tasks.memory import Setting
    from tasks.memory_bank import MemoryBank

    memory = MemoryBank(
        Setting(types.SimpleNamespace(cli="ocrmem", text_locator="bm25"), 8, None, tmp_path)
    )
    memory.begin("e", "s")
    for text in ["the valve is red", "the gate is blue", *["filler"] * 48]:
        memory.add({"role": "user", "text": text})
    assert memory.retention("s0") == pytest.approx(0.368, abs=0.001)
    assert memory.recall("valve", 0) == "user: the valve is red\n"
    for _ in range(50):
        memory.add({"role": "user", "text": "filler"})
    assert [memory.retention(step) for step in ("s0", "s1")] == pytest.approx(
        [0.607, 0.138], abs=0.001
    )


def fake_appworld(calls):
    """Its task needs a token from three turns before. `calls` gets each use of the package."""

    class World:
        def __init__(self, *args, **kwargs):
            calls.append(("AppWorld", args, kwargs))
            boss = types.SimpleNamespace(
                first_name="Ada", last_name="Lim", email="a@b.test", phone_number="1"
            )
            self.task = types.SimpleNamespace(instruction="Pay the rent.", supervisor=boss)
            self.codes = []

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def execute(self, *args):
            calls.append(("AppWorld.execute", (self, *args), {}))
            self.codes.append(args[0].strip())
            return "token T55120" if len(self.codes) == 1 else f"turn {len(self.codes)}"

        def task_completed(self):
            calls.append(("AppWorld.task_completed", (self,), {}))
            return self.codes[-1].startswith("pay")

        def evaluate(self):
            calls.append(("AppWorld.evaluate", (self,), {}))
            return types.SimpleNamespace(success=self.codes[-1] == "pay(T55120)", difficulty=2)

    def load_task_ids(*args):
        calls.append(("load_task_ids", args, {}))
        return ["t1", "t2"]

    return types.SimpleNamespace(AppWorld=World, load_task_ids=load_task_ids)


@pytest.fixture
def appworld_calls(run, model, monkeypatch):
    def script(_, prompt):
        tokens = re.findall(r"T\d{5}", prompt)
        return (
            f"So:\n```python\npay({''.join(tokens[:1])})\n```"
            if prompt.endswith("turn 3\n")
            else "look()"
        )

    calls, model.script = [], script
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "appworld", fake_appworld(calls))
        return calls, run("app_world", "dev", "--memories", "none", "window", "optical")


def test_appworld_is_played_until_the_task_is_completed(appworld_calls):
    calls, lines = appworld_calls
    assert [
        (line["task_success"], line["medium"], line["model_calls"]) for line in lines.values()
    ] == [(0, 0, 4), (100, 100, 4), (100, 100, 4)]


def test_appworlds_own_package_takes_those_calls(appworld_calls):
    real = pytest.importorskip("appworld", reason="./run check paper installs it")
    for name, args, kwargs in appworld_calls[0]:
        inspect.signature(operator.attrgetter(name)(real)).bind(*args, **kwargs)
    from appworld.evaluator import TestTracker
    from appworld.task import Task

    assert TestTracker(difficulty=2).difficulty == 2 and isinstance(TestTracker.success, property)
    assert {"instruction", "supervisor"} <= set(inspect.signature(Task).parameters)
