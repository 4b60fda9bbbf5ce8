"""What a bank returns. Bytes that are not UTF-8 are in a text as surrogate escapes."""

import base64
import dataclasses
import datetime
from typing import Any, TypeVar

_Record = TypeVar("_Record", "Step", "Hit", "Block", "Recall", "Episode", "Match", "FileChange")


@dataclasses.dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


@dataclasses.dataclass(frozen=True, kw_only=True)
class Step:
    scope: str
    id: str
    episode: str
    role: str
    text: str
    time: datetime.datetime | None = None
    tool: str = ""
    call_id: str = ""
    is_error: bool = False
    meta: Any = None
    images: tuple[Image, ...] = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hit:
    """Bytes `begin` to `end` of a step. One that was omitted has only its place and score."""

    step: str
    episode: str
    begin: int
    end: int
    score: float
    text: str = ""
    role: str = ""
    time: datetime.datetime | None = None
    locator_score: float = 0
    page: int = 0  # Among those that the locator was given, from 1.
    mark: int = 0
    tool: str = ""
    call: str = ""
    is_error: bool = False
    images: tuple[str, ...] = ()
    copies: int = 1
    superseded_by: str = ""
    record: str = ""
    # For text that was read from `images[0]`: x, y, width and height of where it stands.
    rects: tuple[tuple[int, int, int, int], ...] = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Block:
    """`text` is ready for a prompt. `hits` come best first, and the budget cut `omitted`."""

    text: str
    tokens: int
    hits: tuple[Hit, ...]
    omitted: tuple[Hit, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Recall(Block):
    locator: str
    pages_read: int
    visual_tokens: int
    confidence: float = 0  # That the history holds something that bears on the query.
    damaged: tuple[str, ...] = ()  # The ids of steps whose changed text was left out.
    has_probabilities: bool = True  # False if the locator said only yes or no to each box.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Episode:
    episode: str
    first: datetime.datetime | None
    last: datetime.datetime | None
    steps: int
    text_bytes: int
    request: str  # The start of the user's first step.
    ended: bool
    outcome: str
    session: str = ""  # Its own name, unless it is a part of another's.
    agent: str = ""  # Such as codex, if a hook or a log's format told.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Match:
    """A line that grep found, or of a long one the part near the match."""

    step: str
    episode: str
    role: str
    time: datetime.datetime | None
    line: int  # From 1.
    begin: int  # Bytes of the step's text.
    end: int
    text: str


@dataclasses.dataclass(frozen=True, kw_only=True)
class FileChange:
    episode: str
    agent: str
    time: datetime.datetime | None
    path: str
    calls: list[str]  # The ids of their steps.
    request_step: str
    request: str  # The start of its text.


def _build(kind: type[_Record], fields: dict[str, Any]) -> _Record:
    if "text_base64" in fields:
        fields["text"] = base64.b64decode(fields["text_base64"]).decode(errors="surrogateescape")
    for key in "time", "first", "last":
        if fields.get(key):
            fields[key] = datetime.datetime.fromisoformat(fields[key])
    if "images" in fields:
        fields["images"] = tuple(
            image
            if isinstance(image, str)
            else Image(image["media_type"], base64.b64decode(image["data_base64"]))
            for image in fields["images"]
        )
    if "damaged" in fields:
        fields["damaged"] = tuple(fields["damaged"])
    if "rects" in fields:
        fields["rects"] = tuple(map(tuple, fields["rects"]))
    for key in {"hits", "omitted"} & fields.keys():
        fields[key] = tuple(_build(Hit, hit) for hit in fields[key])
    return kind(**{f.name: fields[f.name] for f in dataclasses.fields(kind) if f.name in fields})


@dataclasses.dataclass(frozen=True)
class ImportReport:
    added: int
    repeated: int
    warnings: list[str]
    skipped: dict[str, int] = dataclasses.field(default_factory=dict)  # What was no step, by type.
    forgotten: int = 0
    masked: int = 0  # Steps that a secret was taken out of.
    project_scopes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecallReport:
    """What one recall cost and found. It holds no text of the query or the history."""

    scope: str
    asker: str
    seconds: float
    tokens: int
    hits: int
    pages_read: int
    confidence: float


@dataclasses.dataclass(frozen=True)
class ScopeStats:
    episodes: int
    steps: int
    segments: int
    images: int
    text_bytes: int
    retention: datetime.timedelta | None = None
    blank_images: int = 0  # Those that have no words, or cannot be decoded.


@dataclasses.dataclass(frozen=True)
class Stats:
    format_version: int
    file_bytes: int
    scopes: dict[str, ScopeStats]
    waiting: int = 0  # Forgotten or replaced steps whose bytes compact() has yet to erase.


@dataclasses.dataclass(frozen=True)
class Compaction:
    expired: int
    erased: int  # Those, and the steps that were waiting.


@dataclasses.dataclass(frozen=True)
class ImagesReport:
    read: int
    failures: list[str]
