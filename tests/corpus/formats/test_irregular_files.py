"""Files that were edited, translated or exported carelessly are read correctly or refused."""

import os

import pytest
from support.documents import make_docx, make_word_table
from support.tables import format_csv

from mtcorpus import UserError, read_document
from mtcorpus.formats.directory import list_files

ENGLISH = ["The mill stood by the river.", "Nobody had worked there since the flood of that winter."]
SPANISH = ["El molino estaba junto al río.", "Nadie trabajaba allí desde la riada de aquel invierno."]
PAIRS = list(zip(SPANISH, ENGLISH, strict=True))
FIRST_CUE = "1\n00:00:01,000 --> 00:00:02,000\nThe mill stood\n\n"


@pytest.mark.parametrize(
    "timing",
    [
        "2\n00:00:03,000 -> 00:00:04,000",
        "2\n00: 00: 03,000 -> 00: 00: 04,000",
        "2\n00：00：03，000 - > 00：00：04，000",
        "2\n00:00:03:000 --> 00:00:04:000",
        "\ufeff1\n00:00:03,000 --> 00:00:04,000",
    ],
)
def test_irregular_timing_line_is_not_text(write_file, timing):
    path = write_file("a.srt", f"{FIRST_CUE}{timing}\nby the river.\n")
    assert read_document(path, "en").sentences == ENGLISH[:1]


def test_incomplete_timing_line_is_refused(write_file):
    with pytest.raises(UserError, match="has the timing line '00:00:03,000 -->'"):
        read_document(write_file("a.srt", f"{FIRST_CUE}2\n00:00:03,000 -->\nby the river.\n"), "en")


@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
def test_double_spaced_subtitles_yield_the_same_text(write_file, header):
    markup = f"{header}{FIRST_CUE}2\n00:00:03,000 --> 00:00:04,000\nby the river.\n".replace("\n", "\n\n")
    assert read_document(write_file("a.txt", markup), "en").sentences == ENGLISH[:1]


def test_unnumbered_subtitles_are_detected_and_angle_brackets_stay_text(write_file):
    path = write_file("a.txt", "00:00:01,000 --> 00:00:02,000\n{y:i}Since 2 <3 and 5 > 4, we won.\n")
    assert read_document(path, "en").sentences == ["Since 2 <3 and 5 > 4, we won."]


@pytest.mark.parametrize(
    ("name", "markup", "format_name"),
    [
        ("a.txt", "0:00:00.000,0:00:02.000\nHello.\n", "SubViewer"),
        ("a.txt", "{0}{25}Hello.\n{30}{60}Goodbye.\n", "MicroDVD"),
        ("a.txt", "[0][9]Hello.\n[10][19]Goodbye.\n", "MPL2"),
        ("a.lrc", "[00:01.00]Hello.\n", "LRC"),
    ],
)
def test_other_subtitle_formats_are_refused(write_file, name, markup, format_name):
    with pytest.raises(UserError, match=f"unsupported format: .*{format_name}"):
        read_document(write_file(name, markup), "en")


def test_multi_byte_text_with_an_invalid_pair_is_refused_without_a_language(write_file):
    line = "오늘은 날씨가 좋아서 공원에 갔습니다. 내일은 비가 온다고 합니다.\n".encode("cp949")
    with pytest.raises(UserError, match="specify the encoding"):
        read_document(write_file("a.txt", line * 9 + b"\xc9 " + line))


@pytest.mark.parametrize(("charset", "encoding"), [("ISO-8859-15",) * 2, ("iso-8859-1", "cp1252")])
def test_web_page_is_decoded_as_declared_without_hidden_text(write_file, charset, encoding):
    body = '<p style="display: none">Caché.</p><select><option>Un</select><p>Le cœur coûte 5 €.</p>'
    path = write_file("a.html", f'<html><meta charset="{charset}">{body}</html>', encoding)
    assert read_document(path, "fr").sentences == ["Le cœur coûte 5 €."]


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.txt", "\t")])
def test_side_of_a_headerless_table_is_selected_by_language(write_file, name, delimiter):
    path = write_file(name, format_csv(PAIRS, delimiter))
    assert [read_document(path, lang).sentences for lang in ("es", "en")] == [SPANISH, ENGLISH]


def test_unknown_header_of_a_spreadsheet_is_not_data(write_file):
    with pytest.raises(UserError, match="Give it a header"):
        read_document(write_file("a.csv", format_csv([("Quelle", "Ziel"), *PAIRS])), "en")


def test_st_and_tt_are_roles_not_languages(write_file):
    path = write_file("a.docx", make_docx(make_word_table([("ST", "TT"), *PAIRS])))
    assert read_document(path, "en").sentences == ENGLISH


def test_word_table_of_several_translations_is_not_read_as_prose(write_file):
    rows = [("Source", "A", "B"), *zip(SPANISH, ENGLISH, ENGLISH, strict=True)]
    with pytest.raises(UserError, match="over two columns of text"):
        read_document(write_file("a.docx", make_docx(make_word_table(rows))), "es")


def test_hidden_files_of_windows_are_not_listed(write_file, tmp_path):
    for name in ("Thumbs.db", "desktop.ini", "a.txt"):
        write_file(name, "text")
    assert list(map(str, list_files(tmp_path))) == ["a.txt"]


def test_extract_writes_utf8_to_a_pipe_in_any_locale(write_file, command):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    process = command(
        "mtcorpus", "extract", write_file("a.txt", "雨が降った。"), "--lang=ja", env=environment
    )
    assert process.stdout == "雨が降った。\n"
