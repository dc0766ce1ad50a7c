"""Detection and removal of API keys in a server's responses."""

import html
import re
from collections.abc import Iterable
from functools import cache

_MAX_MESSAGE_CHARACTERS = 300
#: A shorter key is a placeholder such as "ollama", which may occur in a translation.
_MIN_SECRET_LENGTH = 16


def _make_character_pattern(character: str) -> str:
    if character.isalnum():
        return character
    code = ord(character)
    # Plain or backslash-escaped, URL-encoded once or twice, a JSON escape, and HTML references.
    forms = [rf"\\{{0,3}}{re.escape(character)}", f"%(?:25)?{code:02x}", rf"\\{{1,2}}u{code:04x}"]
    forms += [f"&#0*{code};", f"&#x0*{code:x};", re.escape(html.escape(character))]
    return f"(?i:{'|'.join(forms)})"


@cache
def _compile_secret(secret: str) -> re.Pattern[str]:
    return re.compile("".join(map(_make_character_pattern, secret)))


def contains_secret(text: str, secrets: Iterable[str]) -> bool:
    """Return True if `text` contains one of `secrets`, plain or escaped."""
    return any(
        len(secret) >= _MIN_SECRET_LENGTH and _compile_secret(secret).search(text) for secret in secrets
    )


def redact_message(message: str, secrets: Iterable[str]) -> str:
    """Return `message` as one short printable line, with `secrets` replaced by "[key]"."""
    for secret in filter(None, secrets):
        message = _compile_secret(secret).sub("[key]", message)
    return "".join(filter(str.isprintable, " ".join(message[:2000].split())))[:_MAX_MESSAGE_CHARACTERS]
