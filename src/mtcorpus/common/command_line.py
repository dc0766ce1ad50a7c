"""Options, help formatting and error handling shared by the `mtcorpus` and `mtbench` commands."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from mtcorpus.common.errors import UserError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
BudgetOption = Annotated[float | None, typer.Option(min=0, help="Maximum spend, in US dollars.")]
TrustFlag = Annotated[
    bool,
    typer.Option(
        "--trust", help="Allow the recipe to spend up to its budget, run commands and send keys to its hosts."
    ),
]


def ask_to_confirm(question: str) -> bool:
    """Prompt for yes or no. Return False if stdin is not a terminal."""
    return sys.stdin.isatty() and typer.confirm(question, err=True)


def parse_comma_list(value: str | None) -> list[str] | None:
    return None if value is None else [item.strip() for item in value.split(",") if item.strip()]


def parse_labelled_paths(option: str, arguments: list[str]) -> dict[str, str]:
    paths = {}
    for argument in arguments:
        label, _, path = argument.partition("=")
        if not label or not path or label in paths:
            raise UserError(f"{option} needs LABEL=PATH with a label of its own, got '{argument}'.")
        paths[label] = path
    return paths


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(version("mtcorpus"))
        raise typer.Exit


def run_commands(name: str, summary: str, *groups: typer.Typer) -> None:
    # Rich help would double the time that --help takes.
    app = typer.Typer(
        help=summary,
        rich_markup_mode=None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )

    @app.callback()
    def parse_global_options(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None: ...

    for group in groups:
        app.add_typer(group)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports and corpora allocate many objects but few cycles, so collect rarely and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name=name)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        location = f": {error.filename}" if error.filename else ""
        sys.exit(
            f"Error: {error.strerror or error}{location}. Check the path, its permissions and the free space."
        )
