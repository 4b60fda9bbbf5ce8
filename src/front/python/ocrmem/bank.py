import base64
import ctypes
import datetime
import importlib
import json
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from time import perf_counter
from typing import Any, Literal, Protocol, Self

from ocrmem.errors import InvalidArgumentError, LocatorError
from ocrmem.records import (
    Block,
    Compaction,
    Episode,
    FileChange,
    Hit,
    Image,
    ImagesReport,
    ImportReport,
    Match,
    Recall,
    RecallReport,
    ScopeStats,
    Stats,
    Step,
    _build,
)

# torch needs the system's C++ runtime, and the wheel has a newer one. Two that each keep their own
# state crash, so the system's goes first for both, and ours only adds what that lacks.
if sys.platform == "linux":
    ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
_core: Any = importlib.import_module("ocrmem.lib._core")

_ALL = 2**31 - 1
_Path = str | os.PathLike[str]
_Time = str | datetime.datetime
_Where = Mapping[str, object] | Iterable[str]  # {"customer": "acme"}, or ["customer=acme"].


class Page(Protocol):
    """All that a locator may know of a page. Equal keys mean equal pixels."""

    key: str
    resolution: int
    boxes: list[tuple[int, int, int, int]]  # x, y, width and height, in the order of their marks.

    def png(self) -> bytes: ...

    def rgb(self) -> bytes: ...


class Locator(Protocol):
    """Several threads may call one at once."""

    name: str

    def locate(self, query: str, pages: Sequence[Page]) -> Sequence[Sequence[float]]:
        """For each page, the probability that each of its boxes matters."""


class ImageReader(Protocol):
    """Several threads may call one at once. If it raises, only that image is lost."""

    def read(self, image: Image) -> Iterable[tuple[str, tuple[int, int, int, int]]]:
        """Each word, with its x, y, width and height in the image's pixels."""


def _plain(value: object) -> object:
    if isinstance(value, datetime.datetime):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InvalidArgumentError(f"a {type(value).__name__} cannot be stored as JSON")


def _json(**fields: object) -> str:
    return json.dumps(fields, default=_plain)


def _without(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}


def _bytes(text: str | bytes) -> bytes:
    try:
        return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise InvalidArgumentError(f"the text holds half a surrogate pair: {error}") from None


def _names_if_any(names: str | Iterable[str] | None) -> list[str] | None:
    return None if names is None else _names(names)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _conditions(where: _Where) -> list[str]:
    if not isinstance(where, Mapping):
        return _names(where)
    return [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in where.items()]


def _base64(text: str | bytes) -> str:
    return base64.b64encode(_bytes(text)).decode()


def _encoded(step: Step | Mapping[str, Any], **defaults: str) -> dict[str, Any]:
    fields = {**defaults, **(vars(step) if isinstance(step, Step) else step)}
    if unknown := sorted(fields.keys() - Step.__dataclass_fields__.keys()):
        raise InvalidArgumentError(f"a step has no field {unknown[0]!r}")
    if not isinstance(fields.get("text"), str | bytes):
        raise InvalidArgumentError("a step needs a text, as str or bytes")
    fields["images"] = [
        {"media_type": image.media_type, "data_base64": _base64(image.data)}
        for image in fields.get("images", ())
    ]
    fields["text_base64"] = _base64(fields.pop("text"))
    return fields


