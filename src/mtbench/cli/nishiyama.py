from pathlib import Path
from typing import Annotated

import typer

from mtbench.cli.arguments import CorpusArgument
from mtbench.cli.run import parse_sizes
from mtcorpus.common.command_line import parse_comma_list

commands = typer.Typer()


@commands.command("nishiyama")
def run_nishiyama(
    corpus: CorpusArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Output directory.  [default: nishiyama-NAME]")
    ] = None,
    sizes: Annotated[
        str | None, typer.Option(metavar="N,N", help="Sentences per document.  [default: all]")
    ] = None,
    classifiers: Annotated[
        str, typer.Option(metavar="A,B", help="rf (random forest), nb (Naive Bayes).")
    ] = "rf,nb",
    split: Annotated[
        str, typer.Option(metavar="NAME", help="grouped (by work) or random (the thesis's).")
    ] = "grouped",
    tagger: Annotated[str, typer.Option(metavar="nltk|FILE", help="Part-of-speech tagger.")] = "",
    cluster: Annotated[str, typer.Option(metavar="ADDRESS", help="Dask scheduler address.")] = "",
) -> None:
    """Nishiyama (2017): word and POS n-grams, at seven document sizes."""
    from mtbench.papers.nishiyama.reproduce import reproduce_nishiyama
    from mtcorpus.common.console import print_note, print_table

    reproduction = reproduce_nishiyama(
        corpus,
        out,
        sizes=parse_sizes(sizes),
        classifiers=parse_comma_list(classifiers) or (),
        split=split,
        tagger=tagger,
        cluster=cluster,
    )
    rows = ((result.claim, result.verdict, result.reason) for result in reproduction.findings)
    print_table(["Claim", "Verdict", "Note"], rows, text_columns=3)
    print_note(f"Wrote {reproduction.report}")
