"""Identify a recipe's inputs by settings, pinned hashes and file metadata, without reading any text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from mtcorpus.dataset.hashing import hash_json
from mtcorpus.engines.base import Engine
from mtcorpus.formats.directory import list_files
from mtcorpus.settings import Component

#: The components that read nothing but their `Path` fields and URLs.
_STAMPABLE_MODULES = {
    "mtcorpus.engines.recorded",
    *(f"mtcorpus.sources.{name}" for name in ("folder", "lines", "table", "wmt")),
}


class _UnpinnedInputError(Exception):
    """An input can change without any change of the recipe or of a local file."""


def stamp_inputs(recipe: BaseModel) -> str | None:
    """Return a hash that changes with `recipe` and its files, or None if only reading them can tell."""
    try:
        return hash_json(_stamp_value(recipe))
    except (_UnpinnedInputError, OSError):
        return None


def _stamp_value(value: Any) -> Any:
    if isinstance(value, Engine):
        return [ascii(value.identity()), value.snapshot, value.origin, value.licence, value.citation]
    if isinstance(value, BaseModel):
        fields = dict(value)
        is_unpinned = fields.get("url") and not (fields.get("sha256") or fields.get("files"))
        if is_unpinned or (isinstance(value, Component) and type(value).__module__ not in _STAMPABLE_MODULES):
            raise _UnpinnedInputError
        return [type(value).__name__, _stamp_value(fields)]
    if isinstance(value, Mapping):
        return [(key, _stamp_value(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return list(map(_stamp_value, value))
    if isinstance(value, Path):
        return list(map(_stamp_file, list_files(value).values() if value.is_dir() else [value]))
    return value if isinstance(value, str) else ascii(value)


def _stamp_file(path: Path) -> list[object]:
    # Unlike mtime, ctime also changes when a file is restored with its old modification time.
    status = path.stat()
    return [str(path.absolute()), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
