"""Recipes: TOML files that declare the sources and engines of a dataset."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, field_validator, model_validator

from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.engines import ENGINES
from mtcorpus.settings import Component, Settings, describe_validation_error, resolve_component
from mtcorpus.sources import SOURCES
from mtcorpus.sources.base import Source
from mtcorpus.text.languages import Pair, standardise_tag
from mtcorpus.text.normalise import normalise_text

#: Names that engine labels cannot take: the other columns of `parallel`, and the internal `split` column.
RESERVED_LABELS = ("id", "source", "work", "author", "group", "fold", "published_split", "split")

RecipeLike: TypeAlias = "Recipe | str | Path"


def _validate_language(spelling: str) -> str:
    try:
        return standardise_tag(spelling)
    except UserError as error:
        raise ValueError(str(error)) from error


def _validate_directory_name(value: str) -> str:
    value = normalise_text(value)
    if not re.fullmatch(r"\w[\w .+-]{0,99}", value):
        raise ValueError(f"'{value}' is used as a directory name. Use letters, digits, spaces and . _ + -")
    return value


Language = Annotated[str, AfterValidator(_validate_language)]
DirectoryName = Annotated[str, AfterValidator(_validate_directory_name)]
SourceTable = Annotated[Source, BeforeValidator(lambda table, info: resolve_component(SOURCES, table, info))]
EngineTable = Annotated[
    Component, BeforeValidator(lambda table, info: resolve_component(ENGINES, table, info))
]


class Recipe(Settings):
    """The declaration of a dataset. The fields are the keys of a recipe file.

    Attributes:
        name: Name of the dataset and of its default output directory.
        version: Version of the dataset. The rows of a version are immutable.
        description: Description for the dataset card, which also shows `licence` and `citation`.
        source_lang: Language of the sources, as a tag or an English name.
        target_lang: Language of the translations, as a tag or an English name. Without engines, it is
            optional, and is set to `source_lang`.
        budget: Cap on the cost of one run, in US dollars. Spending still needs consent: see `RunOptions`.
        sources: `Source` objects, or dictionaries with a `type`.
        engines: `Engine` or `Recorded` objects, or dictionaries with a `type`, by label. Without any, the
            dataset contains the source texts, under the label `source`.
    """

    name: DirectoryName
    version: DirectoryName = "1.0.0"
    description: str = ""
    licence: str = ""
    citation: str = ""
    source_lang: Language
    target_lang: Language
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    sources: list[SourceTable] = Field(default_factory=list)
    engines: dict[str, EngineTable] = Field(default_factory=dict)

    @property
    def pair(self) -> Pair:
        return Pair(self.source_lang, self.target_lang)

    @model_validator(mode="before")
    @classmethod
    def _set_default_target_lang(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and not table.get("engines") and "source_lang" in table:
            return {**table, "target_lang": table["source_lang"]}
        return table

    @field_validator("engines")
    @classmethod
    def _validate_labels(cls, engines: dict[str, Component]) -> dict[str, Component]:
        for label in engines:
            if label in RESERVED_LABELS:
                raise ValueError(f"'{label}' is a reserved column name. Use another engine label.")
            if not label.strip() or not label.isprintable():
                raise ValueError(f"{label!r} is blank or unprintable. Use another engine label.")
        return engines


def list_shipped_recipes() -> dict[str, Path]:
    """Return the path of each recipe that ships with the package, by recipe name."""
    directory = Path(__file__).parent / "corpora"
    if not directory.is_dir():  # A wheel has corpora/ inside the package; a clone has it beside src/.
        directory = Path(__file__).parents[2] / "corpora"
    return {path.stem: path for path in sorted(directory.glob("*.toml"))}


def find_recipe(name_or_path: str | Path) -> Path:
    path, shipped = Path(name_or_path), list_shipped_recipes()
    if path.is_file():
        return path
    if str(name_or_path) in shipped:
        return shipped[str(name_or_path)]
    if (path / "recipe.toml").is_file():
        return path / "recipe.toml"
    raise UserError(
        f"'{name_or_path}' is neither a recipe file nor a shipped recipe. {suggest_name(path.stem, shipped)}"
    )


def load_recipe(recipe: RecipeLike) -> Recipe:
    """Read and validate a recipe.

    Args:
        recipe: The path of a recipe file or of a directory with `recipe.toml`, the name of a shipped
            recipe, or a `Recipe`, which is returned unchanged.

    Returns:
        The recipe, with its paths resolved against the directory of its file.

    Raises:
        UserError: The file is missing, is not valid TOML, or has an invalid key or value.
    """
    if isinstance(recipe, Recipe):
        return recipe
    from mtcorpus.formats.toml import load_toml

    path = find_recipe(recipe)
    table = load_toml(path)
    try:
        return parse_recipe(table, path.absolute().parent)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_recipe(table: Mapping[str, Any], folder: Path = Path()) -> Recipe:
    """Validate a recipe given as a dictionary.

    Args:
        table: The keys and values of a recipe file.
        folder: Base directory of the recipe's relative paths.

    Returns:
        The validated recipe.

    Raises:
        UserError: A key or value is invalid. The message lists all errors.
    """
    try:
        return Recipe.model_validate(table, context={"directory": folder})
    except ValidationError as error:
        raise UserError("\n".join(map(describe_validation_error, error.errors()))) from error