class MemoryBank:
    """One SQLite file. Threads may share a bank, and processes its file. Calls release the GIL."""

    def __init__(
        self,
        path: _Path,
        *,
        locator: Literal["compact", "deepseek", "vlm", "bm25", "dense", "none"]
        | Locator = "compact",
        model: _Path | None = None,
        device: str = "cpu",
        adapter: _Path | None = None,
        encoder: _Path | None = None,
        tokenizer: _Path | None = None,
        resolution: Literal["adaptive", "high", "low"] = "adaptive",
        vlm_url: str | None = None,
        vlm_model: str | None = None,
        mask_secrets: bool = True,
        create: bool = True,
        read_only: bool = False,
        ranker: _Path | None = None,
        scorer: Literal["ranker", "boxes"] = "ranker",
        backend: _Path | None = None,
        dtype: Literal["bf16", "fp32"] | None = None,
        fonts: Sequence[_Path] = (),
        busy_timeout_ms: int | None = None,
        vlm_key_variable: str | None = None,
        vlm_concurrency: int | None = None,
        vlm_retries: int | None = None,
        vlm_timeout_ms: int | None = None,
        on_recall: Callable[[RecallReport], object] | None = None,
    ) -> None:
        given = _without(locals(), "self", "path", "on_recall")
        options = _json(**given | {"locator": locator if isinstance(locator, str) else "bm25"})
        name, self._locate = "", None
        if not isinstance(locator, str):
            name = locator.name
            self._locate = lambda query, pages: locator.locate(
                query.decode(errors="replace"), pages
            )
        self._on_recall = on_recall
        self._handle = _core.open(path, options, name, self._locate)
        self._contexts: weakref.WeakKeyDictionary[object, Any] = weakref.WeakKeyDictionary()

    @property
    def _bank(self) -> Any:
        if (handle := self._handle) is None:
            raise InvalidArgumentError("the bank is closed")
        return handle

    def _call(self, operation: str, /, **arguments: object) -> dict[str, Any]:
        return dict(json.loads(self._bank.call(operation, _json(**arguments))))

    def close(self) -> None:
        """Lets go of the file, as soon as any calls on other threads have ended."""
        self._handle = None
        self._contexts.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(
        self,
        text: str | bytes,
        *,
        scope: str = "default",
        episode: str = "default",
        role: str = "user",
        id: str | None = None,
        time: _Time | None = None,
        tool: str | None = None,
        call_id: str | None = None,
        is_error: bool = False,
        meta: object = None,
        images: Iterable[Image] = (),
        replace: bool = False,
    ) -> str:
        """Returns the step's id once it is committed. A time with no zone is UTC."""
        return self.add_all([_without(locals(), "self", "replace")], replace=replace)[0]

    def add_all(
        self,
        steps: Iterable[Step | Mapping[str, Any]],
        *,
        scope: str = "default",
        episode: str = "default",
        replace: bool = False,
    ) -> list[str]:
        """Stores all or none, in one commit. Each is a `Step`, or a mapping of `add`'s arguments,
        for which `scope` and `episode` are the defaults."""
        encoded = [_encoded(step, scope=scope, episode=episode) for step in steps]
        return [
            each["id"] for each in self._call("add_all", steps=encoded, replace=replace)["added"]
        ]

    def recall(
        self,
        query: str = "",
        *,
        scope: str = "default",
        asker: str | None = None,
        window: int | Iterable[str] | None = None,
        other_episodes: bool = False,
        episode: str | None = None,
        before: str | None = None,
        since: _Time | None = None,
        until: _Time | None = None,
        roles: Iterable[str] | None = None,
        tools: Iterable[str] | None = None,
        outcome: str | None = None,
        exclude: Iterable[str] = (),
        budget: int | None = None,
        top_k: int | None = None,
        threshold: float | None = None,
        limit: int | None = None,
        peek: bool = False,
        min_confidence: float = 0,
        exclude_roles: Iterable[str] = (),
        exclude_episodes: Iterable[str] = (),
        preset: Literal["paper"] | None = None,
        shortlist: Literal["index", "none"] | None = None,
        max_pages: int | None = None,
        failed: bool | None = None,
        where: _Where = (),
        only: Iterable[str] | None = None,
    ) -> Recall:
        """With a `window`, a count or the ids of the steps in the asker's prompt, the query is made
        from those steps, and neither they nor other episodes are searched unless asked.

        The best text fills the `budget`: by default 720 tokens, or 1,024 with a `window`. With
        `top_k` (5) or `threshold` (0.4), those two choose the hits, and the budget is 4,096 by
        default. A recall whose confidence is under `min_confidence` returns no text."""
        options = _without(locals(), "self", "query")
        for plural in "roles", "tools", "exclude_roles", "exclude_episodes":
            options[plural.removesuffix("s")] = _names_if_any(options.pop(plural))
        options |= {
            "only": _names_if_any(only),
            "exclude": _names(exclude),
            "where": _conditions(where),
        }
        if window is not None and not isinstance(window, int):
            options["window"] = _names(window)
        start = perf_counter()
        found = _build(Recall, self._call("recall", text_base64=_base64(query), **options))
        if self._on_recall is not None:
            self._on_recall(
                RecallReport(
                    scope=scope,
                    asker=asker or "",
                    seconds=perf_counter() - start,
                    tokens=found.tokens,
                    hits=len(found.hits),
                    pages_read=found.pages_read,
                    confidence=found.confidence,
                )
            )
        return found

    def outline(self, episode: str, *, scope: str = "default", budget: int = 1024) -> Block:
        """The episode's requests, its calls in order, its last reply and its outcome."""
        return _build(Block, self._call("outline", scope=scope, episode=episode, budget=budget))

    def get(self, id: str, *, scope: str = "default") -> Step:
        return _build(Step, self._call("get", scope=scope, id=id))

    def around(
        self, id: str, *, scope: str = "default", before: int = 2, after: int = 2
    ) -> list[Step]:
        found = self._call("around", scope=scope, id=id, before=before, after=after)
        return [_build(Step, each) for each in found["steps"]]

    def steps(
        self,
        *,
        scope: str = "default",
        episode: str | None = None,
        after: str | None = None,
        limit: int | None = None,
        role: str | None = None,
        tool: str | None = None,
        since: _Time | None = None,
        until: _Time | None = None,
        failed: bool | None = None,
        where: _Where = (),
    ) -> list[Step]:
        options = _without(locals(), "self") | {"where": _conditions(where)}
        options["limit"] = _ALL if limit is None else min(limit, _ALL)
        return [_build(Step, each) for each in self._call("list", **options)["steps"]]

    def episodes(
        self,
        *,
        scope: str = "default",
        since: _Time | None = None,
        until: _Time | None = None,
        outcome: str | None = None,
    ) -> list[Episode]:
        """Those that were under way between the two times, in the order in which they began."""
        found = self._call("episodes", scope=scope, since=since, until=until, outcome=outcome)
        return [_build(Episode, each) for each in found["episodes"]]

    def image(self, name: str, *, scope: str = "default") -> Image:
        found = self._call("image", scope=scope, name=name)
        return Image(found["media_type"], base64.b64decode(found["data_base64"]))

    def end_episode(self, episode: str, *, scope: str = "default", outcome: str = "") -> None:
        self._call("end", scope=scope, episode=episode, outcome=outcome)

    def forget(
        self,
        *,
        scope: str,
        episode: str | None = None,
        ids: Iterable[str] | None = None,
        older_than: _Time | None = None,
        defer: bool = False,
        all: bool = False,
    ) -> int:
        """Erases the steps that meet every condition given, or with `all` the whole scope, and returns
        how many. With `defer` it returns at once, and leaves their bytes for compact() to erase."""
        options = _without(locals(), "self") | {"ids": _names_if_any(ids)}
        if not isinstance(scope, str):
            raise TypeError("the scope must be named")
        return int(self._call("forget", **options)["forgotten"])

    def redact(self, text: str, *, scope: str) -> int:
        """Erases exactly this text throughout the scope, for good. Returns how many steps had it."""
        return int(self._call("redact", scope=scope, text=text)["redacted"])

    def move(self, scope: str, to: str) -> int:
        """Renames a scope, or joins it to another. Returns how many steps it had."""
        return int(self._call("move", scope=scope, to=to)["moved"])

    def grep(
        self,
        text: str,
        *,
        scope: str = "default",
        regex: bool = False,
        ignore_case: bool = False,
        limit: int | None = None,
    ) -> list[Match]:
        """The lines that hold the text, in stored order."""
        options = _without(locals(), "self") | {"limit": _ALL if limit is None else limit}
        return [_build(Match, each) for each in self._call("grep", **options)["matches"]]

    def history(self, path: _Path, *, scope: str = "default", limit: int = 20) -> list[FileChange]:
        """The last requests in answer to which the file was changed, oldest first."""
        found = self._call("history", scope=scope, path=path, limit=limit)
        return [_build(FileChange, each) for each in found["changes"]]

    def brief(self, *, scope: str = "default", budget: int | None = None) -> str:
        """The standing rules, and where the last session ended."""
        return str(self._call("brief", scope=scope, budget=budget)["text"])

    def set_retention(self, period: datetime.timedelta | None, *, scope: str) -> None:
        """Older steps are no longer returned, and compact() erases them. With None, all are kept."""
        seconds = None if period is None else int(period.total_seconds())
        self._call("retain", scope=scope, seconds=seconds, forever=period is None)

    def compact(self) -> Compaction:
        """Forgets the steps that have expired, and erases all that are waiting."""
        return Compaction(**self._call("compact"))

    def import_log(
        self, path: _Path, *, scope: str | None = None, format: str = "", read_images: bool = True
    ) -> ImportReport:
        """A file or a folder. Importing it again adds only what is new. With no `scope`, steps go to
        the one that their log names or to "default", but several projects' sessions each get their own."""
        fields = self._call(
            "import_file", path_base64=_base64(os.fsencode(path)), scope=scope, format=format
        )
        has_images = fields.pop("has_images")
        report = ImportReport(**fields)
        if read_images and has_images:
            try:
                report.warnings.extend(self.read_images().failures)
            except LocatorError as missing_engine:
                report.warnings.append(str(missing_engine))
        return report

    def read_images(
        self,
        reader: ImageReader | None = None,
        *,
        scope: str | None = None,
        languages: str = "",
        again: bool = False,
    ) -> ImagesReport:
        """Makes the text of images searchable: of every scope by default, and with Tesseract."""

        def read(media_type: str, data: bytes) -> list[object]:
            return list(reader.read(Image(media_type, data))) if reader else []

        return ImagesReport(*self._bank.read_images(scope, reader and read, languages, again))

    def mark_images(self, hits: Sequence[Hit], *, scope: str = "default") -> dict[str, Image]:
        """By name, each image that a hit was read from, with numbered red boxes on the hits."""
        marks: dict[str, list[object]] = {}
        for number, hit in enumerate(hits, 1):
            if hit.rects:
                marks.setdefault(hit.images[0], []).append((number, hit.rects))
        return {
            name: Image("image/png", _core.marked_png(self.image(name, scope=scope).data, its_own))
            for name, its_own in marks.items()
        }

    def stats(self) -> Stats:
        stats = self._call("stats")
        scopes = {}
        for own in stats.pop("scopes"):
            name, seconds = own.pop("scope"), own.pop("retention_seconds", None)
            scopes[name] = ScopeStats(
                **own, retention=seconds and datetime.timedelta(seconds=seconds)
            )
        return Stats(**stats, scopes=scopes)

    def check(self) -> list[str]:
        """Reads the whole bank, and describes up to 100 faults. A sound bank has none."""
        return list(self._call("check")["faults"])

    def backup(self, path: _Path) -> None:
        """Writes a snapshot to a new file, which is an SQLite bank. Writers do not wait for it."""
        self._call("backup", path_base64=_base64(os.fsencode(path)))
