"""Documents as parallel arrays, and conversions between sentences and documents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# Documents end at work boundaries unless the remainders would exceed this share of the sentences.
_MAX_DISCARDED_SHARE = 0.2


@dataclass(frozen=True)
class Samples:
    """The documents of one size as parallel arrays, ordered by engine and then by reading order.

    Indexing with a boolean mask or an array of row indices returns the selected rows as `Samples`.
    """

    ids: NDArray[Any]
    texts: NDArray[Any]
    labels: NDArray[Any]
    engines: NDArray[Any]
    authors: NDArray[Any]
    works: NDArray[Any]
    #: The work or block of lines that a document starts in. Groups, not rows, are independent.
    groups: NDArray[Any]
    folds: NDArray[Any]
    #: The publisher's `train`, `validation` or `test`, or "".
    published_splits: NDArray[Any]
    #: The id of the `parallel` row that the first sentence translates. Default: the row index.
    source_ids: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    #: Line i is the source segment of line i of the text. "" unless sources were requested.
    sources: NDArray[Any] = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if not len(self.source_ids):
            object.__setattr__(self, "source_ids", np.arange(len(self)))
        if not len(self.sources):
            object.__setattr__(self, "sources", np.full(len(self), "", dtype=object))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: NDArray[Any]) -> "Samples":
        return Samples(*(getattr(self, column.name)[rows] for column in fields(self)))


def concatenate_samples(parts: Sequence[Samples]) -> Samples:
    """Return the rows of all `parts`, in order."""
    return Samples(
        *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Samples))
    )


def compute_membership_mask(values: NDArray[Any], allowed_values: Iterable[str]) -> NDArray[Any]:
    """Return `np.isin(values, allowed_values)` by hashing; numpy compares object arrays pairwise."""
    return np.fromiter(map(frozenset(allowed_values).__contains__, values), dtype=bool, count=len(values))


def make_string_array(values: Iterable[str]) -> NDArray[Any]:
    """Return `values` as a one-dimensional object array."""
    return np.array(list(values), dtype=object)


def convert_column(column: pa.ChunkedArray) -> NDArray[Any]:
    """Return `column` as an array. Its own `to_numpy` imports pandas, which takes 0.3 s."""
    if pa.types.is_integer(column.type):
        return np.array(column.to_pylist(), dtype=str(column.type))
    return np.array(column.to_pylist(), dtype=object)


def make_samples(
    table: pa.Table, ids: NDArray[Any], texts: NDArray[Any], engines: NDArray[Any], source_ids: NDArray[Any]
) -> Samples:
    """Return samples labelled by engine, with the metadata columns of the dataset `table`."""
    metadata = (table[name] for name in ("author", "work", "group", "fold", "published_split"))
    authors, works, groups, folds, splits = map(convert_column, metadata)
    return Samples(ids, texts, engines, engines, authors, works, groups, folds, splits, source_ids)


def split_into_sentences(documents: Samples) -> Samples:
    """Return one row per line of each document."""
    line_counts = [text.count("\n") + 1 for text in documents.texts]
    repeated = documents[np.repeat(np.arange(len(documents)), line_counts)]
    texts = make_string_array(line for text in documents.texts for line in text.split("\n"))
    sources = make_string_array(
        line
        for source, line_count in zip(documents.sources, line_counts, strict=True)
        for line in (source.split("\n") if source else [""] * line_count)
    )
    return replace(repeated, texts=texts, sources=sources)


def join_sentences(sentences: Samples, size: int) -> Samples:
    """Join consecutive `sentences` into documents of `size`, by the rules of the dataset's own documents.

    A document never crosses an engine, a fold, a published split or an author. It crosses works only if
    they are too short for `size`.
    """
    if size == 1:
        return sentences
    work_lengths = Counter(zip(sentences.engines, sentences.works, strict=True))
    discarded_count = sum(length % size for length in work_lengths.values())
    keys = _get_run_keys(sentences)
    if discarded_count <= _MAX_DISCARDED_SHARE * len(sentences):
        keys = list(zip(keys, sentences.works, strict=True))
    runs = defaultdict(list)
    for row, key in enumerate(keys):
        runs[key].append(row)
    rows = np.array([row for run in runs.values() for row in run[: len(run) - len(run) % size]], dtype=int)
    rows = rows.reshape(-1, size)
    rows = rows[np.argsort(rows[:, 0])]
    documents = sentences[rows[:, 0]]
    # The suffix distinguishes these ids from those of the stored documents, which have other texts.
    id_parts = (sentence_id.rsplit(":", 2) for sentence_id in documents.ids)
    return replace(
        documents,
        ids=make_string_array(f"{engine}:{size}:s{number}" for engine, _, number in id_parts),
        texts=make_string_array(map("\n".join, sentences.texts[rows])),
        sources=make_string_array(map(_join_sources, sentences.sources[rows])),
    )


def attach_sources(documents: Samples, sentences: Samples) -> Samples:
    """Return `documents` with the `sources` of their lines, which are looked up in `sentences`.

    A dataset stores only the source id of a document's first sentence. The other sentences follow it in
    the same run, after any rows that belong to another split or work.
    """
    runs: defaultdict[Any, list[tuple[str, str]]] = defaultdict(list)
    first_indices: dict[tuple[str, int], int] = {}
    columns = (sentences.engines, sentences.source_ids.tolist(), sentences.texts, sentences.sources)
    for key, engine, source_id, text, source in zip(_get_run_keys(sentences), *columns, strict=True):
        first_indices.setdefault((engine, source_id), len(runs[key]))
        runs[key].append((text, source))
    sources = []
    for key, engine, source_id, text in zip(
        _get_run_keys(documents),
        documents.engines,
        documents.source_ids.tolist(),
        documents.texts,
        strict=True,
    ):
        run, index, segments = runs[key], first_indices[engine, source_id], []
        for line in text.split("\n"):
            while run[index][0] != line:
                index += 1
            segments.append(run[index][1])
            index += 1
        sources.append(_join_sources(segments))
    return replace(documents, sources=make_string_array(sources))


def _get_run_keys(samples: Samples) -> list[Any]:
    columns = (samples.engines, samples.folds.tolist(), samples.published_splits, samples.authors)
    return list(zip(*columns, strict=True))


def _join_sources(segments: Sequence[str]) -> str:
    return "\n".join(segments) if any(segments) else ""
