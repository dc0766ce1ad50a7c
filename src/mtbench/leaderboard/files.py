"""Load and validate a board's versioned files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mtcorpus.common.errors import UserError
from mtcorpus.formats.toml import load_toml
from mtcorpus.settings import describe_validation_error

Model = TypeVar("Model", bound=BaseModel)


def load_toml_model(path: Path, model: type[Model], max_version: int) -> Model:
    return validate_table(load_toml(path), model, path, max_version)


def validate_table(table: Any, model: type[Model], path: Path, max_version: int) -> Model:
    version = table.get("format_version") if isinstance(table, Mapping) else None
    if isinstance(version, int) and version > max_version:
        raise UserError(f"{path} has format_version {version}, from a newer mtbench. Upgrade to read it.")
    try:
        return model.model_validate(table)
    except ValidationError as error:
        messages = map(describe_validation_error, error.errors()[:5])
        raise UserError("\n".join(f"{path}: {message}" for message in messages)) from error
