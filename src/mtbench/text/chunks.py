"""Split sentences at white space, creating a Python string only per distinct chunk."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit

from mtbench.text.sequences import Array, Sequences, StringIndex, compute_offsets

# Bounds the memory of the UTF-32 copy of the text.
_BATCH_CHARACTERS = 2**21
# The separators of `str.split`. The last entry stands for all higher code points.
_IS_SPACE = np.array([chr(code_point).isspace() for code_point in range(0x3002)])
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def iterate_batches(sentences: list[str]) -> Iterator[list[str]]:
    """Yield consecutive slices of `sentences` with about two million characters each."""
    ends = np.cumsum(np.fromiter(map(len, sentences), np.int64, len(sentences)) + 1)
    starts = np.flatnonzero(np.diff(ends // _BATCH_CHARACTERS, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(sentences)], strict=False):
        yield sentences[start:end]


def encode_code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32)[1:]


def split_chunks(batches: Iterable[Iterable[str]]) -> Sequences:
    """Return `sentence.split()` of every sentence in `batches`, as one text each. None has a line feed."""
    chunks, ids, lengths = StringIndex(), [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for batch in batches:
        text = "\n".join([*batch, ""])
        batch_ids, batch_lengths, starts, ends = _index_chunks(encode_code_points(text), _IS_SPACE)
        distinct = map(text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        ids.append(chunks.add_all(distinct).take(batch_ids))
        lengths.append(batch_lengths)
    offsets = compute_offsets(np.concatenate(lengths))
    return Sequences(np.concatenate(ids), chunks.names, offsets, np.arange(len(offsets)))


@njit(cache=True, nogil=True)
def _index_chunks(code_points: Array, is_space: Array) -> tuple[Array, Array, Array, Array]:
    """Return the chunk ids, the chunk count of every line, and the start and end of every distinct chunk."""
    capacity = len(code_points) // 2 + 1
    ids, lengths = np.empty(capacity, np.int32), np.empty(len(code_points), np.int32)
    hashes, starts, ends = (
        np.empty(capacity, np.uint64),
        np.empty(capacity, np.int64),
        np.empty(capacity, np.int64),
    )
    chunk_count = line_count = line_start = start = 0
    chunk_hash = np.uint64(0)
    for position, code_point in enumerate(code_points):
        if not is_space[min(code_point, np.uint32(len(is_space) - 1))]:
            chunk_hash = (chunk_hash + code_point + np.uint64(1)) * _HASH_MULTIPLIER
            chunk_hash ^= chunk_hash >> np.uint64(32)
            continue
        if position > start:
            hashes[chunk_count], starts[chunk_count], ends[chunk_count] = chunk_hash, start, position
            chunk_count += 1
        chunk_hash, start = np.uint64(0), position + 1
        if code_point == 10:
            lengths[line_count], line_start = chunk_count - line_start, chunk_count
            line_count += 1

    mask = 1
    while mask < chunk_count + chunk_count // 4:
        mask = 2 * mask + 1
    table, distinct_count = np.zeros(mask + 1, np.int32), 0
    for index in range(chunk_count):
        slot = np.int64(hashes[index]) & mask
        while table[slot] and hashes[table[slot] - 1] != hashes[index]:
            slot = (slot + 1) & mask
        if not table[slot]:
            hashes[distinct_count] = hashes[index]
            starts[distinct_count], ends[distinct_count] = starts[index], ends[index]
            table[slot] = distinct_count = distinct_count + 1
        ids[index] = table[slot] - 1
    return ids[:chunk_count], lengths[:line_count].copy(), starts[:distinct_count], ends[:distinct_count]
