"""Recognise a table that has a source column and a target column."""

import re
from collections.abc import Sequence
from functools import lru_cache

from mtcorpus.formats.bitext import build_bitext
from mtcorpus.formats.document import Bitext
from mtcorpus.text.languages import detect_language, get_base_language, parse_declared_tag

_MAX_HEADER_ROWS = 30
_MAX_COLUMNS = 30
#: A text column has at least this share of the letters of the largest column. Chinese has 0.3 of English.
_MIN_TEXT_SHARE = 0.2
_SOURCE_NAME = re.compile(
    r"(?i)(?:source|src|original|(?-i:ST)|原文)(?:[ _](?:text|segment))?(?: ?[(\[](.*)[)\]])?"
)
_TARGET_NAME = re.compile(
    r"(?i)(?:target|tgt|translation|(?-i:TT)|訳文)(?:[ _](?:text|segment))?(?: ?[(\[](.*)[)\]])?"
)
# `id` and `no` are also the tags of Indonesian and Norwegian.
_IDENTIFIER_NAME = re.compile(r"(?i)(?:segment )?(?:id|no\.?|nr\.?|#|key)")
# Punctuation, and tokens with a digit such as identifiers and dates.
_NON_PROSE = re.compile(r"[A-Za-z]{0,12}\d[A-Za-z\d]*|\W+")


def parse_bilingual_rows(rows: Sequence[Sequence[str]]) -> Bitext | None:
    """Return the segments of a table with exactly two text columns, or None if it is any other table.

    The header identifies the columns by role (source, target) or language. Otherwise they are the two
    columns with most text, which must differ in their detected language.
    """
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    head = enumerate(rows[:_MAX_HEADER_ROWS])
    header_index = next((index for index, row in head if _is_header(row)), -1)
    header = [cell.strip() for cell in rows[header_index]] if header_index >= 0 else []
    body = [row for row in rows[header_index + 1 :] if header_index < 0 or row != rows[header_index]]
    columns = _transpose_rows(body)
    column_count = len(columns)
    names = [*header, *[""] * column_count][:column_count]
    if header[:1] == ["ID"] and header[-2:] == ["Notes", "*"] and column_count == 5:
        # CafeTran's export has fixed columns, and writes inline tags as vertical bars.
        return build_bitext(
            ((row[1].replace("|", ""), row[2].replace("|", "")) for row in zip(*columns, strict=True)),
            None,
            None,
        )
    text_indices = _find_text_columns(columns)
    named_indices = [index for index, name in enumerate(names) if _is_side_name(name)]
    indices = named_indices if len(named_indices) == 2 else text_indices
    if len(indices) != 2 or len(named_indices) > 2 or (not header and len(body) < 2):
        return None
    has_roles = any(_TARGET_NAME.fullmatch(names[index]) for index in indices)
    if not has_roles and not set(text_indices) <= set(indices):
        return None
    if _SOURCE_NAME.fullmatch(names[indices[1]]) or _TARGET_NAME.fullmatch(names[indices[0]]):
        indices = indices[::-1]
    sources, targets = (columns[index] for index in indices)
    langs = [_parse_column_language(names[index]) or detect_language(columns[index]) for index in indices]
    # A CAT tool's export can start with the source copied into the target column.
    is_copy = sources == targets and bool(header)
    if indices is text_indices and not is_copy and (None in langs or langs[0] == langs[1]):
        return None
    return build_bitext(zip(sources, [""] * len(sources) if is_copy else targets, strict=True), *langs)


def has_several_translations(rows: Sequence[Sequence[str]]) -> bool:
    """Return True for a table with over two text columns, of which some differ in their detected language."""
    columns = _transpose_rows(rows)
    indices = _find_text_columns(columns)
    return len(indices) > 2 and len({detect_language(columns[index]) for index in indices} - {None}) > 1


def find_source_name(names: Sequence[str], lang: str | None) -> str | None:
    """Return the column name that has the source role, or else the one that names the language `lang`."""
    base_lang = get_base_language(lang or "und")
    matches = [name for name in names if _SOURCE_NAME.fullmatch(name)] or [
        name for name in names if get_base_language(_parse_column_language(name) or "") == base_lang
    ]
    return matches[0] if len(matches) == 1 else None


def _transpose_rows(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    column_count = min(max(map(len, rows), default=0), _MAX_COLUMNS)
    return [[row[index] if index < len(row) else "" for row in rows] for index in range(column_count)]


def _is_header(row: Sequence[str]) -> bool:
    names = [name for cell in row[:_MAX_COLUMNS] if (name := cell.strip())]
    if len(names) < 2 or max(map(len, names)) > 60 or len(set(names)) < 2:
        return False
    has_role = any(_SOURCE_NAME.fullmatch(name) for name in names)
    has_identifier = len(names) > 2 and bool(_IDENTIFIER_NAME.fullmatch(names[0]))
    return has_role or has_identifier or len({_parse_column_language(name) for name in names} - {None}) > 1


def _is_side_name(name: str) -> bool:
    return bool(_SOURCE_NAME.fullmatch(name) or _TARGET_NAME.fullmatch(name) or _parse_column_language(name))


@lru_cache(maxsize=256)
def _parse_column_language(name: str) -> str | None:
    """Return the language in a header such as `de-DE`, `Dutch (Netherlands)` or `Source (en)`."""
    if role := _SOURCE_NAME.fullmatch(name) or _TARGET_NAME.fullmatch(name):
        return parse_declared_tag(role[1])
    if _IDENTIFIER_NAME.fullmatch(name):
        return None
    tag = parse_declared_tag(name) or parse_declared_tag(name.partition("(")[0])
    # Most three-letter words, such as `doc`, are valid tags of rare languages. `mt` is machine translation.
    return tag if tag and tag != "mt" and len(tag.partition("-")[0]) == 2 else None


def _find_text_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    # Distinct cells are counted, so that a status or author column has little text.
    sizes = [
        len(_NON_PROSE.sub("", " ".join(cell[:500] for cell in set(column[:2000])))) for column in columns
    ]
    return [index for index, size in enumerate(sizes) if size and size >= _MIN_TEXT_SHARE * max(sizes)]
