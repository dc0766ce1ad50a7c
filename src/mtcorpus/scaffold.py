"""Generate a starter recipe."""

import re
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import normalise_filename, write_text
from mtcorpus.text.languages import get_base_language, standardise_tag

_RECIPE_TEMPLATE = """\
name = "{name}"
version = "1.0.0"
source_lang = "{source}"
target_lang = "{target}"

# Documents (text, docx, PDF, EPUB, ...), one work each. A subdirectory's name is the author.
[[sources]]
type = "folder"
path = "texts"

# A table for each engine, under the label it gets in the dataset. `mtcorpus engines` lists the types.
# These two run on this machine, and download their models from the Hugging Face Hub.
# OPUS-MT lacks some pairs, and spells a few in its own way: see huggingface.co/Helsinki-NLP.
[engines.opus]
type = "ctranslate2"
model = "Helsinki-NLP/opus-mt-{models}"

[engines.m2m100]
type = "ctranslate2"
model = "facebook/m2m100_418M"

# A paid service. Its key comes from DEEPL_AUTH_KEY.
# [engines.deepl]
# type = "deepl"
"""


def derive_recipe_name(directory: Path, default: str) -> str:
    """Convert the name of `directory` to a valid recipe name. Return `default` if no character is valid."""
    return re.sub(r"[^\w.+-]+", "-", normalise_filename(directory.name)).strip(".+-")[:100] or default


def init(folder: str | Path = ".", *, source_lang: str = "ja", target_lang: str = "en") -> Path:
    """Write a starter recipe and create an empty `texts` directory beside it.

    Args:
        folder: Directory for `recipe.toml`, or the recipe's path if it ends in `.toml`.
        source_lang: Language of the sources, as a tag or an English name.
        target_lang: Language of the translations, as a tag or an English name.

    Returns:
        The path of the recipe.

    Raises:
        UserError: The recipe already exists, or a language is unknown.
    """
    source, target = standardise_tag(source_lang), standardise_tag(target_lang)
    path = Path(folder) if Path(folder).suffix == ".toml" else Path(folder, "recipe.toml")
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, or choose another directory.")
    name = derive_recipe_name(path.resolve().parent, default="my-corpus")
    models = f"{get_base_language(source)}-{get_base_language(target)}"
    (path.parent / "texts").mkdir(parents=True, exist_ok=True)
    write_text(path, _RECIPE_TEMPLATE.format(name=name, source=source, target=target, models=models))
    return path
