"""A compiled decoder for NLTK's averaged perceptron: the same weights give the same tags."""

from collections.abc import Mapping, Sequence

import numpy as np
from numba import njit

from mtbench.text.sequences import Array, Sequences, StringIndex

_START_TOKENS, _END_TOKENS = ("-START-", "-START2-"), ("-END-", "-END2-")
_PAIR_PREFIX = "i-1 tag+i word "
_WORD_FEATURES = ("i word", "i-1 word", "i-2 word", "i+1 word", "i+2 word")
_SUFFIX_FEATURES = ("i-1 suffix", "i+1 suffix")


class Tagger:
    """A part-of-speech tagger that decodes averaged perceptron weights.

    Args:
        tags: The sorted tag set.
        features: Feature names in NLTK's format.
        weights: A row per feature and a column per tag, plus a final zero row for unseen features.
        lexicon: The tag of each frequent unambiguous word.
    """

    def __init__(
        self, tags: Sequence[str], features: Sequence[str], weights: Array, lexicon: Mapping[str, str]
    ) -> None:
        self.tags = list(tags)
        history_ids = {tag: index for index, tag in enumerate([*tags, *_START_TOKENS])}
        self._lexicon = {word: history_ids[tag] for word, tag in lexicon.items()}
        self._weights = weights
        self._rows = {feature: row for row, feature in enumerate(features)}
        self._history_rows = np.array(
            [
                [
                    self._find_rows([f"i-1 tag {tag1}", f"i-2 tag {tag2}", f"i tag+i-2 tag {tag1} {tag2}"])
                    for tag2 in history_ids
                ]
                for tag1 in history_ids
            ]
        )
        # A single split call reduces start-up time: there are tens of thousands of these features.
        pair_rows = [row for row, name in enumerate(features) if name.startswith(_PAIR_PREFIX)]
        fields = " ".join([features[row] for row in pair_rows]).split(" ")
        self._pair_words = StringIndex()
        pair_words = self._pair_words.add_all(fields[4::5])
        self._pair_rows = np.full((len(self._pair_words) + 1, len(history_ids)), -1, np.int32)
        self._pair_rows[pair_words, [history_ids[tag] for tag in fields[3::5]]] = pair_rows

    def _find_rows(self, features: Sequence[str]) -> Array:
        return np.array([self._rows.get(feature, -1) for feature in features], np.int32)

    def tag(self, words: Sequences) -> Sequences:
        """Return a tag per token of `words`. Features are looked up per symbol, not per token."""
        forms = [*words.symbols, *_START_TOKENS, *_END_TOKENS]
        keys = [*map(_normalise_word, words.symbols), *_START_TOKENS, *_END_TOKENS]
        table = np.column_stack(
            [
                np.array([self._lexicon.get(form, -1) for form in forms], np.int32),
                np.array([self._pair_words.get(word, -1) for word in keys], np.int32),
                self._find_rows(["bias"]).repeat(len(forms)),
                self._find_rows([f"i suffix {form[-3:]}" for form in forms]),
                self._find_rows([f"i pref1 {form[:1]}" for form in forms]),
                *(self._find_rows([f"{name} {word}" for word in keys]) for name in _WORD_FEATURES),
                *(self._find_rows([f"{name} {word[-3:]}" for word in keys]) for name in _SUFFIX_FEATURES),
            ]
        )
        tags = _decode_tags(
            words.ids, words.sentence_offsets, table, self._history_rows, self._pair_rows, self._weights
        )
        return Sequences(tags, self.tags, words.sentence_offsets, words.text_offsets)


def _normalise_word(word: str) -> str:
    if "-" in word and not word.startswith("-"):
        return "!HYPHEN"
    if word[:1].isdigit():
        return "!YEAR" if len(word) == 4 and word.isdigit() else "!DIGITS"
    return word.lower()


# Column indices of the feature table that `Tagger.tag` builds.
_LEXICON_TAG, _PAIR_WORD, _BIAS, _SUFFIX, _PREFIX, _WORD, _LEFT, _LEFT2, _RIGHT, _RIGHT2 = range(10)
_LEFT_SUFFIX, _RIGHT_SUFFIX = 10, 11


@njit(cache=True, nogil=True)
def _decode_tags(
    ids: Array, offsets: Array, table: Array, history_rows: Array, pair_rows: Array, weights: Array
) -> Array:
    tag_count, padding = weights.shape[1], len(table) - 4
    tags, scores = np.empty(len(ids), np.int32), np.empty(tag_count)
    for sentence in range(len(offsets) - 1):
        begin, end = offsets[sentence], offsets[sentence + 1]
        previous_tag, previous_tag2 = tag_count, tag_count + 1
        for i in range(begin, end):
            word = ids[i]
            best_tag = table[word, _LEXICON_TAG]
            if best_tag < 0:
                left2 = ids[i - 2] if i - 2 >= begin else padding + i - begin
                left = ids[i - 1] if i > begin else padding + 1
                right = ids[i + 1] if i + 1 < end else padding + 2
                right2 = ids[i + 2] if i + 2 < end else padding + 4 + i - end
                scores[:] = 0.0
                # Sum in NLTK's order, because floating-point rounding can break a tie between tags.
                for row in (
                    table[word, _BIAS],
                    table[word, _SUFFIX],
                    table[word, _PREFIX],
                    history_rows[previous_tag, previous_tag2, 0],
                    history_rows[previous_tag, previous_tag2, 1],
                    history_rows[previous_tag, previous_tag2, 2],
                    table[word, _WORD],
                    pair_rows[table[word, _PAIR_WORD], previous_tag],
                    table[left, _LEFT],
                    table[left, _LEFT_SUFFIX],
                    table[left2, _LEFT2],
                    table[right, _RIGHT],
                    table[right, _RIGHT_SUFFIX],
                    table[right2, _RIGHT2],
                ):
                    for tag in range(tag_count):
                        scores[tag] += weights[row, tag]
                best_tag = 0
                for tag in range(1, tag_count):
                    if scores[tag] >= scores[best_tag]:
                        best_tag = tag
            tags[i] = best_tag
            previous_tag2, previous_tag = previous_tag, best_tag
    return tags
