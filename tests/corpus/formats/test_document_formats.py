"""docx, PDF, EPUB, TEI, subtitles and Project Gutenberg text, and the formats that are refused."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import documents
from support.documents import DOCUMENT_WRITERS, make_docx, make_word_paragraph, make_word_run

from mtcorpus import UserError, read_document

SENTENCES = [
    "The ferry left the island at dawn with Mr. Hale and a cargo of fish & chips for a café.",
    "Nobody on the quay had expected the weather to turn on that well-known stretch of water.",
    "“Is it far?” asked the boy, who had never seen the harbour master close the port before.",
]
PARAGRAPHS = ["Chapter One", *[" ".join(SENTENCES)] * 30]


@pytest.mark.parametrize("name", DOCUMENT_WRITERS)
def test_every_format_yields_the_same_sentences(write_file, name):
    path = write_file(name, DOCUMENT_WRITERS[name](PARAGRAPHS))
    assert read_document(path).sentences == ["Chapter One", *SENTENCES * 30]


@pytest.mark.parametrize("name", ["text.docx", "text.pdf", "text.epub", "tei.xml", "text.srt", "text.vtt"])
def test_content_takes_precedence_over_suffix(write_file, name):
    assert read_document(write_file("a.txt", DOCUMENT_WRITERS[name](SENTENCES)), "en").sentences == SENTENCES


@pytest.mark.parametrize("name", ["gutenberg.txt", "text.epub", "tei.xml"])
def test_title_and_author_are_read(write_file, name):
    work = read_document(write_file(name, DOCUMENT_WRITERS[name](SENTENCES)))
    assert (work.title, work.author) == ("Tides", "Hale, Zoë" if name == "tei.xml" else "Zoë Hale")


def test_docx_changes_are_accepted_and_non_text_is_dropped(write_file):
    box = f"<w:txbxContent>{make_word_paragraph('A box.')}</w:txbxContent>"
    body = f"""
        <w:p><w:pPr><w:tabs><w:tab/></w:tabs><w:rPr><w:del/></w:rPr></w:pPr>{make_word_run("It was ")}
          <w:del><w:r><w:delText>hot</w:delText></w:r></w:del><w:ins>{make_word_run("co")}</w:ins></w:p>
        <w:p>{make_word_run("ld")}<w:r><w:pict>{box}</w:pict><w:Fallback>{box}</w:Fallback></w:r>
          <w:r><w:instrText>PAGEREF x</w:instrText><w:tab/></w:r>
          <w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
          <w:moveFrom>{make_word_run("moved")}</w:moveFrom>{make_word_run("today.")}</w:p>
        <w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{make_word_paragraph("Deleted row")}</w:tc></w:tr></w:tbl>
        {documents.make_word_table([["Fish", "Chips"]])}"""
    sentences = read_document(write_file("a.docx", make_docx(body)), "en").sentences
    assert sentences == ["It was cold today.", "A box.", "Fish", "Chips"]


def test_pdf_hyphens_are_resolved_by_vocabulary(write_file):
    lines = [
        "The harbour is known well to all, and the old har-",
        "bour master sailed out on a well-",
        "known boat.",
    ]
    assert read_document(write_file("a.pdf", documents.make_pdf(lines)), "en").sentences == [
        "The harbour is known well to all, and the old harbour master sailed out on a well-known boat."
    ]


def test_tei_editorial_markup_is_resolved(write_file):
    body = """<div><head>I</head><p>It <choice><sic>wsa</sic><corr>was</corr></choice> a har-
        <lb break="no"/>bour<note>A note.</note> -he said-
        for <pb n="2"/><fw>TIDES</fw>boats.</p><lg><l>One line</l><l>and two</l></lg></div>"""
    sentences = read_document(write_file("a.xml", documents.make_tei(body)), "en").sentences
    assert sentences == ["I", "It was a harbour -he said- for boats.", "One line", "and two"]


def test_epub_notes_are_dropped(write_file):
    chapter = '<p>Tides<a epub:type="noteref">1</a> turn.</p><aside epub:type="footnote">A note.</aside>'
    assert read_document(write_file("a.epub", documents.make_epub([chapter])), "en").sentences == [
        "Tides turn."
    ]


def test_subtitle_markup_is_dropped_and_speakers_are_separated(write_file):
    webvtt = (
        "WEBVTT\n\nNOTE a comment\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>I <i>never</i>\n\n"
        "NOTE another\n\nnext\n00:02.000 --> 00:03.000\nsaid fish &amp; chips\n<v Bo>You did.\n"
    )
    assert read_document(write_file("a.vtt", webvtt), "en").sentences == [
        "I never said fish & chips",
        "You did.",
    ]
    subrip = "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}- In what year\n- It was\n1984\n\n"
    subrip += "2\n00:00:02,000 --> 00:00:03,000\nor so.\n[door shuts]\n"
    path = write_file("a.srt", subrip.replace("\n", "\r\n"), "utf-16")
    assert read_document(path, "en").sentences == ["In what year", "It was 1984 or so.", "[door shuts]"]


ENCRYPTION = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/c%200.xhtml"/></encryption>'}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", r"{\rtf1\ansi Hello}", "RTF"),
        ("a.txt", "<feed><entry>Hello</entry></feed>", "root element <feed>"),
        ("a.xml", '<?xml version="1.0"?><!-- a --><w:doc>', "root element <doc>"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Microsoft Office"),
        ("a.odt", documents.make_zip({"content.xml": ""}), "OpenDocument"),
        ("a.txt", '[{"text": "Hello"}]', "JSON"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "image/png"),
        ("a.pdf", documents.make_pdf([]), "scan"),
        ("a.pdf", "%PDF-1.4 truncated", "corrupt"),
        ("a.epub", documents.make_epub(["x"], ENCRYPTION), "DRM"),
        ("a.docx", documents.make_zip({"word/document.xml": ""}), "lacks the part"),
        ("a.srt", "No cues.", "no timing line"),
        ("a.xml", documents.make_tei("<div>" * 300 + "</div>" * 300), "nesting limit of 256"),
        ("a.xml", '<!DOCTYPE TEI [<!ENTITY a "b">]>' + documents.make_tei("&a;"), "XML entities"),
        ("a.md", "First.\n\n" + ">" * 60 + " Deep.", "nesting limit of 50"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unsupported_or_invalid_file_is_refused_by_name(write_file, name, content, message):
    with pytest.raises(UserError, match=message):
        read_document(write_file(name, content), "en")


def test_nesting_below_the_limit_is_read(write_file):
    assert read_document(write_file("a.md", ">" * 49 + " Deep."), "en").sentences == ["Deep."]
    path = write_file("a.xml", documents.make_tei("<div>" * 250 + "Deep." + "</div>" * 250))
    assert read_document(path, "en").sentences == ["Deep."]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(name=st.sampled_from(list(DOCUMENT_WRITERS)), position=st.floats(0, 1), patch=st.binary(max_size=4))
def test_corrupt_file_is_read_or_raises_user_error(tmp_path_factory, name, position, patch):
    content = DOCUMENT_WRITERS[name](SENTENCES)
    data = content if isinstance(content, bytes) else content.encode()
    index = int(position * len(data))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(data[:index] + patch + data[index + 4 :])
    try:
        sentences = read_document(path, "en").sentences
    except UserError:
        return
    assert all(sentence == sentence.strip() != "" for sentence in sentences)


def test_real_pdf_has_no_page_numbers(shared):
    sentences = read_document(shared / "data/formats/sample-files/pdflatex-4-pages.pdf").sentences
    assert len(sentences) == 230
    assert not any(character.isdigit() for character in "".join(sentences))
