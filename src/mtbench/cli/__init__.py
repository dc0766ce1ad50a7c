"""The `mtbench` command. Commands import their dependencies lazily, so that `--help` is fast."""

import typer

from mtbench.cli import audit, caliskan, identify, leaderboard, nishiyama, run, tagger
from mtcorpus.common.command_line import run_commands


def main() -> None:
    papers = typer.Typer(
        name="reproduce", help="Reproduce a paper's tables and figures.", no_args_is_help=True
    )
    papers.add_typer(nishiyama.commands)
    papers.add_typer(caliskan.commands)
    run_commands(
        "mtbench",
        "Tell which engine translated a text, and who wrote the original.",
        run.commands,
        identify.commands,
        audit.commands,
        leaderboard.commands,
        tagger.commands,
        papers,
    )
