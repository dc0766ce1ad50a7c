"""Render pages. Templates extend `base.html` and escape every value."""

import csv
import io
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import check_output_file, write_text


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mtbench.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["package_version"] = version("mtcorpus")
    return environment


def check_output_directory(directory: Path, template: str, tables: Sequence[str]) -> None:
    """Create `directory`, and raise UserError if it has `index.html` or `tables` from another program."""
    directory.mkdir(parents=True, exist_ok=True)
    existing = [directory / name for name in ("index.html", *tables) if (directory / name).exists()]
    if existing and not is_generated_page(directory / "index.html", template):
        raise UserError(
            f"{existing[0]} is not from an earlier run, and would be lost. Use another directory."
        )


def is_generated_page(path: Path, template: str) -> bool:
    return _has_generator_tag(path, _get_generator_name(template))


def check_page_path(path: Path) -> None:
    """Raise `UserError` if `path` is not writable, or is a file that no earlier run generated."""
    check_output_file(path)
    # `--html a.txt b.txt`, where the option is mistaken for a flag, must not overwrite a.txt.
    if path.is_file() and path.stat().st_size and not _has_generator_tag(path, "mtbench"):
        raise UserError(f"{path} is not a page from an earlier run, and would be lost. Use another name.")


def write_page(path: Path, template: str, /, **values: object) -> None:
    check_page_path(path)
    html = _get_environment().get_template(template).render(values, generator=_get_generator_name(template))
    write_text(path, html)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_escape_formula, row) for row in [header, *rows])
    write_text(path, buffer.getvalue())


def _get_generator_name(template: str) -> str:
    return f"mtbench {Path(template).stem}"


def _has_generator_tag(page: Path, generator: str) -> bool:
    return page.is_file() and f'<meta name="generator" content="{generator}'.encode() in page.read_bytes()


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
