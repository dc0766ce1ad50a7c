"""Arguments shared by several commands."""

from typing import Annotated

import typer

CorpusArgument = Annotated[
    str, typer.Argument(metavar="CORPUS", help="A dataset directory, a Hub id, or a recipe (built first).")
]
