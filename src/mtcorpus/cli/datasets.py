"""Commands on a built dataset."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mtcorpus.common.command_line import JsonFlag
from mtcorpus.common.errors import UserError

commands = typer.Typer()

DatasetArgument = Annotated[Path, typer.Argument(help="Dataset directory.")]


@commands.command("stats")
def print_stats(dataset: DatasetArgument, as_json: JsonFlag = False) -> None:
    """Show sizes, drops, agreement between engines and the accuracy ceiling."""
    from mtcorpus.common import console
    from mtcorpus.dataset import stats
    from mtcorpus.dataset.manifest import read_manifest

    if as_json:
        console.print_json(stats.stats(dataset))
        return
    manifest = read_manifest(dataset)
    print(stats.format_summary(manifest))
    for table in stats.build_tables(manifest):
        print()
        console.print_table(table.header, table.rows, title=table.title, text_columns=table.text_columns)


@commands.command("verify")
def verify_dataset(dataset: DatasetArgument) -> None:
    """Check a dataset's hashes, and that nothing leaks between folds."""
    from mtcorpus.dataset.verify import verify

    if errors := verify(dataset):
        raise UserError("\n  ".join([f"{dataset} failed verification.", *errors]))
    print(f"{dataset} is valid: its hashes match, and nothing leaks between folds.")


@commands.command("diff")
def diff_datasets(old: DatasetArgument, new: DatasetArgument, as_json: JsonFlag = False) -> None:
    """Show the sources, engines and translations that changed."""
    from mtcorpus.common import console
    from mtcorpus.dataset.diff import diff

    changes = diff(old, new)
    if as_json:
        console.print_json(asdict(changes))
        return
    print("\n".join(changes.describe_changes()))
    for label, engine in changes.translations.items():
        if engine.old_model_versions != engine.new_model_versions:
            old_versions = ", ".join(engine.old_model_versions) or "unknown"
            new_versions = ", ".join(engine.new_model_versions) or "unknown"
            print(f"\nThe model of {label} changed from {old_versions} to {new_versions}")
        for change in engine.examples:
            print(f"\n{label}: {change.source}\n- {change.old or '(dropped)'}\n+ {change.new or '(dropped)'}")


@commands.command("push")
def push_dataset(
    dataset: DatasetArgument,
    repo_id: Annotated[str, typer.Argument(help="The repository on the Hub, as OWNER/NAME.")],
    public: Annotated[bool, typer.Option("--public", help="Make it public, even if it exists.")] = False,
) -> None:
    """Upload a dataset to the Hugging Face Hub, and tag its version."""
    from mtcorpus.dataset.hub import push

    print(push(dataset, repo_id, public=public))
