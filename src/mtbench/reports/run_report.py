"""The output directory of `mtbench run`: the results page, and tables and figures for a paper."""

import base64
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtbench.evaluation import distances as distance_measures
from mtbench.evaluation.chrf import ChrfMatrix
from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.learning_curve import CurvePoint
from mtbench.evaluation.ranking import Entry, TaskHeading
from mtbench.evaluation.results import MethodOutput, Result
from mtbench.evaluation.significance import Comparison, compare_results
from mtbench.reports import latex, run_figures, site
from mtbench.reports.page import check_output_directory, write_csv
from mtbench.reports.run_figures import RenderedFigure
from mtcorpus.common.paths import write_atomically, write_text
from mtcorpus.dataset.manifest import SIZES

_FIGURE_NAMES = ("map", "dendrogram", *(f"learning-curve-{size}" for size in SIZES))
_FILENAMES = (
    *("predictions.csv", "results.tex", "significance.csv", "significance.tex", "chrf.csv", "chrf.tex"),
    *("distances.csv", "learning-curve.csv", "learning-curve.json"),
    *(f"{name}.{extension}" for name in _FIGURE_NAMES for extension in ("svg", "pdf")),
)
_MIN_MAP_LABEL_COUNT = 3


def check_report_directory(directory: Path) -> None:
    """Create `directory`. Raise if it is not writable, or has another program's files under our names."""
    site.check_site_directory(directory)
    check_output_directory(directory, "results.html", _FILENAMES)
    tempfile.TemporaryFile(dir=directory).close()


def write_report(
    directory: Path,
    experiment: Experiment,
    results: Mapping[str, Sequence[Result]],
    outputs: Mapping[str, Mapping[int, MethodOutput]],
    curve: Sequence[CurvePoint],
) -> None:
    """Write the report. `results` and `outputs` are by method name; `curve` is empty unless requested."""
    all_results = [result for method_results in results.values() for result in method_results]
    comparisons = compare_results(all_results)
    chrf = distance_measures.compute_experiment_chrf(experiment)
    distances = _compute_distances(experiment, chrf)
    figures = {
        f"learning-curve-{size}": run_figures.draw_learning_curve(
            [point for point in curve if point.size == size]
        )
        for size in sorted({point.size for point in curve})
    }
    if distances:
        figures |= {
            "map": run_figures.draw_map(distances),
            "dendrogram": run_figures.draw_dendrogram(distances),
        }

    # The page comes first, because it marks the directory's other files as replaceable.
    heading = TaskHeading(experiment.corpus.name, experiment.describe())
    entries = [Entry(name, {heading.name: method_results}) for name, method_results in results.items()]
    run_report = {
        "label": experiment.label,
        "comparisons": comparisons,
        "chrf": chrf,
        "references": distance_measures.list_references(experiment),
        "distances": distances,
        "figures": figures,
    }
    site.write_site(directory, f"Results on {heading.name}", [heading], entries, run_report=run_report)
    for filename in _FILENAMES:
        (directory / filename).unlink(missing_ok=True)
    _write_predictions(directory / "predictions.csv", experiment, outputs)
    write_text(directory / "results.tex", latex.format_results_table(all_results, heading.description))
    if comparisons:
        write_csv(directory / "significance.csv", Comparison._fields, comparisons)
        write_text(directory / "significance.tex", latex.format_significance_table(comparisons))
    if chrf:
        _write_matrix(directory / "chrf.csv", "hypothesis", chrf.engines, chrf.scores)
        write_text(directory / "chrf.tex", latex.format_chrf_table(chrf))
    if distances:
        _write_matrix(directory / "distances.csv", experiment.label, distances.labels, distances.matrix)
    if curve:
        _write_curve(directory, curve)
    for name, figure in figures.items():
        _write_figure(directory, name, figure)


def _compute_distances(experiment: Experiment, chrf: ChrfMatrix | None) -> distance_measures.Distances | None:
    if experiment.label == "author":
        distances = distance_measures.compute_author_distances(experiment)
    elif chrf:
        distances = distance_measures.compute_engine_distances(chrf, experiment.list_engines())
    else:
        return None
    return distances if len(distances.labels) >= _MIN_MAP_LABEL_COUNT else None


def _write_predictions(
    path: Path, experiment: Experiment, outputs: Mapping[str, Mapping[int, MethodOutput]]
) -> None:
    rows: list[Sequence[object]] = []
    for size in next(iter(outputs.values())):
        test = experiment.get_test_samples(size)
        columns = {
            "id": test.ids,
            "source_id": test.source_ids,
            "fold": test.folds,
            "group": test.groups,
            "author": test.authors,
            "engine": test.engines,
            "label": test.labels,
        }
        for name, outputs_by_size in outputs.items():
            columns[f"predicted:{name}"] = outputs_by_size[size].predicted
            if (scores := outputs_by_size[size].detection_scores) is not None:
                columns[f"score:{name}"] = scores
        columns["text"] = test.texts
        rows += [(size, *row) for row in zip(*(column.tolist() for column in columns.values()), strict=True)]
    write_csv(path, ["size", *columns], rows)


def _write_matrix(path: Path, row_title: str, labels: Sequence[str], matrix: Any) -> None:
    rows = zip(labels, matrix.round(4).tolist(), strict=True)
    write_csv(path, [row_title, *labels], [[label, *values] for label, values in rows])


def _write_curve(directory: Path, curve: Sequence[CurvePoint]) -> None:
    summaries = [point.to_summary() for point in curve]
    write_text(directory / "learning-curve.json", json.dumps(summaries, indent=1, ensure_ascii=False) + "\n")
    header = [
        "method",
        "size",
        "train_share",
        "train_sentences",
        curve[0].metric_name.lower(),
        "ci_low",
        "ci_high",
    ]
    rows = [
        [
            point.method,
            point.size,
            point.train_share,
            point.train_sentences,
            point.score,
            *(point.auroc_ci or point.ci),
        ]
        for point in curve
    ]
    write_csv(directory / "learning-curve.csv", header, rows)


def _write_figure(directory: Path, name: str, figure: RenderedFigure) -> None:
    for extension, content in (("svg", base64.b64decode(figure.uri.partition(",")[2])), ("pdf", figure.pdf)):
        if content:
            with write_atomically(directory / f"{name}.{extension}") as temporary_path:
                temporary_path.write_bytes(content)
