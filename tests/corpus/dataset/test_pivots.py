import pytest

import mtcorpus
from mtcorpus.engines.chain import Chain

pytestmark = pytest.mark.usefixtures("cache")


class TaggingEngine(mtcorpus.Engine):
    def translate(self, texts, pair):
        return [mtcorpus.Translation("" if "#3" in text else f"{pair.target}-{text}") for text in texts]


def build_with_engines(tmp_path, target_lang, engines):
    (tmp_path / "source.txt").write_text("".join(f"Line #{index}\n" for index in range(10)))
    sources = [{"type": "lines", "path": tmp_path / "source.txt"}]
    recipe = mtcorpus.Recipe(
        name="p", source_lang="en", target_lang=target_lang, sources=sources, engines=engines
    )
    return mtcorpus.build(recipe, tmp_path / "out")


def make_chain(*languages):
    return Chain(hops=[(TaggingEngine(), lang) for lang in languages])


def list_first_pivots(dataset):
    rows = dataset.pivots().to_pylist()
    return [(row["engine"], row["hop"], row["lang"], row["text"]) for row in rows if row["source_id"] == 0]


def test_one_way_recipe_keeps_a_round_trip_in_pivots(tmp_path):
    from datasets import load_dataset

    engines = {"direct": TaggingEngine(), "round": make_chain("de", "en"), "via": make_chain("fr", "de")}
    build_with_engines(tmp_path, "de", engines)
    dataset = build_with_engines(tmp_path, "de", engines)
    assert dataset.engines == ["direct", "via"]
    assert list_first_pivots(dataset) == [
        ("round", 1, "de", "de-Line #0"),
        ("round", 2, "en", "en-de-Line #0"),
        ("via", 1, "fr", "fr-Line #0"),
    ]
    assert dataset.pivots()["text"].null_count == 3
    assert mtcorpus.verify(dataset) == []
    assert load_dataset(str(dataset.directory), "pivots", split="test")[0]["text"] == "de-Line #0"


def test_round_trip_recipe_keeps_one_way_translations_in_pivots(tmp_path):
    dataset = build_with_engines(tmp_path, "en", {"round": make_chain("de", "en"), "way": make_chain("fr")})
    assert dataset.engines == ["round"]
    assert list_first_pivots(dataset) == [("round", 1, "de", "de-Line #0"), ("way", 1, "fr", "fr-Line #0")]


def test_recipe_needs_an_engine_that_ends_in_target_lang(tmp_path):
    with pytest.raises(mtcorpus.UserError, match="No engine ends in target_lang 'en'"):
        build_with_engines(tmp_path, "en", {"way": make_chain("fr")})
