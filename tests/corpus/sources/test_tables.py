"""The `table` and `huggingface` sources."""

import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.tables import format_csv

from mtcorpus import UserError
from mtcorpus.sources.huggingface import HuggingFace
from mtcorpus.sources.table import Table

HEADER = ["source", "deepl", "work"]
ROWS = [["Él llegó, y sonrió.", '"Where?" he asked; twice.', "a"], ["Mañana será otro día.", "None", "b"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read_rows(source, lang="es"):
    return [
        [sentence, *(texts[index] for texts in work.translations.values()), work.id]
        for work in source.works(lang)
        for index, sentence in enumerate(work.sentences)
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", format_csv([HEADER, *ROWS])),
        ("t.CSV", "sep=;\r\n" + format_csv([[" Source", "deepl", "Doc ID"], *ROWS], ";")),
        ("t.csv", format_csv([["Export, March"], [], HEADER, ROWS[0], ["", "", ""], HEADER, ROWS[1]])),
        ("t.csv", format_csv([["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))])),
        ("t.tsv", format_csv([HEADER, *ROWS], "\t")),
        ("t.tsv", format_csv([HEADER, *ROWS], "\t", quoting=csv.QUOTE_ALL)),
        ("t.txt", "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS])),
        ("t.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("t.json", json.dumps(RECORDS, indent=2)),
    ],
)
def test_text_table_variants_yield_same_rows(write_file, name, text):
    assert read_rows(Table(path=write_file(name, text))) == ROWS


def test_parquet_and_xlsx_yield_same_rows(tmp_path):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "t.parquet")
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in [["Export"], [], HEADER, *ROWS]:
        sheet.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert read_rows(Table(path=tmp_path / "t.parquet")) == read_rows(Table(path=tmp_path / "t.xlsx")) == ROWS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "sorce,deepl\na,b\n", "no column 'source'.*Did you mean 'sorce'"),
        ("t.csv", "source,deepl\na,b\nc,d, e\n", "row 3, has 3 cells under a header of 2"),
        ("t.csv", 'source,deepl\na,"b\nc,d\n', "line 2: .*quotation mark"),
        ("t.csv", "source,deepl,deepl\na,b,c\n", "two columns named 'deepl'"),
        ("t.jsonl", '{"source": "a"}\n{"source": }\n', "line 2"),
        ("t.json", "[" * 100_000, "not a table in JSON"),
        ("t.parquet", "source\n", "cannot be read as Parquet"),
        ("t.xlsx", "source\n", "not a zip file"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_table_raises_user_error(write_file, name, text, message):
    with pytest.raises(UserError, match=message):
        list(Table(path=write_file(name, text)).works("es"))


def test_metadata_columns_group_rows_into_works(write_file):
    text = "line,by,book,split\nOne. Two.,Ana,Tides,dev\nThree.,Bo,Tides,test\nFour.,ANA,tides ,dev\n"
    keys = {"source_column": "line", "author_column": "by", "work_column": "book"}
    works = Table(path=write_file("t.csv", text), documents=True, **keys).works("en")
    assert [(work.id, work.author, work.published_split, work.sentences) for work in works] == [
        ("Tides/Ana/validation", "Ana", "validation", ["One.", "Two.", "Four."]),
        ("Tides/Bo/test", "Bo", "test", ["Three."]),
    ]


def test_huggingface_source_reads_current_nested_columns(tmp_path):
    def write_dataset(english):
        records = [{"translation": {"de": "Eins.", "en": english}, "work": "a"}]
        pq.write_table(pa.Table.from_pylist(records), tmp_path / "train.parquet")

    for english in ("One.", "Won."):
        write_dataset(english)
        assert read_rows(HuggingFace(dataset=str(tmp_path)), "de") == [["Eins.", english, "a"]]
    with pytest.raises(UserError, match="Check 'dataset', 'config' and 'split'"):
        HuggingFace(dataset=str(tmp_path), split="test").works("de")
