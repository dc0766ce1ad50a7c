"""Select the n-grams of training sentences, and index the sentences by them."""

from dataclasses import dataclass

import numpy as np

from mtbench.features.key_table import MAX_FREQUENCY, build_key_table, count_keys, find_columns
from mtbench.features.view_keys import BATCH_SENTENCES, hash_passages
from mtbench.features.views import SentenceHashes
from mtbench.text.sequences import Array, compute_offsets
from mtbench.threads import map_in_threads

# Counting admits no new n-gram after this many. Sentences come in random order, so the rest are rare.
_MAX_COUNTED_NGRAMS = 2**23


@dataclass(frozen=True)
class SentenceMatrix:
    """A binary sentence-by-n-gram matrix in CSR layout."""

    #: The n-gram key of every column.
    keys: Array
    #: Row `r` has the n-grams `columns[starts[r]:starts[r + 1]]`.
    starts: Array
    columns: Array
    #: The number of distinct n-grams of every row, including those without a column.
    sizes: Array


def build_sentence_matrix(hashes: SentenceHashes, sentence_ids: Array, max_columns: int) -> SentenceMatrix:
    """Return a row for each of `sentence_ids`, over their `max_columns` most frequent n-grams."""
    keys, max_entry_count = _select_keys(hashes, sentence_ids, max_columns)
    table = build_key_table(keys)

    def index_batch(batch: Array) -> tuple[Array, Array, Array]:
        batch_keys, offsets = _hash_sentences(hashes, batch)
        batch_columns = find_columns(table, batch_keys)
        missing = np.flatnonzero(batch_columns < 0)
        lengths = np.diff(offsets - np.searchsorted(missing, offsets))
        return np.delete(batch_columns, missing) if len(missing) else batch_columns, lengths, np.diff(offsets)

    columns, entry_count, lengths, sizes = np.empty(max_entry_count, np.uint32), 0, [], []
    for batch_columns, batch_lengths, batch_sizes in map_in_threads(
        index_batch, _split_batches(sentence_ids)
    ):
        columns[entry_count : entry_count + len(batch_columns)] = batch_columns
        entry_count += len(batch_columns)
        lengths.append(batch_lengths)
        sizes.append(batch_sizes)
    starts = compute_offsets(np.concatenate(lengths))
    return SentenceMatrix(keys, starts, columns[:entry_count], np.concatenate(sizes))


def _split_batches(sentence_ids: Array) -> list[Array]:
    return np.split(sentence_ids, range(BATCH_SENTENCES, len(sentence_ids), BATCH_SENTENCES))


def _hash_sentences(hashes: SentenceHashes, sentence_ids: Array) -> tuple[Array, Array]:
    keys, _, offsets = hash_passages(
        hashes, sentence_ids, np.arange(len(sentence_ids))[:, None] + np.arange(2)
    )
    return keys, offsets


def _select_keys(hashes: SentenceHashes, sentence_ids: Array, max_count: int) -> tuple[Array, int]:
    """Return the `max_count` most frequent keys, and the total n-gram count of the sentences."""
    # Shuffle, so that a sorted corpus does not fill the table with the n-grams of its first label.
    batches = _split_batches(np.random.default_rng(0).permutation(sentence_ids))
    keys, frequencies = np.empty(_MAX_COUNTED_NGRAMS, np.uint64), np.empty(_MAX_COUNTED_NGRAMS, np.uint8)
    table, key_count, total = build_key_table(keys[:0], min(len(keys), 24 * len(sentence_ids))), 0, 0
    for batch_keys in map_in_threads(lambda batch: _hash_sentences(hashes, batch)[0], batches):
        if len(table) < 2 * (capacity := min(key_count + len(batch_keys), len(keys))):
            table = build_key_table(keys[:key_count], capacity)
        key_count = count_keys(table, batch_keys, keys, frequencies, key_count)
        total += len(batch_keys)
    # Frequent n-grams share cache lines, and so do the rare n-grams of a sentence.
    ranking = np.argsort(MAX_FREQUENCY - frequencies[:key_count], kind="stable")
    return keys[ranking[:max_count]], total
