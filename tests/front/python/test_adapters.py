"""What both adapters promise, through the real frameworks."""

import asyncio
import base64
import concurrent.futures
import http.server
import itertools
import json
import os
import pathlib
import re
import subprocess
import sys
import threading
import uuid

import agents
import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from openai.types.responses import ResponseReasoningItem
from provider import Provider
from scripted_agents import AgentsSdk, AgentsSdkModel, Call, LangChain

import ocrmem
from ocrmem.langchain import MemoryMiddleware, MemoryRetriever

ROOT = pathlib.Path(__file__).parents[3]
TASK = "Inspect the crates, then tell me the seal of crate CR-1000."
PICTURE = ocrmem.Image("image/png", b"\x89PNG of a crate")
PICTURE_URL = "data:image/png;base64," + base64.b64encode(PICTURE.data).decode()
either = pytest.mark.parametrize("framework", [LangChain, AgentsSdk])
either_way = pytest.mark.parametrize(
    "framework, thread", [(LangChain, "t"), (LangChain, None), (AgentsSdk, "t")]
)


def message(role, content):
    return {"role": role, "content": content}


def chat(*texts):
    return [
        message(["user", "assistant"][i % 2], text) | {"id": uuid.uuid4().hex}
        for i, text in enumerate(texts)
    ]


def texts(bank, **filters):
    return [step.text for step in bank.steps(**filters)]


def whole(prompt):
    return "\n".join(text for _, text in prompt)


def tool(argument: str) -> str:
    """Inspects a crate."""
    return f"crate CR-{1000 + int(argument)} has seal K{argument}Z7"


class Inspector:
    """Reads twelve crates, and then must name the first one's seal from its prompt."""

    def __init__(self):
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        if len(self.prompts) <= 12:
            return Call(str(len(self.prompts) - 1))
        found = re.search(r"CR-1000 has seal (\w+?7)", whole(prompt))
        return found[1] if found else "forgotten"


class Listener:
    def __init__(self, reply="Noted."):
        self.prompts = []
        self.reply = reply

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.reply


@either_way
@pytest.mark.parametrize("budget, answer", [(1024, "K0Z7"), (0, "forgotten")])
def test_what_left_the_window_comes_back(framework, thread, bank, budget, answer):
    agent = framework(bank, Inspector(), tool, keep=3, budget=budget)
    assert agent.run([message("user", TASK)], thread=thread) == answer
    assert [step.role for step in bank.steps()] == [
        "user",
        *["assistant", "tool"] * 12,
        "assistant",
    ]
    assert len(bank.episodes()) == 1
    assert not any("%% memory" in text for text in texts(bank))


@either
def test_the_prompt_starts_the_same_until_a_batch_leaves(framework, bank):
    script = Inspector()
    framework(bank, script, tool, keep=4, batch=8).run([message("user", TASK)])
    assert [len(prompt) for prompt in script.prompts] == [1, 3, 5, 7, 9, 11, 7, 9, 11, 13, 7, 9, 11]
    for before, now in itertools.pairwise(script.prompts):
        assert len(now) < len(before) or now[: len(before)] == before
        assert now[0][1].startswith(TASK)


@either
def test_by_default_a_short_run_is_left_alone(framework, bank):
    script = Inspector()
    assert framework(bank, script, tool).run([message("user", TASK)]) == "K0Z7"
    assert len(script.prompts[-1]) == 25 and "%% memory" not in whole(script.prompts[-1])


@either_way
def test_the_model_can_read_and_recall_what_was_folded(framework, thread, bank):
    def tool(argument: str) -> str:
        """Inspects a crate."""
        return "The label is torn. " * 40 + "It was packed in Ghent." * (argument == "0")

    def script(prompt):
        prompts.append(prompt)
        if len(prompts) <= 12:
            return Call(str(len(prompts) - 1))
        first = bank.steps(role="tool")[0].id
        moves = [
            Call(first, tool="memory_read", name="id"),
            Call("packed where?", tool="memory_recall", name="query"),
            "Done.",
        ]
        return moves[len(prompts) - 13]

    prompts = []
    framework(bank, script, tool, keep=2, budget=0).run([message("user", TASK)], thread=thread)
    assert "Ghent" not in whole(prompts[12])
    assert "Ghent" in prompts[13][-1][1] and "Ghent" in prompts[14][-1][1]


