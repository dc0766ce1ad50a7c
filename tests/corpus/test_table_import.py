"""Tables as people keep them: several sheets, merged cells, review columns, long and multilingual layouts."""

import json

import openpyxl
import pytest
from support.tables import format_csv

from mtcorpus import UserError, import_translations
from mtcorpus.sources.huggingface import HuggingFace
from mtcorpus.sources.table import Table

DAYS = range(2, 10)
SOURCES = [f"Llovió durante {day} días en el pueblo." for day in DAYS]
FIRST = [f"It rained for {day} days in the village." for day in DAYS]
SECOND = [f"There were {day} days of rain in the town." for day in DAYS]
FRENCH = [f"Il a plu pendant {day} jours dans le village." for day in DAYS]


def list_rows(columns):
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


@pytest.fixture
def write_workbook(tmp_path):
    def write_file(sheets, edit_sheet=None):
        workbook = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit_sheet:
            edit_sheet(sheet)
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return write_file


@pytest.fixture
def import_columns(tmp_path):
    """Import a path, or a CSV file of the given columns. Return the engines' columns of `parallel`."""

    def import_table(table, **options):
        if isinstance(table, dict):
            (tmp_path / "t.csv").write_text(format_csv(list_rows(table), ","), encoding="utf-8")
            table = tmp_path / "t.csv"
        dataset = import_translations(table, tmp_path / "out", **options)
        rows = dataset.parallel().sort_by("id")
        return {label: rows[label].to_pylist() for label in dataset.engines}

    return import_table


def test_sheets_with_the_header_are_concatenated(write_workbook, import_columns, capsys):
    sheets = {
        "About": [["Source", "A newspaper"]],
        "One": list_rows({"source": SOURCES[:4], "a": FIRST[:4]}),
        "Two": [["Second part"], *list_rows({"A": FIRST[4:], "Source": SOURCES[4:]})],
    }
    assert import_columns(write_workbook(sheets)) == {"a": FIRST}
    assert "skipped the sheet 'About'" in capsys.readouterr().err


@pytest.mark.parametrize("names", [("a", "b"), ("translation", "translation")])
def test_sheets_that_repeat_the_sources_are_engines(names, write_workbook, import_columns):
    sheets = {
        "a": list_rows({"source": SOURCES, names[0]: FIRST}),
        "b": list_rows({"source": SOURCES[::-1], names[1]: SECOND[::-1]}),
    }
    assert import_columns(write_workbook(sheets)) == {"a": FIRST, "b": SECOND}


def test_merged_cells_fill_works_but_not_translations(write_workbook):
    def merge_cells(sheet):
        for cells in "A1:C1", "A3:A6", "A7:A10", "C3:C4":
            sheet.merge_cells(cells)

    rows = [["Title"], *list_rows({"story": "wwwwxxxx", "source": SOURCES, "a": FIRST})]
    works = list(Table(path=write_workbook({"t": rows}, merge_cells), work_column="story").works("es"))
    assert [(work.id, work.sentences) for work in works] == [("w", SOURCES[:4]), ("x", SOURCES[4:])]
    assert works[0].translations["a"] == [FIRST[0], "", *FIRST[2:4]]


@pytest.mark.parametrize("is_workbook", [True, False])
def test_error_values_are_empty_and_escapes_are_decoded(is_workbook, write_workbook, import_columns):
    cells = ["#N/A", "#ERROR!", "Loading...", "It rained_x000D_\nall week.", "#1 is rain.", *FIRST[5:]]
    columns = {"source": [*SOURCES, "Cargando..."], "a": [*cells, "Loading..."]}
    actual = import_columns(write_workbook({"t": list_rows(columns)}) if is_workbook else columns)
    assert actual == {"a": [None, None, None, "It rained all week.", *cells[4:], "Loading..."]}


def test_only_cells_with_values_count_towards_the_sheet_limit(write_workbook, import_columns):
    def style_last_cell(sheet):
        sheet["XFD1000000"].number_format = "0.00"

    sheets = {"t": list_rows({"source": SOURCES, "a": FIRST})}
    assert import_columns(write_workbook(sheets, style_last_cell)) == {"a": FIRST}
    with pytest.raises(UserError, match="over the limit"):
        import_columns(write_workbook(sheets, lambda sheet: sheet.cell(5000, 5000, "x")))


