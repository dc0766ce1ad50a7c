"""Bring tables of several language pairs, or with one row per translation, to one column per engine."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.formats.column_roles import (
    LABEL_COLUMNS,
    OUTPUT_COLUMNS,
    PAIR_COLUMNS,
    SOURCE_LANGUAGE_COLUMNS,
    TARGET_LANGUAGE_COLUMNS,
    Columns,
    find_column,
    select_translation_columns,
)
from mtcorpus.sources.rows import unify_spellings
from mtcorpus.text.languages import Pair, get_base_language, parse_declared_tag

_ERROR_VALUE = re.compile(
    r"#(?:N/A|NAME\?|GETTING_DATA|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|ERROR|BUSY|CONNECT|BLOCKED|FIELD|UNKNOWN)!)"
)
#: What Google Sheets shows while GOOGLETRANSLATE runs.
_PENDING_VALUES = ("Loading...", "Loading…")


def clear_spreadsheet_artefacts(table_name: str, columns: Columns, source_name: str) -> Columns:
    """Empty the cells that hold an error value or a placeholder, and decode escaped carriage returns."""
    cleaned, cleared_count = {}, 0
    for name, cells in columns.items():
        cleaned[name] = cells = [cell.replace("_x000D_", "\r") for cell in cells]
        for row in [row for row, cell in enumerate(cells) if cell.startswith(("#", "Loading"))]:
            # A source with an ellipsis can really mean "Loading...".
            is_pending = cells[row] in _PENDING_VALUES and not columns[source_name][row].endswith(
                ("...", "…")
            )
            if is_pending or _ERROR_VALUE.fullmatch(cells[row]):
                cells[row] = ""
                cleared_count += 1
    if cleared_count:
        print_note(
            f"{table_name}: {cleared_count:,} cell(s) with an error value or placeholder count as empty."
        )
    return cleaned


def select_language_pair(table_name: str, columns: Columns, requested: Pair) -> tuple[Columns, Pair]:
    """Return the rows of one pair, and that pair. `und` in `requested` matches any language."""
    declared = _read_declared_pairs(columns)
    if not (pairs := sorted(set(declared) - {Pair("und", "und")})):
        return columns, Pair("und", "und")
    # An exact tag takes precedence, so that pt-BR can be selected beside pt-PT.
    matches = pairs
    for side, lang in enumerate(requested):
        if lang != "und":
            exact_matches = [pair for pair in matches if pair[side] == lang]
            base_langs = get_base_language(lang), "und"
            matches = exact_matches or [
                pair for pair in matches if get_base_language(pair[side]) in base_langs
            ]
    if len(matches) != 1:
        raise UserError(
            f"{table_name} has the language pairs {', '.join(map(' into '.join, pairs))}. Select one with "
            "--source-lang and --target-lang, or in a recipe with source_lang and the table's target_lang."
        )
    if len(pairs) > 1:
        is_selected = [pair == matches[0] for pair in declared]
        print_note(f"{table_name}: skipped {is_selected.count(False):,} rows of other language pairs.")
        columns = {name: list(compress(cells, is_selected)) for name, cells in columns.items()}
    return columns, matches[0]


def _read_declared_pairs(columns: Columns) -> list[Pair]:
    row_count = len(next(iter(columns.values()), []))
    source_name = find_column(columns, SOURCE_LANGUAGE_COLUMNS)
    target_name = find_column(columns, TARGET_LANGUAGE_COLUMNS)
    if source_name or target_name:
        sides = [columns[name] if name else [""] * row_count for name in (source_name, target_name)]
        spellings = list(zip(*sides, strict=True))
    elif pair_name := find_column(columns, PAIR_COLUMNS):
        spellings = [cell.replace(">", "-").partition("-")[::2] for cell in columns[pair_name]]
    else:
        return []
    pairs = {
        cells: Pair(*(parse_declared_tag(cell.strip("- ")) or "und" for cell in cells))
        for cells in set(spellings)
    }
    return [pairs[cells] for cells in spellings]


def pivot_long_table(columns: Columns, source_name: str, key_names: Sequence[str]) -> Columns:
    """If a column names each row's engine, return one row per source and one column per engine.

    Rows are the same source if they agree in `source_name` and `key_names`, such as the work.
    """
    label_name = find_column(columns, LABEL_COLUMNS)
    if not label_name or label_name == source_name:
        return columns
    labels = list(unify_spellings(columns[label_name]))
    # A column of translations can be named `system` or `model` too.
    if select_translation_columns({"": labels}, columns[source_name]) and len(set(labels)) > len(labels) / 2:
        return columns
    other_columns = {
        name: cells for name, cells in columns.items() if name not in (source_name, label_name, *key_names)
    }
    text_names = select_translation_columns(other_columns, columns[source_name])
    output_name = find_column(other_columns, OUTPUT_COLUMNS) or (
        text_names[0] if len(text_names) == 1 else None
    )
    if not output_name:
        return columns
    for row, (label, output) in enumerate(zip(labels, columns[output_name], strict=True), 1):
        if output.strip() and (not label or label in columns):
            raise UserError(
                f"Data row {row} has {label!r} in the column '{label_name}'. Enter its engine's label."
            )
    outputs: dict[str, dict[int, str]] = {label: {} for label in labels if label}
    first_rows: dict[tuple[object, ...], int] = {}
    occurrences: Counter[tuple[object, ...]] = Counter()
    for row, key in enumerate(zip(*(columns[name] for name in (source_name, *key_names)), strict=True)):
        if label := labels[row]:
            # A source that an engine translates twice is two rows.
            occurrences[label, key] += 1
            outputs[label][first_rows.setdefault((key, occurrences[label, key]), row)] = columns[output_name][
                row
            ]
    rows = list(first_rows.values())
    shared_names = [name for name in columns if name not in (label_name, output_name)]
    return {name: [columns[name][row] for row in rows] for name in shared_names} | {
        label: [texts.get(row, "") for row in rows] for label, texts in outputs.items()
    }
