"""The figures in docs/transformer.md, and the predictions of the two transformer rows of the leaderboard.

python benchmarks/transformer.py ja-en human-machine

It needs a CUDA GPU. One fit of the stack per fold gives all three methods.
"""

import argparse
from itertools import groupby
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.frozen import FrozenEstimator

from mtbench import load_suite, make_method
from mtbench.evaluation.outside_data import exclude_corpus
from mtbench.evaluation.results import MethodOutput, compute_result
from mtbench.evaluation.scores import compute_group_tallies, estimate_score
from mtbench.leaderboard.predictions import write_predictions
from mtcorpus.common.console import print_table
from mtcorpus.text.sentences import split_sentences

METHOD_NAMES = ("fingerprint", "transformer", "transformer+fingerprint")
SETTINGS = {
    "transformer__model": "FacebookAI/roberta-large",
    "transformer__tuned_layers": None,
    "transformer__epochs": 3,
    "transformer__learning_rate": 2e-5,
    "transformer__ensemble_size": 5,
    "transformer__pool": "wmt-en",
}
SIZES = (1, 5, 10, 30)
PUBLISHED_LABELS = {"deepl": "machine", "human": "human"}
SUBMISSIONS = Path(__file__).parent.parent / "leaderboard" / "submissions"


def load_published_split(corpus, unit: str) -> tuple[np.ndarray, ...]:
    """Return the test texts, labels and groups of van der Werff et al. `unit` is "line" or "document"."""
    rows = [row for row in corpus.parallel().to_pylist() if row["published_split"] == "test"]
    examples = []
    for _, members in groupby(rows, lambda row: row["id" if unit == "line" else "work"]):
        members = list(members)
        for engine, label in PUBLISHED_LABELS.items():
            sentences = split_sentences("\n".join(row[engine] for row in members), "en")
            examples.append(("\n".join(sentences), label, members[0]["group"]))
    return tuple(np.array(column, dtype=object) for column in zip(*examples, strict=True))


def format_score(*score: float) -> str:
    return "{:.3f} ({:.3f}–{:.3f})".format(*score)


def fit_stack(experiment, fold: int):
    stack = make_method("transformer+fingerprint", experiment.lang).set_params(**SETTINGS)
    train = experiment.rounds(1)[fold].train
    return exclude_corpus(stack, experiment.corpus).fit(train.texts, train.labels, train.groups)


def evaluate_fold(experiment, fold: int) -> tuple[dict, list]:
    """Return the outputs by method name and size, and table rows for the units of a published split."""
    stack = fit_stack(experiment, fold)
    methods = dict(zip(METHOD_NAMES, (stack.partner_, stack.transformer_, stack), strict=True))
    rounds = {size: {fold: experiment.rounds(size)[fold]} for size in SIZES}
    outputs, rows = {}, []
    for name, method in methods.items():
        for size, predictions in experiment.predict_rounds(
            FrozenEstimator(method), rounds, lambda: None
        ).items():
            outputs[name, size] = MethodOutput.from_predictions(predictions, experiment.track)
    for unit in ("line", "document") if experiment.split == "published" else ():
        texts, labels, groups = load_published_split(experiment.corpus, unit)
        tallies = (
            compute_group_tallies(labels == method.predict(texts), groups) for method in methods.values()
        )
        rows.append([f"published {unit}", *(format_score(*estimate_score(tally)) for tally in tallies)])
    return outputs, rows


def concatenate_outputs(outputs: list[MethodOutput]) -> MethodOutput:
    scores = [output.detection_scores for output in outputs]
    predicted = np.concatenate([output.predicted for output in outputs])
    return MethodOutput(predicted, None if scores[0] is None else np.concatenate(scores))


def run_task(task, experiment, job_count: int) -> None:
    """Print the accuracies on `task`, and write its predictions files."""
    folds = Parallel(job_count)(delayed(evaluate_fold)(experiment, fold) for fold in experiment.rounds(1))
    outputs = {
        key: concatenate_outputs([fold_outputs[key] for fold_outputs, _ in folds]) for key in folds[0][0]
    }
    for name in METHOD_NAMES[1:]:
        task_outputs = {size: outputs[name, size] for size in task.sizes}
        write_predictions(SUBMISSIONS / name, task.name, {"": experiment}, {"": task_outputs})
    rows = []
    for size in SIZES:
        results = (compute_result(experiment, size, outputs[name, size], name) for name in METHOD_NAMES)
        rows.append([size, *(format_score(result.accuracy, *result.ci) for result in results)])
    print_table(["Size", *METHOD_NAMES], rows + folds[0][1], title=task.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", help="Leaderboard tasks that have a single English corpus.")
    parser.add_argument("--jobs", type=int, default=1, help="Folds that share the GPU at a time.")
    arguments, suite = parser.parse_args(), load_suite()
    for name in arguments.tasks:
        run_task(suite.tasks[name], suite.experiment(name), arguments.jobs)


if __name__ == "__main__":
    main()
