"""The features of `fingerprint`: n-gram presence per sentence, in four views of the text.

An encoding holds the hashes of tokens and shapes. Kernels derive the n-gram keys from them on demand.
"""

import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain
from operator import call
from typing import NamedTuple, Self

import numpy as np

from mtbench.features.documents import EncodedTexts, make_sentence_matrix
from mtbench.features.shapes import encode_shapes
from mtbench.text.ngrams import hash_symbol
from mtbench.text.sequences import Array, compute_offsets
from mtbench.text.tokens import get_chunk_analyser, split_into_chunks
from mtbench.threads import map_in_threads


class View(NamedTuple):
    min_length: int
    max_length: int
    #: The view's share of the prior variance of the weights.
    variance_share: float


# Saved models store keys computed from these views, so a change requires a new format version.
WORDS, STEMS, CONTENT, SHAPES = range(4)
VIEWS = (View(1, 3, 0.47), View(1, 2, 0.27), View(2, 2, 0.13), View(1, 5, 0.13))
VIEW_BITS = 2
# The views that need the source text. Their keys are those of `SHAPES` with the unused lengths 13 to 15.
SOURCE_WORDS, FORM_PAIRS, WORD_PAIRS = range(4, 7)
VARIANCE_SHARES = (*(view.variance_share for view in VIEWS), 0.15, 0.15, 0.15)
_PREFIX_BITS = VIEW_BITS + 4
_VIEW_BY_PREFIX = np.array([*np.arange(61) // 16, SOURCE_WORDS, FORM_PAIRS, WORD_PAIRS], np.uint8)

_TOKEN_HASHES = struct.Struct("3Q")
_MAX_CACHED_CHUNKS = 2**18


class SentenceHashes(NamedTuple):
    """The symbols of distinct sentences, in the form that kernels accept."""

    #: Sentence `s` has the chunks `chunk_ids[chunk_offsets[s]:chunk_offsets[s + 1]]`.
    chunk_ids: Array
    chunk_offsets: Array
    #: Chunk `c` has the tokens `token_hashes[token_offsets[c]:token_offsets[c + 1]]`. A token has a column
    #: for each of `WORDS`, `STEMS` and `CONTENT`, with 0 if the view omits it.
    token_hashes: Array
    token_offsets: Array
    #: Sentence `s` has the shapes `shape_hashes[shape_ids[shape_offsets[s]:shape_offsets[s + 1]]]`.
    shape_ids: Array
    shape_offsets: Array
    shape_hashes: Array
    #: Sentence `s` has the keys `source_keys[source_offsets[s]:source_offsets[s + 1]]` of the source views.
    source_keys: Array
    source_offsets: Array


@dataclass(frozen=True)
class EncodedViews(EncodedTexts):
    """Texts with the token and shape hashes of every distinct sentence."""

    hashes: SentenceHashes

    def regroup_sentences(self, sentence_ids: Array, offsets: Array) -> Self:
        """Return other texts made of the same sentences."""
        return replace(self, sentences=make_sentence_matrix(sentence_ids, offsets, self.sentences.shape[1]))

    def join_texts(self, spans: Iterable[tuple[int, int]]) -> Self:
        """Concatenate every (start, end) span of texts into one text, without repeated sentences."""
        ids, offsets = self.sentence_ids, self.offsets
        texts = [dict.fromkeys(ids[offsets[start] : offsets[end]].tolist()) for start, end in spans]
        joined_ids = np.fromiter(chain.from_iterable(texts), np.int32)
        return self.regroup_sentences(joined_ids, compute_offsets(map(len, texts)))


def encode_views(texts: Iterable[str], lang: str) -> EncodedViews:
    """Encode `texts`. A sentence repeated within a text counts once, because it adds no evidence."""
    id_by_sentence: dict[str, int] = {}
    sentence_ids, offsets = [], [0]
    for text in texts:
        for sentence in dict.fromkeys(text.split("\n")) if "\n" in text else (text,):
            sentence_ids.append(id_by_sentence.setdefault(sentence, len(id_by_sentence)))
        offsets.append(len(sentence_ids))
    sentences = list(id_by_sentence)
    matrix = make_sentence_matrix(np.array(sentence_ids, np.int32), np.array(offsets), len(sentences))
    return EncodedViews(matrix, hash_sentences(sentences, lang))


def hash_sentences(sentences: list[str], lang: str) -> SentenceHashes:
    """Return the symbols of `sentences`, with no keys of the source views."""
    token_arrays, shape_arrays = map_in_threads(
        call, [lambda: _hash_tokens(sentences, lang), lambda: _hash_shapes(sentences)]
    )
    source_arrays = np.empty(0, np.uint64), np.zeros(len(sentences) + 1, np.int64)
    return SentenceHashes._make([*token_arrays, *shape_arrays, *source_arrays])


def add_view_to_keys(view: int, keys: Array) -> Array:
    """Return n-gram `keys`, in the same order, with the `view` index in the top bits."""
    return keys >> np.uint64(VIEW_BITS) | np.uint64(view << 64 - VIEW_BITS)


def make_source_keys(view: int, hashes: Array) -> Array:
    """Return the keys of `hashes` in one of the views that need the source text."""
    prefix = _VIEW_BY_PREFIX.tolist().index(view)
    return hashes >> np.uint64(_PREFIX_BITS) | np.uint64(prefix << 64 - _PREFIX_BITS)


def get_view_indices(keys: Array) -> Array:
    return _VIEW_BY_PREFIX.take((keys >> np.uint64(64 - _PREFIX_BITS)).view(np.int64))


def _hash_tokens(sentences: list[str], lang: str) -> tuple[Array, ...]:
    chunks = split_into_chunks(sentences, lang)
    packed = list(map(_get_chunk_hasher(lang), chunks.symbols))
    token_hashes = np.frombuffer(bytearray().join(packed), np.uint64).reshape(-1, 3)
    token_offsets = compute_offsets(map(len, packed)) // _TOKEN_HASHES.size
    return chunks.ids, chunks.sentence_offsets, token_hashes, token_offsets


def _hash_shapes(sentences: list[str]) -> tuple[Array, ...]:
    shapes = encode_shapes(sentences)
    return shapes.ids, shapes.sentence_offsets, np.fromiter(map(hash_symbol, shapes.symbols), np.uint64)


@cache
def _get_chunk_hasher(lang: str) -> Callable[[str], bytes]:
    """Return a cached function from a chunk to its rows of `SentenceHashes.token_hashes`."""
    split_chunk, get_word, get_stem = get_chunk_analyser(lang)

    @lru_cache(_MAX_CACHED_CHUNKS)
    def hash_token(token: str) -> bytes:
        stem = get_stem(token)
        stem_hash = hash_symbol(stem)
        # In any script, a stem of up to three bytes is mostly a function word or punctuation.
        is_content = len(stem) > 3 or len(stem.encode(errors="replace")) > 3
        return _TOKEN_HASHES.pack(hash_symbol(get_word(token)), stem_hash, stem_hash * is_content)

    return lru_cache(_MAX_CACHED_CHUNKS)(lambda chunk: b"".join(map(hash_token, split_chunk(chunk))))
