"""Line-aligned files, WMT XML, and the `recorded` engine that reads them."""

import pytest

from mtcorpus import UserError, load_recipe
from mtcorpus.engines.recorded import Recorded
from mtcorpus.sources.lines import Lines
from mtcorpus.sources.wmt import Wmt


@pytest.mark.parametrize(("text", "line_count"), [("A\nB\n", 2), ("A\nB\nC\nD\n", 4)])
def test_misaligned_file_error_reports_both_line_counts(write_file, text, line_count):
    works = list(Lines(path=write_file("source.txt", "a\nb\nc\n")).works("en"))
    with pytest.raises(UserError, match=f"has {line_count} lines, but the source has 3"):
        Recorded(path=write_file("out.txt", text)).read_outputs("x", works)


def test_blank_lines_are_empty_outputs_unless_trailing(write_file):
    [work] = Lines(path=write_file("source.txt", "a\nb\nc\n\n")).works("en")
    assert not work.is_document
    for text in ("A\n\nC", "A\n\nC\n\n\n\n"):
        assert Recorded(path=write_file("out.txt", text)).read_outputs("x", [work]) == ["A", "", "C"]


def test_outputs_stay_aligned_when_documents_are_interleaved(write_file):
    ids = write_file("ids.txt", "canary\nnews\tx\nchat\ty\nnews\tx\n")
    works = list(Lines(path=write_file("source.txt", "!\na\nb\nc\n"), document_ids=ids, skip=1).works("en"))
    actual = [(work.id, work.sentences, work.credits["domain"]) for work in works]
    assert actual == [("x", ["a", "c"], "news"), ("y", ["b"], "chat")]
    engine = Recorded(path=write_file("out.txt", "!\nA\nB\nC\nD\nE\nF\n"), skip=1)
    assert engine.read_outputs("x", works * 2) == ["A", "C", "B", "D", "F", "E"]


def test_document_texts_group_translations_without_source_text(write_file):
    source = Lines(
        name="set",
        translations={
            "mt": write_file("mt.txt", "a\nb\nc\n"),
            "human": write_file("h.txt", "One.\nTwo.\nThree.\n"),
        },
        document_texts=write_file("docs.txt", "One. Two.\nThree.\n"),
        published_split="test",
    )
    works = list(source.works("de"))
    actual = [(work.id, work.sentences, work.published_split) for work in works]
    assert actual == [("set-001", ["", ""], "test"), ("set-002", [""], "test")]
    assert Recorded(name="mt").read_outputs("label", works) == ["a", "b", "c"]
    with pytest.raises(UserError, match="Did you mean 'human'"):
        Recorded().read_outputs("humans", works)


def make_document_xml(name, systems, attributes=""):
    outputs = "".join(
        f'<hyp system="{system}" lang="en"><seg id="2">{system}2</seg><seg id="1">{system}1</seg></hyp>'
        for system in systems
    )
    return (
        f'<doc id="{name}" domain="news" {attributes}><src lang="de"><p><seg id="1">Eins &amp;</seg>'
        f'<seg id="2">Zwei</seg></p></src><ref translator="A" lang="en"><p><seg id="2">R2</seg></p></ref>'
        f"{outputs}</doc>"
    )


def test_wmt_excludes_test_suites_and_incomplete_collections(write_file):
    collections = {
        "general": make_document_xml("first", "AB") + make_document_xml("suite", "AB", 'testsuite="x"'),
        "partial": make_document_xml("partial", "A"),
        "complete": make_document_xml("complete", "AB"),
    }
    xml = "".join(f'<collection id="{name}">{body}</collection>' for name, body in collections.items())
    source = Wmt(
        path=write_file("set.xml", f'<?xml version="1.0" encoding="utf-8"?><dataset>{xml}</dataset>')
    )
    pair, works = source.read_test_set()
    assert (pair, [work.id for work in works]) == (("de", "en"), ["first", "complete"])
    assert works[0].sentences == ["Eins &", "Zwei"]
    assert works[0].translations == {"refA": ["", "R2"], "A": ["A1", "A2"], "B": ["B1", "B2"]}
    assert works[0].credits == {"domain": "news"}
    with pytest.raises(UserError, match="is in 'de', not 'ja'"):
        source.works("ja")


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><d>&b;</d>', "XML entities"),
        ("<dataset><doc>", "not well-formed"),
        ("<tmx></tmx>", "not WMT XML"),
    ],
)
def test_invalid_xml_raises_user_error(write_file, xml, message):
    with pytest.raises(UserError, match=message):
        Wmt(path=write_file("set.xml", xml)).read_test_set()


@pytest.mark.parametrize(
    ("name", "work_count", "line_count", "engine_count"),
    [
        ("wmt22-ja-en", 321, 2008, 6),
        ("wmt23-ja-en", 1, 1992, 8),
        ("wmt23-zh-en", 1, 1976, 8),
        ("wmt23-ru-en", 1, 1723, 8),
        ("wmt23-he-en", 1, 1910, 8),
        ("wmt24-en-de", 170, 997, 13),
        ("wmt24-en-ja", 170, 997, 12),
        ("gpt-mt-ja-en", 321, 2008, 3),
        ("deepl-google-de-en", 156, 11740, 3),
    ],
)
def test_shipped_recipes_are_pinned_credited_and_aligned(shared, name, work_count, line_count, engine_count):
    recipe = load_recipe(name)
    works = [work for source in recipe.sources for work in source.works(recipe.source_lang)]
    outputs = [engine.read_outputs(label, works) for label, engine in recipe.engines.items()]
    assert (len(works), [len(output) for output in outputs]) == (work_count, [line_count] * engine_count)
    assert not any("CANARY" in output[0].upper() for output in outputs)
    for component in [*recipe.sources, *recipe.engines.values()]:
        assert all([component.origin, component.licence, component.citation])
        assert bool(component.url) == bool(component.sha256)


def test_encoding_applies_to_the_translations_of_a_lines_source(write_file):
    translations = {"fr": write_file("fr.txt", "Le cœur\n", "iso8859-15")}
    source = Lines(path=write_file("en.txt", "The heart\n"), translations=translations, encoding="iso8859-15")
    assert next(source.works("en")).translations == {"fr": ["Le cœur"]}
