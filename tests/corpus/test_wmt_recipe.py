import tomllib

import pytest

from mtcorpus import UserError, generate_wmt_recipe, list_shipped_recipes, load_recipe

GENERATED_RECIPES = {
    name: path
    for name, path in list_shipped_recipes().items()
    if path.read_bytes().startswith(b"# Generated")
}


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name", [name for name in GENERATED_RECIPES if not name.endswith("-all")])
def test_shipped_recipe_equals_the_generated_recipe(name, tmp_path):
    actual = tomllib.loads(generate_wmt_recipe(name, tmp_path / f"{name}.toml").read_text(encoding="utf-8"))
    expected = tomllib.loads(GENERATED_RECIPES[name].read_text(encoding="utf-8"))
    assert actual | {"version": expected["version"]} == expected


@pytest.mark.parametrize(
    ("name", "label"),
    [("wmt22-cs-en", "refB"), ("wmt23-de-en", "refA"), ("wmt23-he-en", "refA"), ("wmt24-en-es", "refA")],
)
def test_post_edited_reference_is_not_labelled_human(name, label):
    engines = load_recipe(name).engines
    assert engines[label].kind == "unverified"
    assert "human" not in engines


@pytest.mark.usefixtures("shared")
def test_command_writes_the_selected_systems(command, tmp_path):
    command("mtcorpus", "wmt-recipe", "wmt23-ja-en", "--systems", "SKIM,KYB", cwd=tmp_path)
    assert list(load_recipe(tmp_path / "wmt23-ja-en.toml").engines) == ["SKIM", "KYB", "human"]


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(
    ("test_set", "systems", "message"),
    [
        ("wmt19-de-en", None, "YY one of 22, 23, 24"),
        ("wmt23-xx-en", None, "xx"),
        ("wmt23-ja-en", ["Unknown"], "hyp.Unknown.en"),
    ],
)
def test_unknown_test_set_or_system_writes_no_file(test_set, systems, message, tmp_path):
    with pytest.raises(UserError, match=message):
        generate_wmt_recipe(test_set, tmp_path / "recipe.toml", systems=systems)
    assert not list(tmp_path.iterdir())


def test_existing_recipe_is_not_overwritten(tmp_path):
    (tmp_path / "recipe.toml").write_text("edited")
    with pytest.raises(UserError, match="already exists"):
        generate_wmt_recipe("wmt23-ja-en", tmp_path / "recipe.toml")
    assert (tmp_path / "recipe.toml").read_text() == "edited"
