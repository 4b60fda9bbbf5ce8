"""Fails if a file of src/ or include/ includes one from a layer that it may not use."""

import pathlib
import re
import sys
from collections.abc import Iterator

# The folders of src/, each with the public headers that it implements. Each may use those above it.
LAYERS = {
    "base": "error export filter limits step",
    "page": "page renderer",
    "models": "models tokenizer",
    "locator": "encoder locator verification",
    "store": "grep store",
    "screens": "redact screens",
    "search": "file_history",
    "recall": "recall selection",
    "bank": "memory_bank",
    "logs": "logs projects",
    "agent": "context guide hook_event rules",
    "wire": "json",
    "lab": "evaluation training",
    "front": "ocrmem",
}
# src/torch is a library of its own, and this is all that it shares with the core.
TORCH_BORDER = {
    "base/lru_cache.h",
    "locator/backend/backend.h",
    "locator/backend/requests.h",
    "locator/compact/features.h",
    "locator/compact/shape.h",
    "models/safetensors.h",
    "ocrmem/error.h",
    "ocrmem/locator.h",
    "ocrmem/page.h",
}
# What the front ends share. These headers show only the public API.
WIRE = {
    "base/certificates.h",
    "base/module.h",
    "base/platform.h",
    "wire/checked_json.h",
    "wire/lines.h",
    "wire/operations.h",
    "wire/option_table.h",
    "wire/stats_json.h",
}
# These use other tables than a bank's in SQLite. All else reaches a bank through store/storage.h.
OWN_TABLES = {
    "logs/spool.h",
    "logs/opencode_store.cpp",
    "lab/evaluation/baselines.cpp",
    "store/stems.cpp",
}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.M)


def is_public(name: str) -> bool:
    return name.startswith("ocrmem/")


def layer_of(name: str) -> str | None:
    path = pathlib.PurePath(name)
    if is_public(name):
        return next((layer for layer, own in LAYERS.items() if path.stem in own.split()), None)
    return path.parts[0] if path.parts[0] in [*LAYERS, "torch"] else None


def fault_of(name: str, included: str) -> str | None:
    """Both are ours, and are named as an #include names them."""
    layer, other = layer_of(name), layer_of(included)
    if layer is None or other is None:
        return None  # Reported once, for the file itself.
    if (is_public(name) or name in WIRE) and not is_public(included):
        return "a public header may use only public headers"
    for storage in "store/sqlite/", "store/postgres/":
        if included.startswith(storage) and not name.startswith(storage) and name not in OWN_TABLES:
            return "a bank's storage is reached only through store/storage.h"
    if layer == other:
        return None
    if layer == "torch":
        return None if included in TORCH_BORDER else "it is not part of the backend's border"
    if layer == "front" and not is_public(included) and included not in WIRE:
        return "a front end may use only the public API"
    if other not in list(LAYERS)[: list(LAYERS).index(layer)]:
        return f"{layer} may not use {other}"
    return None


def faults(root: pathlib.Path) -> Iterator[str]:
    files = {
        str(path.relative_to(folder)): path
        for folder in (root / "src", root / "include")
        for path in sorted(folder.rglob("*"))
        if path.suffix in (".h", ".cpp")
    }
    for name, path in files.items():
        if layer_of(name) is None:
            yield f"{name}: belongs to no layer"
        for included in INCLUDE.findall(path.read_text()):
            if included.startswith("../"):
                yield f"{name}: {included}: name it from src/ or include/"
            elif included.startswith(("ATen/", "c10/")) and layer_of(name) != "torch":
                yield f"{name}: {included}: only src/torch may use libtorch"
            elif included in files and (fault := fault_of(name, included)):
                yield f"{name}: {included}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(pathlib.Path(sys.argv[1]))) or 0)
