"""Quoting and size limits of the table readers."""

import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tables import format_csv

from mtcorpus import UserError
from mtcorpus.formats.tables import read_columns


def test_quotation_marks_in_unquoted_tsv_are_literal(write_file):
    cells = ['"Start of a speech', 'and its end."', '"Whole."']
    path = write_file("t.tsv", "source\tmt\n" + "".join(f"s\t{cell}\n" for cell in cells))
    assert read_columns(path, ["source"])["mt"] == cells


CELLS = st.text('ab ,;\t|"\né', max_size=6).map(lambda text: f"x{text}")


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), delimiter=st.sampled_from(",;\t|"))
def test_csv_writer_output_round_trips(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(format_csv([("source", "mt"), *rows], delimiter).encode())
    assert list(zip(*read_columns(path, ["source"]).values(), strict=True)) == rows


def test_compressed_tables_are_size_limited(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", '<!DOCTYPE s [<!ENTITY a "aaaa">]><s>&a;</s>')
    with pytest.raises(UserError, match="XML entities"):
        read_columns(tmp_path / "t.xlsx", ["source"])
    monkeypatch.setattr("mtcorpus.formats.records.MAX_FILE_BYTES", 1 << 20)
    pq.write_table(pa.table({"source": ["a" * 1000] * 2000}), tmp_path / "t.parquet")
    with pytest.raises(UserError, match="unpacks to more than"):
        read_columns(tmp_path / "t.parquet", ["source"])
