import pytest

from mtcorpus import UserError, load_recipe
from mtcorpus.recipe import list_shipped_recipes

VALID_RECIPE = """
name = "mine"
source_lang = "ja"
target_lang = "en"

[[sources]]
type = "folder"
path = "texts"

[engines.opus]
type = "ctranslate2"
model = "Helsinki-NLP/opus-mt-ja-en"
"""


def load_recipe_text(tmp_path, text):
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-8")
    return load_recipe(tmp_path / "recipe.toml")


def test_paths_are_relative_to_the_recipe(tmp_path):
    assert load_recipe_text(tmp_path, VALID_RECIPE).sources[0].path == tmp_path / "texts"


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "message"),
    [
        ("source_lang", "source_language", "unknown key 'source_language'. Did you mean 'source_lang'"),
        ("model =", "modle =", "engines.opus: unknown key 'modle'. Did you mean 'model'"),
        ("path =", "pth =", r"sources\[1\]: unknown key 'pth'. Did you mean 'path'"),
        ('"ctranslate2"', '"ctranslate"', "no engine type 'ctranslate'. Did you mean 'ctranslate2'"),
        ('type = "folder"', "", r"sources\[1\]: needs a 'type'"),
        ('name = "mine"', "", "'name' is missing"),
        ('"mine"', '"../mine"', "is used as a directory name"),
        ('name = "mine"', 'name = "mine"\nversion = 1.0', "version: .* Put it in quotes"),
        ('"ja"', '"nonsense!"', "source_lang: 'nonsense!'"),
        ("[[sources]]", "[sources]", "double brackets"),
        ("engines.opus", "engines.fold", "'fold' is a reserved column name"),
        ('"texts"', "texts", "not valid TOML.*line 8"),
    ],
)
def test_invalid_recipe_error_names_the_key_and_the_fix(tmp_path, valid_text, invalid_text, message):
    with pytest.raises(UserError, match=message):
        load_recipe_text(tmp_path, VALID_RECIPE.replace(valid_text, invalid_text))


def test_an_unknown_name_suggests_a_shipped_recipe():
    with pytest.raises(UserError, match="Did you mean 'sample'"):
        load_recipe("smaple")


@pytest.mark.parametrize("name", list_shipped_recipes())
def test_shipped_recipes_load_and_state_their_terms(name):
    recipe = load_recipe(name)
    assert recipe.name == name
    assert all(source.licence or recipe.licence for source in recipe.sources)
