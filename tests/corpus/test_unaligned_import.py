"""Datasets from translations in separate files, line-aligned or not."""

import hashlib
import sys
from pathlib import PurePosixPath

import pytest
from support.stories import generate_story, reflow_lines

from mtcorpus import Dataset, RunOptions, UserError, build, import_translations, parse_recipe, plan, verify
from mtcorpus.formats.file_set import match_files

LANGUAGES = {"source_lang": "es", "target_lang": "en"}
SOURCES, GUIDE, LINES = generate_story(60)


@pytest.fixture
def write_lines(tmp_path):
    def write_file(name, lines, separator="\n"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(separator.join(lines) + "\n", encoding="utf-8")
        return path

    return write_file


def read_column(dataset, name):
    return dataset.parallel().sort_by("id")[name].to_pylist()


def test_command_aligns_running_text_and_counts_what_matches_nothing(command, write_lines, tmp_path):
    preface = "Sure, I can help with that request. Here is the complete English version of your story."
    write_lines("story.es", SOURCES)
    write_lines("a.en", GUIDE)
    write_lines("b.txt", [preface, *LINES[:20], *LINES[25:]], " ")
    arguments = "story.es --translation a=a.en --translation b=b.txt --source-lang es --target-lang en"
    process = command("mtcorpus", "import", *arguments.split(), "--out", "out", cwd=tmp_path)
    assert "'b' is not line-aligned" in process.stderr
    dataset = Dataset(tmp_path / "out")
    assert read_column(dataset, "source") == SOURCES
    assert read_column(dataset, "b") == [*LINES[:20], *[None] * 5, *LINES[25:]]
    drop_counts = {reason: drops.count for reason, drops in dataset.manifest.engines["b"].dropped.items()}
    assert drop_counts == {"unaligned": 5, "unmatched": 2}


@pytest.mark.parametrize(
    "lines", [[LINES[0] + " " + LINES[1], *LINES[2:], ""], reflow_lines(LINES)], ids=["shifted", "reflowed"]
)
def test_misaligned_file_with_the_right_line_count_is_realigned(lines, write_lines, tmp_path, capsys):
    translations = {"a": write_lines("a.txt", GUIDE), "b": write_lines("b.txt", lines)}
    source_path = write_lines("s.txt", SOURCES)
    dataset = import_translations(source_path, tmp_path / "out", translations=translations, **LANGUAGES)
    assert read_column(dataset, "b") == LINES
    assert "realigned" in capsys.readouterr().err


def test_shift_between_lines_of_equal_length_is_reported(write_lines, tmp_path, capsys):
    sources, guide, lines = ([line[:15] + "." for line in column] for column in (SOURCES, GUIDE, GUIDE))
    translations = {"a": write_lines("a.txt", guide), "b": write_lines("b.txt", [*lines[1:], lines[0]])}
    import_translations(
        write_lines("s.txt", sources), tmp_path / "out", translations=translations, **LANGUAGES
    )
    assert "'b' and 'a' are one line apart near source line 2" in capsys.readouterr().err


def test_without_a_guide_rows_are_merged_and_no_sentence_is_lost(write_lines, tmp_path):
    expected = {}
    for number in range(6):
        sources, first, second = generate_story(30, seed=number)
        expected |= dict(zip(sources, zip(first, second, strict=True), strict=True))
        write_lines(f"source/author/{number}.txt", sources, " ")
        write_lines(f"a/{number}.md", [first[0][:-1] + " " + first[1].lower(), *first[2:]], " ")
        write_lines(f"b/author/{number}.en.txt", second, " ")
    translations = {label: tmp_path / label for label in "ab"}
    dataset = import_translations(
        tmp_path / "source", tmp_path / "out", translations=translations, **LANGUAGES
    )
    assert dataset.manifest.sizes[1].documents["b"] == 180
    assert (dataset.manifest.authors, dataset.manifest.works.rows, verify(dataset)) == (["author"], 6, [])
    rows = dataset.parallel().to_pylist()
    assert len(rows) > 120
    for row in rows:
        assert row["b"] == " ".join(lines[1] for source, lines in expected.items() if source in row["source"])


def test_recipe_pins_one_file_per_work(write_lines, tmp_path, monkeypatch):
    monkeypatch.setenv("MTCORPUS_MIRROR", str(tmp_path))

    def pin_files(suffix, lines, separator):
        paths = [
            write_lines(f"example.org/{number}.{suffix}", lines[number * 30 : number * 30 + 30], separator)
            for number in range(2)
        ]
        hashes = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
        return {"url": "https://example.org", "files": hashes}

    engines = {
        "a": {"type": "recorded", "aligned": True, **pin_files("en", GUIDE, "\n")},
        "b": {"type": "recorded", **pin_files("v2.b.en", LINES, " ")},
    }
    table = {"name": "x", "sources": [{"type": "lines", **pin_files("es", SOURCES, "\n")}], **LANGUAGES}
    dataset = build(parse_recipe(table | {"engines": engines}), tmp_path / "out")
    assert (read_column(dataset, "work"), read_column(dataset, "b")) == (["0"] * 30 + ["1"] * 30, LINES)
    engines["b"]["aligned"] = True
    with pytest.raises(UserError, match="has 1 lines, but the source has 30"):
        plan(parse_recipe(table | {"engines": engines}))


def test_live_engine_guides_running_text(write_lines, tmp_path, cache):
    script = (
        f"import sys\nfor line in sys.stdin: print({dict(zip(SOURCES, GUIDE, strict=True))}[line.strip()])"
    )
    engines = {
        "human": {"type": "recorded", "path": write_lines("human.txt", LINES, " ")},
        "live": {"type": "command", "command": [sys.executable, str(write_lines("engine.py", [script]))]},
    }
    sources = [{"type": "lines", "path": write_lines("source.txt", SOURCES)}]
    recipe = parse_recipe({"name": "x", "sources": sources, "engines": engines, **LANGUAGES})
    assert [estimate.engine for estimate in plan(recipe).engines] == ["human", "live"]
    options = RunOptions(trust=True)
    assert read_column(build(recipe, tmp_path / "out", options=options), "human") == LINES
    write_lines("human.txt", LINES[:-1], " ")
    with pytest.raises(UserError, match="version"):
        build(recipe, tmp_path / "out", options=options)


def test_files_match_works_by_name():
    def match_names(work_ids, names):
        return {key: str(name) for key, name in match_files(work_ids, map(PurePosixPath, names)).items()}

    assert match_names(["1", "10"], ["10.x.en", "1.x.en"]) == {"1": "1.x.en", "10": "10.x.en"}
    assert match_names(["1", "1.2", "1.3"], ["1.2.txt"]) == {"1.2": "1.2.txt"}
    assert match_names(["a/tale.ja"], ["Tale.en.docx"]) == {"a/tale.ja": "Tale.en.docx"}
    assert match_names(["a/1", "b/1"], ["b/1.txt"]) == {"b/1": "b/1.txt"}
    with pytest.raises(UserError, match=r"pattern, such as '\*\.x\.en'"):
        match_names(["1"], ["1.x.en", "1.y.en"])


def test_source_without_translations_names_the_option(write_lines, tmp_path):
    path = write_lines("texts/story.es", SOURCES)
    for source in path, path.parent:
        with pytest.raises(UserError, match="--translation LABEL=PATH"):
            import_translations(source, tmp_path / "out")
    translations = {"a": write_lines("a/other.txt", LINES).parent}
    with pytest.raises(UserError, match="named after a work"):
        import_translations(path, tmp_path / "out", translations=translations, **LANGUAGES)


def test_bilingual_files_are_imported_with_their_languages(write_lines, tmp_path):
    for name, rows in ("one", slice(30)), ("two", slice(30, 60)):
        units = [
            f'<trans-unit id="1"><source><g id="1">{source}</g></source><target>{line}</target></trans-unit>'
            for source, line in zip(SOURCES[rows], LINES[rows], strict=True)
        ]
        header = '<xliff version="1.2"><file source-language="es" target-language="en-GB"><body>'
        write_lines(f"vendor/{name}.xlf", [header, *units, "</body></file></xliff>"])
    dataset = import_translations(tmp_path / "vendor", tmp_path / "out")
    assert (dataset.pair, read_column(dataset, "vendor")) == (("es", "en-GB"), LINES)
    translations = {"a": write_lines("a.txt", GUIDE[:30], " ")}
    dataset = import_translations(tmp_path / "vendor/one.xlf", tmp_path / "both", translations=translations)
    assert (read_column(dataset, "one"), read_column(dataset, "a")) == (LINES[:30], GUIDE[:30])
