"""Count-based feature classes: n-grams of letters, digits, words and POS tags."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mtbench.text.function_words import function_words
from mtbench.text.ngrams import NgramCounts, count_ngrams
from mtbench.text.sequences import Array, Sequences, characters
from mtbench.text.tokens import tags, words

DEFAULT_MAX_FEATURES = 50
_MAX_WORD_LENGTH = 30
# Unicode calls these punctuation, but the Writeprints papers list them as special characters.
_SPECIAL_CHARACTERS = frozenset("#%&*/@[\\]_{}-")


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P" and character not in _SPECIAL_CHARACTERS


def _is_special(character: str) -> bool:
    return unicodedata.category(character)[0] == "S" or character in _SPECIAL_CHARACTERS


class SentenceViews:
    """Lazily computed symbol sequences of a list of sentences."""

    def __init__(self, texts: list[str], lang: str, tagger: str = "") -> None:
        self.texts, self.lang, self.tagger = texts, lang, tagger

    @cached_property
    def characters(self) -> Sequences:
        return characters(self.texts)

    @cached_property
    def letters(self) -> Sequences:
        return self._filter_characters(_is_letter).map(str.lower)

    @cached_property
    def digits(self) -> Sequences:
        return self._filter_characters(str.isdigit)

    @cached_property
    def punctuation(self) -> Sequences:
        return self._filter_characters(_is_punctuation)

    @cached_property
    def special_characters(self) -> Sequences:
        return self._filter_characters(_is_special)

    @cached_property
    def words(self) -> Sequences:
        tokens = words(self.texts, self.lang)
        return tokens.keep(tokens.where(is_word)).map(str.lower)

    @cached_property
    def word_lengths(self) -> Sequences:
        return self.words.map(lambda word: str(min(len(word), _MAX_WORD_LENGTH)))

    @cached_property
    def function_words(self) -> Sequences:
        """Function words, or all words if `lang` has no list; fitting selects the most frequent."""
        word_list = function_words(self.lang)
        return self.words.keep(self.words.where(word_list.__contains__)) if word_list else self.words

    @cached_property
    def tags(self) -> Sequences:
        return tags(self.texts, self.lang, self.tagger)

    def _filter_characters(self, predicate: Callable[[str], bool]) -> Sequences:
        """Select characters by `predicate`, with a boundary at every gap so that no n-gram spans it."""
        mask, sentence_offsets = self.characters.where(predicate), self.characters.sentence_offsets
        is_run_start = np.ones(len(mask) + 1, bool)
        is_run_start[1:] = ~mask
        is_run_start[sentence_offsets] = True
        filtered = self.characters.keep(mask)
        run_offsets: Array = np.append(np.flatnonzero(is_run_start[:-1][mask]), len(filtered.ids))
        return replace(
            filtered,
            sentence_offsets=run_offsets,
            text_offsets=np.searchsorted(run_offsets, filtered.sentence_offsets),
        )


class EventClass(NamedTuple):
    """A feature class with a column for each n-gram of one kind of sequence."""

    sequence: str
    n: int = 1
    #: The number of most frequent training n-grams to select, or None for all.
    max_features: int | None = DEFAULT_MAX_FEATURES
    #: The name of the measure that divides counts into rates.
    denominator: str = "word count"
    #: The minimum and maximum training count of a selected n-gram.
    count_range: tuple[float, float] = (1, np.inf)

    def count_events(self, sentences: SentenceViews) -> NgramCounts:
        return count_ngrams(getattr(sentences, self.sequence), self.n, self.n)


_CHARACTER_COUNT = "character count"
EVENT_CLASSES = {
    # The letter limit only affects scripts with thousands of letters.
    "letters": EventClass("letters", max_features=200, denominator=_CHARACTER_COUNT),
    "letter bigrams": EventClass("letters", 2, denominator=_CHARACTER_COUNT),
    "letter trigrams": EventClass("letters", 3, denominator=_CHARACTER_COUNT),
    "digits": EventClass("digits", denominator=_CHARACTER_COUNT),
    "digit bigrams": EventClass("digits", 2, denominator=_CHARACTER_COUNT),
    "digit trigrams": EventClass("digits", 3, denominator=_CHARACTER_COUNT),
    "punctuation": EventClass("punctuation", denominator=_CHARACTER_COUNT),
    "special characters": EventClass("special_characters", denominator=_CHARACTER_COUNT),
    "words": EventClass("words"),
    "word bigrams": EventClass("words", 2),
    "word trigrams": EventClass("words", 3),
    "word lengths": EventClass("word_lengths"),
    "function words": EventClass("function_words", max_features=512),
    "tags": EventClass("tags"),
    "tag bigrams": EventClass("tags", 2),
    "tag trigrams": EventClass("tags", 3),
    "rare words": EventClass("words", max_features=None, count_range=(2, 3)),
}
