import http.server
import importlib
import json
import subprocess
import threading

import pydantic_ai
import pytest
from google.genai import types
from google.protobuf.json_format import MessageToJson
from langchain.agents import create_agent
from langchain_core import load, messages
from langchain_openai import ChatOpenAI
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

QUESTION, ANSWER = "Which gates?", "Go to B7, then B8."


def gate(flight: int) -> str:
    """Finds a flight's gate."""
    return f"gate B{flight}"


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        calls = [
            {
                "id": f"c{n}",
                "type": "function",
                "function": {"name": "gate", "arguments": f'{{"flight": {n}}}'},
            }
            for n in (7, 8)
        ]
        done = request["messages"][-1]["role"] == "tool"
        message = {"content": ANSWER} if done else {"content": "Looking.", "tool_calls": calls}
        choice = {
            "index": 0,
            "finish_reason": "stop" if done else "tool_calls",
            "message": message | {"role": "assistant"},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
        }
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture(autouse=True)
def scripted_model(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in "OPENAI_BASE_URL", "OPENAI_API_BASE":
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "scripted")
        yield
        server.shutdown()


@pytest.fixture
def expect_the_run(tmp_path_factory):
    def expect(log):
        folder = tmp_path_factory.mktemp("log")
        (folder / "log.json").write_text(log)
        subprocess.run(["ocrmem", "import", "--bank=ocrmem.db", "log.json"], cwd=folder, check=True)
        exported = subprocess.check_output(["ocrmem", "export"], cwd=folder).splitlines()
        steps = [step for step in map(json.loads, exported) if step["role"] != "system"]
        said = [(step["role"], step["text"]) for step in steps if "tool" not in step]
        assert said == [("user", QUESTION), ("assistant", "Looking."), ("assistant", ANSWER)]
        calls = {
            s["call_id"]: json.loads(s["text"])
            for s in steps
            if s["role"] == "assistant" and "tool" in s
        }
        results = [
            (calls[s["call_id"]]["flight"], s["tool"], s["text"])
            for s in steps
            if s["role"] == "tool"
        ]
        assert sorted(results) == [(7, "gate", "gate B7"), (8, "gate", "gate B8")]
        assert len(steps) == 7

    return expect


def run_langchain():
    agent = create_agent(ChatOpenAI(model="m"), [gate], system_prompt="Be brief.")
    return agent.invoke({"messages": [QUESTION]})["messages"]


def run_pydantic_ai(provider=None):
    agent = pydantic_ai.Agent("openai-chat:m", tools=[gate], instructions="Be brief.")
    if provider:
        agent.instrument = pydantic_ai.InstrumentationSettings(tracer_provider=provider)
    return agent.run_sync(QUESTION)


def traces_of(run):
    """As OTLP, and as the SDK prints its spans."""
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(export.SimpleSpanProcessor(exporter))
    with provider.get_tracer("test").start_as_current_span("request"):
        run(provider)
    spans = exporter.get_finished_spans()
    return MessageToJson(encode_spans(spans)), "\n".join(span.to_json() for span in spans)


def test_langchain(expect_the_run):
    history = run_langchain()
    expect_the_run(load.dumps(history))
    expect_the_run(json.dumps(messages.messages_to_dict(history)))
    expect_the_run(json.dumps({"values": {"messages": [m.model_dump() for m in history]}}))


def test_pydantic_ai(expect_the_run):
    expect_the_run(run_pydantic_ai().all_messages_json().decode())
    for trace in traces_of(run_pydantic_ai):
        expect_the_run(trace)


@pytest.mark.parametrize("by_alias", [False, True])
def test_gemini(by_alias, expect_the_run):
    calls = [types.Part.from_function_call(name="gate", args={"flight": n}) for n in (7, 8)]
    results = [
        types.Part.from_function_response(name="gate", response={"output": gate(n)}) for n in (7, 8)
    ]
    history = [
        types.UserContent(QUESTION),
        types.ModelContent(["Looking.", *calls]),
        types.UserContent(results),
        types.ModelContent(ANSWER),
    ]
    expect_the_run(
        json.dumps([turn.model_dump(mode="json", by_alias=by_alias) for turn in history])
    )


@pytest.mark.parametrize(
    "names",
    [
        ["openinference.instrumentation.openai.OpenAIInstrumentor"],
        ["openinference.instrumentation.langchain.LangChainInstrumentor"],
        ["opentelemetry.instrumentation.openai.OpenAIInstrumentor"],
        ["opentelemetry.instrumentation.langchain.LangchainInstrumentor"],
        [
            "openinference.instrumentation.langchain.LangChainInstrumentor",
            "openinference.instrumentation.openai.OpenAIInstrumentor",
        ],
    ],
)
def test_instrumented_agents(names, expect_the_run):
    def run(provider):
        paths = [name.rsplit(".", 1) for name in names]
        instrumentors = [getattr(importlib.import_module(module), kind)() for module, kind in paths]
        for instrumentor in instrumentors:
            instrumentor.instrument(tracer_provider=provider)
        run_langchain()
        for instrumentor in instrumentors:
            instrumentor.uninstrument()

    for trace in traces_of(run):
        expect_the_run(trace)
