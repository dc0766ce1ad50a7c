"""Join an engine's consecutive sentences into documents of a fixed size."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mtcorpus.builder.folds import Group
from mtcorpus.builder.source_lines import SourceLines

#: Documents end at work boundaries unless the remainders would exceed this share of the sentences.
MAX_DISCARDED_SHARE = 0.2
BATCH_SENTENCES = 50_000


def assign_run_ids(lines: SourceLines, size: int) -> NDArray[Any]:
    """Return each line's run id. A document joins only lines of the same run.

    A run never crosses a fold, a split or an author. It crosses works only if they are too short
    for documents of `size` sentences, as news articles are for size 30.
    """
    lengths = Counter[str]()
    for group in lines.groups:
        lengths[group.work.id] += len(group)
    discarded_count = sum(length % size for length in lengths.values())
    split_at_works = discarded_count <= MAX_DISCARDED_SHARE * lengths.total()

    def make_run_key(group: Group) -> tuple[object, ...]:
        work = group.work
        work_id = work.id if split_at_works or group.is_regrouped_by_author else None
        return group.fold, group.split, group.published_split, work.author, work_id

    run_ids: dict[tuple[object, ...], int] = {}
    group_run_ids = [run_ids.setdefault(make_run_key(group), len(run_ids)) for group in lines.groups]
    return np.take(group_run_ids, lines.group_indices)


def join_documents(sentences: pa.Table, run_ids: NDArray[Any], size: int) -> Iterator[pa.Table]:
    """Yield batches of documents in reading order, with the columns `text` and `line` (the first line)."""
    sentence_run_ids = run_ids[sentences["line"].to_numpy()]
    order = np.argsort(sentence_run_ids, kind="stable")
    lengths = np.bincount(sentence_run_ids)
    index_in_run = np.arange(len(order)) - np.repeat(lengths.cumsum() - lengths, lengths)
    documents = order[index_in_run < np.repeat(lengths - lengths % size, lengths)].reshape(-1, size)
    documents = documents[np.argsort(documents[:, 0])]
    batch_size = BATCH_SENTENCES // size + 1
    for start in range(0, len(documents), batch_size):
        batch = documents[start : start + batch_size]
        parts = sentences["text"].take(batch.ravel()).combine_chunks()
        texts = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(batch) + 1) * size, parts), "\n")
        yield pa.table({"line": sentences["line"].take(batch[:, 0]), "text": texts})
