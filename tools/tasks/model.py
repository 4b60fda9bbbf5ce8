"""An OpenAI-compatible model, whose replies are kept so that a run resumes."""

import argparse
import contextlib
import email.utils
import hashlib
import json
import os
import sqlite3
import time
import urllib.error
import urllib.request
from typing import Any

Record = dict[str, Any]


def seconds_to_wait(error: OSError, attempt: int) -> float:
    told = error.headers.get("Retry-After", "") if isinstance(error, urllib.error.HTTPError) else ""
    if date := email.utils.parsedate_tz(told):
        return max(0, email.utils.mktime_tz(date) - time.time())
    return int(told) if told.isdecimal() else min(2**attempt, 60)


def object_in(reply: str) -> Record:
    """The JSON object that a reply holds, or an empty one."""
    try:
        return dict(json.JSONDecoder().raw_decode(reply, reply.index("{"))[0])
    except ValueError:
        return {}


class Model:
    """A reply from the cache counts as a call too, so the figures do not depend on it."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._url = args.url.rstrip("/") + "/chat/completions"
        self.calls = self.tokens = 0

    def ask(self, instructions: str, prompt: str) -> str:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": prompt},
        ]
        body = json.dumps({"model": self._args.model, "messages": messages}).encode()
        key = hashlib.sha256(self._url.encode() + body).hexdigest()
        with contextlib.closing(sqlite3.connect(self._args.cache, isolation_level=None)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS reply (key PRIMARY KEY, text, tokens)")
            row = cache.execute("SELECT text, tokens FROM reply WHERE key = ?", [key]).fetchone()
            if row is None:
                row = self._post(body)
                cache.execute("INSERT OR IGNORE INTO reply VALUES (?, ?, ?)", [key, *row])
        self.calls += 1
        self.tokens += row[1]
        return str(row[0])

    def _post(self, body: bytes, attempt: int = 0) -> tuple[str, int]:
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        is_openai = self._url.startswith("https://api.openai.com/")
        if key := os.environ.get(
            self._args.key_variable or ("OPENAI_API_KEY" if is_openai else "")
        ):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urllib.request.urlopen(request, timeout=300) as response:
                reply = json.load(response)
            tokens = (reply.get("usage") or {}).get("total_tokens", 0)
            return reply["choices"][0]["message"]["content"] or "", tokens
        except OSError as error:
            lasts = (
                isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429
            )
            if lasts or attempt == self._args.retries:
                raise
            time.sleep(seconds_to_wait(error, attempt))
        return self._post(body, attempt + 1)
