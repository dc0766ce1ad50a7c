"""Read TOML files."""

import tomllib
from pathlib import Path
from typing import Any

from mtcorpus.common.errors import UserError
from mtcorpus.formats.plain_text import read_text


def load_toml(path: Path) -> dict[str, Any]:
    """Return the top-level table of the TOML file at `path`."""
    try:
        return tomllib.loads(read_text(path, encoding="utf-8"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Strings need straight quotes, and paths forward slashes."
        ) from error
