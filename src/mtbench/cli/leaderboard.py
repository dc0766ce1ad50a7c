"""`mtbench submit`, `verify`, `leaderboard` and `task`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mtbench.cli import run
from mtcorpus.common.command_line import parse_comma_list
from mtcorpus.common.errors import UserError

commands = typer.Typer()

SubmissionsArgument = Annotated[
    list[str], typer.Argument(metavar="SUBMISSION...", help="A name in BOARD/submissions, or a directory.")
]
BoardOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Board directory.  [default: leaderboard]")
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Parallel tasks.  [default: all cores]")
]
TasksOption = Annotated[str | None, typer.Option(metavar="A,B", help="Run only these tasks.")]


@commands.command("submit")
def run_submissions(
    submissions: SubmissionsArgument,
    board: BoardOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also run the tasks that have results.")] = False,
    jobs: JobsOption = None,
    tasks: TasksOption = None,
    stamp: Annotated[
        bool, typer.Option("--stamp", help="For maintainers: store this run as verified.")
    ] = False,
) -> None:
    """Start a submission, or check it, run it and store its results."""
    from statistics import fmean

    from mtbench.leaderboard.submit import submit_all
    from mtcorpus.common.console import print_note, print_table

    results = submit_all(
        submissions, board, force=force, jobs=jobs, tasks=parse_comma_list(tasks), stamp=stamp
    )
    for name, results_by_task in results.items():
        rows = []
        for task, task_results in results_by_task.items():
            for size in dict.fromkeys(result.size for result in task_results):
                score = fmean(result.score for result in task_results if result.size == size)
                rows.append((task, size, task_results[0].metric_name, f"{score:.3f}"))
        if rows:
            print_table(["Task", "Size", "Measure", "Score"], rows, title=name)
    if any(results.values()):
        print_note("The results are stored." + " Next, `mtbench verify` confirms them." * (not stamp))


@commands.command("verify")
def verify_submissions(
    submissions: SubmissionsArgument,
    board: BoardOption = None,
    jobs: JobsOption = None,
    tasks: TasksOption = None,
) -> None:
    """Run a submission's code again, and compare with its stored results."""
    from mtbench.leaderboard.checks import collect_errors
    from mtbench.leaderboard.verification import verify

    errors: list[str] = []
    for name in submissions:
        with collect_errors(errors):
            status = verify(name, board, jobs=jobs, tasks=parse_comma_list(tasks))
            print(f"{name}: {status}" + ", but its predictions give its scores" * (status == "not rerun"))
    if errors:
        raise UserError("\n".join(errors))


@commands.command("leaderboard")
def build_leaderboard(
    board: BoardOption = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Output directory.")] = Path("site"),
) -> None:
    """Write a board's static site, and print its ranking."""
    from mtbench.leaderboard.site import write_leaderboard
    from mtbench.leaderboard.submission import DEFAULT_BOARD
    from mtcorpus.common.console import print_note, print_table

    def format_row(row: dict[str, Any]) -> list[object]:
        low, high = (100 * bound for bound in row["ci"])
        name, tasks = row["method"] + " *" * row["is_local"], f"{row['tasks_run']} of {row['tasks']}"
        return [
            row["rank"],
            name,
            row["status"],
            f"{row['points']:z.1f}",
            f"{low:z.1f} to {high:z.1f}",
            tasks,
        ]

    rows = write_leaderboard(board or DEFAULT_BOARD, out)
    header = ["Rank", "Method", "Status", "Points", "95% interval", "Tasks"]
    print_table(header, map(format_row, rows), text_columns=3)
    if any(row["is_local"] for row in rows):
        print_note("* marks your rows. The others are the official results.")
    print_note(f"Wrote {out / 'index.html'}")


@commands.command("task")
def declare_task(
    name: Annotated[str, typer.Argument(help="Task name. A changed task gets a new version.")],
    corpora: Annotated[
        list[str],
        typer.Argument(
            metavar="CORPUS...", help="A dataset, recipe or Hub id. Several give their mean score."
        ),
    ],
    board: Annotated[Path, typer.Option(metavar="DIR", help="Board directory, created if missing.")],
    description: Annotated[str, typer.Option(metavar="TEXT", help="Shown on the site.")] = "",
    group: Annotated[str, typer.Option(metavar="NAME", help="The site shows points per group.")] = "",
    sizes: run.SizesOption = None,
    label: run.LabelOption = "engine",
    split: run.SplitOption = "grouped",
    track: run.TrackOption = "standard",
    engines: run.EnginesOption = None,
    train_on: run.TrainOnOption = None,
    train_engines: run.TrainEnginesOption = None,
    test_engines: run.TestEnginesOption = None,
    min_works: run.MinWorksOption = 2,
    max_lines: run.MaxLinesOption = None,
    with_source: run.WithSourceOption = False,
) -> None:
    """Declare a task on a private board."""
    from mtbench.leaderboard.declaration import add_task
    from mtbench.leaderboard.suite import SUITE_FILE

    design = run.parse_design(
        label, split, track, engines, train_on, train_engines, test_engines, min_works, max_lines, with_source
    )
    task = add_task(board, name, corpora, run.parse_sizes(sizes), description, group, **design)
    print(f"{board / SUITE_FILE} has {task.name}, version {task.version}.")
