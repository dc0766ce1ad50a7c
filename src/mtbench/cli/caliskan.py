from pathlib import Path
from typing import Annotated

import typer

from mtbench.cli.arguments import CorpusArgument

commands = typer.Typer()


@commands.command("caliskan")
def run_caliskan(
    corpus: CorpusArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Output directory.  [default: caliskan-NAME]")
    ] = None,
    words: Annotated[int, typer.Option(metavar="N", help="Words per chunk.")] = 500,
) -> None:
    """Caliskan and Greenstadt (2012): translator and authorship attribution by hop count."""
    from mtbench.papers.caliskan.reproduce import reproduce_caliskan
    from mtcorpus.common.console import print_note, print_table, stdout

    reproduction = reproduce_caliskan(corpus, out, words=words)
    rows = (
        (
            result.claim,
            result.verdict,
            " : ".join(f"{value:.1%}" for value in result.ours or ()) or result.reason,
        )
        for result in reproduction.findings
    )
    print_table(["Claim", "Verdict", "Compared"], rows, text_columns=3)
    for summary in reproduction.anonymity:
        stdout.print(summary, soft_wrap=True)
    print_note(f"Wrote {reproduction.report}")
