"""`mtcorpus wmt-recipe`."""

from pathlib import Path
from typing import Annotated

import typer

from mtcorpus.common.command_line import parse_comma_list

commands = typer.Typer()


@commands.command("wmt-recipe")
def write_wmt_recipe(
    test_set: Annotated[str, typer.Argument(help="wmtYY-SOURCE-TARGET, such as wmt23-uk-en.")],
    out: Annotated[Path | None, typer.Option(help="Path of the recipe.  [default: TEST_SET.toml]")] = None,
    systems: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="WMT's system names.  [default: online engines and general models]"),
    ] = None,
) -> None:
    """Write the pinned recipe of a WMT test set."""
    from mtcorpus.wmt_recipe import generate_wmt_recipe

    print(generate_wmt_recipe(test_set, out, systems=parse_comma_list(systems)))
