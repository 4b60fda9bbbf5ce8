"""`ocrmem serve`, between the providers' real SDKs and a strict mock of their APIs."""

import concurrent.futures
import contextlib
import gzip
import http.client
import json
import os
import re
import sqlite3
import subprocess
import threading
import urllib.parse

import anthropic
import openai
import pytest
from provider import TOKEN, Provider, gateway

import ocrmem

KEY = "sk-only-for-the-provider"
TASK = "List the racks, one by one."
CHAT = "/v1/chat/completions"
HELLO = {"model": "m", "messages": [{"role": "user", "content": "hello"}]}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


def listing(rack):
    return "".join(f"shelf {n} has box_{rack}x{n} with plain old parts\n" for n in range(12))


def lister(turns):
    moves = iter([*(("list", {"rack": n}) for n in range(turns)), "Done."])
    return lambda request: next(moves)


def anthropic_turn(client, history, stream):
    marked = [*history[:-1], history[-1] | {"content": [dict(b) for b in history[-1]["content"]]}]
    marked[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    request = {"model": "m", "max_tokens": 99, "system": "Be brief.", "messages": marked}
    if stream:
        with client.messages.stream(**request) as events:
            blocks = events.get_final_message().content
    else:
        blocks = client.messages.create(**request).content
    history.append({"role": "assistant", "content": blocks})
    if (call := blocks[-1]).type == "tool_use":
        result = {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": listing(call.input["rack"]),
        }
        history.append({"role": "user", "content": [result]})
        return True


def chat_turn(client, history, stream):
    if stream:
        with client.chat.completions.stream(model="m", messages=history) as events:
            reply = events.get_final_completion().choices[0].message
    else:
        reply = client.chat.completions.create(model="m", messages=history).choices[0].message
    history.append(reply)
    for call in reply.tool_calls or []:
        text = listing(json.loads(call.function.arguments)["rack"])
        history.append({"role": "tool", "tool_call_id": call.id, "content": text})
        return True


def responses_turn(client, history, stream):
    response = client.responses.create(
        model="m", instructions="Be brief.", input=history, stream=stream
    )
    history += (list(response)[-1].response if stream else response).output
    if (call := history[-1]).type == "function_call":
        text = listing(json.loads(call.arguments)["rack"])
        history.append({"type": "function_call_output", "call_id": call.call_id, "output": text})
        return True


def claude(url):
    return anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0)


def gpt(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0)