def test_review_columns_are_not_engines(import_columns):
    columns = {
        "source": SOURCES,
        "Microsoft Translator": FIRST,
        "which is better": ["The first is better.", "Both are fine."] * 4,
        "Reviewer comments": [f"Check word {day} again." for day in DAYS],
        "Translator": [f"Person {day}" for day in DAYS],
        "stage": ["In review"] * 8,
    }
    assert import_columns(columns) == {"Microsoft Translator": FIRST}


def test_long_table_gets_one_column_per_engine(import_columns):
    columns = {
        "System": ["a"] * 7 + ["A "] + ["b"] * 7,
        "source": SOURCES + SOURCES[:0:-1],
        "MT": FIRST + SECOND[:0:-1],
        "score": range(15),
    }
    assert import_columns(columns) == {"a": FIRST, "b": [None, *SECOND[1:]]}


def test_column_of_translations_may_be_named_system(import_columns):
    assert import_columns({"source": SOURCES, "system": FIRST, "mt": SECOND}) == {
        "system": FIRST,
        "mt": SECOND,
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"source": SOURCES * 2, "Target language": ["English"] * 8 + ["fr"] * 8, "a": FIRST + FRENCH},
        {"source": SOURCES * 2, "lp": ["es-en"] * 8 + ["es-fr"] * 8, "a": FIRST + FRENCH},
        {"source": SOURCES, "b": FIRST, "a": FRENCH},
    ],
)
def test_one_of_several_target_languages_must_be_selected(columns, import_columns):
    with pytest.raises(UserError, match="--target-lang"):
        import_columns(columns)
    assert import_columns(columns, target_lang="French") == {"a": FRENCH}


def test_local_huggingface_csv_keeps_null_words_in_a_bracketed_directory(tmp_path):
    (directory := tmp_path / "rows [old]").mkdir()
    (directory / "train.csv").write_text("source,a\nNinguno,None\nNulo,null\nNada,\n")
    [work] = HuggingFace(dataset=str(directory)).works("es")
    assert work.translations == {"a": ["None", "null", ""]}


@pytest.mark.parametrize("name", ["Original", "Spanish", "Source (es)"])
def test_source_column_named_by_role_or_language_keeps_every_engine(import_columns, name):
    engines = {"Translation": FIRST, "Language Weaver": SECOND}
    assert import_columns({name: SOURCES, **engines}, source_lang="es") == engines


def test_long_table_with_an_original_column_keeps_its_labels(import_columns):
    table = {"Original": SOURCES * 2, "engine": [*"a" * 8, *"b" * 8], "translation": FIRST + SECOND}
    assert import_columns(table) == {"a": FIRST, "b": SECOND}


def test_workbook_without_a_header_is_a_bitext(import_columns, write_workbook):
    assert import_columns(write_workbook({"s": zip(SOURCES, FIRST, strict=True)})) == {"t": FIRST}


def test_unnamed_column_is_reported(import_columns, capsys):
    assert import_columns({"source": SOURCES, "a": FIRST, "": SECOND}) == {"a": FIRST}
    assert "skipped column(s) 3" in capsys.readouterr().err


def test_json_lists_are_columns_but_never_text(import_columns, write_file):
    table = {"source": SOURCES, "a": FIRST, "references": list(zip(FIRST, SECOND, strict=True))}
    assert import_columns(write_file("t.json", json.dumps(table))) == {"a": FIRST}


def test_languages_select_the_encoding_of_a_table(import_columns, write_file):
    path = write_file("t.csv", "source,a\nThe door is open.,Kapı açık.\nThank you.,Sağ ol.\n", "cp1254")
    assert import_columns(path, source_lang="en", target_lang="tr") == {"a": ["Kapı açık.", "Sağ ol."]}


def test_source_in_another_script_is_refused(import_columns):
    with pytest.raises(UserError, match="not in the script of Japanese"):
        import_columns({"source": SOURCES, "a": FIRST}, source_lang="ja")


def test_translation_file_cannot_replace_a_column(import_columns, write_file):
    with pytest.raises(UserError, match="already has a translation 'a'"):
        import_columns(
            {"source": SOURCES, "a": FIRST}, translations={"a": write_file("a", "\n".join(SECOND))}
        )
