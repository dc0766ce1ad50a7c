"""N-gram counting with hash keys that are stable across processes."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from xxhash import xxh3_64_intdigest

from mtbench.text.sequences import Array, Sequences

# A key holds n in its top four bits and a hash in the rest, so keys sort by n-gram length first.
HASH_BITS = np.uint64(60)
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
MAX_NGRAM_LENGTH = 15


@dataclass(frozen=True)
class NgramCounts:
    """A sparse count matrix with a row per text and a column per n-gram. Index with an array of rows."""

    #: float32 counts. Column indices within a row are not sorted.
    matrix: csr_array
    #: Column keys, ascending. Saved models store them, so the hash function is part of the model format.
    keys: Array
    #: Token index of the first occurrence of each n-gram in the counted sequences.
    positions: Array

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def __getitem__(self, rows: Array) -> "NgramCounts":
        return NgramCounts(self.matrix[rows], self.keys, self.positions)

    @property
    def lengths(self) -> Array:
        """The n-gram length of each column."""
        return (self.keys >> HASH_BITS).astype(np.int8)

    def find_columns(self, keys: Array) -> Array:
        """Return the index of each column's key in the ascending array `keys`, or -1 if it is absent."""
        indices = np.searchsorted(keys, self.keys)
        is_present = indices < len(keys)
        is_present[is_present] = keys[indices[is_present]] == self.keys[is_present]
        return np.where(is_present, indices, -1).astype(np.int32)

    def align(self, keys: Array) -> csr_array:
        """Reindex the counts to another vocabulary, dropping the n-grams that it lacks.

        Args:
            keys: Ascending n-gram keys, such as those of a fitted model.

        Returns:
            A count matrix of shape `(len(self), len(keys))`.
        """
        columns = self.find_columns(keys)[self.matrix.indices]
        matches = np.flatnonzero(columns >= 0)
        starts = np.searchsorted(matches, self.matrix.indptr).astype(self.matrix.indptr.dtype)
        return csr_array((self.matrix.data[matches], columns[matches], starts), shape=(len(self), len(keys)))

    def spell(self, column: int, counted: Sequences) -> list[str]:
        """Decode the n-gram of a column.

        Args:
            column: Column index.
            counted: The sequences that were passed to `count_ngrams`.

        Returns:
            The symbols of the n-gram, in order.
        """
        start, length = int(self.positions[column]), int(self.keys[column] >> HASH_BITS)
        return [counted.symbols[symbol] for symbol in counted.ids[start : start + length]]


def hash_symbol(symbol: str) -> int:
    return xxh3_64_intdigest(symbol.encode("utf-8", "surrogatepass"))


def count_ngrams(sequences: Sequences, shortest: int = 1, longest: int = 1) -> NgramCounts:
    """Count the n-grams of each text. N-grams do not cross sentence boundaries.

    Args:
        sequences: The encoded texts.
        shortest: Minimum n-gram length, in tokens.
        longest: Maximum n-gram length, in tokens.

    Returns:
        The counts, with columns in ascending key order.

    Raises:
        ValueError: Unless `1 <= shortest <= longest <= 15`.
    """
    if not 1 <= shortest <= longest <= MAX_NGRAM_LENGTH:
        raise ValueError(
            f"Expected 1 <= shortest <= longest <= {MAX_NGRAM_LENGTH}, got {shortest=}, {longest=}."
        )
    hashes = np.fromiter(map(hash_symbol, sequences.symbols), np.uint64)[sequences.ids]
    counts, columns, starts, keys, positions = _count_hashed_ngrams(
        hashes, sequences.sentence_offsets, sequences.text_offsets, shortest, longest
    )
    # Sorting by key makes the column order of a training set independent of the other counted texts.
    order = np.argsort(keys)
    ranks = np.empty(len(keys), np.int32)
    ranks[order] = np.arange(len(keys))
    if len(counts) < 2**31:
        starts = starts.astype(np.int32)
    matrix = csr_array((counts.copy(), ranks[columns], starts), shape=(len(sequences), len(keys)))
    return NgramCounts(matrix, keys[order], positions[order])


@njit(cache=True, nogil=True)
def _count_hashed_ngrams(
    hashes: Array, sentence_offsets: Array, text_offsets: Array, min_length: int, max_length: int
) -> tuple[Array, Array, Array, Array, Array]:
    # Allocate for the worst case: untouched pages use no physical memory.
    capacity = len(hashes) * (max_length - min_length + 1)
    counts, columns = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    keys, positions = np.empty(capacity, np.uint64), np.empty(capacity, np.int64)
    last_entry = np.empty(capacity, np.int64)
    starts = np.zeros(len(text_offsets), np.int64)
    table = np.full(1024, -1, np.int32)
    entry_count = key_count = 0
    for text in range(len(text_offsets) - 1):
        for sentence in range(text_offsets[text], text_offsets[text + 1]):
            begin, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
            table = _reserve_capacity(table, keys[:key_count], (end - begin) * (max_length - min_length + 1))
            for start in range(begin, end):
                rolling_hash = np.uint64(0)
                for length in range(1, min(max_length, end - start) + 1):
                    rolling_hash = (rolling_hash ^ hashes[start + length - 1]) * HASH_MULTIPLIER
                    rolling_hash ^= rolling_hash >> np.uint64(32)
                    if length < min_length:
                        continue
                    key = rolling_hash >> np.uint64(4) | np.uint64(length) << HASH_BITS
                    slot = np.int64(key) & (len(table) - 1)
                    while table[slot] >= 0 and keys[table[slot]] != key:
                        slot = (slot + 1) & (len(table) - 1)
                    column = table[slot]
                    if column < 0:
                        table[slot] = column = key_count
                        keys[column], positions[column], last_entry[column] = key, start, -1
                        key_count += 1
                    if last_entry[column] >= starts[text]:
                        counts[last_entry[column]] += 1
                    else:
                        counts[entry_count], columns[entry_count], last_entry[column] = 1, column, entry_count
                        entry_count += 1
        starts[text + 1] = entry_count
    return counts[:entry_count], columns[:entry_count], starts, keys[:key_count], positions[:key_count]


@njit(cache=True, nogil=True)
def _reserve_capacity(table: Array, keys: Array, extra_count: int) -> Array:
    """Return an open-addressing table of `keys` that is at most half full after `extra_count` insertions."""
    size = len(table)
    while size < 2 * (len(keys) + extra_count):
        size *= 2
    if size == len(table):
        return table
    table = np.full(size, -1, np.int32)
    for column in range(len(keys)):
        slot = np.int64(keys[column]) & (size - 1)
        while table[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        table[slot] = column
    return table
