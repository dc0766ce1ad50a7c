"""Results go to standard output; progress and messages go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

T = TypeVar("T")

# Markup is disabled because labels, paths and sentences are user input and may contain brackets.
stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_note(message: str) -> None:
    stderr.print(message, soft_wrap=True)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Yield a progress display on stderr. Add tasks with `add_task(description, total=n, detail="")`."""
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[detail]}", markup=False),
        console=stderr,
        redirect_stdout=False,
        # In a notebook without ipywidgets, rich would print a warning at every refresh.
        disable=not (find_spec("ipywidgets") if stderr.is_jupyter else stderr.is_terminal),
    ) as progress:
        yield progress


def track_progress(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    with show_progress() as progress:
        task_id = progress.add_task(description, total=total, detail="")
        yield from progress.track(items, total=total, task_id=task_id)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", text_columns: int = 1
) -> None:
    """Print a table. The first `text_columns` columns are left-aligned, the others right-aligned."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    if title:
        stdout.print(title, style="bold", soft_wrap=True)
    # A pipe has no terminal width, so a large one prevents wrapping.
    console = stdout if stdout.is_terminal else Console(markup=False, highlight=False, emoji=False, width=400)
    console.print(table)


def print_json(value: object) -> None:
    """Print JSON, with escapes where the terminal's encoding is not UTF-8."""
    is_utf8 = (sys.stdout.encoding or "utf-8").lower() == "utf-8"
    print(json.dumps(value, indent=2, ensure_ascii=not is_utf8, allow_nan=False))
