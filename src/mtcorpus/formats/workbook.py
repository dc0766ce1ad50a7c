"""Read the cells of an xlsx workbook."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.formats.limits import open_zip

#: Limit on rows times columns, up to the last cell with a value. calamine allocates all of them.
MAX_SHEET_CELLS = 20_000_000
_NON_EMPTY_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^<>]*+(?<!/)>(?!</)"""
)


class Sheet(NamedTuple):
    name: str
    rows: list[list[object]]
    #: The (row, column) of the first and of the last cell of each merged range, counted from 0.
    merged_ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]]


def read_sheets(path: Path) -> list[Sheet]:
    """Return the visible sheets. Formulas give their stored value, and errors an empty string."""
    _check_limits(path)
    sheets = []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for metadata in workbook.sheets_metadata:
                if metadata.visible != SheetVisibleEnum.Visible:
                    print_note(f"{path}: skipped the hidden sheet '{metadata.name}'.")
                elif metadata.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
                    rows = cast(list[list[object]], sheet.to_python(skip_empty_area=False))
                    sheets.append(Sheet(sheet.name, rows, sheet.merged_cell_ranges or ()))
    except (CalamineError, OSError) as error:
        raise UserError(f"{path} cannot be read as xlsx ({error}). Save it again.") from error
    return sheets


def _check_limits(path: Path) -> None:
    with open_zip(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                content = file.read(member.file_size + 1)
            if b"<!DOCTYPE" in content[:4096].replace(b"\0", b""):
                raise UserError(f"{path} declares XML entities, which xlsx does not use. Save it again.")
            row_count = column_count = 0
            for cell in _NON_EMPTY_CELL.finditer(content):
                row_count = max(row_count, int(cell[2]))
                column_count = max(column_count, _parse_column_number(cell[1]))
            if row_count * column_count > MAX_SHEET_CELLS:
                raise UserError(
                    f"{path} has a sheet of {row_count:,} rows and {column_count:,} columns, over the limit "
                    f"of {MAX_SHEET_CELLS:,} cells. Delete the cells outside the table, or save it as CSV."
                )


@lru_cache(maxsize=1 << 14)
def _parse_column_number(letters: bytes) -> int:
    return sum(26**power * (letter - ord("A") + 1) for power, letter in enumerate(reversed(letters)))
