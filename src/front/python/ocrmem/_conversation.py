"""Stores the messages that a framework shows again at every turn, each of them once.

Messages' own ids are no help, since clients make new ones. The library lines an episode's messages up
by their content. A step's id is made from that too, and from how many times it has been said, so that
runs with no episode in common can share the steps of one conversation.
"""

import base64
import collections
import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Sequence
from typing import Any

from ocrmem._window import Speaker
from ocrmem.bank import MemoryBank, _core, _encoded
from ocrmem.errors import ConflictError
from ocrmem.records import Step, _parse


@dataclasses.dataclass(frozen=True)
class Message:
    speaker: Speaker
    fields: Any  # In any format that an import reads.


@dataclasses.dataclass
class _Entry:
    message: int
    step: Step
    id: str


def short_id(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:14]


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _read(messages: Sequence[Message]) -> list[list[Step]]:
    with_nan = json.dumps([message.fields for message in messages], default=_as_text)
    text = json.dumps(json.loads(with_nan, parse_constant=str))
    return [[_parse(Step, line) for line in lines] for lines in _core.steps_of_messages(text)]


def _start_of_last(messages: Sequence[Message], *speakers: Speaker) -> int:
    """Where the messages begin that end the list and are all by these speakers."""
    start = len(messages)
    while start > 0 and messages[start - 1].speaker in speakers:
        start -= 1
    return start


def _start_of_news(messages: Sequence[Message], replies: int) -> int:
    """Where the replies begin, or else the user's last words, or the last calls with their results."""
    if replies:
        return len(messages) - replies
    if (start := _start_of_last(messages, Speaker.USER)) < len(messages):
        return start
    return _start_of_last(messages[: _start_of_last(messages, Speaker.TOOL)], Speaker.MODEL)


@dataclasses.dataclass(frozen=True)
class Conversation:
    """If it is `nameless`, the episode is one run's, and earlier runs hold the earlier messages."""

    bank: MemoryBank
    scope: str
    episode: str
    nameless: bool = False

    def store(self, messages: Sequence[Message], replies: int = 0) -> list[list[str]]:
        """Returns the ids of each message's steps. The model has just written the last `replies`."""
        entries = self._entries(messages)
        start = _start_of_news(messages, replies)
        fresh = sum(entry.message < start for entry in entries)
        if self.nameless:
            stored = self._share_with_earlier_runs(entries, fresh)
        else:
            steps = [self._encoded(entry, entry.id) for entry in entries]
            stored = self.bank._bank.store_conversation(steps, fresh)
        ids: list[list[str]] = [[] for _ in messages]
        for entry, step in zip(entries, stored, strict=True):
            if step:
                ids[entry.message].append(step)
        return ids

    def evidence(
        self, ids: list[list[str]], shown: Sequence[int], budget: int, other_episodes: bool
    ) -> str:
        """A block of what the next call may need, beyond the messages with the indices `shown`."""
        own = [step for message in ids for step in message]
        if not own:
            return ""
        recall = self.bank.recall(
            scope=self.scope,
            asker=self.episode,
            window=[step for index in shown for step in ids[index]],
            other_episodes=other_episodes or self.nameless,
            only=own if self.nameless and not other_episodes else None,
            budget=budget,
        )
        return recall.text.encode(errors="surrogateescape").decode(errors="replace")

    def knows(self, message: Message) -> bool:
        return None not in self._episodes_of([entry.id for entry in self._entries([message])])

    def _episodes_of(self, ids: Sequence[str]) -> list[str | None]:
        return list(self.bank._bank.episodes_of(self.scope, ids))

    def _encoded(self, entry: _Entry, id: str) -> tuple[bytes, str]:
        return _encoded(vars(entry.step) | {"scope": self.scope, "episode": self.episode, "id": id})

    def _entries(self, messages: Sequence[Message]) -> list[_Entry]:
        entries = []
        calls: dict[str, str] = {}
        times: collections.Counter[str] = collections.Counter()
        for index, message in enumerate(_read(messages)):
            call_ids = [step.call_id for step in message if step.call_id]
            for step in message:
                images = [hashlib.sha256(image.data).hexdigest() for image in step.images]
                content = [step.role, step.text.strip(), images, step.call_id or call_ids]
                if step.role != "tool":
                    calls[step.call_id] = short_id(step.tool, content)
                    content.append(step.tool)
                # A result's heading shows its call, so runs share the result only if they share that.
                owner = [calls.get(step.call_id)] if self.nameless else self.episode
                series = short_id(owner, content)
                times[series] += 1
                entries.append(_Entry(index, step, short_id(series, times[series])))
        return entries

    def _share_with_earlier_runs(self, entries: list[_Entry], fresh: int) -> list[str]:
        """What this run has just said is its own step, even if another run said the same."""
        own_ids = [short_id(self.episode, entry.id) for entry in entries]
        while True:
            ids = [entry.id for entry in entries]
            places = self._episodes_of(ids)
            for index, own_place in enumerate(self._episodes_of(own_ids)):
                is_anothers = places[index] not in (None, self.episode)
                if own_place is not None or (is_anothers and index >= fresh):
                    ids[index], places[index] = own_ids[index], own_place
            new = [self._encoded(entries[i], ids[i]) for i, at in enumerate(places) if at is None]
            # Another run stored one of the ids first. The next try finds it.
            with contextlib.suppress(ConflictError):
                if new:
                    self.bank._bank.add_all(new, False, False)
                return ids
