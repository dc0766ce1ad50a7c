"""Parse the rows of CSV and TSV text."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES

_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n])')


def parse_rows(text: str, delimiter: str, path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = (match[0] for match in re.finditer(r".+\n?|\n", text))
    if delimiter == "\t" and not _is_quoted_tsv(text):
        yield from (line.removesuffix("\n").split("\t") for line in lines)
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = 1
    try:
        for row in reader:
            yield row
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line_number}: {error}. A cell that starts with a quotation mark must end with "
            "one, and quotation marks inside it must be doubled."
        ) from error


def _is_quoted_tsv(text: str) -> bool:
    """Return True if quotation marks in the TSV `text` are CSV-style quoting rather than literal text."""
    if '"' not in text:
        return False
    cells = _QUOTED_CELL.findall(text)
    if sum(cell.count('"') for cell in cells) != text.count('"'):
        return False
    # A quotation that opens in one row and closes in a later row also matches as a multi-line cell.
    is_rectangular = len({line.count("\t") for line in text.split("\n")} - {0}) == 1
    if is_rectangular and any("\n" in cell and "\t" in cell for cell in cells):
        return False
    # Spreadsheets quote all cells, or cells that need it, or those plus all cells with a comma.
    quoted_text = "".join(cell[1:-1] for cell in cells)
    needs_quoting = any(character in quoted_text for character in '"\t\n')
    return text.lstrip().startswith('"') or needs_quoting or 0 < quoted_text.count(",") == text.count(",")
