import json

import pytest
from support.documents import BILINGUAL_WRITERS
from support.synthetic_translations import ENGINES, HUMAN, LINE_COUNT, SOURCE

from mtbench import audit_corpus, audit_files, audit_translation
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Cost, Engine, Translation
from mtcorpus.recipe import load_recipe
from mtcorpus.translation.options import RunOptions

SENT_TEXTS = []


@pytest.fixture
def input_paths(tmp_path):
    """Return the paths of a recipe, a source and a translation, in a directory with a non-ASCII name."""
    directory = tmp_path / "納品 1"
    directory.mkdir()
    recipe = 'name = "check"\nsource_lang = "es"\ntarget_lang = "en"\n'
    for label, lines in ENGINES.items():
        (directory / f"{label}.txt").write_text("\n".join(lines))
        recipe += f'[engines.{label}]\ntype = "recorded"\npath = "{label}.txt"\n'
    (directory / "recipe.toml").write_text(recipe)
    (directory / "source.txt").write_text(" ".join(SOURCE))
    translation = " ".join(ENGINES["three"]).replace(".", "<script>.")
    (directory / "delivered.txt").write_text(translation, encoding="utf-16")
    return directory / "recipe.toml", directory / "source.txt", directory / "delivered.txt"


def test_audit_command_prints_json_and_writes_escaped_html(input_paths, command, tmp_path):
    recipe, source, translation = input_paths
    arguments = ["mtbench", "audit", recipe, "--source", source, "--translation", translation]
    result = json.loads(command(*arguments, "--json").stdout)
    assert result["verdict"] == "three"
    assert result["passages"][0]["marks"]
    stdout = command(*arguments, "--html", tmp_path / "audit.html").stdout
    assert "follows three" in stdout
    assert "[[" in stdout
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert page.count('class="passage"') == len(result["sentences"])
    assert "&lt;<ins>script</ins>&gt;" in page
    assert "<script>" not in page


def test_excluded_engine_is_reported_and_can_be_requested(input_paths, capsys):
    input_paths[0].write_text(
        input_paths[0].read_text().replace('"three.txt"', '"three.txt"\nkind = "unverified"')
    )
    assert audit_files(*input_paths).verdict is None
    assert "url: three" in capsys.readouterr().err
    assert audit_files(*input_paths, engines=list(ENGINES)).verdict == "three"


class PaidEngine(Engine):
    """Returns translations from ENGINES at $0.01 per sentence."""

    label: str

    def translate(self, texts, pair):
        SENT_TEXTS.extend(texts)
        return [Translation(ENGINES[self.label][SOURCE.index(text)]) for text in texts]

    def cost(self, texts):
        return Cost(0.01 * len(texts), 0.01 * len(texts))


def test_engines_are_billed_once_within_budget_if_verdict_is_possible(input_paths, cache):
    _, source, translation = input_paths
    engines = {label: PaidEngine(label=label) for label in ENGINES}
    recipe = load_recipe(input_paths[0]).model_copy(update={"engines": engines})
    (short_path := translation.with_name("short.txt")).write_text(HUMAN[0])
    options = RunOptions(budget=5)
    with pytest.raises(UserError, match="--budget"):
        audit_files(recipe, source, translation)
    assert audit_files(recipe, source, short_path, options=options).outcome == "too_little_text"
    assert SENT_TEXTS == []
    capped_recipe = recipe.model_copy(update={"budget": 5})
    assert audit_files(capped_recipe, source, translation, options=RunOptions(trust=True)).verdict == "three"
    assert audit_files(recipe, source, translation).passages[0].source in SOURCE
    assert len(SENT_TEXTS) == LINE_COUNT * len(engines)


def test_invalid_input_raises_user_error(input_paths, command):
    recipe, source, translation = input_paths
    assert "either --suspect" in command("mtbench", "audit", recipe, "--source", source, check=False).stderr
    with pytest.raises(UserError, match="the same text"):
        audit_files(recipe, source, source)
    with pytest.raises(UserError, match="no file"):
        audit_files(recipe, source, translation.with_name("lost.txt"))
    with pytest.raises(UserError, match="Did you mean 'three'"):
        audit_files(recipe, source, translation, engines=["tree"])


