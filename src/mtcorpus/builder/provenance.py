"""Provenance for the manifest: the recipe without secrets or local paths, credits, and omitted works."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath, PureWindowsPath
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from mtcorpus.builder.source_lines import SourceLines
from mtcorpus.common.paths import normalise_filename
from mtcorpus.engines.base import Engine
from mtcorpus.engines.recorded import Recorded
from mtcorpus.formats.document import Work
from mtcorpus.settings import Component

_REDACTED = "(redacted)"
_SECRET_KEY = re.compile(
    r"(?i)(?:.*[_-])?(?:(?:api|access|auth|secret)?key|(?:access|auth)?token|secret|password|authorization"
    r"|credentials?|cookie)"
)
_ABSOLUTE_PATH = re.compile(r"/[^/\s][^\n]*/|~[/\\]|[A-Za-z]:[/\\]|\\\\\w")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"^(https?://[^\s?]*)\?\S*$")


def describe_settings(value: Any) -> Any:
    """Return a recipe, or any part of one, as JSON values that are safe to publish.

    Only the keys that were set are included. A path is reduced to its last component, a URL loses its
    credentials and query, and a live engine is described by its `identity`.
    """
    if isinstance(value, Engine):
        credits = value.model_dump(include={"origin", "licence", "citation"}, exclude_unset=True)
        return describe_settings(value.identity() | credits)
    if isinstance(value, BaseModel):
        return describe_settings({name: field for name, field in value if name in value.model_fields_set})
    if isinstance(value, Mapping):
        return {str(key): _describe_entry(str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(describe_settings, value))
    if isinstance(value, PurePath):
        return normalise_filename(value.name) or "."
    if isinstance(value, str):
        if _ABSOLUTE_PATH.match(value):
            return normalise_filename(PureWindowsPath(value).name)
        return _URL_QUERY.sub(rf"\1?{_REDACTED}", _URL_CREDENTIALS.sub("", value))
    return to_jsonable_python(value, fallback=lambda item: type(item).__name__)


def describe_credits(component: Component) -> dict[str, Any]:
    return component.model_dump(include={"type", "origin", "licence", "citation"})


def describe_engine(engine: Component) -> dict[str, Any]:
    return describe_credits(engine) | {
        "kind": engine.kind if isinstance(engine, Recorded) else "machine",
        "settings": describe_settings(engine.identity()) if isinstance(engine, Engine) else {},
    }


def find_works_without_lines(works: Sequence[Work], lines: SourceLines) -> Iterator[dict[str, str]]:
    """Yield an omission record for each of `works` that has no text, or that deduplication left no line."""
    included_ids = {lines.groups[index].work.id for index in set(lines.group_indices.tolist())}
    # The works beyond the limit of a draft have no group.
    grouped_ids = {group.work.id for group in lines.groups}
    for work in works:
        if work.id not in included_ids and (work.id in grouped_ids or not work.sentences):
            reason = "every sentence is a duplicate" if any(map(str.strip, work.sentences)) else "no text"
            yield {"work": work.id, "title": work.title, "reason": reason}


def _describe_entry(key: str, value: Any) -> Any:
    if isinstance(value, str) and _SECRET_KEY.fullmatch(key):
        return _REDACTED
    # A prompt that starts with a directive, such as "/no_think", is not a path.
    return value if key == "prompt" and isinstance(value, str) else describe_settings(value)