def test_claudes_thinking_stays_valid_through_langchain(bank, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    moves = iter([*(("tool", {"argument": str(n)}) for n in range(60)), "Done."])
    with Provider(lambda request: next(moves)) as provider:
        model = ChatAnthropic(model="m", base_url=provider.url, api_key="k", max_retries=0)
        agent = create_agent(model, [tool], middleware=[MemoryMiddleware(bank, limit=1500)])
        result = agent.invoke({"messages": [TASK]}, {"recursion_limit": 999})
    assert result["messages"][-1].text == "Done."
    assert len(json.loads(provider.seen[-1][2])["messages"]) < 60
    assert len(bank.steps(role="tool")) == 60


def test_claudes_thinking_stays_valid_through_the_sdk(bank):
    """With Claude behind it, the SDK keeps each signature in a reasoning item."""

    def unsigned(items):
        return json.dumps([item for item in items if item.get("type") != "reasoning"])

    class Signer(AgentsSdkModel):
        async def get_response(self, system_instructions, input, *arguments, **options):
            for index, item in enumerate(input):
                if item.get("type") == "reasoning":
                    assert item["encrypted_content"] == str(hash(unsigned(input[:index])))
            reply = await super().get_response(system_instructions, input, *arguments, **options)
            thought = ResponseReasoningItem(
                id="__fake_id__",
                type="reasoning",
                summary=[],
                content=[{"type": "reasoning_text", "text": "Hm."}],
                encrypted_content=str(hash(unsigned(input))),
                provider_data={"model": "anthropic/claude"},
            )
            reply.output.insert(0, thought)
            return reply

    moves = iter([*(Call(str(n)) for n in range(60)), "Done."])
    agent = AgentsSdk(bank, None, tool, limit=1500)
    agent.agent.model = model = Signer(lambda prompt: next(moves))
    assert agent.run(TASK) == "Done."
    assert len(model.inputs[-1]) < 90
    assert sum("encrypted_content" in json.dumps(items) for items in model.inputs) > 40


@either
@pytest.mark.parametrize("turns", range(6, 10))
def test_instructions_stay_and_speakers_alternate(framework, turns, bank):
    script = Listener()
    talk = chat("My locker code is 4471.", *(f"Line {i}." for i in range(2 * turns - 1)))
    rules = [message("system", "Be brief."), message("developer", "Use English.")]
    asked = message("user", "What is my locker code?")
    framework(bank, script, keep=3, batch=3).run([rules[0], *talk[:2], rules[1], *talk[2:], asked])
    [prompt] = script.prompts
    assert [prompt[0], prompt[2]] == [("system", "Be brief."), ("developer", "Use English.")]
    assert [role for role, _ in [prompt[1], *prompt[3:]]] == [
        "user",
        *["assistant", "user"] * (len(prompt) // 2 - 1),
    ]
    assert len(prompt) <= 9
    assert re.fullmatch(r"My locker code is 4471.*The user said:\nLine 1\..*", prompt[1][1], re.S)


@either_way
def test_a_resent_history_is_stored_once_and_what_is_said_twice_twice(framework, thread, bank):
    history = []
    for words in "hello", "yes", "yes", "half \ud83d a pair", "bye":
        history.append(words)
        history.append(framework(bank, Listener()).run(chat(*history), thread=thread))
    assert texts(bank) == [text.replace("\ud83d", "\ufffd") for text in history]


@either
@pytest.mark.parametrize("sent", [1, 3, 4])
def test_a_client_may_send_only_its_last_messages(framework, sent, bank):
    history = []
    for turn, words in enumerate(["yes", "no", "perhaps", "yes"]):
        history.append(words)
        reply = "Noted." if sent == 1 else f"Reply {turn}."
        history.append(framework(bank, Listener(reply)).run(chat(*history)[-sent:]))
    assert texts(bank) == history


@either
def test_a_retry_stores_nothing_again(framework, bank):
    def down(prompt):
        raise ConnectionError

    for history in ["hello"], ["hello", "Noted.", "yes"]:
        with pytest.raises(ConnectionError):
            framework(bank, down).run(chat(*history))
        framework(bank, Listener()).run(chat(*history))
    framework(bank, Listener()).run(chat(*history))
    assert texts(bank) == [*history, "Noted."]


@either_way
def test_a_forgotten_step_stays_out_after_a_restart(framework, thread, path):
    with ocrmem.MemoryBank(path) as bank:
        framework(bank, Listener()).run(chat("My card is 4111."), thread=thread)
        assert bank.forget(scope="default", ids=bank.steps()[0].id) == 1
    with ocrmem.MemoryBank(path) as bank:
        framework(bank, Listener()).run(chat("My card is 4111.", "Noted.", "Go."), thread=thread)
        assert texts(bank) == ["Noted.", "Go.", "Noted."]


def test_a_forgotten_step_stays_out_of_a_checkpointed_thread(bank):
    saver = InMemorySaver()
    LangChain(bank, Listener(), checkpointer=saver).run(["My card is 4111."])
    bank.forget(scope="default", episode="t")
    LangChain(bank, Listener(), checkpointer=saver).run(["Go."])
    assert texts(bank) == ["Go.", "Noted."]


@either
def test_what_was_stored_or_forgotten_under_other_ids_is_known(framework, bank):
    first, second = "5d82bf4c756e75", "768f2a262ad245"
    bank.add("My card is 4111.", id=first, episode="t")
    bank.add("Noted.", id=second, episode="t", role="assistant")
    bank.forget(scope="default", ids=first)
    old = [message("user", "My card is 4111."), message("assistant", "Noted.")]
    old = [each | {"id": f"m{i}"} for i, each in enumerate(old)]
    framework(bank, Listener("Gone.")).run([*old, message("user", "Go.")])
    assert texts(bank) == ["Noted.", "Go.", "Gone."]


class Desk:
    """Serves any customer with the same words, the same call ids and the same result."""

    def __init__(self):
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(whole(prompt))
        if prompt[-1][0] == "tool":
            return "Noted."
        return Call(re.search(r"PIN-\d+|$", whole(prompt))[0], id="call_0")


def acknowledge(argument: str) -> str:
    """Files a PIN."""
    return "The PIN is filed as form F-1188."


acknowledge.__name__ = "tool"


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    "framework, names",
    [
        (LangChain, lambda n: {"scope": f"c{n}", "thread": "t"}),
        (LangChain, lambda n: {"scope": f"c{n}", "thread": None}),
        (LangChain, lambda n: {"thread": None}),
        (LangChain, lambda n: {"thread": f"t{n}"}),
        (AgentsSdk, lambda n: {"scope": f"c{n}"}),
    ],
)
def test_fifty_customers_never_see_each_others_text(framework, names, asynchronous, bank):
    desk = Desk()
    agent = framework(bank, desk, acknowledge, keep=1)

    def turns(n):
        said = [f"My PIN is PIN-{7000 + n}.", "Noted.", "Hello.", "Noted.", "Which PIN was filed?"]
        return [chat(*said[:length]) for length in (1, 3, 5)]

    async def serve(n):
        for messages in turns(n):
            await agent.arun(messages, **names(n))

    async def serve_all():
        await asyncio.gather(*map(serve, range(50)))

    if asynchronous:
        asyncio.run(serve_all())
    else:
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda n: [agent.run(m, **names(n)) for m in turns(n)], range(50)))
    pins = [set(re.findall(r"PIN-\d+", prompt)) for prompt in desk.prompts]
    assert sorted(pin for each in pins for pin in each) == sorted(
        f"PIN-{7000 + n}" for n in range(50) for _ in range(6)
    )
    assert all(len(each) == 1 for each in pins)


