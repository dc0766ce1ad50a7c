from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command("train-tagger")
def train_tagger(
    treebank: Annotated[Path, typer.Argument(metavar="FILE", help="A .conllu or .conllu.gz treebank.")],
    lang: Annotated[str, typer.Option(help="The treebank's language, such as de.")],
    test: Annotated[Path | None, typer.Option(help="A treebank on which to measure accuracy.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the weights here instead of installing them for the language.")
    ] = None,
) -> None:
    """Train a part-of-speech tagger for another language."""
    from mtbench.text.training import train_tagger

    trained = train_tagger(treebank, lang, out, test)
    print(f"Wrote {trained.path}: {trained.tags} tags, trained on {trained.sentences:,} sentences.")
    if trained.accuracy is not None:
        print(f"Accuracy on {test}: {trained.accuracy:.3f}")
