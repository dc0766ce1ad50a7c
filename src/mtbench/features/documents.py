"""Encoded texts: features are stored once per distinct sentence, and a text is a list of sentence ids."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mtbench.text.ngrams import NgramCounts, count_ngrams
from mtbench.text.sequences import Array, Sequences, StringIndex, split_lines


def make_sentence_matrix(sentence_ids: Array, offsets: Array, sentence_count: int) -> csr_array:
    """Return a matrix whose row `t` has a 1 for every id in `sentence_ids[offsets[t]:offsets[t + 1]]`."""
    arrays = np.ones(len(sentence_ids), np.float32), sentence_ids, offsets.astype(np.int32)
    return csr_array(arrays, shape=(len(offsets) - 1, sentence_count))


def index_sentences(texts: Iterable[str]) -> tuple[csr_array, list[str]]:
    """Return the text-by-sentence matrix of `texts`, and the distinct sentences in column order."""
    sentences, offsets = split_lines(texts)
    index = StringIndex()
    return make_sentence_matrix(index.add_all(sentences), offsets, len(index)), index.names


@dataclass(frozen=True)
class EncodedTexts:
    """The base of all encodings; subclasses add per-sentence features. Index with an array of rows."""

    #: Texts by distinct sentences. The entries of a row are in reading order.
    sentences: csr_array

    def __len__(self) -> int:
        return int(self.sentences.shape[0])

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, sentences=self.sentences[rows])

    @property
    def sentence_ids(self) -> Array:
        """Text `t` consists of `sentence_ids[offsets[t]:offsets[t + 1]]`."""
        return np.asarray(self.sentences.indices)

    @property
    def offsets(self) -> Array:
        return np.asarray(self.sentences.indptr)


@dataclass(frozen=True)
class EncodedNgrams(EncodedTexts):
    """Texts with the n-gram counts of their distinct sentences."""

    counts: NgramCounts

    def build_matrix(self) -> csr_array:
        """Return the text-by-n-gram count matrix."""
        if self.sentences.nnz == len(self):  # One sentence per text: indexing is faster than a product.
            return self.counts.matrix[self.sentence_ids]
        return self.sentences @ self.counts.matrix


NgramInput = Iterable[str] | EncodedNgrams


def encode_ngrams(
    texts: NgramInput, make_sequences: Callable[[list[str]], Sequences], ngram_range: tuple[int, int] = (1, 1)
) -> EncodedNgrams:
    """Count the n-grams of `make_sequences(distinct_sentences)`. Encoded `texts` are returned unchanged."""
    if isinstance(texts, EncodedNgrams):
        return texts
    matrix, sentences = index_sentences(texts)
    return EncodedNgrams(matrix, count_ngrams(make_sequences(sentences), *ngram_range))
