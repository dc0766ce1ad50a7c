"""The `mtcorpus` command. Subcommands import their dependencies lazily, so that `--help` is fast."""

from mtcorpus.cli import build, datasets, engines, sources, wmt_recipe
from mtcorpus.common.command_line import run_commands


def main() -> None:
    run_commands(
        "mtcorpus",
        "Collect texts, translate them with many engines, and write a versioned dataset.",
        build.commands,
        sources.commands,
        wmt_recipe.commands,
        engines.commands,
        datasets.commands,
    )
