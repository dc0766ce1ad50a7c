"""`mtcorpus build`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mtcorpus.common.command_line import BudgetOption, JsonFlag, TrustFlag, ask_to_confirm

if TYPE_CHECKING:
    from mtcorpus.dataset.reader import Dataset
    from mtcorpus.pipeline import Plan

commands = typer.Typer()


@commands.command("build")
def build_dataset(
    recipe: Annotated[str, typer.Argument(help="A recipe's path, or the name of a shipped recipe.")],
    out: Annotated[Path | None, typer.Option(help="Output directory.  [default: datasets/NAME]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate requests and cost only.")] = False,
    limit: Annotated[int | None, typer.Option(help="Make a draft from the first N source sentences.")] = None,
    budget: BudgetOption = None,
    trust: TrustFlag = False,
    cluster: Annotated[str, typer.Option(help="A Dask scheduler's address, for offline engines.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Collect, translate and write a dataset.

    Run it again to resume: nothing is translated twice.
    """
    from mtcorpus import pipeline
    from mtcorpus.common import console
    from mtcorpus.dataset import stats
    from mtcorpus.translation.options import RunOptions

    if dry_run:
        plan = pipeline.plan(recipe, limit=limit)
        if as_json:
            console.print_json(asdict(plan))
        else:
            _print_plan(plan)
        return
    options = RunOptions(budget=budget, trust=trust, cluster=cluster, confirm=ask_to_confirm)
    dataset = pipeline.build(recipe, out, limit=limit, options=options)
    if as_json:
        console.print_json(stats.stats(dataset.directory))
    else:
        print_summary(dataset)
    console.print_note(f"The dataset is in {dataset.directory}")


def print_summary(dataset: "Dataset") -> None:
    """Print the size of `dataset` and its dropped sentences by reason."""
    from mtcorpus.common.console import print_table
    from mtcorpus.dataset import stats

    drop_table = stats.build_drop_table(dataset.manifest)
    print_table(drop_table.header, drop_table.rows, title=stats.format_summary(dataset.manifest))


def _print_plan(plan: "Plan") -> None:
    from mtcorpus.common.console import print_table
    from mtcorpus.translation.budget import format_dollars

    rows = [
        [
            engine.engine,
            *map("{:,}".format, (engine.sentences, engine.stored, engine.characters, engine.requests)),
            "unknown" if engine.cost is None else format_dollars(engine.cost),
        ]
        for engine in plan.engines
    ]
    print_table(
        ["Engine", "Sentences", "Already stored", "Characters to send", "Requests", "Cost"],
        rows,
        title=f"Works: {plan.works:,}. Sentences: {plan.sentences:,}. Characters: {plan.characters:,}.",
    )
