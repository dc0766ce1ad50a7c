"""Character shapes with runs collapsed: `The U.S. won.` is `Aa A.A. a.` between a start and an end mark."""

import unicodedata

import numpy as np
from numba import njit

from mtbench.text.chunks import encode_code_points, iterate_batches
from mtbench.text.sequences import Array, Sequences, StringIndex, compute_offsets

# Unicode assigns about 12,000 shapes. Only private-use and unassigned characters can exceed this id.
_MAX_SHAPE_ID = 2**16 - 1


def encode_shapes(sentences: list[str]) -> Sequences:
    """Return the shapes of every sentence, as one text each."""
    shapes, ids, lengths = StringIndex(), [np.empty(0, np.uint16)], [np.empty(0, np.int32)]
    for batch in iterate_batches(sentences):
        code_points = encode_code_points("\x02" + "\x03\n\x02".join(batch) + "\x03\n")
        shape_ids = np.zeros(code_points.max() + 1, np.uint16)
        _mark_used(code_points, shape_ids)
        used = np.flatnonzero(shape_ids)
        shape_ids[used] = shapes.add_all(map(_get_shape, map(chr, used.tolist()))).clip(max=_MAX_SHAPE_ID)
        batch_ids, batch_lengths = _collapse_runs(code_points, shape_ids, len(batch))
        ids.append(batch_ids)
        lengths.append(batch_lengths)
    offsets = compute_offsets(np.concatenate(lengths))
    return Sequences(np.concatenate(ids), shapes.names, offsets, np.arange(len(offsets)))


def _get_shape(character: str) -> str:
    """Map a digit to `0`, a cased letter to `A` or `a`, and a caseless letter to its script name."""
    if character.isdigit():
        return "0" if character.isascii() else "０"
    if character.isupper() or character.islower():
        return "A" if character.isupper() else "a"
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else character


@njit(cache=True, nogil=True)
def _mark_used(code_points: Array, is_used: Array) -> None:
    for code_point in code_points:
        is_used[code_point] = 1


@njit(cache=True, nogil=True)
def _collapse_runs(code_points: Array, shape_ids: Array, line_count: int) -> tuple[Array, Array]:
    ids, lengths = np.empty(len(code_points), np.uint16), np.empty(line_count, np.int32)
    count = line = line_start = 0
    previous = -1
    for code_point in code_points:
        if code_point == 10:
            lengths[line], line_start, previous = count - line_start, count, -1
            line += 1
        else:
            ids[np.uint64(count)] = shape_id = shape_ids[code_point]
            count += shape_id != previous
            previous = shape_id
    return ids[:count].copy(), lengths
