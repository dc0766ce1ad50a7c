"""The text normalisation of NLLB's training data, which its tokenizer does not apply."""

import unicodedata
from functools import cache
from typing import Any

import regex

_NON_PRINTING = regex.compile(r"\p{C}")


@cache
def _load_moses_normaliser() -> Any:
    from sacremoses import MosesPunctNormalizer

    return MosesPunctNormalizer(lang="en")


def normalise_nllb_input(text: str) -> str:
    """Apply Moses punctuation rules, replace non-printing characters by spaces, and apply NFKC.

    NLLB's vocabulary lacks characters such as curly quotes and dashes, which would become `<unk>`.
    """
    printable_text = _NON_PRINTING.sub(" ", _load_moses_normaliser().normalize(text))
    return " ".join(unicodedata.normalize("NFKC", printable_text).split())
