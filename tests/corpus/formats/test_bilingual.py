"""XLIFF, TMX, PO and two-language tables."""

import pytest
from support import documents
from support.documents import BILINGUAL_WRITERS

from mtcorpus import UserError, read_document
from mtcorpus.formats.bilingual import read_bilingual

ENGLISH = ["The ferry left the island at dawn.", 'Nobody on the "quay" had expected rain & wind.']
GERMAN = ["Die Fähre verließ die Insel im Morgengrauen.", "Niemand am Kai hatte mit Regen gerechnet."]
PAIRS = list(zip(ENGLISH, GERMAN, strict=True))


def read_pairs(path, *langs):
    bitext = read_bilingual(path, *langs)
    return list(zip(bitext.sources, bitext.targets, strict=True))


@pytest.mark.parametrize("name", BILINGUAL_WRITERS)
def test_every_format_yields_the_same_segments(write_file, name):
    path = write_file(name, BILINGUAL_WRITERS[name](PAIRS))
    bitext = read_bilingual(path)
    assert (bitext.source_lang, bitext.target_lang, bitext.sources, bitext.targets) == (
        "en",
        "de",
        ENGLISH,
        GERMAN,
    )
    assert read_bilingual(path, "German").sources == GERMAN
    assert [read_document(path, lang).sentences for lang in ("en-GB", "de")] == [ENGLISH, GERMAN]
    for lang in (None, "fr"):
        with pytest.raises(UserError, match="is bilingual: 'en' into 'de'"):
            read_document(path, lang)
    with pytest.raises(UserError, match="translates 'en' into 'de'"):
        read_bilingual(path, "en", "fr")


def test_monolingual_file_is_not_bilingual(write_file):
    table = documents.make_docx(documents.make_word_table([ENGLISH, ENGLISH[::-1]]))
    assert read_bilingual(write_file("a.docx", table)) is None
    assert read_bilingual(write_file("a.txt", ENGLISH[0])) is None
    with pytest.raises(UserError, match="not one of two languages"):
        read_document(write_file("a.csv", "file,year\na.txt,1901\n"), "en")


def test_xliff_dialects_yield_only_segment_text(write_file):
    units = """
        <trans-unit><source>A <bpt>&lt;b></bpt>big<ept>&lt;/b></ept><x ctype="lb"/><g>boat</g></source>
          <target>Ein <mrk mtype="x-mq-tc" tctype="del">altes </mrk>Boot</target>
          <alt-trans><target>Ein Schiff</target></alt-trans></trans-unit>
        <group translate="no"><trans-unit><source>Skipped</source></trans-unit></group>
        <trans-unit><source>One. Two.</source>
          <seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>
          <target><mrk mtype="seg" mid="2"><mrk mtype="x-sdl-deleted">Drei.</mrk>Zwei.</mrk></target>
        </trans-unit>
        <trans-unit><source>{b&gt;New&lt;b}{1}</source>
          <target state="new">{b&gt;New&lt;b}{1}</target></trans-unit>"""
    path = write_file(
        "a.mxliff", documents.make_xliff_1(units, 'xmlns:m="http://www.memsource.com/mxlf/2.0"')
    )
    assert read_pairs(path) == [("A big boat", "Ein Boot"), ("One.", ""), ("Two.", "Zwei."), ("New", "")]


def test_xml_is_decoded_as_declared(write_file):
    markup = BILINGUAL_WRITERS["memory.tmx"](PAIRS)
    for encoding in ("UTF-16", "ISO-8859-1"):
        path = write_file("a.txt", f'<?xml version="1.0" encoding="{encoding}"?>{markup}', encoding)
        assert read_pairs(path) == PAIRS


def test_multilingual_tmx_requires_the_target_language(write_file):
    units = [{"en": "Yes", "de": "Ja", "fr": "Oui"}, {"en-US": "No", "fr-FR": "Non"}]
    path = write_file("a.tmx", documents.make_tmx(units))
    assert read_pairs(path, None, "fr") == [("Yes", "Oui"), ("No", "Non")]
    assert read_pairs(path, "fr", "de") == [("Oui", "Ja"), ("Non", "")]
    assert read_document(path, "en").sentences == ["Yes", "No"]
    with pytest.raises(UserError, match="has the languages en, "):
        read_bilingual(path, "en")


def test_po_plurals_are_read_and_fuzzy_translations_are_not(write_file):
    entries = (
        '#, fuzzy\nmsgid "Open"\nmsgstr "Schließen"\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n\n'
        'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"\n'
    )
    text = documents.make_po([("Press <b><Enter></b>", "Drücke <b><Enter></b>")]) + entries
    expected = [("Press <Enter>", "Drücke <Enter>"), ("Open", ""), ("file", "Datei"), ("files", "Dateien")]
    for encoding in ("cp1252", "utf-8-sig"):
        assert read_pairs(write_file("a.po", text.replace("UTF-8", "CP1252"), encoding)) == expected


@pytest.mark.parametrize("names", [("Target", "Source"), ("German (Germany)", "Source (en)")])
def test_table_columns_are_selected_by_header(write_file, names):
    rows = [["Project 7"], ["Segment ID", "Status", *names]]
    rows += [
        [f"{index}a6f-90bc", "Translated (100%)", target, source]
        for index, (source, target) in enumerate(PAIRS)
    ]
    assert read_pairs(write_file("a.docx", documents.make_docx(documents.make_word_table(rows)))) == PAIRS


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*/*.mxliff", ("en", "cs", 107, 107)),
        ("*/Test_stati*.sdlxliff", ("it-IT", "en-US", 15, 7)),
        ("*/*.mqxliff", ("nl-NL", "en-GB", 27, 0)),
        ("*/*CafeTran*translated.docx", ("en", "nl", 18, 18)),
        ("*/*ca11.tmx", ("en", "ca", 259, 259)),
        ("*/*be-utf8.po", ("en", "be", 993, 885)),
    ],
)
def test_real_files_have_expected_languages_and_counts(shared, pattern, expected):
    bitext = read_bilingual(next((shared / "data/formats").glob(pattern)))
    assert (
        bitext.source_lang,
        bitext.target_lang,
        len(bitext.sources),
        sum(map(bool, bitext.targets)),
    ) == expected
