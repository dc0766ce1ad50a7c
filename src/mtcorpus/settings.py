"""Base classes and validation for the tables of a recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator

from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.common.registry import Registry


def get_recipe_directory(info: ValidationInfo) -> Path:
    """Return the directory of the recipe being validated, or the working directory if there is none."""
    return Path((info.context or {}).get("directory", "."))


def _resolve_recipe_path(path: Path, info: ValidationInfo) -> Path:
    return get_recipe_directory(info) / path.expanduser()


#: A path field. A relative path is resolved against the recipe's directory.
RecipePath = Annotated[Path, AfterValidator(_resolve_recipe_path)]


class Settings(BaseModel):
    """Validated, immutable settings. An unknown key is an error that suggests the closest valid key."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            known_keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known_keys:
                    raise ValueError(f"unknown key '{key}'. {suggest_name(str(key), known_keys)}")
        return table


class Component(Settings):
    """Base class of sources and engines.

    Attributes:
        type: The registered name that selects the class in a recipe.
        origin: Provenance of the texts or translations, shown on the dataset card.
        licence: Their licence, shown on the dataset card.
        citation: The work to cite, shown on the dataset card.
    """

    type: str = ""
    origin: str = ""
    licence: str = ""
    citation: str = ""


def resolve_component(registry: Registry, table: Any, info: ValidationInfo) -> Any:
    """Validate a recipe's table as the class that its `type` names."""
    if isinstance(table, Component):
        return table
    if not isinstance(table, Mapping) or not isinstance(table.get("type"), str):
        raise ValueError(f"needs a 'type', one of: {', '.join(registry.list_names())}.")
    try:
        component_class = registry.load_entry(table["type"])
    except UserError as error:
        raise ValueError(str(error)) from error
    return component_class.model_validate(table, context=info.context)


def describe_validation_error(error: Mapping[str, Any]) -> str:
    """Format one pydantic `error` as a message that names the key, its value and the fix."""
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    if error["type"] == "missing":
        return f"the key '{key}' is missing. Add it."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}" if key else str(error["ctx"]["error"])
    if error["type"] == "list_type" and isinstance(error["input"], Mapping):
        return f"{key}: start each table with [[{key}]], in double brackets."
    hint = " Put it in quotes." if error["type"] == "string_type" else ""
    return f"{key}: {error['msg']} (got {error['input']!r:.60}).{hint}"