def test_post_edited_reference_is_named_and_human_reference_is_not(shared):
    edited = audit_corpus("wmt23-he-en", "refA")
    assert [evidence.engine for evidence in edited.engines if evidence.is_named] == ["ONLINE-B"]
    assert len(edited.passages) > 400
    assert edited.edit_level == "light"
    assert audit_corpus("wmt23-he-en", "refB").outcome == "no_sign"
    assert audit_corpus("wmt23-he-en", "refA", engines=["ONLINE-B"]).edit_level == "light"


def test_command_needs_no_recipe_and_one_candidate(input_paths, command, tmp_path):
    _, source, _ = input_paths
    (translation := tmp_path / "a.txt").write_text("\n\n".join(ENGINES["two"]))
    candidate = f"chat={source.with_name('two.txt')}"
    arguments = [
        "--source",
        source,
        "--translation",
        translation,
        "--candidate",
        candidate,
        "--target-lang",
        "en",
    ]
    result = json.loads(
        command("mtbench", "audit", *arguments, "--json", "--html", tmp_path / "a.html").stdout
    )
    assert [result[key] for key in ("verdict", "edit_level", "identical_share", "edit_rate")] == [
        "chat",
        "raw",
        1,
        0,
    ]
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(text in page for text in ("source.txt", "a.txt", "two.txt", "English", result["date"]))


def test_bilingual_translation_needs_no_source(input_paths, tmp_path):
    candidates = {"one": input_paths[1].with_name("one.txt")}
    pairs = list(zip(ENGINES["one"], SOURCE, strict=True))
    (path := tmp_path / "memory.tmx").write_text(BILINGUAL_WRITERS["memory.tmx"](pairs), "utf-8")
    audit = audit_translation(path, candidates=candidates, target_lang="en")
    assert (audit.edit_level, audit.source_lang, audit.sentences[3].source) == ("raw", "de", SOURCE[3])
    with pytest.raises(UserError, match="--source FILE"):
        audit_translation(input_paths[2], candidates=candidates)


def test_engine_without_recipe_needs_consent_to_spend(input_paths, cache):
    SENT_TEXTS.clear()
    _, source, translation = input_paths
    arguments = {
        "source": source,
        "source_lang": "es",
        "target_lang": "en",
        "engines": {"paid": PaidEngine(label="three")},
    }
    with pytest.raises(UserError, match="--budget"):
        audit_translation(translation, **arguments)
    assert SENT_TEXTS == []
    audit = audit_translation(translation, **arguments, options=RunOptions(budget=1))
    assert audit.verdict == "paid"
    assert "translated 20" in audit.engine_versions["paid"]
    with pytest.raises(UserError, match="Did you mean 'deepl'"):
        audit_translation(translation, **arguments | {"engines": ["depl"]})


def test_output_path_is_checked_before_the_inputs(command, tmp_path):
    (path := tmp_path / "notes.txt").write_text("Keep this.")
    result = command("mtbench", "audit", "missing", "--suspect", "a", "--html", path, check=False)
    assert "would be lost" in result.stderr
    assert path.read_text() == "Keep this."


def test_candidate_in_another_role_raises_user_error(input_paths):
    _, source, translation = input_paths
    for candidates, message in [
        ({"a": translation}, "translation itself"),
        ({"a": source}, "language of the source"),
        ({}, "--candidate"),
    ]:
        with pytest.raises(UserError, match=message):
            audit_translation(translation, source=source, candidates=candidates, target_lang="en")


def test_source_is_aligned_when_no_text_has_its_sentence_count(input_paths, tmp_path):
    _, source, _ = input_paths
    lines = [f"Item {100 + index} {line}" for index, line in enumerate(ENGINES["one"])]
    source.write_text(
        " ".join(["Un título.", *(f"Punto {100 + index} de la frase." for index in range(LINE_COUNT))])
    )
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(" ".join(lines))
    audit = audit_translation(
        tmp_path / "a.txt", source=source, candidates={"b": tmp_path / "b.txt"}, target_lang="en"
    )
    assert audit.sentences[20].source == "Punto 120 de la frase."
