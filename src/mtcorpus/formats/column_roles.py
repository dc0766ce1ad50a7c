"""Tell the translations in a table from its ids, scores, ratings, names and comments."""

import re
from collections.abc import Mapping, Sequence

Columns = dict[str, list[str]]

#: Default names of each metadata column, as `normalise_column_name` returns them.
METADATA_COLUMNS = {
    "work": ("work", "workid", "document", "documentid", "doc", "docid"),
    "author": ("author",),
    "split": ("publishedsplit", "split"),
    "title": ("title",),
    "domain": ("domain",),
}
_LANGUAGE_SUFFIXES = ("lang", "language", "locale")
SOURCE_LANGUAGE_COLUMNS = [side + suffix for side in ("source", "src") for suffix in _LANGUAGE_SUFFIXES]
TARGET_LANGUAGE_COLUMNS = [
    side + suffix for side in ("target", "tgt", "trg") for suffix in _LANGUAGE_SUFFIXES
]
PAIR_COLUMNS = ("lp", "pair", "langpair", "languagepair", "direction")
LABEL_COLUMNS = [
    noun + suffix
    for noun in ("engine", "system", "model", "mtengine", "mtsystem", "provider")
    for suffix in ("", "name", "id")
]
OUTPUT_COLUMNS = ("translation", "target", "targettext", "tgt", "mt", "hypothesis", "hyp", "output")
#: Columns that say which engine or language pair a row belongs to.
ROW_KIND_COLUMNS = (*LABEL_COLUMNS, *SOURCE_LANGUAGE_COLUMNS, *TARGET_LANGUAGE_COLUMNS, *PAIR_COLUMNS)
GROUP_COLUMNS = (*ROW_KIND_COLUMNS, *(name for names in METADATA_COLUMNS.values() for name in names))

_SAMPLE_ROWS = 2000
_METADATA_WORD = (
    r"(?:comment|note|remark|status|rating|score|preference|feedback|name|date|url|id|lang|language)s?"
)
#: Matches a column name as space-separated words. `Microsoft Translator` and `Language Weaver` are engines.
_METADATA_NAME = re.compile(
    rf"(?!language weaver){_METADATA_WORD}\b.*|.*\b{_METADATA_WORD}(?: \d+)?|.* by"
    r"|(?:translator|reviewer|annotator|rater|editor|context|reason|explanation|issue|error|category)s?"
)
_REFERENCE_LABEL = re.compile(r"(?i)(?:ref|reference)[ _-]?[a-z0-9]?")


def normalise_column_name(name: str) -> str:
    """Return `name` case-folded and without whitespace, underscores or hyphens."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def find_column(columns: Columns, names: Sequence[str]) -> str | None:
    """Return the actual name of the first of `names` that is in `columns`, or None."""
    actual_names = {normalise_column_name(name): name for name in columns}
    return next(
        (actual_names[name] for name in map(normalise_column_name, names) if name in actual_names), None
    )


def is_reference_label(label: str) -> bool:
    return bool(_REFERENCE_LABEL.fullmatch(label))


def select_translation_columns(columns: Mapping[str, Sequence[str]], sources: Sequence[str]) -> list[str]:
    """Return the names of the columns whose name and cells are those of translations of `sources`."""
    return [
        name
        for name, cells in columns.items()
        if not _METADATA_NAME.fullmatch(_split_name(name)) and _has_translations(cells, sources)
    ]


def _split_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name))).casefold()


def _has_translations(cells: Sequence[str], sources: Sequence[str]) -> bool:
    rows = slice(None, None, len(cells) // _SAMPLE_ROWS + 1)
    sample = {
        source: cell.strip() for source, cell in zip(sources[rows], cells[rows], strict=False) if cell.strip()
    }
    # A code has no letters, or is a single ASCII token without final punctuation.
    code_count = sum(
        not re.search(r"[^\W\d_]", cell) or bool(re.fullmatch(r"[!-~]*[\w/]", cell, re.ASCII))
        for cell in sample.values()
    )
    # Different sources have different translations, but share a status, a rating or a name.
    is_categorical = 2 * len(set(sample.values())) <= len(sample)
    return code_count < 0.9 * len(sample) and not is_categorical
