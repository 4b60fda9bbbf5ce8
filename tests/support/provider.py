"""A model's API on loopback, as strict as the real ones, and our gateway before it."""

import contextlib
import hashlib
import http.server
import json
import os
import subprocess
import threading
import uuid

TOKEN = "a-token-for-the-tests"


def blocks_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def signature(request, messages):
    """Binds thinking to all that precedes it, but for other thinking and cache markers."""
    names = "type", "text", "id", "input", "tool_use_id", "content"
    plain = [
        [
            [block.get(name) for name in names]
            for block in blocks_of(message)
            if block["type"] != "thinking"
        ]
        for message in [{"content": request.get("system")}, *messages]
    ]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def check_anthropic(request):
    messages, asked = request["messages"], []
    assert json.dumps(request).count('"cache_control"') <= 4, "too many cache markers"
    assert messages[0]["role"] == "user", "the first message is not the user's"
    for index, message in enumerate(messages):
        blocks = blocks_of(message)
        assert blocks, "a message is empty"
        answered = [block.get("tool_use_id") for block in blocks[: len(asked)]]
        assert sorted(map(str, answered)) == sorted(asked), "a call lacks its result"
        assert all(b["type"] != "tool_result" for b in blocks[len(asked) :]), "a stray result"
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            if block["type"] == "thinking":
                assert block["signature"] == signature(request, messages[:index]), "bad signature"


def check_chat(request):
    asked = []
    for message in request["messages"]:
        if message["role"] == "tool":
            assert message["tool_call_id"] in asked, "a stray result"
            asked.remove(message["tool_call_id"])
        else:
            assert not asked, "a call lacks its result"
            asked = [call["id"] for call in message.get("tool_calls") or []]


def check_responses(request):
    items = request["input"]
    kinds = [item.get("type") for item in items]
    calls, outputs = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    assert calls == outputs, "a call and its output are parted"
    for before, kind in zip([None, *kinds], [*kinds, None], strict=True):
        assert (before == "reasoning") == (kind == "function_call"), "reasoning is parted"


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def anthropic_reply(request, move):
    blocks = [
        {
            "type": "thinking",
            "thinking": "Hm.",
            "signature": signature(request, request["messages"]),
        },
        {"type": "text", "text": move}
        if isinstance(move, str)
        else {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex}",
            "name": move[0],
            "input": move[1],
        },
    ]
    usage = {"input_tokens": 1, "output_tokens": 1, "cache_read_input_tokens": 5}
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "usage": usage,
    }
    events = [{"type": "message_start", "message": message | {"content": []}}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        kind = block["type"]
        if kind == "tool_use":
            start = block | {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": part}
                for part in halves(json.dumps(block["input"]))
            ]
        else:
            start = {name: "" for name in block} | {"type": kind}
            deltas = [{"type": f"{kind}_delta", kind: part} for part in halves(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": "end_turn" if isinstance(move, str) else "tool_use"}
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return message | ending | {"content": blocks}, events


def chat_reply(request, move):
    if isinstance(move, str):
        message, deltas = {"content": move}, [{"content": part} for part in halves(move)]
    else:
        first, second = halves(json.dumps(move[1]))
        call = {"id": f"call_{uuid.uuid4().hex}", "type": "function"}
        message = {
            "tool_calls": [call | {"function": {"name": move[0], "arguments": first + second}}]
        }
        parts = [
            call | {"function": {"name": move[0], "arguments": first}},
            {"function": {"arguments": second}},
        ]
        deltas = [{"tool_calls": [part | {"index": 0}]} for part in parts]
    frame = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    usage = {"usage": {"prompt_tokens_details": {"cached_tokens": 5}}}
    ending = {"index": 0, "finish_reason": "stop" if isinstance(move, str) else "tool_calls"}
    events = [
        frame | {"choices": [{"index": 0, "delta": delta}]}
        for delta in [{"role": "assistant"}, *deltas]
    ]
    events += [frame | {"choices": [ending | {"delta": {}}]}, frame | usage | {"choices": []}]
    choice = ending | {"message": {"role": "assistant"} | message}
    return frame | usage | {"object": "chat.completion", "choices": [choice]}, [*events, "[DONE]"]


def responses_reply(request, move):
    name = uuid.uuid4().hex
    if isinstance(move, str):
        content = [{"type": "output_text", "text": move, "annotations": []}]
        items = [{"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}]
    else:
        items = [
            {"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": name},
            {
                "type": "function_call",
                "call_id": name,
                "name": move[0],
                "arguments": json.dumps(move[1]),
            },
        ]
    response = {
        "id": name,
        "object": "response",
        "output": items,
        "usage": {"input_tokens_details": {"cached_tokens": 5}},
    }
    return response, [
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.completed", "response": response},
    ]


APIS = {
    "/v1/messages": (check_anthropic, anthropic_reply),
    "/v1/chat/completions": (check_chat, chat_reply),
    "/v1/responses": (check_responses, responses_reply),
}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def open_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def stream(self, text):
        """An empty text ends the stream."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, self.body))
        if self.server.instead:
            return self.server.instead(self)
        if (api := APIS.get(self.path.partition("?")[0])) is None:
            return self.reply(404, {})
        request = json.loads(self.body)
        try:
            api[0](request)
        except AssertionError as fault:
            self.server.faults.append(str(fault))
            return self.reply(400, {"error": {"message": str(fault)}})
        whole, events = api[1](request, self.server.script(request))
        if not request.get("stream"):
            return self.reply(200, whole)
        self.open_stream()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.stream(f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n")
        self.stream("")

    do_GET = do_POST


class Provider(http.server.ThreadingHTTPServer):
    """`script` is given a request, and returns a text, or a tool's name and arguments."""

    request_queue_size = 128

    def __init__(self, script=lambda request: "Noted."):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.instead, self.seen, self.faults = script, None, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # A client that hangs up.


@contextlib.contextmanager
def gateway(upstream, bank, *flags, **options):
    """Gives the process, which has its base URL as `url`. At the end all has been stored."""
    command = ["ocrmem", "serve", "--bank", bank, "--port", "0", "--upstream", upstream, *flags]
    options.setdefault("env", os.environ | {"OCRMEM_TOKEN": TOKEN})
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.url = process.stdout.readline().strip()
            yield process
        finally:
            process.terminate()
        assert process.wait() == 0
