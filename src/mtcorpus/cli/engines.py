"""`mtcorpus engines` and `mtcorpus store`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mtcorpus.common.command_line import JsonFlag

commands = typer.Typer()
store_commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(store_commands, name="store", help="List, export and merge stored translations.")

ShelfIds = Annotated[
    list[str] | None, typer.Option("--shelf", help="Only this shelf, by its id in `store list`. Repeatable.")
]


@commands.command("engines")
def list_engines(as_json: JsonFlag = False) -> None:
    """Show which engine types are usable on this machine, and their missing requirements."""
    from mtcorpus.common.console import print_json, print_table
    from mtcorpus.engines.status import engine_status

    statuses = engine_status()
    if as_json:
        print_json([asdict(status) for status in statuses])
    else:
        rows = [[status.type, "yes" if status.is_ready else "no", status.detail] for status in statuses]
        print_table(["Type", "Ready", "Details"], rows, text_columns=3)


@store_commands.command("list")
def list_shelves(as_json: JsonFlag = False) -> None:
    """List the store's shelves: one per engine, language pair and snapshot."""
    from mtcorpus.common.console import print_json, print_table
    from mtcorpus.translation.store import get_store_path
    from mtcorpus.translation.store_admin import list_store

    shelves = list_store()
    if as_json:
        print_json([asdict(shelf) for shelf in shelves])
        return
    rows = [
        [
            shelf.id,
            " ".join(str(shelf.engine[key]) for key in ("type", "model", "program") if key in shelf.engine),
            f"{shelf.source_lang}-{shelf.target_lang}",
            shelf.snapshot,
            " to ".join(sorted({shelf.first_made[:10], shelf.last_made[:10]})),
            f"{shelf.translations:,}",
            f"{shelf.unusable:,}",
        ]
        for shelf in shelves
    ]
    header = ["Shelf", "Engine", "Pair", "Snapshot", "Created", "Translations", "Unusable"]
    print_table(header, rows, title=str(get_store_path()), text_columns=5)


@store_commands.command("export")
def export_shelves(
    file: Annotated[Path, typer.Argument(help="Output file.")], shelf: ShelfIds = None
) -> None:
    """Copy stored translations to one file, as a backup or to share."""
    from mtcorpus.translation.store_admin import export_store

    print(f"Wrote {export_store(file, shelf or ()):,} translations to {file}")


@store_commands.command("merge")
def merge_exports(files: Annotated[list[Path], typer.Argument(help="Files from `store export`.")]) -> None:
    """Add exported translations to the store. Existing usable translations are not replaced."""
    from mtcorpus.translation.store_admin import merge_store

    for file in files:
        print(f"Added {merge_store(file):,} translations from {file}")


@store_commands.command("retry")
def delete_unusable_translations(shelf: ShelfIds = None) -> None:
    """Delete unusable translations, so that the next build requests them again."""
    from mtcorpus.translation.store_admin import retry_problems

    print(f"Deleted {retry_problems(shelf or ()):,} unusable translations")
