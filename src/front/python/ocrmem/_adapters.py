"""What the frameworks' adapters have in common."""

import uuid
from collections.abc import Callable
from typing import Literal

from ocrmem.bank import MemoryBank
from ocrmem.context import Context
from ocrmem.errors import InvalidArgumentError

Keep = int | Literal["auto"] | None

# An agent may well have a `read` of its own.
TOOL_PREFIX = "memory_"


def context_for(
    bank: MemoryBank,
    limit: int | None,
    keep: Keep,
    batch: int | None,
    budget: int,
    other_episodes: bool,
) -> Context:
    counts = {"auto": None if batch is None else 8, None: 2**30}
    return Context(
        bank,
        limit=limit,
        budget=budget,
        reach="scope" if other_episodes else "episode",
        keep=keep if isinstance(keep, int) else counts[keep],
        batch=batch,
    )


def name_for_call(what: str, given: str | Callable[..., object], *call: object) -> str:
    """A function that finds no name must not put all such calls under one, such as "None"."""
    name = given if isinstance(given, str) else given(*call)
    if name == "" or isinstance(name, bool) or not isinstance(name, str | int | uuid.UUID):
        raise InvalidArgumentError(f"this call's {what} is {name!r}, which is not a name")
    return str(name)
