"""`mtbench train`, `identify` and `profile`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mtbench.cli.arguments import CorpusArgument
from mtcorpus.common.command_line import JsonFlag, parse_comma_list
from mtcorpus.common.errors import UserError

if TYPE_CHECKING:
    from mtbench.identify.metadata import ModelMetadata
    from mtbench.identify.model import Model
    from mtbench.identify.result import Identification

MAX_LABELS = 4
MAX_PHRASES = 5

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A file made by `mtbench train`, or a corpus (trained once, then cached)."
    ),
]

commands = typer.Typer()


@commands.command("train")
def train_model(
    corpus: CorpusArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    label: Annotated[Literal["engine", "author"], typer.Option(help="The label to predict.")] = "engine",
    engines: Annotated[str | None, typer.Option(metavar="A,B,C", help="Use only these engines.")] = None,
) -> None:
    """Train a model for `identify`, and print its measured reliability."""
    from mtbench.identify import training
    from mtcorpus.common.console import print_note

    model = training.train(corpus, out, label=label, engines=parse_comma_list(engines))
    _print_reliability(model.metadata)
    print_note(f"The model is {out} ({out.stat().st_size / 1e6:.1f} MB). Next: mtbench identify {out} FILE")


@commands.command("identify")
def identify_texts(
    model: ModelArgument,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Files or directories. The default is standard input."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a printable HTML report with the evidence.")
    ] = None,
    closed_set: Annotated[
        bool, typer.Option("--closed-set", help="Assert that one of the model's labels made the text.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(help="As in cp1252.  [default: detected]")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Identify the engine that translated a text, or print the reason for abstaining."""
    from mtbench.identify.model_cache import check_model_source
    from mtcorpus.common import console

    check_model_source(model)
    if not files and sys.stdin.isatty():
        raise UserError("No input. Give a FILE or directory after MODEL, or pipe text to standard input.")
    for file in files or ():
        if str(file) != "-" and not file.exists():
            raise UserError(f"There is no file or directory {file}.")
    loaded_model = _load_model(model, html)
    results = loaded_model.identify_files(*files or [Path("-")], closed_set=closed_set, encoding=encoding)
    if html:
        loaded_model.write_evidence(results, html)
        console.print_note(f"The page is {html}")
    if as_json:
        console.print_json([result.to_json() for result in results])
    elif len(results) == 1:
        _print_result(results[0])
    else:
        _print_results(results)
    if not as_json and any(finding.verdict for result in results for finding in (result, *result.parts)):
        console.stdout.print(f"\n{loaded_model.metadata.caution}", soft_wrap=True)


@commands.command("profile")
def show_profile(
    model: ModelArgument,
    html: Annotated[
        Path | None, typer.Option(help="Write an HTML page with all phrases and their rates.")
    ] = None,
) -> None:
    """List each engine's distinctive phrases, and the model's reliability."""
    from mtcorpus.common import console

    loaded_model = _load_model(model, html)
    if html:
        loaded_model.write_profile(html)
        console.print_note(f"The page is {html}")
    metadata = loaded_model.metadata
    rows = [
        (label, " | ".join(phrase.phrase for phrase in metadata.get_phrases(label)[: 2 * MAX_PHRASES]))
        for label in metadata.labels
    ]
    console.print_table([metadata.origin.label.title(), "Distinctive phrases"], rows, text_columns=2)
    console.stdout.print()
    _print_reliability(metadata)


def _load_model(source: str, html: Path | None) -> "Model":
    """Check the output path first, because loading can mean training."""
    from mtbench.identify.model_cache import load_or_train_model

    if html:
        from mtbench.reports.page import check_page_path

        check_page_path(html)
    return load_or_train_model(source)


def _print_reliability(metadata: "ModelMetadata") -> None:
    from mtbench.identify.metadata import RELIABILITY_COLUMNS
    from mtcorpus.common.console import print_note, print_table

    origin = metadata.origin
    title = f"On held-out passages of {origin.corpus}, with {len(metadata.labels)} {origin.label}s"
    print_table(RELIABILITY_COLUMNS, metadata.format_reliability_rows(), title=title, text_columns=0)
    if metadata.retraining_advice:
        print_note(metadata.retraining_advice)


def _print_results(results: list["Identification"]) -> None:
    from mtcorpus.common.console import print_table, stdout

    rows = [(result.file, result.answer, f"{len(result.sentences):,}") for result in results]
    print_table(["File", "Answer", "Sentences"], rows, text_columns=2)
    # Some error rates fall with length and others rise, so those of both extremes are printed.
    if answered := sorted((result for result in results if result.verdict), key=lambda result: result.end):
        for reliability in dict.fromkeys((answered[0].reliability, answered[-1].reliability)):
            stdout.print(f"\n{reliability}", soft_wrap=True)
    elif any(result.reason == "uncalibrated" for result in results):
        stdout.print(f"\n{results[0].metadata.retraining_advice}", soft_wrap=True)


def _print_result(result: "Identification") -> None:
    from mtbench.identify.reliability import format_percent
    from mtcorpus.common.console import print_table, stdout

    name = "Standard input" if result.file == "-" else result.file
    stdout.print(f"{name}: {result.answer}", style="bold", soft_wrap=True)
    for part in result.parts:
        nearest = f" (ranked first: {part.leader})" if part.has_ranking and not part.verdict else ""
        stdout.print(f"  Sentences {part.start + 1}-{part.end}: {part.answer}{nearest}", soft_wrap=True)
    stdout.print(result.explanation, soft_wrap=True)
    if answered := [finding for finding in (result, *result.parts) if finding.verdict]:
        stdout.print(answered[0].reliability, soft_wrap=True)
    if not result.has_ranking:
        return
    stdout.print()
    rows = [
        (
            format_percent(probability) if result.closed_set else rank,
            label,
            " | ".join(phrase.phrase for phrase in result.phrases(label, MAX_PHRASES)),
        )
        for rank, (label, probability) in enumerate(list(result.probabilities.items())[:MAX_LABELS], 1)
    ]
    first_column = "Probability" if result.closed_set else "Rank"
    print_table(
        [first_column, result.metadata.origin.label.title(), "Its phrases in the text"], rows, text_columns=3
    )
