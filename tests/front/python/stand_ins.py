"""What the manual's commands name but a test does not have: a served model, and a model hub."""

import contextlib
import hashlib
import http.server
import json
import pathlib
import threading

TINY_DEEPSEEK = pathlib.Path(__file__).parents[2] / "fixtures/deepseek"


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        """A model that offers no logprobs, and finds the first box of each page relevant."""
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request.get("logprobs"):
            return self.reply(400, b'{"error": {"message": "logprobs are not supported"}}')
        words = '{"marks": [1]}' if "image_url" in json.dumps(request) else "Done."
        choice = {"message": {"role": "assistant", "content": words}, "finish_reason": "stop"}
        self.reply(200, json.dumps({"choices": [choice]}).encode())

    def do_GET(self):
        """A hub whose DeepSeek-OCR is the tiny one."""
        file = TINY_DEEPSEEK / self.path.rsplit("/", 1)[1]
        body = file.read_bytes() if file.is_file() else b"{}"
        self.reply(
            200,
            body,
            [("X-Repo-Commit", "0" * 40), ("X-Linked-Etag", hashlib.sha256(body).hexdigest())],
        )

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
