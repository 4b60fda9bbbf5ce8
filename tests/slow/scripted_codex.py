"""Runs the real Codex against a scripted model on loopback."""

import json
import os
import pathlib
import subprocess

import codex_cli_bin
from provider import Provider, responses_reply

CODEX = pathlib.Path(codex_cli_bin.__file__).parent / "bin/codex"
OFFLINE = ["--config=analytics.enabled=false", "--config=features.plugins=false"]


def approve_hooks(home):
    """As the user does under /hooks."""
    variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([CODEX, *OFFLINE, "app-server"], env=variables, **pipes) as server:

        def request(method, params):
            print(
                json.dumps({"id": method, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return next(r for r in map(json.loads, server.stdout) if r.get("id") == method)[
                "result"
            ]

        request("initialize", {"clientInfo": {"name": "test", "version": "1"}})
        hooks = request("hooks/list", {"cwds": [str(home)]})["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        request(
            "config/value/write",
            {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"},
        )


def ask_codex(prompt, moves, project, home):
    """Each move is a text, or a tool and its arguments. Returns the requests that the model got."""
    moves, requests = list(moves), []

    def reply(handler):
        if not handler.path.endswith("/responses"):
            return handler.reply(404, {})
        requests.append(json.loads(handler.body))
        whole, (created, completed) = responses_reply({}, moves.pop(0) if moves else "Noted.")
        whole["usage"] |= {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
        handler.open_stream()
        for item in whole["output"]:
            if "." in item.get("name", ""):
                item["namespace"], item["name"] = item["name"].split(".")
        done = [{"type": "response.output_item.done", "item": item} for item in whole["output"]]
        for event in created, *done, completed:
            handler.stream(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n")
        handler.stream("")

    with Provider() as provider:
        provider.instead = reply
        settings = [
            'model="scripted"',
            'model_provider="scripted"',
            f'model_providers.scripted={{name="scripted", base_url="{provider.url}/v1"}}',
        ]
        subprocess.run(
            [CODEX, "exec", *OFFLINE, *(f"--config={each}" for each in settings), prompt],
            cwd=project,
            env={"PATH": os.environ["PATH"], "HOME": str(home)},
            stdin=subprocess.DEVNULL,
            timeout=300,
            check=True,
        )
    return requests
