"""Two-step tokenisation: split a sentence into chunks at white space, then split the chunks into tokens.

Chunks repeat often, so a caller that caches the second step avoids most regular expression calls.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import regex

_STANDALONE_CHARACTERS = "«“‘„»”’;@#$%&?!*()\\[\\]{}<>\u2012-\u2015"
_ENGLISH_PUNCTUATION = re.compile(rf"([{_STANDALONE_CHARACTERS}]|``?|''|\.{{2,}}|--|[:,](?!\d))")
_OPENING_QUOTE = re.compile(r"""(?:^|(?<=[(\[{<«“‘„]))(?:"|'')""")
_CLITIC_BOUNDARY = re.compile(
    r"""(?ix)
      (?<=(?<!\w)') (?!(?:re|ve|ll|m|t|s|d|n)\b) (?=\w)            # after an opening single quote
    | (?<=[^']) (?=(?:'s|'m|'d|'ll|'re|'ve|n't)'?$ | '$)           # before a clitic or a closing quote
    | (?<=\bcan)(?=not\b) | (?<=\b(?:gon|wan))(?=na\b) | (?<=\bgot)(?=ta\b) | (?<=\b(?:gim|lem))(?=me\b)
    """
)
# Every match of the slow `_CLITIC_BOUNDARY` implies one of this.
_CLITIC_HINT = re.compile(r"(?i)'|nn[ao]|tta|mme")
# Unspaced scripts with no segmenter are split into grapheme clusters.
_UNSPACED = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[\w--[{_UNSPACED}]]+"
_ELISION_LANGUAGES = ("ca", "fr", "it", "oc")


@dataclass(frozen=True)
class Tokeniser:
    #: Inserts spaces at the token boundaries that depend on more than one chunk.
    insert_spaces: Callable[[str], str]
    split_chunk: Callable[[str], list[str]]

    def __call__(self, sentence: str) -> list[str]:
        return [token for chunk in self.insert_spaces(sentence).split() for token in self.split_chunk(chunk)]


@cache
def get_tokeniser(lang: str) -> Tokeniser:
    """Return the tokeniser for `lang`: Penn Treebank for English, else words, numbers and punctuation."""
    if lang == "en":
        return Tokeniser(_detach_final_full_stop, _split_english_chunk)
    # In languages with elision, the apostrophe ends a word: l' + homme.
    has_elision = lang in _ELISION_LANGUAGES
    word = rf"{_WORD}(?:-{_WORD})*(?:['’](?=\w))?" if has_elision else rf"{_WORD}(?:[-'’]{_WORD})*"
    return Tokeniser(str, regex.compile(rf"(?V1)\d+(?:[.,:]\d+)+|{word}|\.{{2,}}|\X").findall)


def _detach_final_full_stop(sentence: str) -> str:
    """Insert a space before the final full stop. Other full stops belong to abbreviations."""
    body = sentence.rstrip("])}>\"'»”’ \t\r")
    if body.endswith(".") and not body.endswith(".."):
        return f"{body[:-1]} {sentence[len(body) - 1 :]}"
    return sentence


def _split_english_chunk(chunk: str) -> list[str]:
    if chunk.isalpha() and len(chunk) not in (5, 6):  # Words such as "cannot" and "gonna" are two tokens.
        return [chunk]
    unquoted = _OPENING_QUOTE.sub("``", chunk).replace('"', "''") if '"' in chunk or "'" in chunk else chunk
    parts = filter(None, _ENGLISH_PUNCTUATION.split(unquoted))
    if not _CLITIC_HINT.search(chunk):
        return list(parts)
    return [token for part in parts for token in _CLITIC_BOUNDARY.split(part)]
