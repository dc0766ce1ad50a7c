"""The n-gram keys of passages. They equal the keys of `count_ngrams` after `add_view_to_keys`."""

import numpy as np
from numba import njit

from mtbench.features.views import SHAPES, VIEW_BITS, VIEWS, SentenceHashes
from mtbench.text.ngrams import HASH_BITS, HASH_MULTIPLIER
from mtbench.text.sequences import Array

# After the views come the source keys, which pass through as unigrams.
_SOURCE = len(VIEWS)
_MIN_LENGTHS = (*(view.min_length for view in VIEWS), 1)
_MAX_LENGTHS = (*(view.max_length for view in VIEWS), 1)
_KEYS_PER_SYMBOL = tuple(view.max_length - view.min_length + 1 for view in VIEWS)
_KEYS_PER_TOKEN, _KEYS_PER_SHAPE = sum(_KEYS_PER_SYMBOL[:SHAPES]), _KEYS_PER_SYMBOL[SHAPES]
_MAX_LENGTH = max(_MAX_LENGTHS)
# Indices are unsigned, because numba tests every signed index for wraparound.
_ONE = np.uint64(1)
# The keys of this many sentences stay in the CPU cache between two kernels.
BATCH_SENTENCES = 512


def hash_passages(hashes: SentenceHashes, sentence_ids: Array, spans: Array) -> tuple[Array, Array, Array]:
    """Return the distinct n-grams of every (start, end) span of `sentence_ids`.

    Returns:
        The keys of all spans, the number of sentences of its span that contain each, and the span offsets.
    """
    spans = np.ascontiguousarray(spans, np.int64)
    keys, repeats, offsets = _hash_passages(hashes, sentence_ids.astype(np.int32, copy=False), spans)
    return keys, repeats, offsets


@njit(cache=True, nogil=True)
def _hash_passages(hashes: SentenceHashes, sentence_ids: Array, spans: Array) -> tuple[Array, Array, Array]:
    chunk_ids, chunk_offsets, token_hashes, token_offsets = hashes[:4]
    shape_ids, shape_offsets, shape_hashes, source_keys, source_offsets = hashes[4:]
    capacity = max_bound = 0
    for span in range(len(spans)):
        bound = 0
        for position in range(spans[span, 0], spans[span, 1]):
            sentence = sentence_ids[position]
            bound += source_offsets[sentence + 1] - source_offsets[sentence]
            bound += _KEYS_PER_SHAPE * (shape_offsets[sentence + 1] - shape_offsets[sentence])
            for index in range(chunk_offsets[sentence], chunk_offsets[sentence + 1]):
                chunk = chunk_ids[index]
                bound += _KEYS_PER_TOKEN * (token_offsets[chunk + 1] - token_offsets[chunk])
        capacity, max_bound = capacity + bound, max(max_bound, bound)
    slot_count = 4096
    while slot_count < 2 * max_bound:
        slot_count *= 2

    keys, repeats = np.empty(capacity, np.uint64), np.empty(capacity, np.uint32)
    last_positions, offsets = np.empty(max_bound, np.int64), np.zeros(len(spans) + 1, np.int64)
    symbols, prefixes = np.empty(max_bound, np.uint64), np.empty(_MAX_LENGTH + 1, np.uint64)
    # A slot holds an index of `keys` plus one. Entries of earlier spans count as empty.
    slots, mask, key_count = np.zeros(slot_count, np.uint32), np.uint64(slot_count - 1), np.uint64(0)
    for span in range(len(spans)):
        first_key = key_count
        for position in range(spans[span, 0], spans[span, 1]):
            sentence = sentence_ids[position]
            for view in range(_SOURCE + 1):
                symbol_count = np.uint64(0)
                if view == _SOURCE:
                    for index in range(source_offsets[sentence], source_offsets[sentence + 1]):
                        symbols[symbol_count] = source_keys[index]
                        symbol_count += _ONE
                elif view == SHAPES:
                    for entry in range(
                        np.uint64(shape_offsets[sentence]), np.uint64(shape_offsets[sentence + 1])
                    ):
                        symbols[symbol_count] = shape_hashes[shape_ids[entry]]
                        symbol_count += _ONE
                else:
                    for entry in range(
                        np.uint64(chunk_offsets[sentence]), np.uint64(chunk_offsets[sentence + 1])
                    ):
                        row = np.uint64(chunk_ids[entry])
                        for token in range(
                            np.uint64(token_offsets[row]), np.uint64(token_offsets[row + _ONE])
                        ):
                            symbols[symbol_count] = symbol = token_hashes[token, view]
                            symbol_count += np.uint64(symbol != 0)
                view_bits = np.uint64(view) << np.uint64(64 - VIEW_BITS)
                min_length, max_length = np.uint64(_MIN_LENGTHS[view]), np.uint64(_MAX_LENGTHS[view])
                for start in range(symbol_count):
                    length, rolling_hash = min(max_length, symbol_count - start), np.uint64(0)
                    for offset in range(length):
                        rolling_hash = (rolling_hash ^ symbols[start + offset]) * HASH_MULTIPLIER
                        rolling_hash ^= rolling_hash >> np.uint64(32)
                        prefixes[offset + _ONE] = rolling_hash
                    while length >= min_length:
                        key = prefixes[length] >> np.uint64(4) | length << HASH_BITS
                        key = symbols[start] if view == _SOURCE else key >> np.uint64(VIEW_BITS) | view_bits
                        # Equal symbols have equal low bits in all views, so the view offsets the slot.
                        slot = (key + np.uint64(view * 997)) & mask
                        while slots[slot] > first_key and keys[np.uint64(slots[slot]) - _ONE] != key:
                            slot = (slot + _ONE) & mask
                        if slots[slot] > first_key:
                            match = np.uint64(slots[slot]) - _ONE
                            if last_positions[match - first_key] == position:
                                break  # The sentence already has this n-gram, and therefore its prefixes.
                            last_positions[match - first_key] = position
                            repeats[match] += 1
                        else:
                            keys[key_count], repeats[key_count] = key, 1
                            last_positions[key_count - first_key] = position
                            slots[slot] = key_count = key_count + _ONE
                        length -= _ONE
        offsets[span + 1] = key_count
    return keys[:key_count], repeats[:key_count], offsets
