"""Recipe settings that locate a file by path or URL."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from mtcorpus.common.download import fetch_url
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import normalise_filename
from mtcorpus.formats.plain_text import read_lines
from mtcorpus.settings import RecipePath, Settings


def _validate_sha256(value: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", value):
        raise ValueError(f"'{value}' is not a SHA-256, which has 64 hexadecimal digits.")
    return value.lower()


Sha256 = Annotated[str, AfterValidator(_validate_sha256)]


class Location(Settings):
    """At most one of `path` and `url`. `sha256` is the expected digest of the file at `url`."""

    path: RecipePath | None = None
    url: str = ""
    sha256: Sha256 = ""

    @model_validator(mode="after")
    def _validate_exclusive_keys(self) -> Self:
        if self.path and self.url:
            raise ValueError("has both 'path' and 'url'. Remove one of them.")
        if self.sha256 and not self.url:
            raise ValueError("has a 'sha256' but no 'url'.")
        return self

    @property
    def path_or_url(self) -> str:
        """The URL or path, for messages; empty if neither is set."""
        return self.url or str(self.path or "")

    @property
    def file_name(self) -> str:
        return normalise_filename(Path(self.path or self.url.partition("?")[0]).name)

    def fetch_file(self) -> Path:
        """Return the local path of the file, downloading it if `url` is set."""
        return self.path or fetch_url(self.url, self.sha256)


class RequiredLocation(Location):
    """A location with `path` or `url` set. A bare string is interpreted as `path`."""

    @model_validator(mode="before")
    @classmethod
    def _convert_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _validate_file_is_set(self) -> Self:
        if not self.path_or_url:
            raise ValueError("needs a 'path' or a 'url'.")
        return self


def read_aligned_lines(
    location: Location, line_count: int, reference_name: str, skip: int, encoding: str | None
) -> list[str]:
    """Return `line_count` lines after the first `skip`, or raise if the file has a different length."""
    lines = read_lines(location.fetch_file(), encoding=encoding)[skip:]
    check_line_count(lines, line_count, location.path_or_url, reference_name, skip)
    return lines[:line_count]


def has_line_count(lines: list[str], line_count: int) -> bool:
    """Blank lines past `line_count` are ignored; earlier ones are empty translations."""
    return len(lines) >= line_count and not any(line.strip() for line in lines[line_count:])


def check_line_count(lines: list[str], line_count: int, name: str, reference_name: str, skip: int) -> None:
    if not has_line_count(lines, line_count):
        raise UserError(
            f"{name} has {len(lines):,} lines, but {reference_name} has {line_count:,}"
            f"{f' (not counting the {skip} skipped)' if skip else ''}. "
            "Aligned files need one line for each source line, empty where there is no translation."
        )
