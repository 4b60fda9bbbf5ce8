"""Runs the real Claude Code against a scripted model on loopback."""

import http.server
import json
import os
import pathlib
import subprocess
import threading
import uuid

import claude_agent_sdk

CLAUDE = pathlib.Path(claude_agent_sdk.__file__).parent / "_bundled/claude"


def events_of(blocks):
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield "message_start", {"message": message | {"model": "m", "content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        if isinstance(block, str):
            start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
        else:
            name, arguments = block
            start = {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex}",
                "name": name,
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield "content_block_start", {"index": index, "content_block": start}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "end_turn" if isinstance(blocks[-1], str) else "tool_use"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def ask(prompt, replies, project, home, *flags):
    """Each reply is a list of texts and (tool, arguments). Returns the requests that the model got."""
    replies, requests = list(replies), []

    class Model(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_turn = bool(request.get("tools")) and "count_tokens" not in self.path
            if is_turn:
                requests.append(request)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for kind, data in events_of(replies.pop(0) if is_turn and replies else ["Noted."]):
                self.wfile.write(
                    f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n".encode()
                )

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run_claude(prompt, f"http://127.0.0.1:{server.server_port}", project, home, *flags)
        server.shutdown()
    return requests


def run_claude(prompt, url, project, home, *flags):
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    command = [CLAUDE, "--print", prompt, *flags]
    return subprocess.check_output(
        command, cwd=project, env=variables, stdin=subprocess.DEVNULL, timeout=300, text=True
    )
