"""Unicode and whitespace normalisation. Punctuation is preserved, because it distinguishes engines."""

import re
import unicodedata

# Non-whitespace control characters, the soft hyphen, zero-width and direction marks, and lone surrogates.
# The joiners U+200C and U+200D are preserved, because they change Persian words and emoji.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
    r"\ud800-\udfff]"
)


def normalise_text(text: str) -> str:
    """Return `text` in NFC, with invisible characters removed and whitespace collapsed to single spaces."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))
