"""An open-addressing hash table from n-gram keys to columns.

An entry has the high half of the key, then the column plus one; 0 is an empty slot. The low bits of the key
select the slot, so a look-up reads one cache line and mistakes a key with a probability below 2 ** -26.
"""

import numpy as np
from numba import njit

from mtbench.simd import get_upcoming, prefetch_element
from mtbench.text.sequences import Array

_COLUMN_MASK = np.uint64(2**32 - 1)
MAX_FREQUENCY = 255


def build_key_table(keys: Array, capacity: int = 0) -> Array:
    """Return a table from `keys` to their indices that is at most half full, even with `capacity` keys."""
    table = np.zeros(2 << max(1, len(keys) - 1, capacity - 1).bit_length(), np.uint64)
    _insert_keys(table, np.require(keys, np.uint64, ["C", "W"]))
    return table


@njit(cache=True, nogil=True)
def find_columns(table: Array, keys: Array) -> Array:
    """Return the column of each of `keys`, or -1 for a key that `table` lacks."""
    columns = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        columns[index] = np.int64(table[_find_slot(table, keys, index)] & _COLUMN_MASK) - 1
    return columns


@njit(cache=True, nogil=True)
def count_keys(table: Array, new_keys: Array, keys: Array, frequencies: Array, key_count: int) -> int:
    """Count `new_keys`, appending unknown ones until `keys` is full. Return the new `key_count`."""
    for index, key in enumerate(new_keys):
        slot = _find_slot(table, new_keys, index)
        if table[slot]:
            column = (table[slot] & _COLUMN_MASK) - np.uint64(1)
            frequencies[column] += frequencies[column] < MAX_FREQUENCY
        elif key_count < len(keys):
            keys[key_count], frequencies[key_count] = key, 1
            key_count += 1
            table[slot] = key & ~_COLUMN_MASK | np.uint64(key_count)
    return key_count


@njit(cache=True, nogil=True)
def _insert_keys(table: Array, keys: Array) -> None:
    for column, key in enumerate(keys):
        table[_find_slot(table, keys, column)] = key & ~_COLUMN_MASK | np.uint64(column + 1)


@njit(inline="always")
def _find_slot(table: Array, keys: Array, index: int) -> np.uint64:
    """Return the slot that holds `keys[index]`, or else the empty slot where it belongs."""
    mask, key = np.uint64(len(table) - 1), keys[np.uint64(index)]
    prefetch_element(table, get_upcoming(keys, index) & mask)
    slot: np.uint64 = key & mask
    while table[slot] != 0 and table[slot] ^ key > _COLUMN_MASK:
        slot = (slot + np.uint64(1)) & mask
    return slot