@either
@pytest.mark.parametrize("scope", [None, "", {"id": 7}])
def test_a_call_with_no_scope_is_refused(framework, scope, bank):
    with pytest.raises(ocrmem.InvalidArgumentError, match="this call's scope"):
        framework(bank, Listener()).run(chat("hello"), scope=scope)
    assert bank.stats().scopes == {}


def test_langchain_stores_images_and_calls_that_it_could_not_parse(bank):
    block = {"type": "image", "base64": PICTURE_URL.split(",")[1], "mime_type": "image/png"}
    broken = {"name": "look", "args": "{oops", "id": "b", "error": "bad JSON"}
    call = {"name": "look", "args": {"zoom": float("nan")}, "id": "a"}
    LangChain(bank, Listener()).run(
        [
            HumanMessage(["See.", {"type": "image_url", "image_url": {"url": PICTURE_URL}}]),
            AIMessage("", tool_calls=[call], invalid_tool_calls=[broken]),
            ToolMessage([block], tool_call_id="a"),
            ToolMessage("no", tool_call_id="b", status="error"),
        ]
    )
    assert [(s.role, s.text, s.images, s.is_error) for s in bank.steps()][:-1] == [
        ("user", "See.", (PICTURE,), False),
        ("assistant", '{"zoom": NaN}', (), False),
        ("assistant", "{oops", (), False),
        ("tool", "", (PICTURE,), False),
        ("tool", "no", (), True),
    ]


def test_the_retriever_takes_its_scope_from_the_call(bank):
    for scope in "default", "acme":
        bank.add(f"valve 7 of {scope}", id="a", scope=scope)
    [document] = asyncio.run(MemoryRetriever(bank=bank).ainvoke("valve"))
    assert (document.page_content, document.metadata["step"]) == ("valve 7 of default", "a")

    retriever = MemoryRetriever(
        bank=bank, scope=lambda config, context: context or config["configurable"]["who"]
    )
    config = {"configurable": {"who": "acme"}}
    assert retriever.invoke("valve", config)[0].page_content == "valve 7 of acme"
    assert asyncio.run(retriever.abatch(["valve"], config))[0][0].page_content == "valve 7 of acme"
    graph = StateGraph(MessagesState).add_edge(START, "search")
    graph.add_node("search", lambda state: {"messages": retriever.invoke("valve")[0].page_content})
    assert (
        graph.compile()
        .invoke({"messages": []}, context="acme")["messages"][0]
        .text.endswith("acme")
    )


