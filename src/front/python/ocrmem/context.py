"""Keeps an agent's conversations within their budget."""

import base64
import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ocrmem.bank import MemoryBank, _core, _json
from ocrmem.errors import InvalidArgumentError
from ocrmem.records import RecallReport


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):  # As the providers' SDKs send their own objects.
        return value.model_dump(mode="json", exclude_unset=True, by_alias=True)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value, default=_plain), parse_constant=str))


@dataclasses.dataclass(frozen=True)
class Prompt:
    """`request` is what was given, with `messages` in place of its own."""

    request: Any
    messages: list[Any]
    tokens: int
    saved_tokens: int  # Beside the whole history's.
    fold_saved_tokens: int  # Zero unless this call made a fold.
    _own: Any = dataclasses.field(repr=False)


class Context:
    """Between folds a prompt only grows at its end, so a provider's cache stays warm.

    Threads may share one, for any number of conversations.
    """

    def __init__(
        self,
        bank: MemoryBank,
        *,
        limit: int | None = None,
        budget: int = 1024,
        reach: Literal["request", "episode", "scope"] = "episode",
        keep: int | None = None,
        batch: int | None = None,
    ) -> None:
        self._bank = bank
        options = _json(limit=limit, budget=budget, reach=reach, keep=keep, batch=batch)
        bank._contexts[self] = _core.Context(bank._bank, options)

    @property
    def _context(self) -> Any:
        if (context := self._bank._contexts.get(self)) is None:
            raise InvalidArgumentError("the bank is closed")
        return context

    def prepare(
        self,
        request: Sequence[Any] | Mapping[str, Any],
        *,
        scope: str = "default",
        episode: str | None = None,
        peek: bool = False,
    ) -> Prompt:
        """Stores what is new in a whole history: a list of messages, or a request that has one."""
        made = self._context.prepare(_as_json(request), _json(scope=scope, episode=episode), peek)
        if made.recall is not None and self._bank._on_recall is not None:
            names = (field.name for field in dataclasses.fields(RecallReport))
            self._bank._on_recall(RecallReport(**{n: getattr(made.recall, n) for n in names}))
        given, sent = request, json.loads(made.json)
        if isinstance(request, Mapping):
            name = "input" if request.get("messages") is None else "messages"
            given, sent = request[name], sent[name]
        if isinstance(sent, str):
            given = sent = [{"role": "user", "content": sent}]
        messages = [
            ours if is_changed else given[index]
            for ours, (index, is_changed) in zip(sent, made.sources, strict=True)
        ]
        whole = {**request, name: messages} if isinstance(request, Mapping) else messages
        return Prompt(whole, messages, made.tokens, made.saved_tokens, made.fold_saved_tokens, made)

    def record(self, prompt: Prompt, reply: object) -> None:
        """Stores the model's reply: a message, a list of them, or a whole response."""
        self._context.record(prompt._own, _as_json(reply))

    @staticmethod
    def tools(dialect: Literal["chat", "responses", "anthropic"] = "chat") -> list[Any]:
        """The definitions of `read` and `recall`."""
        return list(json.loads(_core.tools(dialect)))

    def call_tool(self, prompt: Prompt, name: str, arguments: str | Mapping[str, Any]) -> str:
        """The result of either, for the conversation of this prompt."""
        text = arguments if isinstance(arguments, str) else _as_json(arguments)
        return str(self._context.call_tool(prompt._own, name, text).decode(errors="replace"))
