import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ocrmem.bank import MemoryBank, _Path

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _on_a_thread(
    call: Callable[Concatenate[MemoryBank, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemoryBank", _Arguments], Coroutine[Any, Any, _Result]]:
    @functools.wraps(call)
    async def method(
        self: "AsyncMemoryBank", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        import asyncio  # Here, because it is slow to import and most programs never need it.

        return await asyncio.to_thread(call, self.sync, *args, **kwargs)

    return method


class AsyncMemoryBank:
    """A bank whose calls are awaited. It takes `MemoryBank`'s arguments, and `sync` is that bank.

    A call that is cancelled may still run to its end."""

    def __init__(self, path: _Path, **options: Any) -> None:
        self.sync = MemoryBank(path, **options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    add = _on_a_thread(MemoryBank.add)
    add_all = _on_a_thread(MemoryBank.add_all)
    around = _on_a_thread(MemoryBank.around)
    backup = _on_a_thread(MemoryBank.backup)
    brief = _on_a_thread(MemoryBank.brief)
    check = _on_a_thread(MemoryBank.check)
    close = _on_a_thread(MemoryBank.close)
    compact = _on_a_thread(MemoryBank.compact)
    end_episode = _on_a_thread(MemoryBank.end_episode)
    episodes = _on_a_thread(MemoryBank.episodes)
    forget = _on_a_thread(MemoryBank.forget)
    get = _on_a_thread(MemoryBank.get)
    grep = _on_a_thread(MemoryBank.grep)
    history = _on_a_thread(MemoryBank.history)
    image = _on_a_thread(MemoryBank.image)
    import_log = _on_a_thread(MemoryBank.import_log)
    mark_images = _on_a_thread(MemoryBank.mark_images)
    move = _on_a_thread(MemoryBank.move)
    outline = _on_a_thread(MemoryBank.outline)
    read_images = _on_a_thread(MemoryBank.read_images)
    recall = _on_a_thread(MemoryBank.recall)
    redact = _on_a_thread(MemoryBank.redact)
    set_retention = _on_a_thread(MemoryBank.set_retention)
    stats = _on_a_thread(MemoryBank.stats)
    steps = _on_a_thread(MemoryBank.steps)