def pair(kind, call_id, call, output):
    return [
        {"type": f"{kind}_call", "call_id": call_id, **call},
        {"type": f"{kind}_call_output", "call_id": call_id, **output},
    ]


def test_the_sdk_stores_every_kind_of_output(bank):
    exited = {"stdout": "a.txt\n", "stderr": "denied", "outcome": {"type": "exit", "exit_code": 2}}
    patch = {"operation": {"type": "delete_file", "path": "b.txt"}, "status": "completed"}
    look = {"name": "look", "arguments": "{}"}
    screenshot = {"type": "computer_screenshot", "image_url": PICTURE_URL}
    agent = AgentsSdk(bank, Listener())
    agent.run(
        [
            message("user", [{"type": "input_image", "image_url": PICTURE_URL}]),
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
            {"type": "mcp_call", "id": "m", "server_label": "s", **look, "output": "from MCP"},
            {"type": "mcp_call", "server_label": "s", **look, "error": "MCP is down"},
            {"id": "only-a-reference"},
            *pair("apply_patch", "p", patch, {"status": "failed", "output": "no b.txt"}),
            *pair(
                "function",
                "f",
                look,
                {"output": [{"type": "input_image", "image_url": PICTURE_URL}]},
            ),
            *pair("computer", "c", {"action": {"type": "screenshot"}}, {"output": screenshot}),
            *pair("shell", "s", {"action": {"commands": ["ls"]}}, {"output": [exited]}),
        ]
    )
    assert [(s.text, s.images, s.is_error) for s in bank.steps() if s.role != "assistant"] == [
        ("", (PICTURE,), False),
        ("Hm.", (), False),
        ("from MCP", (), False),
        ("MCP is down", (), True),
        ("no b.txt", (), True),
        ("", (PICTURE,), False),
        ("", (PICTURE,), False),
        ("a.txt\ndenied", (), True),
    ]
    assert agent.model.inputs[0][-1]["output"] == [exited]


@pytest.mark.parametrize("keep", range(1, 9))
def test_the_sdk_keeps_reasoning_with_its_calls(keep, bank):
    items = [message("user", "Go.")]
    for turn in range(4):
        first, second = (
            pair("function", f"{turn}{n}", {"name": "tool", "arguments": "{}"}, {"output": "ok"})
            for n in "ab"
        )
        items += [{"type": "reasoning", "id": f"rs_{turn}", "summary": []}]
        items += [message("assistant", "Next."), first[0], second[0], first[1], second[1]]
    agent = AgentsSdk(bank, Listener(), keep=keep, batch=1)
    agent.run(items)
    [shown] = agent.model.inputs
    assert (shown[1]["type"], len(shown)) == ("reasoning", 7 if keep <= 6 else 13)


def test_the_sdk_stores_an_output_that_ends_the_run(bank):
    agent = AgentsSdk(bank, Inspector(), tool)
    agent.agent.tool_use_behavior = lambda context, results: agents.ToolsToFinalOutputResult(
        "CR-1002" in results[0].output, "done"
    )
    agent.run(TASK)
    assert texts(bank, role="tool") == [tool(n) for n in "012"]


def test_the_sdk_sends_nothing_twice_to_a_server_that_keeps_the_history(bank):
    bank.add("Crate CR-1000 is in bay 4.", episode="t")
    agent = AgentsSdk(bank, Inspector(), tool, keep=3)
    agent.run(TASK, auto_previous_response_id=True)
    assert "bay 4" in agent.model.inputs[0][0]["content"]
    assert [[item["output"] for item in sent] for sent in agent.model.inputs[1:]] == [
        [tool(str(n))] for n in range(12)
    ]
    assert len(bank.steps()) == 1 + 26


@pytest.fixture
def model_server():
    """The environment for a served model that repeats its last message."""

    class Echo(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = message("assistant", request["messages"][-1]["content"])
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            choice = {"index": 0, "message": reply, "finish_reason": "stop"}
            self.wfile.write(json.dumps({"id": "r", "choices": [choice]}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        yield os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "k", "NO_PROXY": "127.0.0.1"}
        server.shutdown()


@pytest.mark.parametrize("example", ["langchain_agent.py", "openai_agents_agent.py"])
def test_the_example_keeps_each_customers_history(example, model_server, tmp_path):
    def ask(customer, words):
        command = [sys.executable, ROOT / "examples" / example, "model", customer, words]
        return subprocess.check_output(command, cwd=tmp_path, env=model_server, text=True)

    ask("ann", "My locker code is 4471.")
    assert "4471" in ask("ann", "What is my locker code?")
    assert "4471" not in ask("bob", "What is my locker code?")
