"""The source side of a dataset: one line per source sentence, with its work and fold."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mtcorpus.builder.folds import Group, assign_folds
from mtcorpus.formats.document import Work
from mtcorpus.text.normalise import normalise_text


@dataclass(frozen=True)
class SourceLines:
    works: Sequence[Work]
    groups: Sequence[Group]
    sources: list[str]
    #: For each line, its index among the sentences of all works, and the index of its group in `groups`.
    sentence_indices: NDArray[Any]
    group_indices: NDArray[Any]
    duplicate_count: int

    def compute_hash(self) -> str:
        """Hash the values of `to_table` without creating an Arrow array, which would import pandas."""
        get_fields = attrgetter("name", "work.id", "work.author", "published_split", "fold", "split")
        groups = list(map(get_fields, self.groups))
        digest = hashlib.sha256(ascii([groups, self.duplicate_count]).encode() + self.group_indices.tobytes())
        for source in self.sources:
            digest.update(f"{source}\n".encode())
        return digest.hexdigest()

    def to_table(self, rows: slice = slice(None)) -> pa.Table:
        """Return the source-side columns of the `parallel` config."""
        sources = pa.array(self.sources[rows], pa.string())
        indices = np.arange(*rows.indices(len(self.sources)))
        return self.get_group_columns(indices).add_column(0, "source", sources).add_column(0, "id", [indices])

    def get_group_columns(self, line_indices: NDArray[Any]) -> pa.Table:
        """Return the author, work, group, fold and splits of the lines at `line_indices`."""
        return self._group_table.take(self.group_indices[line_indices])

    @cached_property
    def _group_table(self) -> pa.Table:
        return pa.table(
            {
                "author": [group.work.author for group in self.groups],
                "work": [group.work.id for group in self.groups],
                "group": [group.name for group in self.groups],
                "fold": pa.array([group.fold for group in self.groups], pa.int8()),
                "published_split": [group.published_split for group in self.groups],
                "split": [group.split for group in self.groups],
            }
        )


def build_source_lines(works: Sequence[Work]) -> SourceLines:
    """Normalise the sentences. Omit blank ones, and duplicates of a sentence in another fold or split."""
    groups = assign_folds(works)
    has_source = {work.id: any(work.sentences) for work in works}
    assignments: dict[str, tuple[int, str, str, str]] = {}
    sources, sentence_indices, group_indices = [], [], []
    duplicate_count = offset = 0
    for group_index, group in enumerate(groups):
        work = group.work
        author_unit = work.id if group.is_regrouped_by_author else ""
        assignment = group.fold, group.split, group.published_split, author_unit
        # Without source text, duplicates are detected by the first translation.
        fallback_keys = next(iter(work.translations.values()), work.sentences)
        for index, sentence in enumerate(work.sentences[group.start : group.stop], group.start):
            source = normalise_text(sentence)
            if not source and has_source[work.id]:
                continue
            key = source or fallback_keys[index]
            if key and assignments.setdefault(key, assignment) != assignment:
                duplicate_count += 1
                continue
            # Sharing the string object with the work halves the memory of a large corpus.
            sources.append(sentence if source == sentence else source)
            sentence_indices.append(offset + index - group.start)
            group_indices.append(group_index)
        offset += len(group)
    return SourceLines(
        works, groups, sources, np.array(sentence_indices, int), np.array(group_indices, int), duplicate_count
    )


def limit_sentences(works: Iterable[Work], limit: int | None) -> Iterator[Work]:
    """Yield the first `limit` sentences of `works`, or all if `limit` is None."""
    if limit is None:
        yield from works
        return
    for work in works:
        yield replace(work, sentences=work.sentences[:limit])
        limit -= len(work.sentences)
        if limit <= 0:
            return
