"""Collect the works that sources omit during a build, for the dataset's manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_omissions: ContextVar[list[dict[str, str]] | None] = ContextVar("omissions", default=None)


def record_omission(work_id: str, reason: str, title: str = "") -> None:
    """Record that a source omits a work that the recipe selects. Outside a build, do nothing.

    Args:
        work_id: The id that the work would have had.
        reason: A phrase that is published on the card, so it must not contain a local path.
        title: The title of the work, if known.
    """
    if (omissions := _omissions.get()) is not None:
        omissions.append({"work": work_id, "title": title, "reason": reason})


@contextmanager
def collect_omissions() -> Iterator[list[dict[str, str]]]:
    """Yield a list that receives the calls of `record_omission` in this thread."""
    omissions: list[dict[str, str]] = []
    token = _omissions.set(omissions)
    try:
        yield omissions
    finally:
        _omissions.reset(token)
