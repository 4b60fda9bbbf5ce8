"""Runs `ocrmem serve` on a free port, and speaks to it."""

import contextlib
import http.client
import json
import os
import subprocess
import urllib.parse

TOKEN = "a-token-for-the-whole-bank"
ENVIRONMENT = os.environ | {"OCRMEM_TOKEN": TOKEN}


def token_for(scope):
    command = ["ocrmem", "token", "--scope", scope]
    return subprocess.check_output(command, env=ENVIRONMENT, text=True).strip()


class Site:
    def __init__(self, bank):
        command = ["ocrmem", "serve", "--bank", bank, "--port", "0"]
        self.process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as output:
            self.port = urllib.parse.urlsplit(output.readline()).port
        self.origin = f"http://127.0.0.1:{self.port}"

    def send(self, method, path, body=None, token=TOKEN):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def post(self, operation, arguments, token=TOKEN):
        return self.send("POST", f"/memory/{operation}", json.dumps(arguments), token)

    def call(self, operation, /, **arguments):
        status, reply = self.post(operation, arguments)
        assert status == 200, reply
        return json.loads(reply)


@contextlib.contextmanager
def serving(bank):
    site = Site(bank)
    try:
        yield site
    finally:
        site.process.terminate()
    assert site.process.wait() == 0
