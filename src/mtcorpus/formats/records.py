"""Read the tables whose cells are named and typed: JSON, Parquet and Arrow."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES
from mtcorpus.formats.column_roles import Columns
from mtcorpus.formats.limits import check_file_size
from mtcorpus.formats.plain_text import read_json_text

_NON_WHITESPACE = re.compile(r"\S")


def convert_arrow_table(table: Any) -> Columns:
    """Return the columns of a pyarrow table. Nested fields get dotted names, such as `translation.en`."""
    while (flattened := table.flatten()).column_names != table.column_names:
        table = flattened
    return {name: [format_cell(cell) for cell in table[name].to_pylist()] for name in table.column_names}


def format_cell(cell: object) -> str:
    """Return the text of a cell. A list has none, unless it has exactly one item."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list):
        return format_cell(cell[0]) if len(cell) == 1 else ""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def read_parquet(path: Path) -> Columns:
    import pyarrow as pa
    import pyarrow.parquet as pq

    check_file_size(path)
    try:
        with path.open("rb") as file:
            parquet = pq.ParquetFile(file)
            row_groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            cell_count = parquet.metadata.num_rows * parquet.metadata.num_columns
            _check_decoded_size(path, max(sum(group.total_byte_size for group in row_groups), 8 * cell_count))
            # The metadata counts a dictionary-encoded value once, so the decoded size is checked too.
            batches, decoded_bytes = [], 0
            for batch in parquet.iter_batches(256, use_threads=False):
                _check_decoded_size(path, decoded_bytes := decoded_bytes + batch.nbytes)
                batches.append(batch)
            return convert_arrow_table(pa.Table.from_batches(batches, parquet.schema_arrow))
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from error


def _check_decoded_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise UserError(f"{path} unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")


def read_json(path: Path) -> Columns:
    """Read concatenated objects (as in JSON Lines), an array of objects, or one object of columns."""
    text, decoder = read_json_text(path), json.JSONDecoder()
    rows: list[dict[str, str]] = []
    end = 0
    try:
        while start := _NON_WHITESPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            if not rows and _is_columnar(value) and not _NON_WHITESPACE.search(text, end):
                value = [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)]
            for record in value if isinstance(value, list) else [value]:
                if not isinstance(record, dict):
                    raise json.JSONDecodeError('Expecting an object, as in {"source": "…"}', text, end)
                rows.append(dict(_flatten_record(record)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a table in JSON or JSON Lines: {error}.") from error
    keys = dict.fromkeys(chain.from_iterable(rows))
    if len(keys) * len(rows) > MAX_FILE_BYTES // 8:
        raise UserError(f"{path} has {len(keys):,} keys in {len(rows):,} rows. Give every row the same keys.")
    return {key: [row.get(key, "") for row in rows] for key in keys}


def _is_columnar(value: object) -> bool:
    if not isinstance(value, dict) or not all(isinstance(cells, list) for cells in value.values()):
        return False
    return len(set(map(len, value.values()))) == 1


def _flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten_record(value, f"{prefix}{key}.")
        else:
            yield prefix + key, format_cell(value)
