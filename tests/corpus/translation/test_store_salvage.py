import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from mtcorpus import Translation, UserError, merge_store
from mtcorpus.translation.store import Store, get_store_path

pytestmark = pytest.mark.usefixtures("cache")
PAGE_SIZE = 4096
KEYS = [f'{{"engine": {{"type": "{name}"}}, "pair": ["ja", "en"], "snapshot": ""}}' for name in "ab"]


def read_rows(path):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT key, source, text, problem, made FROM translations JOIN shelves ON id = shelf"
        return set(database.execute(query))


def write_rows(store, key, indices):
    # Every 100th text needs overflow pages.
    texts = {f"文{index}": f"Line {index}. " * (4 if index % 100 else 900) for index in indices}
    store.write_translations(key, [(source, Translation(text)) for source, text in texts.items()])


@pytest.fixture
def old_path(tmp_path):
    with Store(tmp_path / "old.sqlite") as store:
        for key in KEYS:
            write_rows(store, key, range(1500))
    return store.path


@pytest.mark.parametrize(
    ("pages", "min_share"), [([0], 1), ([1], 1), ([3], 0.98), ([20, 50, 80], 0.94), (slice(60, None), 0.3)]
)
def test_merge_saves_the_rows_outside_damaged_pages(old_path, capsys, pages, min_share):
    expected, content = read_rows(old_path), bytearray(old_path.read_bytes())
    if isinstance(pages, slice):
        del content[pages.start * PAGE_SIZE + 100 :]
    else:
        for page in pages:
            content[page * PAGE_SIZE : (page + 1) * PAGE_SIZE] = bytes(PAGE_SIZE)
    old_path.write_bytes(content)
    assert merge_store(old_path) == len(read_rows(get_store_path())) >= min_share * len(expected)
    assert read_rows(get_store_path()) <= expected
    assert old_path.read_bytes() == content
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(5))
def test_random_damage_adds_no_wrong_row(old_path, seed):
    expected, content, generator = read_rows(old_path), bytearray(old_path.read_bytes()), random.Random(seed)
    for start in generator.sample(range(4 * PAGE_SIZE, len(content), 512), 20):
        content[start : start + 512] = generator.randbytes(512)
    old_path.write_bytes(content)
    assert merge_store(old_path) > 0.75 * len(expected)
    assert read_rows(get_store_path()) <= expected


def test_merge_applies_the_log_and_restores_no_deleted_row(old_path, tmp_path):
    with Store(old_path) as store:
        with store.begin_transaction() as database:
            database.execute("PRAGMA secure_delete = OFF")
            database.execute("DELETE FROM translations WHERE shelf = 1")
        write_rows(store, KEYS[1], [9999])
        for suffix in "", "-wal":
            shutil.copyfile(f"{old_path}{suffix}", tmp_path / f"moved{suffix}")
    content = bytearray((tmp_path / "moved").read_bytes())
    content[-6 * PAGE_SIZE :] = bytes(6 * PAGE_SIZE)
    (tmp_path / "moved").write_bytes(content)
    merge_store(tmp_path / "moved")
    rows = read_rows(get_store_path())
    assert {row[0] for row in rows} == {KEYS[1]}
    assert "文9999" in {row[1] for row in rows}


def test_file_without_readable_rows_raises_user_error(tmp_path):
    (tmp_path / "noise").write_bytes(random.Random(0).randbytes(500 * PAGE_SIZE))
    with pytest.raises(UserError, match="No row is readable"):
        merge_store(tmp_path / "noise")
