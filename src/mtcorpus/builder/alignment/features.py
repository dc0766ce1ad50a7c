"""Character features and candidate cuts of a text.

Alignments enter content hashes, so every score in this package is an integer, in units of 1/BIT bits.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

Array = NDArray[Any]
BIT = 256

#: Character classes in order of precedence. `h` is a letter of a script that does not separate words.
_CLASS_PATTERNS = {
    " ": r"[^\S\n]",
    "\n": r"\n",
    "h": r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]",
    "a": r"\p{Ll}",
    "A": r"[\p{L}\p{M}]",
    "0": r"\p{N}",
    "!": r"[。！？]",
    ".": r"[\p{Sentence_Terminal}…]",
    ",": r"[,，、،]",
    ":": r"[:;：；]",
    '"': r"[\"'“«»‘]",
    "(": r"[\p{Ps}¿¡]",
    ")": r"[\p{Pe}\p{Pf}]",
}
# A cut precedes a word, or a sentence that an engine joined to the previous one without a space.
_CUT = re.compile(
    r'(?<=[ \n])[^ \n]|(?<=[h!])[haA0("-]|(?<=[.,:)"aA0-])h|(?<=a\.)[A"(]|(?<=[.!][")])[A"(0]|(?<=\))\('
)
# Where words are not separated, any change of character class can be a cut too.
_UNSPACED_CUT = re.compile(r"(?<=[h-])[^ \n]|(?<=(.))(?!\1)[^ \na]|(?<=[ \n])a|(?<=\n)[^ \n]")
#: Cost in bits of a cut by the class of the preceding punctuation, before a capital, lower case and `h`.
_CUT_COSTS = {
    ".": (0, 3, 0),
    "!": (0, 0, 0),
    ":": (3, 5, 5),
    ",": (7, 7, 12),
    "-": (9, 13, 5),
    "": (9, 13, 10),
}
_STRAY_PUNCTUATION_COST = 16
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@cache
def _classify_character(character: str) -> str:
    return next((name for name, pattern in _CLASS_PATTERNS.items() if regex.match(pattern, character)), "-")


@cache
def _fold_character(character: str) -> str:
    """Return one character without case, width, accent or quotation style."""
    if character in "“”„«»「」『』":
        return '"'
    if character in "’‘。、\n":
        return "''., "["’‘。、\n".index(character)]
    return unicodedata.normalize("NFKD" if character < "\u2000" else "NFKC", character).lower()[0]


def classify_text(text: str) -> str:
    """Replace each character by the name of its class."""
    return text.translate({ord(character): _classify_character(character) for character in set(text)})


def is_unspaced(text: str) -> bool:
    """Return True if `text` is largely in a script that does not separate words."""
    sample = text[:: len(text) // 5000 + 1]
    return 4 * classify_text(sample).count("h") > len(sample)


def fold_text(text: str) -> Array:
    """Return the folded code point of each character."""
    folded = text.translate({ord(character): _fold_character(character) for character in set(text)})
    return np.frombuffer(folded.encode("utf-32-le"), np.uint32)


def compute_log2(values: Array) -> Array:
    """Return log2 in score units, within 0.01 bits. Unlike `np.log2`, it is the same on every processor."""
    mantissas, exponents = np.frexp(values)
    fractions = 2 * mantissas - 1
    logarithms = exponents - 1 + fractions + 0.346 * fractions * (1 - fractions)
    return np.asarray(np.rint(BIT * logarithms), np.int64)


def hash_ngrams(codes: Array, length: int) -> Array:
    """Return the 64-bit hash of the n-gram that is centred on each character."""
    padded = np.pad(codes, length // 2, constant_values=ord(" "))
    hashes = np.full(len(codes), length, np.uint64)
    for offset in range(length):
        hashes *= _HASH_MULTIPLIER
        hashes += padded[offset : offset + len(codes)]
    hashes *= _HASH_MULTIPLIER
    return hashes


@dataclass(frozen=True)
class EncodedText:
    #: The folded code point of each character.
    codes: Array
    #: Two hashed features per character: a 3-gram and a 5-gram, or a 1-gram and a 2-gram of CJK characters.
    features: Array
    #: Per character, the hash of an n-gram that is long enough to be unique in a book.
    anchor_keys: Array


def encode_text(text: str, hash_bits: int) -> EncodedText:
    """Return the features of `text`, hashed to `hash_bits` bits."""
    codes = fold_text(text)
    is_letter = np.isin(np.frombuffer(classify_text(text).encode(), np.uint8), list(b"haA0"))
    is_dense = is_letter & (codes >= 0x3040)
    letters = np.where(is_letter, codes, ord(" "))
    features = np.empty((len(codes), 2), np.int32)
    is_unigram = is_dense | (letters != codes)
    shift = np.uint64(64 - hash_bits)
    features[:, 0] = np.where(is_unigram, hash_ngrams(codes, 1), hash_ngrams(letters, 3)) >> shift
    features[:, 1] = np.where(is_dense, hash_ngrams(letters, 2), hash_ngrams(letters, 5)) >> shift
    return EncodedText(codes, features, np.where(is_dense, hash_ngrams(letters, 4), hash_ngrams(letters, 9)))


@dataclass(frozen=True)
class Cuts:
    """The character offsets at which a line may start or end, including both ends of the text."""

    offsets: Array
    #: The cost of each cut, judged by punctuation and letter case.
    costs: Array
    is_line_break: Array

    def select(self, mask: Array) -> "Cuts":
        return Cuts(self.offsets[mask], self.costs[mask], self.is_line_break[mask])


def find_cuts(text: str) -> Cuts:
    """Return the candidate cuts of a normalised text."""
    classes = classify_text(text)
    pattern = _UNSPACED_CUT if is_unspaced(text) else _CUT
    offsets = [match.start() for match in pattern.finditer(classes)]
    costs = [_compute_cut_cost(classes[max(offset - 4, 0) : offset], classes[offset]) for offset in offsets]
    is_line_break = [True, *(classes[offset - 1] == "\n" for offset in offsets), True]
    return Cuts(np.array([0, *offsets, len(text)]), BIT * np.array([0, *costs, 0]), np.array(is_line_break))


@cache
def _compute_cut_cost(preceding_classes: str, next_class: str) -> int:
    if next_class in ".!,:)":
        return _STRAY_PUNCTUATION_COST
    if preceding_classes.endswith(" ") and next_class == "h":
        return 0 if preceding_classes.rstrip()[-1:] in ".!)" else 3
    last_class = preceding_classes.rstrip(' \n")')[-1:]
    return _CUT_COSTS.get(last_class, _CUT_COSTS[""])[{"a": 1, "h": 2}.get(next_class, 0)]
