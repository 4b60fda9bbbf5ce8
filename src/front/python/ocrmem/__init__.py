"""OCR-Memory: an agent's history, stored verbatim and recalled by sight."""

from ocrmem.asynchronous import AsyncMemoryBank
from ocrmem.bank import ImageReader, Locator, MemoryBank, Page
from ocrmem.context import Context, Prompt
from ocrmem.errors import (
    BusyError,
    ConflictError,
    DamagedError,
    Error,
    InvalidArgumentError,
    LimitExceededError,
    LocatorError,
    NotABankError,
    NotFoundError,
    StorageError,
)
from ocrmem.records import (
    Block,
    Compaction,
    Episode,
    Hit,
    Image,
    ImagesReport,
    ImportReport,
    Recall,
    RecallReport,
    ScopeStats,
    Stats,
    Step,
)

__all__ = [
    "AsyncMemoryBank",
    "Block",
    "BusyError",
    "Compaction",
    "ConflictError",
    "Context",
    "DamagedError",
    "Episode",
    "Error",
    "Hit",
    "Image",
    "ImageReader",
    "ImagesReport",
    "ImportReport",
    "InvalidArgumentError",
    "LimitExceededError",
    "Locator",
    "LocatorError",
    "MemoryBank",
    "NotABankError",
    "NotFoundError",
    "Page",
    "Prompt",
    "Recall",
    "RecallReport",
    "ScopeStats",
    "Stats",
    "Step",
    "StorageError",
]
