"""Normalise the style of quotes, dashes, ellipses and spacing, which find-and-replace could change."""

import sys
import unicodedata

import numpy as np
import regex
from numba import njit

from mtbench.text.sequences import Array

_QUOTES = regex.compile(r"[\p{Quotation_Mark}`´ʼ′″]")
_DASHES = regex.compile(r"[\p{Dash}─]")
_CJK_PUNCTUATION = str.maketrans("、。", ",.")
# The number of the matching group is the character's class. 0 marks an unclassified code point.
_CHARACTER_CLASSES = regex.compile(
    r"(\n)|(\p{Cf})|(\s)|([\p{Han}\p{Hiragana}\p{Katakana}ー])|([\p{L}\p{M}])|(\p{N})|(['-])|(.)", regex.S
)
_LINE_FEED, _IGNORED, _SPACE, _UNSPACED, _LETTER, _NUMBER, _COLLAPSED, _SYMBOL = range(1, 9)

# Indexed by code point, and filled on first use of each one.
_classes = np.zeros(sys.maxunicode + 1, np.uint8)
_replacements = np.zeros(sys.maxunicode + 1, np.uint32)


def normalise_typography(text: str) -> str:
    """Return `text` as space-separated words, numbers and normalised punctuation, keeping line breaks."""
    if not unicodedata.is_normalized("NFKC", text):
        text = "\n".join(map(_apply_compatibility_forms, text.split("\n")))
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    for code_point in set(code_points[_classes.take(code_points) == 0].tolist()):
        replacement = _fold_punctuation(chr(code_point)).translate(_CJK_PUNCTUATION)
        _replacements[code_point] = ord(replacement)
        _classes[code_point] = next(_CHARACTER_CLASSES.finditer(replacement)).lastindex  # type: ignore[assignment]
    return str(_separate_tokens(code_points, _classes, _replacements).data, "utf-32-le", "surrogatepass")


def _fold_punctuation(text: str) -> str:
    return _DASHES.sub("-", _QUOTES.sub("'", text))


def _apply_compatibility_forms(line: str) -> str:
    # NFKC decomposes the acute accent into a space and a combining mark, so replace it first.
    return line if line.isascii() else unicodedata.normalize("NFKC", line.replace("´", "'"))


@njit(cache=True, nogil=True)
def _separate_tokens(code_points: Array, classes: Array, replacements: Array) -> Array:
    """Return the replaced `code_points` with one space between tokens. A run of ' or - becomes one token."""
    output = np.empty(2 * len(code_points), np.uint32)
    length, previous_class, has_space = 0, _LINE_FEED, False
    for code_point in code_points:
        character_class, replacement = np.int64(classes[code_point]), replacements[code_point]
        if character_class == _SPACE:
            has_space = True
        if character_class in (_SPACE, _IGNORED):
            continue
        is_same_class = character_class == previous_class
        if is_same_class and character_class == _COLLAPSED and output[length - 1] == replacement:
            continue
        continues_token = is_same_class and (
            character_class == _UNSPACED or (character_class <= _NUMBER and not has_space)
        )
        if not continues_token and character_class != _LINE_FEED and previous_class != _LINE_FEED:
            output[length] = 32
            length += 1
        output[length] = replacement
        length, previous_class, has_space = length + 1, character_class, False  # type: ignore[assignment]
    return output[:length]
