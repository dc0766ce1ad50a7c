"""Score methods on a corpus."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from mtbench.corpus import CorpusLike
from mtbench.evaluation.experiment import Design, Experiment, open_experiment
from mtbench.evaluation.learning_curve import TRAIN_SHARES, CurvePoint, compute_curve
from mtbench.evaluation.method_config import Methods, configure_methods, get_default_methods
from mtbench.evaluation.results import MethodOutput, Result, compute_result
from mtbench.methods.base import SupportsEncode
from mtcorpus.common.console import print_note, show_progress
from mtcorpus.common.errors import UserError


def run(
    corpus: CorpusLike,
    methods: "Methods | None" = None,
    sizes: Sequence[int] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    learning_curve: bool = False,
    **design: Unpack[Design],
) -> list[Result]:
    """Evaluate methods on a corpus with out-of-fold predictions.

    Args:
        corpus: A dataset directory, Hub id, recipe (built first) or loaded corpus.
        methods: Method names or scikit-learn-style estimators; a dictionary also names them.
            Default: chance, word-pos-nb (word-nb without a tagger), char-svm and fingerprint.
        sizes: Sentences per document. Default: those of 1, 5 and 30 that the corpus has.
        settings: Parameter values, each applied to every method that has the parameter.
        out: Output directory for an HTML page, predictions, significance tests, tables and figures.
        learning_curve: Also train on 1/16, 1/8, 1/4 and 1/2 of the training text.
        **design: `label` ("engine" or "author"), `split`, `track`, `engines` (the engines to use),
            `train_on` (one or more other corpora to train on), `train_engines`, `test_engines`, `min_works`
            (per author), `max_lines` (per corpus) and `with_source`.

    Returns:
        One result per method and size. With `learning_curve`, one `CurvePoint` per method, size and share.

    Raises:
        UserError: An option is invalid, a method fails, or `out` has files that would be overwritten.
    """
    if out is not None:
        # Matplotlib and Jinja take half a second to import, and most runs write no report.
        from mtbench.reports import run_report

        run_report.check_report_directory(Path(out))
    experiment = open_experiment(corpus, **design)
    lang, settings = experiment.lang, settings or {}
    methods = get_default_methods(lang, settings) if methods is None else methods
    configured_methods = configure_methods(methods, lang, settings)
    sizes = sorted(set(sizes or experiment.get_default_sizes()))
    round_count = sum(len(experiment.rounds(size)) for size in sizes)
    for name, method, _ in configured_methods:
        # Detect a missing tagger or an invalid setting before any method is fitted.
        if isinstance(method, SupportsEncode):
            with _wrap_method_errors(name, experiment):
                method.encode(["A first try."])
    if experiment.split == "random":
        print_note("Scores with split 'random' are biased: it trains on translations of the test sentences.")

    results: dict[str, list[Result]] = {}
    outputs: dict[str, dict[int, MethodOutput]] = {}
    curve: list[CurvePoint] = []
    step_count = round_count * (len(TRAIN_SHARES) if learning_curve else 1)
    with show_progress() as progress:
        for configured in configured_methods:
            name, method, suffix = configured
            task = progress.add_task(name, total=step_count, detail="")
            advance = partial(progress.advance, task)
            with _wrap_method_errors(name, experiment):
                predictions = experiment.predict(method, sizes, advance)
                outputs[name] = {
                    size: MethodOutput.from_predictions(predictions[size], experiment.track) for size in sizes
                }
                results[name] = [
                    compute_result(experiment, size, outputs[name][size], name, suffix) for size in sizes
                ]
                if learning_curve:
                    curve += compute_curve(experiment, configured, results[name], advance)
            progress.update(task, completed=step_count)
    if out is not None:
        run_report.write_report(Path(out), experiment, results, outputs, curve)
    return list(curve) or [result for method_results in results.values() for result in method_results]


@contextmanager
def _wrap_method_errors(name: str, experiment: Experiment) -> Iterator[None]:
    try:
        yield
    except (UserError, ValueError, TypeError) as error:  # Estimators raise these for invalid input.
        raise UserError(f"{name} cannot run on '{experiment.corpus.name}': {error}") from error
