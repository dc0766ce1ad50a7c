"""Language tags and language detection."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import langcodes

from mtcorpus.common.errors import UserError


class Pair(NamedTuple):
    """A translation direction.

    Attributes:
        source: Standard BCP 47 tag of the source language, such as `ja`, `zh-Hant` or `pt-BR`.
        target: Standard BCP 47 tag of the target language.
    """

    source: str
    target: str


#: Country codes that are often mistaken for language codes, and are not valid as such.
_LANGUAGE_BY_COUNTRY = {"jp": "ja", "cn": "zh", "gr": "el", "cz": "cs", "dk": "da", "ua": "uk", "vn": "vi"}

_SAMPLE_CHARACTERS = 30_000
#: A text with a smaller share of bytes in its top language is mixed, and has no detected language.
_MIN_LANGUAGE_PERCENT = 60
#: Low, because technical prose in other scripts can consist mostly of Latin letters.
_MIN_SCRIPT_SHARE = 0.15
#: The Unicode scripts of the ISO 15924 codes that are not Unicode scripts themselves.
_UNICODE_SCRIPTS = {"Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Hans": "Hani", "Hant": "Hani"}
#: Languages that are commonly written in several scripts.
_SCRIPTS_BY_LANGUAGE = {
    **dict.fromkeys(("sr", "bs", "az", "kk", "uz", "ku", "tk"), "Cyrl Latn Arab"),
    **{"pa": "Guru Arab", "mn": "Cyrl Mong", "sd": "Arab Deva", "ms": "Latn Arab"},
}


def standardise_tag(spelling: str) -> str:
    """Return the BCP 47 tag for a code, locale or language name, such as `jpn`, `pt_br.UTF-8` or `日本語`."""
    # Strip a locale's encoding suffix and mBART's placeholder region XX.
    tag = re.sub(r"(?i)\.utf-?8$|[-_]xx$", "", spelling.strip())
    tag = _LANGUAGE_BY_COUNTRY.get(tag.lower(), tag)
    if tag.isascii() and langcodes.tag_is_valid(tag):
        return langcodes.standardize_tag(tag, macro=True)
    with suppress(LookupError, ValueError):
        match = langcodes.find(tag)
        # `find` also matches any phrase that starts with a language name, so require an exact name.
        names = {match.display_name(), match.autonym(), f"{match.script_name()} {match.language_name()}"}
        if tag.casefold() in {name.casefold() for name in names}:
            return langcodes.standardize_tag(match, macro=True)
    raise UserError(f"'{spelling}' is not a language. Use a tag such as en, ja or pt-BR.")


def parse_declared_tag(spelling: str | None) -> str | None:
    """Return the standard tag for a language that a file declares, or None if it is absent or invalid."""
    with suppress(UserError):
        return tag if spelling and (tag := standardise_tag(spelling)) != "und" else None
    return None


def detect_language(texts: str | Iterable[str]) -> str | None:
    """Return the BCP 47 tag of the language of `texts` as a whole, or None if it is uncertain or mixed."""
    text = texts if isinstance(texts, str) else "\n".join(texts)
    # The middle is sampled, because front matter is often in another language.
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)
    return detect_languages([text[start : start + _SAMPLE_CHARACTERS]])[0]


def detect_languages(texts: Iterable[str], expected_lang: str | None = None) -> list[str | None]:
    """Return the language tag of each of `texts`, or None where it is uncertain or mixed.

    `expected_lang` is a prior: a short text that fits several languages is assigned to it.
    """
    import pycld2

    hint = expected_lang and _map_cld2_codes().get(get_base_language(expected_lang))
    options = {"isPlainText": True} | ({"hintLanguage": hint} if hint else {})
    tags: list[str | None] = []
    for text in texts:
        # CLD2 raises an error on control characters and noncharacters.
        printable = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
        is_reliable, _, ((_, code, percent, _), *_) = pycld2.detect(printable, **options)
        tags.append(_convert_cld2_code(code) if is_reliable and percent >= _MIN_LANGUAGE_PERCENT else None)
    return tags


def is_detectable(lang: str) -> bool:
    """Return True if `detect_languages` can return the language of the tag `lang`."""
    return get_base_language(lang) in _map_cld2_codes()


@cache
def _convert_cld2_code(code: str) -> str | None:
    # `un` is unknown, `xx-*` a bare script and `zz*` an artificial language.
    is_language = code != "un" and not code.startswith(("xx", "zz"))
    return langcodes.standardize_tag(code, macro=True) if is_language else None


@cache
def _map_cld2_codes() -> dict[str | None, str]:
    import pycld2

    detected_names = set(pycld2.DETECTED_LANGUAGES)
    codes = {_convert_cld2_code(code): code for name, code in pycld2.LANGUAGES if name in detected_names}
    return codes | {"nb": "no"}


def is_in_script(text: str, lang: str) -> bool:
    """Return False if the letters of `text` are predominantly outside the scripts of `lang`."""
    import regex

    language = langcodes.Language.get(lang)
    script = language.script or _SCRIPTS_BY_LANGUAGE.get(language.language or "") or _get_script(language)
    if not script:
        return True
    letters = regex.sub(r"\P{L}+", "", text[:: len(text) // _SAMPLE_CHARACTERS + 1])
    classes = "".join(rf"\p{{scx={name}}}" for name in _UNICODE_SCRIPTS.get(script, script).split())
    try:
        return len(regex.sub(f"[^{classes}]+", "", letters)) >= _MIN_SCRIPT_SHARE * len(letters)
    except regex.error:  # A script variant without a Unicode property, such as Latf.
        return True


def _get_script(language: langcodes.Language) -> str | None:
    from langcodes.data_dicts import LIKELY_SUBTAGS

    # `maximize` returns Latin for any language that it has no data for.
    return language.maximize().script if language.language in LIKELY_SUBTAGS else None


def get_base_language(tag: str) -> str:
    """Return the primary subtag: `pt` for `pt-BR`."""
    return tag.partition("-")[0]


def get_language_name(tag: str) -> str:
    """Return the English name of the language: `German` for `de`."""
    return langcodes.Language.get(tag).language_name()
