"""The features of `fingerprint` that compare a sentence with its source, in any source language."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import regex
from numba import njit
from scipy.sparse import csr_array

from mtbench.features.documents import make_sentence_matrix
from mtbench.features.key_table import build_key_table, find_columns
from mtbench.features.views import (
    FORM_PAIRS,
    SOURCE_WORDS,
    WORD_PAIRS,
    EncodedViews,
    hash_sentences,
    make_source_keys,
)
from mtbench.text.ngrams import HASH_MULTIPLIER, hash_symbol
from mtbench.text.sequences import Array, StringIndex, compute_offsets, gather_runs
from mtbench.text.tokens import words
from mtcorpus.common.errors import UserError

# The source language is unknown, so its words are five-letter prefixes, or characters and their bigrams.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_SOURCE_WORD = regex.compile(rf"(?V1)[\w--[{_UNSPACED}]]+|\S")
_SOURCE_BIGRAM = regex.compile(rf"[{_UNSPACED}]{{2}}")
_PUNCTUATION = regex.compile(r"[^\w\s]")
_COMMON_MARKS = ',."-:'
_LENGTH_RATIO_STEPS = (0.08, 0.15, 0.3)
# The alignment covers the most frequent words that occur in at least this many translations.
_MIN_SOURCE_COUNT, _MIN_TARGET_COUNT, _MAX_ALIGNED_WORDS = 30, 5, 3000
# A target word with no stronger association is paired with the empty word.
_MIN_ASSOCIATION = 0.1

#: The hashes of the items of all rows, and the row offsets.
Rows = tuple[Array, Array]


@dataclass(frozen=True)
class SourceEncoder:
    """Encodes translations together with their sources. Made by `fit_source_encoder`."""

    lang: str
    source_hashes: Array
    target_hashes: Array
    #: The correlation of every source word with every target word, over the training sentences.
    associations: Array

    def encode_texts(self, texts: list[str], sources: list[str]) -> EncodedViews:
        """Encode as `encode_views` does, with the keys of the source views."""
        matrix, lines, source_lines = _index_pairs(texts, sources)
        source_words, target_words = _hash_words(lines, source_lines, self.lang)
        word_pairs = _pair_aligned_words(
            *_find_word_columns(source_words, self.source_hashes),
            *_find_word_columns(target_words, self.target_hashes),
            self.associations,
        )
        parts = [
            (SOURCE_WORDS, source_words),
            (FORM_PAIRS, _pair_marks(lines, source_lines)),
            (FORM_PAIRS, _hash_rows(list(map(_describe_length_ratio, lines, source_lines)))),
            (WORD_PAIRS, word_pairs),
        ]
        keys = np.concatenate([make_source_keys(view, _mix_bits(hashes)) for view, (hashes, _) in parts])
        # Interleave the parts, so that the keys of a sentence are consecutive.
        runs = np.arange(len(parts) * len(lines)).reshape(len(parts), -1).T.ravel()
        lengths = np.concatenate([np.diff(offsets) for _, (_, offsets) in parts])
        positions, offsets = gather_runs(compute_offsets(lengths), runs)
        hashes = hash_sentences(lines, self.lang)._replace(
            source_keys=keys[positions], source_offsets=offsets[:: len(parts)].copy()
        )
        return EncodedViews(matrix, hashes)


def fit_source_encoder(texts: list[str], sources: list[str], lang: str) -> SourceEncoder:
    """Learn which words of `sources` and of `texts` occur together. Labels play no part."""
    _, lines, source_lines = _index_pairs(texts, sources)
    vocabularies, matrices = [], []
    for rows, min_count in zip(
        _hash_words(lines, source_lines, lang), (_MIN_SOURCE_COUNT, _MIN_TARGET_COUNT), strict=True
    ):
        hashes, counts = np.unique(rows[0], return_counts=True)
        ranking = np.argsort(-counts, kind="stable")[: min(_MAX_ALIGNED_WORDS, (counts >= min_count).sum())]
        vocabularies.append(hashes[ranking])
        matrices.append(make_sentence_matrix(*_find_word_columns(rows, hashes[ranking]), len(ranking)).sign())
    source_norms, target_norms = (np.sqrt(matrix.sum(axis=0)) for matrix in matrices)
    norms = np.outer(source_norms, target_norms)
    associations = (matrices[0].T @ matrices[1]).toarray() / norms - norms / len(lines)
    return SourceEncoder(
        lang, vocabularies[0], vocabularies[1], np.ascontiguousarray(associations, np.float32)
    )


def _index_pairs(texts: list[str], sources: list[str]) -> tuple[csr_array, list[str], list[str]]:
    """Return the text-by-pair matrix, and the line and source line of every distinct pair."""
    if len(sources) != len(texts):
        raise UserError(f"sources has {len(sources)} items for {len(texts)} texts. Give one for each text.")
    id_by_pair: dict[tuple[str, str], int] = {}
    pair_ids, offsets = [], [0]
    for index, (text, source) in enumerate(zip(texts, sources, strict=True)):
        lines = text.split("\n")
        source_lines = source.split("\n") if source else [""] * len(lines)
        if len(source_lines) != len(lines):
            raise UserError(
                f"sources[{index}] has {len(source_lines)} lines and texts[{index}] has {len(lines)}. "
                "Give one source line for each line of the text."
            )
        for pair in dict(zip(lines, source_lines, strict=True)).items():
            pair_ids.append(id_by_pair.setdefault(pair, len(id_by_pair)))
        offsets.append(len(pair_ids))
    matrix = make_sentence_matrix(np.array(pair_ids, np.int32), np.array(offsets), len(id_by_pair))
    return matrix, [line for line, _ in id_by_pair], [source_line for _, source_line in id_by_pair]


def _hash_rows(rows: list[list[str]], row_ids: Array | None = None) -> Rows:
    """Hash the strings of `rows`, or of `rows[row_ids]`."""
    index = StringIndex()
    ids, offsets = index.add_all(chain.from_iterable(rows)), compute_offsets(map(len, rows))
    if row_ids is not None:
        positions, offsets = gather_runs(offsets, row_ids)
        ids = ids[positions]
    return np.fromiter(map(hash_symbol, index.names), np.uint64)[ids], offsets


def _hash_words(lines: list[str], source_lines: list[str], lang: str) -> tuple[Rows, Rows]:
    """Return the lower-cased source words and target words of every pair."""
    sources = StringIndex()
    source_ids, rows = sources.add_all(source_lines), []
    for source in sources.names:
        prefixes = [word[:5] for word in _SOURCE_WORD.findall(source.lower())]
        rows.append(list(dict.fromkeys(prefixes + _SOURCE_BIGRAM.findall(source, overlapped=True))))
    tokens = words(lines, lang)
    hashes = np.fromiter((hash_symbol(symbol.lower()) for symbol in tokens.symbols), np.uint64)
    return _hash_rows(rows, source_ids), (hashes[tokens.ids], tokens.token_offsets)


def _find_word_columns(rows: Rows, vocabulary: Array) -> Rows:
    """Return the indices in `vocabulary` of the items of `rows` that it contains."""
    columns = find_columns(build_key_table(vocabulary), rows[0])
    return columns[columns >= 0], compute_offsets(columns >= 0)[rows[1]]


def _describe_marks(line: str) -> Iterator[str]:
    """Yield the punctuation marks of `line`, alone and with their counts, and its final mark."""
    for mark, count in Counter(_PUNCTUATION.findall(line)).most_common(8):
        yield from (mark, f"{mark}{min(count, 3)}")
    yield "end" if line[-1:].isalnum() else f"end{line[-1:]}"


def _pair_marks(lines: list[str], source_lines: list[str]) -> Rows:
    """Pair the punctuation of every source line with that of its translation, absent marks included."""
    sources = StringIndex()
    source_ids = sources.add_all(source_lines)
    source_rows = [["", *_describe_marks(source)] if source else [] for source in sources.names]
    source_hashes, source_offsets = _hash_rows(source_rows, source_ids)
    target_hashes, target_offsets = _hash_rows(
        [
            [*_describe_marks(line), *(f"{mark}0" for mark in _COMMON_MARKS if mark not in line)]
            for line in lines
        ]
    )
    positions, offsets = gather_runs(
        target_offsets, np.repeat(np.arange(len(lines)), np.diff(source_offsets))
    )
    pair_hashes = np.repeat(_mix_bits(source_hashes), np.diff(offsets)) + target_hashes[positions]
    return pair_hashes, offsets[source_offsets]


def _describe_length_ratio(line: str, source_line: str) -> list[str]:
    """Return the bins of the log length ratio, at several resolutions."""
    if not source_line:
        return []
    ratio, length_bin = math.log((len(line) + 3) / (len(source_line) + 3)), len(source_line).bit_length()
    bins = [f"{step} {ratio // step}" for step in _LENGTH_RATIO_STEPS]
    return [*bins, f"{bins[1]} {length_bin}", f"{bins[2]} {length_bin}"]


def _mix_bits(values: Array) -> Array:
    product = (values + np.uint64(1)) * HASH_MULTIPLIER
    mixed: Array = (product ^ product >> np.uint64(32)) * HASH_MULTIPLIER
    np.bitwise_xor(mixed, mixed >> np.uint64(32), out=mixed)
    return mixed


@njit(cache=True, nogil=True)
def _pair_aligned_words(
    source_columns: Array,
    source_offsets: Array,
    target_columns: Array,
    target_offsets: Array,
    associations: Array,
) -> Rows:
    """Pair every source word with its most associated target word, and every target word likewise."""
    pairs, offsets = (
        np.empty(len(source_columns) + len(target_columns), np.uint64),
        np.zeros_like(source_offsets),
    )
    count = 0
    for row in range(len(offsets) - 1):
        sources = source_columns[source_offsets[row] : source_offsets[row + 1]]
        targets = target_columns[target_offsets[row] : target_offsets[row + 1]]
        if len(sources) and len(targets):
            for source in sources:
                best = targets[0]
                for target in targets:
                    best = target if associations[source, target] > associations[source, best] else best
                pairs[count] = source * _MAX_ALIGNED_WORDS + best
                count += 1
            for target in targets:
                best, best_association = _MAX_ALIGNED_WORDS, _MIN_ASSOCIATION
                for source in sources:
                    if associations[source, target] > best_association:
                        best, best_association = source, associations[source, target]
                pairs[count] = best * _MAX_ALIGNED_WORDS + target
                count += 1
        offsets[row + 1] = count
    return pairs[:count], offsets
