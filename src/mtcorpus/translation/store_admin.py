"""Store administration: listing, export, merge, and deletion of unusable translations."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.common.paths import write_atomically
from mtcorpus.engines.base import compute_digest
from mtcorpus.translation.store import Store, check_format, get_store_path
from mtcorpus.translation.store_salvage import open_pages

# A usable translation replaces an unusable one. Other existing rows stay, because datasets depend on them.
_MERGE_STATEMENT = """
INSERT INTO translations VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (shelf, source) DO UPDATE
SET (text, problem, model_version, made) = (excluded.text, NULL, excluded.model_version, excluded.made)
WHERE excluded.problem IS NULL AND excluded.text != '' AND (problem IS NOT NULL OR text = '')
"""
_IS_UNUSABLE = "(problem IS NOT NULL OR text = '')"
_ROWS_PER_TRANSACTION = 10_000


@dataclass(frozen=True)
class Shelf:
    """Summary of one engine's translations for one language pair and snapshot.

    Attributes:
        id: The id that `shelves` arguments and `--shelf` accept.
        engine: The engine settings that determine its output.
        source_lang: BCP 47 tag of the source language.
        target_lang: BCP 47 tag of the target language.
        snapshot: The engine's `snapshot` setting, or an empty string.
        translations: Number of stored translations.
        unusable: Number of those that are blank or have a problem.
        first_made: Creation time of the oldest translation, in ISO 8601 UTC.
        last_made: Creation time of the newest translation, in ISO 8601 UTC.
    """

    id: str
    engine: dict[str, Any]
    source_lang: str
    target_lang: str
    snapshot: str
    translations: int
    unusable: int
    first_made: str
    last_made: str


def get_shelf_id(key: str) -> str:
    return compute_digest(key)[:8]


def list_store() -> list[Shelf]:
    """List the contents of the translation store.

    Returns:
        One Shelf per engine, language pair and snapshot that has translations.
    """
    query = f"""
        SELECT key, count(*), sum({_IS_UNUSABLE}), min(made), max(made)
        FROM translations JOIN shelves ON id = shelf GROUP BY shelf
    """
    with Store() as store, store.begin_transaction() as database:
        rows = database.execute(query).fetchall()
    shelves = []
    for key, *stats in rows:
        fields = json.loads(key)
        source, target = fields["pair"]
        shelves.append(Shelf(get_shelf_id(key), fields["engine"], source, target, fields["snapshot"], *stats))
    return shelves


def export_store(path: str | Path, shelves: Sequence[str] = ()) -> int:
    """Copy translations and their source texts to a new SQLite file.

    Args:
        path: The file to create.
        shelves: Ids of the shelves to export, from `list_store`. Empty selects all.

    Returns:
        The number of translations written.

    Raises:
        UserError: `path` exists, or a shelf id is unknown.
    """
    path = Path(path)
    if path.exists():
        raise UserError(f"{path} already exists and may contain translations. Choose another path.")
    with (
        Store() as store,
        store.begin_transaction() as source,
        write_atomically(path) as temporary_path,
        Store(temporary_path) as exported,
    ):
        row_count = _copy_shelves(source, _select_shelves(source, shelves), exported)
        with exported.begin_transaction() as database:
            # Without a write-ahead log, the export is one file that opens in a read-only directory.
            database.execute("PRAGMA journal_mode = DELETE")
    return row_count


def merge_store(path: str | Path) -> int:
    """Add exported translations to the store. Existing usable translations are not replaced.

    Args:
        path: A file written by `export_store`, or a store. Of a damaged file, the readable rows are added.

    Returns:
        The number of translations that were added or that replaced an unusable one.

    Raises:
        UserError: `path` is missing, is not a store, has a newer format version, or has no readable row.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(f"There is no file {path}. Pass a file written by `mtcorpus store export`.")
    if path.resolve() == get_store_path().resolve():
        return 0
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source:
            check_format(source, path)
            if source.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("PRAGMA quick_check failed")
            shelves = _select_shelves(source, ())
            if not all(map(_is_valid_key, shelves.values())):
                raise sqlite3.DatabaseError("a shelf key has no valid engine, pair or snapshot")
            with Store() as store:
                return _copy_shelves(source, shelves, store)
    except sqlite3.DatabaseError as error:
        return _merge_readable_rows(path, str(error))


def _merge_readable_rows(path: Path, cause: str) -> int:
    added_count = readable_count = 0
    with open_pages(path) as pages, Store() as store:
        shelves = {row_id: key for row_id, key in pages.read_shelves().items() if _is_valid_key(key)}
        rows = (row for row in pages.iter_translations() if row[0] in shelves)
        while batch := list(islice(rows, _ROWS_PER_TRANSACTION)):
            readable_count += len(batch)
            for row_id in {row[0] for row in batch}:
                shelf_rows = (row[1:] for row in batch if row[0] == row_id)
                added_count += _merge_rows(store, shelves[row_id], shelf_rows)
    if not readable_count:
        raise UserError(f"{path} is damaged, or is not a translation store: {cause}. No row is readable.")
    print_note(
        f"{path} is damaged ({cause}), and {readable_count:,} translations are readable. "
        "A build requests any others again."
    )
    return added_count


def retry_problems(shelves: Sequence[str] = ()) -> int:
    """Delete blank translations and those with a problem, so that the next build requests them again.

    Args:
        shelves: Ids of the shelves to process, from `list_store`. Empty selects all.

    Returns:
        The number of translations deleted.

    Raises:
        UserError: A shelf id is unknown.
    """
    with Store() as store, store.begin_transaction() as database:
        statement = f"DELETE FROM translations WHERE shelf = ? AND {_IS_UNUSABLE}"
        row_ids = _select_shelves(database, shelves)
        return sum(database.execute(statement, [row_id]).rowcount for row_id in row_ids)


def _select_shelves(database: sqlite3.Connection, ids: Sequence[str]) -> dict[int, str]:
    """Return shelf keys by row id, for the shelves in `ids`, or for all shelves if `ids` is empty."""
    keys: dict[int, str] = dict(database.execute("SELECT id, CAST(key AS TEXT) FROM shelves"))
    known_ids = [get_shelf_id(key) for key in keys.values()]
    for requested_id in ids:
        if requested_id not in known_ids:
            hint = suggest_name(requested_id, known_ids) if known_ids else "It is empty."
            raise UserError(f"The store has no shelf '{requested_id}'. {hint}")
    return {row_id: key for row_id, key in keys.items() if not ids or get_shelf_id(key) in ids}


def _is_valid_key(key: str) -> bool:
    try:
        match json.loads(key):
            case {"engine": dict(), "pair": [str(), str()], "snapshot": str()}:
                return True
    except ValueError:
        pass
    return False


def _copy_shelves(source: sqlite3.Connection, shelves: dict[int, str], target: Store) -> int:
    row_count = 0
    for row_id, key in shelves.items():
        query = "SELECT source, text, problem, model_version, made FROM translations WHERE shelf = ?"
        cursor = source.execute(query, [row_id])
        # Short transactions, so that a concurrent build is never blocked for long.
        while rows := cursor.fetchmany(_ROWS_PER_TRANSACTION):
            row_count += _merge_rows(target, key, rows)
    return row_count


def _merge_rows(target: Store, key: str, rows: Iterable[Sequence[Any]]) -> int:
    with target.begin_shelf_write(key) as (database, row_id):
        return database.executemany(_MERGE_STATEMENT, [(row_id, *row) for row in rows]).rowcount
