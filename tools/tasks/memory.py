"""What a benchmark may ask of a memory. By itself this is the memory `none`."""

import argparse
import dataclasses
import itertools
import pathlib
import re
from collections.abc import Iterable

from tasks.model import Model, Record

TOKEN = re.compile(r"\d{1,2}|[^\W\d]{1,5}|[^\w\s]{1,2}")


def count_tokens(text: str) -> int:
    return len(TOKEN.findall(text))


def head(text: str, tokens: int) -> str:
    beyond = next(itertools.islice(TOKEN.finditer(text), tokens, None), None)
    return text[: beyond.start()] if beyond else text


def tail(text: str, tokens: int) -> str:
    starts = [token.start() for token in TOKEN.finditer(text)]
    return text[starts[-tokens] :] if len(starts) > tokens else text


def transcript(steps: Iterable[Record]) -> str:
    return "".join(f"{s['role']} {s.get('tool', '')}".strip() + f": {s['text']}\n" for s in steps)


@dataclasses.dataclass
class Setting:
    args: argparse.Namespace
    budget: int
    model: Model
    folder: pathlib.Path


class Memory:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.steps: list[Record] = []  # Of the scope, in the native format.
        self.scope = self.episode = ""
        self._numbers = itertools.count()

    def begin(self, episode: str, scope: str) -> None:
        """The tasks of one scope come together, and may recall each other's steps."""
        if scope != self.scope:
            self.steps = []
        self.episode, self.scope = episode, scope

    def add(self, step: Record) -> None:
        names = {"id": f"s{next(self._numbers)}", "episode": self.episode, "scope": self.scope}
        self.steps.append(step | names)

    def recall(self, situation: str, shown: int) -> str:
        """The text to put before a prompt which holds the last `shown` steps already."""
        return ""

    def end(self, succeeded: bool) -> None:
        pass

    def older(self, shown: int) -> list[Record]:
        return self.steps[: max(len(self.steps) - shown, 0)]
