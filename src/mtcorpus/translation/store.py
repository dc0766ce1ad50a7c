"""The SQLite store of translations, which ensures that no text is translated twice."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import get_data_directory
from mtcorpus.engines.base import Engine, Translation, compute_digest
from mtcorpus.text.languages import Pair

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"MTCS")
#: Texts per SQL statement, well below SQLite's limit on bound parameters.
CHUNK_SIZE = 900

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE  -- JSON: the engine's identity, the language pair, the snapshot
);
CREATE TABLE translations (
    shelf INTEGER NOT NULL REFERENCES shelves,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    problem TEXT,
    model_version TEXT NOT NULL,
    made TEXT NOT NULL,
    PRIMARY KEY (shelf, source)
) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SHELF_ID_QUERY = "(SELECT id FROM shelves WHERE key = ?)"
# SQLite's busy handler sleeps up to 100 ms per retry, which would delay the commit of billed results.
_write_lock = threading.Lock()

T = TypeVar("T")


def get_store_path() -> Path:
    return get_data_directory() / "translations.sqlite"


def get_store_stamp() -> list[tuple[int, int, int]]:
    """Return (inode, size, mtime) of the store's files. The value changes on every write."""
    stamp = []
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            file_stat = Path(f"{get_store_path()}{suffix}").stat()
            # Readers create an empty write-ahead log.
            if file_stat.st_size:
                stamp.append((file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns))
    return stamp


def make_shelf_key(engine: Engine, pair: Pair) -> str:
    """Return the JSON key of the shelf for `engine` and `pair`. Its literal keys are a stored format."""
    settings = {"type": engine.type or type(engine).__name__} | engine.identity()
    settings.pop("snapshot", None)
    key = {"engine": settings, "pair": pair, "snapshot": engine.snapshot}
    return json.dumps(key, sort_keys=True, ensure_ascii=False)


def iterate_chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + CHUNK_SIZE] for start in range(0, len(items), CHUNK_SIZE))


@contextmanager
def wrap_sqlite_errors(path: Path) -> Iterator[None]:
    """Convert SQLite errors on the file at `path` to UserError."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise UserError(
            f"Cannot use the translation store {path}: {error}. Stored translations are intact. "
            "Check the free space and the permissions, then run the command again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path} is damaged, or is not a translation store: {error}. Move it, and its -wal file "
            "if it has one, elsewhere. `mtcorpus store merge MOVED_FILE` then saves its readable rows."
        ) from error


def check_format(database: sqlite3.Connection, path: Path) -> None:
    """Raise UserError if `database` has another application id or a newer format version."""
    (application_id,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application_id != APPLICATION_ID:
        raise UserError(f"{path} is not a translation store. `mtcorpus store export` writes one.")
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has store format {version}, newer than {FORMAT_VERSION}. Upgrade mtcorpus.")


class Store:
    """A thread-safe connection to the store. Several processes may open the same file."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or get_store_path()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._connection_lock = threading.Lock()
        with wrap_sqlite_errors(self.path):
            self._database = sqlite3.connect(self.path, timeout=600, check_same_thread=False)
            if self._is_empty():
                self._create_schema()
            check_format(self._database, self.path)
            # In WAL mode, NORMAL survives a killed process and avoids an fsync per batch.
            self._database.execute("PRAGMA synchronous = NORMAL")
            self._database.execute("PRAGMA cache_size = -32000")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._connection_lock:
            self._database.close()

    def _create_schema(self) -> None:
        # SQLite's busy timeout does not cover a change of journal mode, so processes need a lock.
        with FileLock(get_data_directory() / "locks" / "creation.lock"):
            if self._is_empty():
                self._database.executescript(_SCHEMA)

    def _is_empty(self) -> bool:
        return self._database.execute("SELECT 1 FROM sqlite_master").fetchone() is None

    @contextmanager
    def begin_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection_lock, wrap_sqlite_errors(self.path), self._database:
            yield self._database

    @contextmanager
    def begin_shelf_write(self, key: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Yield a write transaction and the row id of the shelf `key`, which is created if missing."""
        with _write_lock, self.begin_transaction() as database:
            database.execute("INSERT OR IGNORE INTO shelves (key) VALUES (?)", [key])
            yield database, database.execute(f"SELECT {_SHELF_ID_QUERY}", [key]).fetchone()[0]

    def make_shelf_lock(self, key: str) -> FileLock:
        """Return the lock to hold while translating into shelf `key`, so that no text is billed twice."""
        return FileLock(self.path.parent / "locks" / f"{compute_digest(key)}.lock")

    def find_missing_texts(self, key: str, texts: Sequence[str]) -> list[str]:
        """Return the distinct `texts` that have no translation on the shelf `key`."""
        missing_texts: list[str] = []
        for chunk in iterate_chunks(texts):
            if (count := self._select_rows("count(*)", key, chunk)[0][0]) < len(chunk):
                rows = self._select_rows("source", key, chunk) if count else []
                stored_texts = {source for (source,) in rows}
                missing_texts += (text for text in chunk if text not in stored_texts)
        return missing_texts

    def read_translations(self, key: str, texts: Sequence[str]) -> dict[str, Translation]:
        """Return the stored translations of at most CHUNK_SIZE `texts`, by source text."""
        rows = self._select_rows("source, text, problem, model_version, made", key, texts)
        return {row[0]: Translation(*row[1:]) for row in rows}

    def write_translations(self, key: str, results: Iterable[tuple[str, Translation]]) -> None:
        """Insert (source, translation) pairs in one transaction. Existing rows are not overwritten."""
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        rows = [(text, result.text, result.problem, result.model_version, now) for text, result in results]
        with self.begin_shelf_write(key) as (database, shelf_row_id):
            # A multi-row INSERT, because executemany reacquires the GIL for every row.
            for chunk in iterate_chunks(rows):
                values = ",".join([f"({shelf_row_id}, ?, ?, ?, ?, ?)"] * len(chunk))
                database.execute(f"INSERT OR IGNORE INTO translations VALUES {values}", [*chain(*chunk)])

    def delete_translations(self, key: str, texts: Sequence[str]) -> int:
        """Delete the translations of `texts` from the shelf `key`, and return their number."""
        with self.begin_shelf_write(key) as (database, shelf_row_id):
            statement = "DELETE FROM translations WHERE shelf = ? AND source = ?"
            return database.executemany(statement, [(shelf_row_id, text) for text in texts]).rowcount

    def _select_rows(self, columns: str, key: str, texts: Sequence[str]) -> list[Any]:
        condition = f"shelf = {_SHELF_ID_QUERY} AND source IN ({','.join('?' * len(texts))})"
        query = f"SELECT {columns} FROM translations WHERE {condition}"
        with self.begin_transaction() as database:
            return database.execute(query, [key, *texts]).fetchall()
