"""The memory over HTTP, through a real `ocrmem serve`."""

import asyncio
import base64
import concurrent.futures
import json
import pathlib
import re
import shutil
import socket
import subprocess
import time

import mcp
import pytest
from serving import TOKEN, serving, token_for

import ocrmem

EXAMPLES = pathlib.Path(__file__).parents[3] / "examples"
SECRET = "the vault code is 7731-heron"
ASKED = [{"role": "user", "content": "what is the vault code?"}]


@pytest.fixture
def site(path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(path) as running:
        yield running


def operations_of(site):
    paths = json.loads(site.send("GET", "/openapi.json")[1])["paths"]
    return {
        path.removeprefix("/memory/"): each["post"]["requestBody"]["content"]["application/json"]
        for path, each in paths.items()
        if path.startswith("/memory/")
    }


def test_what_is_added_is_recalled_and_forgotten(site):
    text = 'locker 52, "upper" row\r\né'
    assert site.call("add", text=text, id="a", episode="e")["stored"]
    assert site.call("get", id="a")["text"] == text
    assert "locker 52" in site.call("recall", text="which locker?")["text"]
    assert len(site.call("grep", text="upper")["matches"]) == 1
    assert site.call("forget", ids=["a"])["forgotten"] == 1
    assert site.post("get", {"id": "a"})[0] == 404


@pytest.mark.parametrize(
    ("name", "body", "status", "cause"),
    [
        ("recall", '{"text": "a", "budgte": 9}', 400, "budgte"),
        ("recall", "{", 400, "JSON"),
        ("recall", "[]", 400, "object"),
        ("recall", "[" * 100_000, 413, "deep"),
        ("get", "{}", 400, "id"),
        ("list", '{"limit": -1}', 400, "negative"),
        ("backup", '{"path": "copy.db"}', 404, "no such"),
        ("import_file", '{"path": "log.jsonl"}', 404, "no such"),
    ],
    ids=range(8),
)
def test_a_bad_request_is_told_its_fault(site, name, body, status, cause):
    got, reply = site.send("POST", f"/memory/{name}", body)
    assert (got, cause in reply) == (status, True), reply


def test_only_the_probe_needs_no_token(site):
    assert site.send("GET", "/health", token=None)[0] == 200
    forged = token_for("a").split(".")[0] + "." + token_for("b").split(".")[1]
    for token in (None, "wrong", TOKEN[:-1], forged):
        assert site.send("GET", "/metrics", token=token)[0] == 401
        assert site.send("GET", "/openapi.json", token=token)[0] == 401
        assert site.send("POST", "/mcp", "{}", token=token)[0] == 401
        assert site.send("POST", "/memory/list", "{}", token=token)[0] == 401


def test_a_conversation_is_prepared_and_recorded(site):
    turn = {"request": ASKED, "episode": "talk"}
    assert site.call("prepare", **turn)["request"] == ASKED
    site.call("record", **turn, reply={"role": "assistant", "content": "It is 12."})
    assert [step["text"] for step in site.call("list")["steps"]][1:] == ["It is 12."]
    assert len(site.call("tools")["tools"]) == 2
    site.call("pin_rule", text="Never push to main.")
    assert "Never push to main." in site.call("brief")["text"]


def test_a_token_for_one_scope_reaches_nothing_of_another(site):
    picture = base64.b64encode((EXAMPLES / "invoices.png").read_bytes()).decode()
    images = [{"media_type": "image/png", "data_base64": picture}]
    theirs = {"scope": "theirs", "episode": "e"}
    site.call("add", **theirs, id="s", role="user", text=SECRET, images=images)
    edit = json.dumps({"file_path": "vault.py", "content": SECRET})
    site.call("add", **theirs, role="assistant", tool="Write", call_id="c", text=edit)
    rule = site.call("pin_rule", scope="theirs", text=SECRET)["rules"][0]["id"]
    image = site.call("recall", scope="theirs", text=SECRET, role=["user"])["hits"][0]["images"][0]
    before = site.call("export", scope="theirs")

    planted = {"scope": "theirs", "episode": "e", "id": "s", "text": "planted"}
    turn = {"request": ASKED, "episode": "e", "reach": "scope"}
    attempts = {
        "recall": {"text": "vault code"},
        "outline": {"episode": "e"},
        "get": {"id": "s"},
        "around": {"id": "s"},
        "grep": {"text": "vault"},
        "history": {"path": "vault.py"},
        "image": {"name": image},
        "add": {"episode": "e", "id": "s", "text": "planted", "replace": True},
        "add_all": {"steps": [planted], "replace": True},
        "import": {"log": json.dumps(planted | {"id": "t"})},
        "end": {"episode": "e", "outcome": "planted"},
        "forget": {"ids": ["s"]},
        "redact": {"text": "7731"},
        "retain": {"seconds": 1},
        "prepare": turn,
        "record": turn | {"reply": {"role": "assistant", "content": "planted"}},
        "call_tool": turn | {"name": "recall", "arguments": {"query": "vault code"}},
        "pin_rule": {"text": "planted"},
        "drop_rule": {"id": rule},
        "move": {"scope": "theirs", "to": "ours"},
    }
    ours = token_for("ours")
    operations = operations_of(site)
    assert set(attempts) < set(operations)
    for name, body in operations.items():
        arguments = attempts.get(name, {})
        assert set(body["schema"].get("required", [])) <= set(arguments), name
        status, reply = site.post(name, arguments, token=ours)
        assert status in ((400,) if name == "import" else (200, 403, 404)), (name, reply)
        assert "heron" not in reply and picture[:80] not in reply, name
        assert site.post(name, arguments | {"scope": "theirs"}, token=ours)[0] == 403, name
    assert site.send("POST", "/scopes/theirs/memory/list", "{}", token=ours)[0] == 403
    assert site.send("POST", "/scopes/theirs/mcp", "{}", token=ours)[0] == 403
    assert site.send("GET", "/metrics", token=ours)[0] == 403

    def mcp_reply(method, params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return site.send("POST", "/mcp", json.dumps(request), token=ours)[1]

    values = {"query": "vault code", "text": "vault", "id": "s", "episode": "e", "path": "vault.py"}
    for tool in json.loads(mcp_reply("tools/list", {}))["result"]["tools"]:
        own = {k: v for k, v in values.items() if k in tool["inputSchema"].get("properties", {})}
        for arguments in (own, own | {"scope": "theirs"}):
            params = {"name": tool["name"], "arguments": arguments}
            assert "heron" not in mcp_reply("tools/call", params)

    time.sleep(1.1)
    site.call("compact")
    assert site.call("export", scope="theirs") == before


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_mcp_client(site, mode):
    async def talk():
        async with mcp.Client(f"{site.origin}/{token_for('ann')}/mcp", mode=mode) as client:
            await client.call_tool("remember", {"text": "locker 52"})
            return await client.call_tool("recall", {"query": "locker"})

    assert "locker 52" in asyncio.run(talk()).content[0].text
    assert len(site.call("list", scope="ann")["steps"]) == 1


def test_the_metrics_count_failures(site):
    site.call("list")
    site.post("get", {"id": "absent"})
    site.post("list", {}, token="wrong")
    metrics = site.send("GET", "/metrics")[1]
    counts = re.findall(r'requests_total\{route="(\w+)",status="(\d+)"\} (\d+)', metrics)
    assert sorted(counts) == [("get", "404", "1"), ("list", "200", "1"), ("other", "401", "1")]


def test_a_body_past_the_limit_is_refused_unread(site):
    with socket.create_connection(("127.0.0.1", site.port)) as connection:
        connection.sendall(
            f"POST /{TOKEN}/memory/add HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Content-Length: {65 << 20}\r\n\r\n".encode()
        )
        assert b" 413 " in connection.recv(99)


def test_too_many_requests_are_refused_and_those_in_hand_outlive_a_stop(tmp_path):
    bank = tmp_path / "bank.db"
    hold = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('BEGIN IMMEDIATE')"
    command = ["python3", "-uc", hold + "; print(); input()", bank]
    with serving(bank) as site, concurrent.futures.ThreadPoolExecutor(64) as pool:
        site.call("add", text="first")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            holder.stdout.readline()
            writes = [pool.submit(site.post, "add", {"text": f"n{n}"}) for n in range(64)]
            while "in_progress 64" not in site.send("GET", "/metrics")[1]:
                assert not any(write.done() for write in writes)
            assert site.post("list", {})[0] == 503
            site.process.terminate()
            holder.communicate(b"\n")
        assert {write.result()[0] for write in writes} == {200}
        assert site.process.wait() == 0
    assert len(ocrmem.MemoryBank(bank).steps()) == 65


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_example_for_node(site):
    url = f"{site.origin}/{token_for('ann')}"
    said = subprocess.check_output(["node", EXAMPLES / "fetch.mjs", url], text=True)
    assert "disk full on db-3" in said


def test_each_query_on_standard_input_is_answered_as_it_comes(path, bank):
    bank.add("locker 52")
    command = ["ocrmem", "recall", "--bank", path, "--queries", "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(b'{"text": "which locker?"}\n')
            process.stdin.flush()
            assert b"locker 52" in process.stdout.readline()
