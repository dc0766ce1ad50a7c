"""Combine the tables of several sheets into one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mtcorpus.formats.column_roles import (
    ROW_KIND_COLUMNS,
    Columns,
    normalise_column_name,
    select_translation_columns,
)


def combine_sheets(sheets: Mapping[str, Columns], key_name: str, group_names: Sequence[str]) -> Columns:
    """Join sheets that repeat the sources in the column `key_name`, and concatenate all others."""
    spellings = {
        normalise_column_name(name): name for columns in reversed([*sheets.values()]) for name in columns
    }
    sheets = {
        sheet_name: {spellings[normalise_column_name(name)]: cells for name, cells in columns.items()}
        for sheet_name, columns in sheets.items()
    }
    source_sets = [set(columns[key_name]) for columns in sheets.values()]
    repeat_count = sum(map(len, source_sets)) - len(set().union(*source_sets))
    is_repeated = 2 * repeat_count > sum(map(len, source_sets)) - max(map(len, source_sets))
    if is_repeated and spellings.keys().isdisjoint(ROW_KIND_COLUMNS):
        return _join_sheets(sheets, key_name, group_names)
    return {
        name: [
            cell for columns in sheets.values() for cell in columns.get(name, [""] * len(columns[key_name]))
        ]
        for name in dict.fromkeys(name for columns in sheets.values() for name in columns)
    }


def _join_sheets(sheets: Mapping[str, Columns], key_name: str, group_names: Sequence[str]) -> Columns:
    """Match rows by source. A translation column that recurs is named after its sheet."""
    name_counts = Counter(name for columns in sheets.values() for name in columns)
    row_by_key: dict[tuple[str, int], int] = {}
    joined: dict[str, dict[int, str]] = {}
    for sheet_name, columns in sheets.items():
        occurrences, rows = Counter[str](), []
        for source in columns[key_name]:
            occurrences[source] += 1
            rows.append(row_by_key.setdefault((source, occurrences[source]), len(row_by_key)))
        recurring_names = [
            name
            for name in select_translation_columns(columns, columns[key_name])
            if name_counts[name] > 1 and name != key_name and normalise_column_name(name) not in group_names
        ]
        for name, cells in columns.items():
            label = name
            if name in recurring_names:
                label = (
                    sheet_name
                    if len(recurring_names) == 1 and sheet_name not in name_counts
                    else f"{sheet_name} {name}"
                )
            joined.setdefault(label, {}).update(
                (row, cell) for row, cell in zip(rows, cells, strict=True) if cell
            )
    return {label: [cells.get(row, "") for row in range(len(row_by_key))] for label, cells in joined.items()}
