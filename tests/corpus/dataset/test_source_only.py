import pytest

import mtcorpus


@pytest.mark.parametrize("target_lang", ["", 'target_lang = "en"'])
def test_recipe_without_engines_builds_the_source_texts(tmp_path, write_file, target_lang):
    for work in range(6):
        write_file(f"texts/a{work % 2}/{work}.txt", "".join(f"これは{work}の{n}番です。" for n in range(9)))
    header = f'name = "plain"\nsource_lang = "ja"\n{target_lang}\n'
    recipe = write_file("recipe.toml", header + '[[sources]]\ntype = "folder"\npath = "texts"')
    mtcorpus.build(recipe, tmp_path / "out")
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    assert (dataset.engines, dataset.pair) == (["source"], ("ja", "ja"))
    assert dataset.documents()["text"].to_pylist() == dataset.parallel()["source"].to_pylist()
    assert set(dataset.documents(3)["author"].to_pylist()) == {"a0", "a1"}
    assert mtcorpus.verify(dataset) == []
    assert mtcorpus.plan(recipe).engines == []


def test_recipe_with_engines_needs_target_lang():
    with pytest.raises(mtcorpus.UserError, match="'target_lang' is missing"):
        mtcorpus.parse_recipe({"name": "x", "source_lang": "ja", "engines": {"a": {"type": "recorded"}}})
