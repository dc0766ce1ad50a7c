"""Which n-grams a translation shares with an engine and with its rivals, sentence by sentence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtbench.audit.matching import Matches
from mtbench.audit.phrases import HASH_MULTIPLIER, PHRASE_WORDS, PhrasedText

#: Word length approximates rarity in every language, without a frequency list.
MIN_LONG_WORD_LETTERS = 8
#: The n-gram types are long words (0), other words (1), bigrams (2) and trigrams (3).
NGRAM_TYPE_COUNT = PHRASE_WORDS + 1
#: An n-gram is in the engine's output only, in the translation only, or in both.
DELETED, INSERTED, RETAINED = range(3)


class NgramTable:
    """One row per sentence and distinct n-gram, with the texts that contain the n-gram in that sentence.

    N-grams that occur in the source, such as names and numbers, are excluded.
    """

    def __init__(self, suspect: PhrasedText, matches: Sequence[Matches], source: PhrasedText) -> None:
        self._sentence_count = len(suspect.sentences)
        texts = [*((item.output, item.spans) for item in matches), (suspect, suspect.spans)]
        parts = [_list_ngrams(text, spans) for text, spans in texts]
        columns = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        hashes, sentences, types = np.hstack(parts)
        keys, rows = np.unique(hashes * HASH_MULTIPLIER + sentences, return_inverse=True)
        indices = np.empty(len(keys), np.int64)
        indices[rows] = np.arange(len(rows))
        incidence = np.zeros((len(parts), len(keys)), bool)
        incidence[columns, rows] = True
        is_translated = ~compute_membership(hashes[indices], np.concatenate(source.ngrams))
        indices, incidence = indices[is_translated], incidence[:, is_translated]
        self._incidence, self._in_suspect = incidence[:-1], incidence[-1]
        self._hashes, self._sentences, self._types = hashes[indices], sentences[indices], types[indices]

    def count_ngrams(self, engine: int, rivals: Sequence[int]) -> NDArray[Any]:
        """Return counts by sentence, n-gram type, whether any of `rivals` has the n-gram, and state."""
        rows = np.flatnonzero(self._incidence[engine] | self._in_suspect)
        in_rivals = np.asarray(self._incidence[list(rivals)].any(axis=0))[rows]
        states = self._incidence[engine, rows] + 2 * self._in_suspect[rows] - 1
        cells = ((self._sentences[rows] * NGRAM_TYPE_COUNT + self._types[rows]) * 2 + in_rivals) * 3 + states
        counts = np.bincount(cells, minlength=self._sentence_count * NGRAM_TYPE_COUNT * 6)
        return counts.reshape(self._sentence_count, NGRAM_TYPE_COUNT, 2, 3)

    def select_used_phrases(self, engine: int, rivals: Sequence[int]) -> set[tuple[int, int]]:
        """Return (sentence index, hash) of the retained trigrams of `engine` that none of `rivals` has."""
        mask = self._incidence[engine] & self._in_suspect & (self._types == PHRASE_WORDS)
        mask &= ~self._incidence[list(rivals)].any(axis=0)
        return set(zip(self._sentences[mask].tolist(), self._hashes[mask].tolist(), strict=True))


def compute_membership(values: NDArray[Any], members: NDArray[Any]) -> NDArray[Any]:
    """Return `np.isin(values, members)`, by a binary search that is several times faster on hashes."""
    if not len(members):
        return np.zeros(len(values), bool)
    members = np.sort(members)
    return np.asarray(members[np.searchsorted(members, values).clip(max=len(members) - 1)] == values)


def compute_novelty(suspect: PhrasedText) -> NDArray[Any]:
    """Return per sentence the fraction of its trigrams that no earlier position of `suspect` has."""
    is_first = np.zeros(len(suspect.tokens), bool)
    is_first[np.unique(suspect.phrases, return_index=True)[1]] = True
    positions, sentences = _expand_spans(suspect.spans, PHRASE_WORDS * suspect.tokens_per_word)
    sentence_count = len(suspect.sentences)
    first_counts = np.bincount(sentences, is_first[positions], sentence_count)
    return np.asarray(first_counts / np.bincount(sentences, minlength=sentence_count).clip(1))


def _list_ngrams(text: PhrasedText, spans: NDArray[Any]) -> NDArray[Any]:
    """Return three rows: the hash, span index and type of each n-gram inside `spans`."""
    parts = []
    for word_count, hashes in enumerate(text.ngrams, start=1):
        positions, sentences = _expand_spans(spans, word_count * text.tokens_per_word)
        types = np.full(len(positions), word_count)
        if word_count == 1:
            types -= text.token_lengths[positions] >= MIN_LONG_WORD_LETTERS
        parts.append(np.stack([hashes[positions], sentences, types]))
    return np.hstack(parts)


def _expand_spans(spans: NDArray[Any], token_count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the position and span index of every sequence of `token_count` tokens inside `spans`."""
    counts = (spans[:, 1] - spans[:, 0] - token_count + 1).clip(0)
    indices = np.repeat(np.arange(len(spans)), counts)
    return np.arange(len(indices)) + (spans[:, 0] - counts.cumsum() + counts)[indices], indices