def post(url, path, body=HELLO, method="POST", **headers):
    base = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(base.netloc, timeout=60)
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection.request(
        method, base.path + path, data, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    response = connection.getresponse()
    response.connection = connection
    return response


def output(*arguments):
    return subprocess.check_output(["ocrmem", *arguments], text=True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "connect, turn, part",
    [
        (claude, anthropic_turn, "text"),
        (gpt, chat_turn, "text"),
        (gpt, responses_turn, "input_text"),
    ],
)
def test_a_long_run_is_folded_stored_once_and_never_refused(
    connect, turn, part, stream, provider, path
):
    provider.script = lister(60)
    history = [{"role": "user", "content": [{"type": part, "text": TASK}]}]
    with gateway(provider.url, path, "--limit", "3000") as server:
        client = connect(server.url)
        while turn(client, history, stream):
            pass
    bodies = [body.decode() for _, _, body in provider.seen]
    assert len(bodies) == 61 and all(TASK in body and len(body) < 16_000 for body in bodies)
    assert all(("cache_control" in body) == (connect is claude) for body in bodies)
    assert all(KEY in str(headers) for _, headers, _ in provider.seen)

    bank = ocrmem.MemoryBank(path)
    steps = [step for step in bank.steps() if step.role not in ("system", "thought")]
    assert [step.role for step in steps] == ["user", *["assistant", "tool"] * 60, "assistant"]
    assert (len(bank.episodes()), steps[-1].text) == (1, "Done.")
    assert KEY not in output("export", "--bank", path)
    [stats] = json.loads(output("stats", "--json", "--bank", path))["scopes"]
    assert (stats["prompts"], stats["tokens_cached"], stats["failures"]) == (61, 305, 0)
    assert stats["tokens_saved"] > stats["tokens_sent"] and 2 < stats["folds"] < 25


def test_after_a_restart_and_at_a_second_gateway_thinking_stays_valid(provider, path):
    provider.script = lister(40)
    history = [{"role": "user", "content": [{"type": "text", "text": TASK}]}]
    for _ in range(2):
        with (
            gateway(provider.url, path, "--limit", "3000") as first,
            gateway(provider.url, path, "--limit", "3000") as second,
        ):
            for client in [claude(first.url), claude(second.url)] * 10:
                anthropic_turn(client, history, stream=False)
    prompts = [json.loads(body)["messages"] for _, _, body in provider.seen]
    assert sum("signature" in json.dumps(prompt) for prompt in prompts) > 25
    assert len(ocrmem.MemoryBank(path).steps(role="tool")) == 39


def test_python_has_the_same_context(provider, bank):
    provider.script = lister(20)
    context, client = ocrmem.Context(bank, limit=2000), claude(provider.url)
    history = [{"role": "user", "content": TASK}]
    for _ in range(20):
        request = {
            "model": "m",
            "max_tokens": 9,
            "messages": history,
            "tools": context.tools("anthropic"),
        }
        prompt = context.prepare(request, episode="run")
        reply = client.messages.create(**prompt.request)
        context.record(prompt, reply)
        call = reply.content[-1]
        result = {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": listing(call.input["rack"]),
        }
        history += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [result]},
        ]
    assert prompt.tokens <= 2000 < prompt.saved_tokens
    assert len(bank.steps(episode="run", role="assistant")) == 20
    assert "shelf 3 has box_1x3" in context.call_tool(prompt, "recall", {"query": "box_1x3"})
    bank.close()
    with pytest.raises(ocrmem.InvalidArgumentError, match="closed"):
        context.prepare(history)


def test_fifty_conversations_at_once_cross_nothing(provider, path):
    provider.script = lambda request: "Noted. " + listing(len(request["messages"]))

    def talk(n):
        history = [{"role": "user", "content": "hello"}]
        for turn in range(8):
            reply = post(server.url, CHAT, {"messages": history}, anthropic_beta=f"PIN-{n}-")
            history.append(json.load(reply)["choices"][0]["message"])
            history.append({"role": "user", "content": f"Is my PIN-{n}- good for {turn} days?"})

    with (
        gateway(provider.url, path, "--limit", "1000") as server,
        concurrent.futures.ThreadPoolExecutor(50) as pool,
    ):
        list(pool.map(talk, range(50)))
    assert (
        len(provider.seen) == 400
        and sum(b"shortened here" in body for _, _, body in provider.seen) > 100
    )
    for _, headers, body in provider.seen:
        assert {*re.findall(r"PIN-\d+-", body.decode())} <= {*headers.get_all("anthropic-beta")}
        assert len(headers.get_all("anthropic-beta")) == 1
    assert sum("PIN" in step.text for step in ocrmem.MemoryBank(path).steps()) == 350


def test_a_scope_or_a_session_may_be_named(provider, path):
    with gateway(f"{provider.url}/v1/", path, "--scope", "ours") as server:
        post(server.url, CHAT).read()
        post(server.url, f"/scopes/ann%2Fhome{CHAT}?beta=true").read()
        post(
            server.url,
            CHAT,
            x_ocrmem_scope="bob",
            x_claude_code_session_id="s",
            x_claude_code_agent_id="a",
        ).read()
        assert post(server.url, CHAT, x_ocrmem_scope="").status == 400
    assert [target for target, _, _ in provider.seen] == [CHAT, f"{CHAT}?beta=true", CHAT]
    assert not any(
        "ocrmem" in str(headers).lower() or TOKEN in str(headers) for _, headers, _ in provider.seen
    )
    bank = ocrmem.MemoryBank(path)
    assert sorted(bank.stats().scopes) == ["ann/home", "bob", "ours"]
    assert bank.forget(scope="bob", episode="s") == 2


