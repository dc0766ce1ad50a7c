"""Read CSV, TSV, xlsx, JSON and Parquet tables as named columns of strings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, count, islice
from pathlib import Path

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.formats.column_roles import GROUP_COLUMNS, Columns, normalise_column_name
from mtcorpus.formats.delimited import parse_rows
from mtcorpus.formats.plain_text import read_text
from mtcorpus.formats.records import format_cell, read_json, read_parquet
from mtcorpus.formats.sheet_union import combine_sheets
from mtcorpus.text.languages import get_base_language

_Rows = Iterator[list[str]]

_JSON_SUFFIXES, _WORKBOOK_SUFFIXES = (".jsonl", ".ndjson", ".json"), (".xlsx", ".xlsm")
_REFUSED_SUFFIXES = (".xls", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *_JSON_SUFFIXES, *_WORKBOOK_SUFFIXES, *_REFUSED_SUFFIXES)
#: The header is searched for in this many leading rows, because a title or notes may precede it.
_MAX_HEADER_ROWS = 30


class MissingColumnError(UserError):
    """The table has no column of a required name."""


def read_columns(
    path: Path,
    key_names: Sequence[str],
    encoding: str | None = None,
    group_names: Sequence[str] = (),
    langs: Sequence[str | None] = (),
) -> Columns:
    """Return the columns of a table. The header row contains one of `key_names`, preferably the first.

    Merged cells fill their rows in the columns that group rows: those with default names, and `group_names`.
    `langs` are the source and target language, which limit the encodings that are detected.
    """
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return read_parquet(path)
    if suffix in _JSON_SUFFIXES:
        return read_json(path)
    if suffix in _WORKBOOK_SUFFIXES:
        return _read_workbook(path, key_names, group_names)
    if suffix in _REFUSED_SUFFIXES:
        raise UserError(f"{path} has the unsupported format {path.suffix}. Save it as xlsx or CSV.")
    return _read_delimited(path, key_names, _read_table_text(path, encoding, langs))


def read_headerless_rows(path: Path, encoding: str | None, langs: Sequence[str | None]) -> list[list[str]]:
    """Return the non-empty rows of the only sheet, or by the first delimiter that gives equally long rows.

    The result is empty if there is no such sheet or delimiter.
    """
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        from mtcorpus.formats.workbook import read_sheets

        sheets = [sheet.rows for sheet in read_sheets(path) if sheet.rows]
        return _drop_empty_rows([*map(format_cell, row)] for row in sheets[0]) if len(sheets) == 1 else []
    text = _read_table_text(path, encoding, langs)
    for delimiter in "\t;,|":
        with suppress(UserError):
            rows = _drop_empty_rows(parse_rows(text, delimiter, path))
            if len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
                return rows
    return []


def _drop_empty_rows(rows: Iterable[list[str]]) -> list[list[str]]:
    return [row for row in rows if any(map(str.strip, row))]


def _read_table_text(path: Path, encoding: str | None, langs: Sequence[str | None]) -> str:
    # Every encoding covers English, so the other language determines the candidates.
    other_langs = [lang for lang in langs if get_base_language(lang or "") != "en"]
    is_known = len(langs) == 2 and len(other_langs) == 1 and other_langs[0] != "und"
    return read_text(path, lang=other_langs[0] if is_known else None, encoding=encoding)


def make_missing_column_error(table_name: object, name: str, column_names: Sequence[str]) -> UserError:
    """Return the error for a table that has `column_names` but no column `name`."""
    hint = f"Rename a column, or name the one to use. {suggest_name(name, column_names)}"
    return MissingColumnError(
        f"{table_name} has no column '{name}'. {hint if column_names else 'It is empty.'}"
    )


def _read_workbook(path: Path, key_names: Sequence[str], group_names: Sequence[str]) -> Columns:
    """Read the longest sheet with a key name, and every other one that shares its header or its sources."""
    from mtcorpus.formats.workbook import read_sheets

    sheets = read_sheets(path)
    heads = [[[*map(format_cell, row)] for row in sheet.rows[:_MAX_HEADER_ROWS]] for sheet in sheets]
    # The longest sheet with a key name is the model, because a sheet of notes can have a cell `Source` too.
    has_key = [any(_score_headers(head, key_names)) for head in heads]
    best_index = max(
        range(len(sheets)), key=lambda index: (has_key[index], len(sheets[index].rows)), default=0
    )
    _, header_index = _select_header(heads[best_index : best_index + 1], key_names, path)
    best_names = [*map(normalise_column_name, heads[best_index][header_index])]
    key_name = next(name for name in map(normalise_column_name, key_names) if name in best_names)
    key_index = best_names.index(key_name)
    sources = {row[key_index] for row in sheets[best_index].rows[header_index + 1 :]} - {""}
    group_names = [key_name, *map(normalise_column_name, group_names), *GROUP_COLUMNS]
    tables = {}
    for sheet, head in zip(sheets, heads, strict=True):
        _, header_index = max(_score_headers(head, [key_name]), default=(None, -1))
        names = [*map(normalise_column_name, head[header_index])] if header_index >= 0 else []
        has_header = len(set(best_names) & set(names) - {""}) >= min(2, len(set(best_names) - {""}))
        if not names or not (has_header or any(row[names.index(key_name)] in sources for row in head)):
            if any(map(any, head)):
                print_note(f"{path}: skipped the sheet '{sheet.name}', which lacks the table's header.")
            continue
        # A merged cell applies to all of its rows, unless it is one translation of several sources.
        for (first_row, column), (last_row, _) in sheet.merged_ranges:
            if first_row > header_index and column < len(names) and names[column] in group_names:
                for row in sheet.rows[first_row + 1 : last_row + 1]:
                    row[column] = sheet.rows[first_row][column]
        rows = ([*map(format_cell, row)] for row in islice(sheet.rows, header_index + 1, None))
        tables[sheet.name] = _collect_columns(head[header_index], enumerate(rows, header_index + 2), path)
    first_table = next(iter(tables.values()))
    key_name = next(name for name in first_table if normalise_column_name(name) == key_name)
    return combine_sheets(tables, key_name, group_names) if len(tables) > 1 else first_table


def _read_delimited(path: Path, key_names: Sequence[str], text: str) -> Columns:
    # A single-column header ties for all delimiters, and the first one is selected.
    delimiters = ",\t;|" if path.suffix.lower() == ".csv" else "\t,;|"
    heads, tails = zip(
        *(_peek_rows(parse_rows(text, delimiter, path)) for delimiter in delimiters), strict=True
    )
    candidate, index = _select_header(heads, key_names, path)
    rows = chain(heads[candidate][index + 1 :], tails[candidate])
    return _collect_columns(heads[candidate][index], enumerate(rows, index + 2), path)


def _score_headers(head: list[list[str]], key_names: Sequence[str]) -> Iterator[tuple[tuple[int, ...], int]]:
    """Yield the score and index of each row with a key name: best name first, then most names."""
    priorities = {normalise_column_name(name): -index for index, name in reversed([*enumerate(key_names)])}
    for index, row in enumerate(head):
        names = [name for cell in row if (name := normalise_column_name(cell))]
        if matches := [priorities[name] for name in names if name in priorities]:
            yield (max(matches), len(names), -index), index


def _select_header(heads: Sequence[list[list[str]]], key_names: Sequence[str], path: Path) -> tuple[int, int]:
    """Return the index of the candidate (sheet or delimiter) with the best header, and the header's row."""
    headers = [
        (score, candidate, index)
        for candidate, head in enumerate(heads)
        for score, index in _score_headers(head, key_names)
    ]
    if not headers:
        first_rows = [
            next((row for row in head if sum(map(bool, row)) > 1), head[0]) for head in heads if head
        ]
        names = [name.strip()[:40] for name in max(first_rows, key=len, default=[]) if name.strip()]
        raise make_missing_column_error(path, key_names[0], names)
    return max(headers, key=lambda header: header[0])[1:]


