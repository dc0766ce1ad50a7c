"""Decoding, and reading text, Markdown and HTML documents."""

import json
import textwrap
import zipfile

import pytest

from mtcorpus import UserError, read_document
from mtcorpus.formats.plain_text import read_lines, read_text

SPANISH = "El niño comió piña. ¿Dónde está la estación?\nÉl llegó tarde a la reunión.\n"
JAPANESE = "雨が降っていたので、傘を持って駅まで歩いた。\n電車はもう出たあとだった。\n"
RUSSIAN = "Шёл дождь, и мы пошли на станцию пешком.\nПоезд уже ушёл.\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(SPANISH, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        *[(JAPANESE, encoding) for encoding in ("cp932", "euc_jp", "utf-16-le")],
        *[(RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r")],
    ],
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_common_encodings_and_line_endings_decode_to_same_text(write_file, text, encoding, line_ending):
    assert read_text(write_file("a.txt", text.replace("\n", line_ending), encoding)) == text


def test_utf8_with_invalid_byte_raises_user_error(write_file):
    with pytest.raises(UserError, match="line 5, is not valid utf-8"):
        read_text(
            write_file("a.txt", SPANISH.encode() * 2 + b"caf\xe9 solo\n" + SPANISH.encode()), encoding="utf-8"
        )


def test_read_lines_splits_only_on_line_feed(write_file):
    path = write_file("a.txt", "one\u2028more\x0cand\x85so\ron\r\n\nthree\n")
    assert read_lines(path) == ["one\u2028more\x0cand\x85so\ron", "", "three"]


def test_only_hard_wrapped_lines_are_joined(write_file):
    sentences = [
        "The ferry left the island at dawn with Mr. Hale and a cargo of salted fish on board.",
        "Nobody on the quay had expected the weather to turn as quickly as it did that morning.",
        "By noon the harbour master had closed the port and sent the smaller boats home.",
    ]
    wrapped = "Chapter One\n\n" + textwrap.fill(" ".join(sentences), 50)
    assert read_document(write_file("a.txt", wrapped)).sentences == ["Chapter One", *sentences]
    lines = ["A heading without a stop", *sentences]
    assert read_document(write_file("b.txt", "\n".join(lines))).sentences == lines


def test_markdown_yields_metadata_and_prose(write_file):
    text = "---\ntitle: Tides\nauthor: Zoë\n---\n"
    text += "# Start\n\nIt *rained*\n[all](x) day. So.\n\n```\ncode\n```\n- Item"
    work = read_document(write_file("a.md", text))
    assert (work.title, work.author) == ("Tides", "Zoë")
    assert work.sentences == ["Start", "It rained all day.", "So.", "Item"]


def test_html_yields_metadata_and_visible_text(write_file):
    page = (
        "<title>Tides</title><meta name=Author content=Zoë><style>p {}</style><nav>Home</nav><!-- note -->"
        "<h1>Start</h1><p>Fish&nbsp;&amp; <b>chi</b>ps\nwere sold.<br>Next<script>x()</script><p>日本\n語"
    )
    work = read_document(write_file("a.HTML", page), "en")
    assert (work.title, work.author) == ("Tides", "Zoë")
    assert work.sentences == ["Start", "Fish & chips were sold.", "Next", "日本語"]
    assert read_document(write_file("deep.html", "<div>" * 3000 + "Deep."), "en").sentences == ["Deep."]


def test_japanese_title_brackets_are_not_parsed_as_ruby(write_file):
    assert read_document(write_file("a.txt", "彼は《夜の歌》を弾いた。")).sentences == [
        "彼は《夜の歌》を弾いた。"
    ]


def test_oversized_corrupt_or_missing_file_raises_user_error(write_file, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a" * (4 << 20))
    with write_file("huge.txt", "").open("wb") as file:
        file.truncate(65 << 20)
    write_file("entities.xhtml", '<!DOCTYPE html [<!ENTITY a "aaaa">]><p>&a;</p>')
    write_file("broken.zip", "not an archive")
    expected_messages = {
        "bomb.zip": "times its own size",
        "huge.txt": "over the limit of 64 MB",
        "entities.xhtml": "XML entities",
        "broken.zip": "not a zip file",
        "absent.txt": "no file",
    }
    for name, message in expected_messages.items():
        with pytest.raises(UserError, match=message):
            read_document(tmp_path / name)


def test_extract_prints_json(command, write_file):
    stdout = command("mtcorpus", "extract", write_file("雨.txt", JAPANESE, "cp932"), "--json").stdout
    assert json.loads(stdout) == {"title": "雨", "author": "", "sentences": JAPANESE.split()}


def test_language_restricts_the_encoding(write_file):
    assert read_document(write_file("a.txt", "Perché no? Così è.", "cp1252"), "it").sentences == [
        "Perché no?",
        "Così è.",
    ]
    with pytest.raises(UserError, match="any encoding of the language 'ja'"):
        read_document(write_file("a.txt", JAPANESE.encode("cp932") + b"\xeb\x81\n"), "ja")


def test_explicit_encoding_overrides_detection(command, write_file):
    path = write_file("a.txt", "Größe zählt.", "cp850")
    assert (
        command("mtcorpus", "extract", path, "--lang", "de", "--encoding", "cp850").stdout == "Größe zählt.\n"
    )
    with pytest.raises(UserError, match="'ansi-9' is not an encoding"):
        read_document(path, "de", "ansi-9")


def test_wrong_script_or_undetected_language_raises_user_error(write_file):
    with pytest.raises(UserError, match="not in the script of Spanish"):
        read_document(write_file("a.txt", RUSSIAN), "es")
    with pytest.raises(UserError, match="--lang"):
        read_document(write_file("a.txt", "Ok. 12."))


def test_line_break_after_hyphen_is_removed_unless_the_hyphen_is_suspended(write_file):
    lines = [
        "The harbour master of that island was a well-",
        "known man, and he had served in both the pre-",
        "and post-war fleets.",
    ]
    assert read_document(write_file("a.txt", "\n".join(lines))).sentences == [
        "The harbour master of that island was a well-known man, "
        "and he had served in both the pre- and post-war fleets."
    ]


@pytest.mark.parametrize(
    ("lang", "sentence"), [("de", "Die Ärzte überqueren die große Brücke."), ("ru", "Врачи идут через мост.")]
)
def test_utf8_with_a_stray_byte_is_refused(write_file, lang, sentence):
    line = f"{sentence}\n".encode()
    with pytest.raises(UserError, match="line 4"):
        read_document(write_file("a.txt", 3 * line + b"\x92" + line), lang)