def test_strangers_and_huge_requests_are_refused(provider, path):
    with gateway(provider.url, path, "--limit", "100") as server:
        bare = server.url.removesuffix(f"/{TOKEN}")
        assert post(bare, CHAT).status == post(f"{bare}/{TOKEN[:-1]}x", CHAT).status == 401
        assert post(server.url, CHAT, Host="shop.example").status == 403
        assert post(server.url, CHAT, Origin="https://shop.example").status == 403
        assert post(server.url, CHAT, Content_Length=str(2**30)).status == 413
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
        assert (
            post(
                server.url,
                "/v1/responses",
                b"",
                "GET",
                Sec_WebSocket_Key="a" * 22 + "==",
                **upgrade,
            ).status
            == 426
        )
        refused = post(server.url, CHAT, {"messages": [{"role": "user", "content": listing(0)}]})
        assert refused.status == 400 and "the task alone" in json.load(refused)["error"]["message"]
        assert provider.seen == []
        assert post(bare, CHAT, x_ocrmem_token=TOKEN).status == 200


def test_the_base_url_outlasts_a_restart_and_its_token_is_private(provider, path, tmp_path):
    variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with (
        gateway(provider.url, path, env=variables) as first,
        gateway(provider.url, path, env=variables) as second,
    ):
        assert first.url.rpartition("/")[2] == second.url.rpartition("/")[2] != TOKEN
    assert (tmp_path / ".local/share/ocrmem/gateway-token").stat().st_mode & 0o077 == 0


def test_all_else_passes_as_it_is(provider, path):
    provider.instead = lambda call: call.reply(429, b"slow  down", **{"Retry-After": "7"})
    form = b'--b\r\nContent-Disposition: form-data; name="f"\r\n\r\n\xff\x00\r\n--b--\r\n'
    with gateway(provider.url, path) as server:
        for target, body, headers in [
            ("/v1/files", form, {"Content_Type": "multipart/form-data; boundary=b"}),
            (CHAT, b"{not JSON", {}),
            (CHAT, b'{"messages": [ {"role":"user","content":"\\u0041"} ], "top_p": 1.00}', {}),
        ]:
            reply = post(server.url, target, body, **headers)
            assert (reply.status, reply.headers["Retry-After"], reply.read()) == (
                429,
                "7",
                b"slow  down",
            )
            assert provider.seen[-1][2] == body
            assert provider.seen[-1][1]["Content-Type"] == headers.get("Content_Type")
        post(server.url, CHAT, gzip.compress(body), Content_Encoding="gzip").read()
        assert provider.seen[-1][2] == body and "Content-Encoding" not in provider.seen[-1][1]


@pytest.mark.parametrize("hangs_up", [False, True])
def test_each_event_comes_at_once_and_hanging_up_cancels(hangs_up, provider, path):
    was_read, was_cancelled = threading.Event(), threading.Event()
    error = 'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n'

    def pings(call):
        call.open_stream()
        call.stream(": ping\n\n")
        was_read.wait(60)
        if not hangs_up:
            call.stream(error)
            return call.stream("")
        if call.rfile.read(1) == b"":
            was_cancelled.set()

    provider.instead = pings
    with gateway(provider.url, path) as server:
        reply = post(server.url, "/v1/messages")
        assert reply.read(8) == b": ping\n\n"
        was_read.set()
        if hangs_up:
            reply.close()
            reply.connection.close()
            assert was_cancelled.wait(60)
        else:
            assert reply.read().decode() == error
    assert [step.text for step in ocrmem.MemoryBank(path).steps()] == ["hello"]


def test_a_locked_bank_stops_no_request(provider, tmp_path):
    path = tmp_path / "bank.db"
    provider.script = lister(12)
    history = [{"role": "user", "content": [{"type": "text", "text": TASK}]}]
    with gateway(provider.url, path, "--limit", "2000", stderr=subprocess.PIPE) as server:
        client = claude(server.url)
        with contextlib.closing(sqlite3.connect(path)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            for _ in range(11):
                anthropic_turn(client, history, stream=False)
            assert "memory failed" in server.stderr.readline()
        while anthropic_turn(client, history, stream=False):
            pass
    assert b"shortened here" in provider.seen[10][2]
    assert len(ocrmem.MemoryBank(path).steps(role="tool")) == 12
    assert json.loads(output("stats", "--json", "--bank", path))["scopes"][0]["failures"] > 0
