"""Read the intact rows of a damaged store from its pages, in the SQLite database file format.

SQL stops at the first damaged page, and loses every row below a damaged interior page.
"""

import mmap
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 10, 13
_DEFAULT_PAGE_SIZE = 4096
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class PageReader:
    """Decodes the records of every page, whether or not the page is reachable from a root."""

    def __init__(self, content: mmap.mmap) -> None:
        self._content = content
        page_size = _read_integer(content, 16, 2)
        self._page_size = page_size if page_size >= 512 and page_size.bit_count() == 1 else _DEFAULT_PAGE_SIZE

    def read_shelves(self) -> dict[int, str]:
        """Return the shelf keys by row id, from the table `shelves` or from the index on its keys."""
        keys = {}
        for row_id, record in self._iter_records(column_count=2):
            match row_id, record:
                case (int(shelf), [None, str(key)]) | (None, [str(key), int(shelf)]):
                    keys[shelf] = key
        return keys

    def iter_translations(self) -> Iterator[list[Any]]:
        """Yield the rows of the table `translations`."""
        for _, record in self._iter_records(column_count=6):
            match record:
                case [int(), str(), str(), str() | None, str(), str(made)] if _TIMESTAMP.fullmatch(made):
                    yield record

    def _get_page(self, number: int) -> bytes:
        return self._content[(number - 1) * self._page_size : number * self._page_size] if number else b""

    def _list_free_pages(self) -> set[int]:
        """Return the pages of the freelist, which can contain deleted rows."""
        numbers, trunk_number = set[int](), _read_integer(self._content, 32, 4)
        while trunk_number not in numbers and (trunk := self._get_page(trunk_number)):
            offsets = range(8, len(trunk), 4)[: _read_integer(trunk, 4, 4)]
            numbers |= {trunk_number, *(_read_integer(trunk, offset, 4) for offset in offsets)}
            trunk_number = _read_integer(trunk, 0, 4)
        return numbers

    def _iter_records(self, column_count: int) -> Iterator[tuple[int | None, list[Any]]]:
        free_pages = self._list_free_pages()
        for number in range(2, len(self._content) // self._page_size + 1):
            page = self._get_page(number)
            if number in free_pages or page[0] not in (_INDEX_INTERIOR, _INDEX_LEAF, _TABLE_LEAF):
                continue
            pointers = range(12 if page[0] == _INDEX_INTERIOR else 8, len(page), 2)
            for pointer in pointers[: _read_integer(page, 3, 2)]:
                with suppress(IndexError, ValueError):
                    row_id, payload = self._read_cell(page, _read_integer(page, pointer, 2))
                    yield row_id, _decode_record(payload, column_count)

    def _read_cell(self, page: bytes, offset: int) -> tuple[int | None, bytes]:
        size, offset = _read_varint(page, offset + 4 * (page[0] == _INDEX_INTERIOR))
        row_id, offset = _read_varint(page, offset) if page[0] == _TABLE_LEAF else (None, offset)
        max_local = len(page) - 35 if page[0] == _TABLE_LEAF else (len(page) - 12) * 64 // 255 - 23
        if size <= max_local:
            return row_id, page[offset : offset + size]
        min_local = (len(page) - 12) * 32 // 255 - 23
        local_size = min_local + (size - min_local) % (len(page) - 4)
        end = offset + (local_size if local_size <= max_local else min_local)
        payload, number, visited = bytearray(page[offset:end]), _read_integer(page, end, 4), set()
        while len(payload) < size and number not in visited and (overflow := self._get_page(number)):
            visited.add(number)
            payload += overflow[4:]
            number = _read_integer(overflow, 0, 4)
        return row_id, bytes(payload[:size])


@contextmanager
def open_pages(path: Path) -> Iterator[PageReader]:
    """Yield a reader of a temporary copy of the non-empty file `path`, with its write-ahead log applied."""
    with tempfile.TemporaryDirectory() as directory:
        copy_path = Path(shutil.copyfile(path, Path(directory, "store")))
        with suppress(FileNotFoundError, sqlite3.DatabaseError):
            shutil.copyfile(f"{path}-wal", f"{copy_path}-wal")
            with closing(sqlite3.connect(copy_path)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with copy_path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield PageReader(content)


def _read_integer(content: bytes | mmap.mmap, offset: int, size: int) -> int:
    return int.from_bytes(content[offset : offset + size])


def _read_varint(content: bytes, offset: int) -> tuple[int, int]:
    """Return the value at `offset`, and the offset after it."""
    value = 0
    for index in range(offset, offset + 5):
        value = value << 7 | content[index] & 0x7F
        if content[index] < 0x80:
            return value, index + 1
    raise ValueError(f"The varint at offset {offset} exceeds any size or row id of a store.")


def _decode_record(payload: bytes, column_count: int) -> list[Any]:
    """Return `column_count` nulls, integers and texts. Raise ValueError for any other `payload`."""
    header_size, offset = _read_varint(payload, 0)
    serial_types = []
    for _ in range(column_count):
        serial_type, offset = _read_varint(payload, offset)
        serial_types.append(serial_type)
    if offset != header_size:
        raise ValueError(f"The record does not have {column_count} columns.")
    values: list[Any] = []
    for serial_type in serial_types:
        size = (serial_type - 13) // 2 if serial_type >= 13 else serial_type * (serial_type <= 4)
        field, offset = payload[offset : offset + size], offset + size
        if serial_type in (0, 8, 9):
            values.append(serial_type - 8 if serial_type else None)
        elif serial_type <= 4:
            values.append(int.from_bytes(field))
        elif serial_type >= 13 and serial_type % 2 and b"\0" not in field:
            values.append(field.decode())
        else:
            raise ValueError(f"A field of serial type {serial_type} is damaged.")
    if offset != len(payload):
        raise ValueError(f"The record has {len(payload)} bytes, not {offset}.")
    return values
