"""`mtbench run`, and the options that define an evaluation design."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from mtbench.cli.arguments import CorpusArgument
from mtbench.cli.startup import defer_import
from mtcorpus.common.command_line import JsonFlag, parse_comma_list
from mtcorpus.common.errors import UserError

if TYPE_CHECKING:
    from mtbench.evaluation.learning_curve import CurvePoint
    from mtbench.evaluation.results import Result

commands = typer.Typer()


def _make_option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


SizesOption = Annotated[str | None, _make_option("N,N", "Sentences per document.  [default: 1,5,30]")]
LabelOption = Annotated[str, _make_option("engine|author", "What to predict.")]
SplitOption = Annotated[str, _make_option("NAME", "grouped (by work), random (by document) or published.")]
TrackOption = Annotated[
    str, _make_option("NAME", "standard, typography-blind, human-machine, human-unseen or unseen-engine.")
]
EnginesOption = Annotated[
    str | None, _make_option("A,B", "Use only these engines. `source` is the untranslated text.")
]
TrainOnOption = Annotated[str | None, _make_option("A,B", "Transfer: train on these other corpora.")]
TrainEnginesOption = Annotated[str | None, _make_option("A,B", "Train only on these engines.")]
TestEnginesOption = Annotated[str | None, _make_option("A,B", "Test only on these engines.")]
MinWorksOption = Annotated[int, _make_option("N", "With --label author, exclude authors with fewer works.")]
MaxLinesOption = Annotated[int | None, _make_option("N", "Use at most N source lines of each corpus.")]
WithSourceOption = Annotated[
    bool, typer.Option("--with-source", help="Pass the source text to methods that accept it.")
]


def parse_sizes(sizes: str | None) -> list[int]:
    try:
        return [int(size) for size in parse_comma_list(sizes) or ()]
    except ValueError:
        raise UserError(f"--sizes takes whole numbers, such as 1,5,30, not '{sizes}'.") from None


def parse_design(
    label: str,
    split: str,
    track: str,
    engines: str | None,
    train_on: str | None,
    train_engines: str | None,
    test_engines: str | None,
    min_works: int,
    max_lines: int | None,
    with_source: bool,
) -> Any:
    """Return the keyword arguments of `open_experiment` for the values of the command's options."""
    is_list = train_on is not None and "," in train_on and not Path(train_on).exists()
    return {
        "label": label,
        "split": split,
        "track": track,
        "engines": parse_comma_list(engines) or (),
        "train_on": parse_comma_list(train_on) if is_list else train_on,
        "train_engines": parse_comma_list(train_engines) or (),
        "test_engines": parse_comma_list(test_engines) or (),
        "min_works": min_works,
        "max_lines": max_lines,
        "with_source": with_source,
    }


def _parse_setting(assignment: str) -> tuple[str, Any]:
    name, separator, text = assignment.partition("=")
    if not separator:
        raise UserError(f"--set takes NAME=VALUE, such as tagger=nltk, not '{assignment}'.")
    try:
        value = json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return name, text
    return name, tuple(value) if isinstance(value, list) else value


@commands.command("run")
def run_benchmark(
    corpus: CorpusArgument,
    methods: Annotated[
        str | None, _make_option("A,B", "Methods to run.  [default: chance,word-pos-nb,char-svm,fingerprint]")
    ] = None,
    sizes: SizesOption = None,
    label: LabelOption = "engine",
    split: SplitOption = "grouped",
    track: TrackOption = "standard",
    engines: EnginesOption = None,
    train_on: TrainOnOption = None,
    train_engines: TrainEnginesOption = None,
    test_engines: TestEnginesOption = None,
    min_works: MinWorksOption = 2,
    max_lines: MaxLinesOption = None,
    with_source: WithSourceOption = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set a method parameter, such as tagger=nltk."),
    ] = None,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also train on 1/16 to 1/2 of the text. --out plots it.")
    ] = False,
    out: Annotated[
        Path | None, _make_option("DIR", "Also write a page, predictions, tables and figures.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate methods on a corpus, with out-of-fold predictions."""
    defer_import("scipy.stats")  # scikit-learn imports it, and most methods never call it.
    from mtbench import benchmark
    from mtcorpus.common.console import print_json, print_note

    results = benchmark.run(
        corpus,
        parse_comma_list(methods),
        parse_sizes(sizes),
        settings=dict(map(_parse_setting, settings or ())),
        out=out,
        learning_curve=learning_curve,
        **parse_design(
            label,
            split,
            track,
            engines,
            train_on,
            train_engines,
            test_engines,
            min_works,
            max_lines,
            with_source,
        ),
    )
    if as_json:
        print_json([result.to_summary() for result in results])
    elif learning_curve:
        _print_curves(cast("list[CurvePoint]", results))
    else:
        _print_tables(results)
    if out:
        print_note(f"Wrote {out / 'index.html'}")


def _print_tables(results: "list[Result]") -> None:
    from mtbench.reports.formatting import format_size
    from mtcorpus.common.console import print_table

    sizes = list(dict.fromkeys(result.size for result in results))
    for size in sizes:
        ranked = sorted(
            (result for result in results if result.size == size), key=lambda result: -result.score
        )
        best = ranked[0]
        title = f"{format_size(size)} per document: {best.n:,} documents, "
        title += f"{len(best.labels)} labels, "
        if best.auroc is None:
            title += f"chance {best.chance:.3f}, ceiling {best.ceiling:.3f}"
            score_columns = ["Accuracy", "95% interval", "Macro-F1"]
        else:
            title += "chance 0.500"
            score_columns = ["AUROC", "95% interval", "Detected at 1%", "at 5%"]
        print_table(["Method", *score_columns, "Seconds"], map(_format_row, ranked), title=title)
        print()
    _print_signatures(results)


def _print_curves(points: "list[CurvePoint]") -> None:
    from mtbench.reports.formatting import format_size, get_metric_label
    from mtcorpus.common.console import print_table

    for size in sorted({point.size for point in points}):
        rows = []
        for previous, point in pairwise([None, *(point for point in points if point.size == size)]):
            assert point is not None
            low, high = point.auroc_ci or point.ci
            gain = (
                f"{point.score - previous.score:+.3f}"
                if previous and previous.method == point.method
                else "-"
            )
            rows.append(
                [
                    point.method,
                    f"{point.train_sentences:,}",
                    f"{point.score:.3f}",
                    f"{low:.3f}-{high:.3f}",
                    gain,
                ]
            )
        metric = get_metric_label(points[0])
        title = f"{format_size(size)} per document, by training sentences per engine"
        print_table(["Method", "Sentences", metric, "95% interval", "Gain"], rows, title=title)
        print()
    _print_signatures([point for point in points if point.train_share == 1])


def _print_signatures(results: "Sequence[Result]") -> None:
    sizes = list(dict.fromkeys(result.size for result in results))
    for result in results:
        if result.size == sizes[0]:
            print(result.signature.replace(f"|size:{sizes[0]}|", f"|size:{','.join(map(str, sizes))}|"))


def _format_row(result: "Result") -> list[str]:
    low, high = result.auroc_ci or result.ci
    secondary_scores = (
        [result.macro_f1] if result.auroc is None else [result.detected_at_1, result.detected_at_5]
    )
    cells = ["-" if value is None else f"{value:.3f}" for value in secondary_scores]
    return [result.method, f"{result.score:.3f}", f"{low:.3f}-{high:.3f}", *cells, f"{result.seconds:.1f}"]
