"""Tokens and hashed word n-grams of a text, ignoring case, punctuation and spacing."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from mtbench.text.segmenters import SEGMENTERS
from mtcorpus.text.languages import get_base_language
from mtcorpus.text.normalise import normalise_text
from mtcorpus.text.sentences import split_sentences

PHRASE_WORDS = 3
HASH_MULTIPLIER = 0x2545F4914F6CDD1D
#: Approximate letters per word in unspaced languages with no segmenter, which are tokenised by letter.
_LETTERS_PER_WORD = {"bo": 3, "km": 3, "lo": 3, "my": 3, "th": 3, "yue": 2}
_FIRST_CJK = "\u2e80"
_WORD = regex.compile(r"\w+")
_LETTER = regex.compile(r"\w\p{M}*")


@dataclass(frozen=True, eq=False)
class PhrasedText:
    """The sentences and tokens of a text."""

    lang: str
    sentences: list[str]
    #: The input line index of each sentence.
    lines: list[int]
    #: The index of the first token of each sentence, followed by the token count.
    starts: NDArray[Any]
    #: Case-folded tokens, without punctuation.
    tokens: list[str]

    @property
    def word_count(self) -> int:
        return len(self.tokens) // _get_tokens_per_word(self.lang)

    @property
    def tokens_per_word(self) -> int:
        return _get_tokens_per_word(self.lang)

    @cached_property
    def ngrams(self) -> list[NDArray[Any]]:
        """For 1 to `PHRASE_WORDS` words: the hash of the n-gram at each token. N-grams cross sentences."""
        # Not `mtbench.text.ngrams`: it returns counts, not a key per position, and loading its numba kernel
        # takes 0.7 s. `hash` varies between processes, but the values are only compared for equality.
        hashes = np.fromiter(map(hash, self.tokens), np.int64, len(self.tokens))
        ngrams = [hashes]
        for shift in range(1, PHRASE_WORDS * self.tokens_per_word):
            ngrams.append(ngrams[-1][:-1] * HASH_MULTIPLIER + hashes[shift:])
        return ngrams[self.tokens_per_word - 1 :: self.tokens_per_word]

    @cached_property
    def token_lengths(self) -> NDArray[Any]:
        """The length of each token in letters. A Chinese or Japanese character counts as three."""
        return np.array([len(token) * (3 if token[:1] >= _FIRST_CJK else 1) for token in self.tokens], int)

    @cached_property
    def distinct_token_count(self) -> int:
        """The number of tokens, without those of repeated sentences."""
        return sum(dict(zip(self.sentences, np.diff(self.starts).tolist(), strict=True)).values())

    @property
    def phrases(self) -> NDArray[Any]:
        return self.ngrams[-1]

    @property
    def spans(self) -> NDArray[Any]:
        """The (start, end) token range of each sentence."""
        return np.column_stack([self.starts[:-1], self.starts[1:]])

    def find_sentences(self, positions: NDArray[Any]) -> NDArray[Any]:
        return np.searchsorted(self.starts, positions, side="right") - 1

    def extract_text(self, start: int, end: int) -> str:
        """Return the text of the tokens from `start` to `end`, with the punctuation of whole sentences."""
        if start == end:
            return ""
        parts = []
        first, last = self.find_sentences(np.array([start, end - 1])).tolist()
        for index in range(first, last + 1):
            text, offset = self.sentences[index], self.starts[index]
            if end < self.starts[index + 1]:
                text = text[: find_token_spans(text, self.lang)[end - offset - 1][1]]
            if start > offset:
                text = text[find_token_spans(self.sentences[index], self.lang)[start - offset][0] :]
            parts.append(text)
        return " ".join(parts)


def extract_phrases(lines: Iterable[str], lang: str) -> PhrasedText:
    """Split `lines` into sentences and tokens. Sentences without a token are omitted."""
    lang = get_base_language(lang)
    tokenise = _get_tokeniser(lang)
    sentences, line_indices, starts = [], [], [0]
    tokens: list[str] = []
    for line_index, line in enumerate(lines):
        for sentence in split_sentences(normalise_text(line), lang):
            tokens += map(normalise_token, tokenise(sentence))
            if len(tokens) > starts[-1]:
                sentences.append(sentence)
                line_indices.append(line_index)
                starts.append(len(tokens))
    return PhrasedText(lang, sentences, line_indices, np.array(starts), tokens)


def find_token_spans(text: str, lang: str) -> list[tuple[int, int]]:
    """Return the (start, end) character offsets of the tokens of `text`."""
    spans, end = [], 0
    for token in _get_tokeniser(get_base_language(lang))(text):
        start = text.index(token, end)
        end = start + len(token)
        spans.append((start, end))
    return spans


def _get_tokens_per_word(lang: str) -> int:
    return _LETTERS_PER_WORD.get(lang, 1)


@cache
def _get_tokeniser(lang: str) -> Callable[[str], list[str]]:
    if lang not in SEGMENTERS:
        return (_LETTER if lang in _LETTERS_PER_WORD else _WORD).findall
    return lambda text: _WORD.findall(" ".join(word.partition("\t")[0] for word in SEGMENTERS[lang](text)))


@lru_cache(maxsize=1 << 16)
def normalise_token(token: str) -> str:
    return unicodedata.normalize("NFKC", token).casefold()