def _peek_rows(rows: _Rows) -> tuple[list[list[str]], _Rows]:
    """Return the leading rows and the remainder. Parse errors are deferred: the delimiter may be wrong."""

    def raise_on_iteration(error: UserError) -> _Rows:
        yield from ()
        raise error

    head: list[list[str]] = []
    try:
        head.extend(islice(rows, _MAX_HEADER_ROWS))
    except UserError as error:
        return head, raise_on_iteration(error)
    return head, rows


def _collect_columns(header: list[str], rows: Iterable[tuple[int, list[str]]], path: Path) -> Columns:
    index_by_name = {name.strip(): index for index, name in enumerate(header) if name.strip()}
    names = [name.strip() for name in header if name.strip()]
    if len(names) > len(index_by_name):
        raise UserError(f"{path} has two columns named '{max(names, key=names.count)}'. Rename one.")
    columns: Columns = {name: [] for name in names}
    # An unnamed first column is the row index that pandas and R write.
    unnamed_indices = {index for index, name in enumerate(header) if index and not name.strip()}
    skipped_indices: set[int] = set()
    for row_number, row in rows:
        if unnamed_indices:
            skipped_indices |= unnamed_indices.intersection(compress(count(), map(str.strip, row)))
        if "".join(row[len(header) :]).strip():
            raise UserError(
                f"{path}, row {row_number}, has {len(row)} cells under a header of {len(header)}. "
                "Name every column, and quote any cell that contains the delimiter."
            )
        # Concatenated files repeat the header, and a table pasted from a chat ends with a code fence.
        if row not in (header, ["```"]) and any(map(str.strip, row)):
            for name, index in index_by_name.items():
                columns[name].append(row[index] if index < len(row) else "")
    if skipped_indices:
        numbers = ", ".join(str(index + 1) for index in sorted(skipped_indices))
        print_note(f"{path}: skipped column(s) {numbers}, which have values but no name.")
    return columns
