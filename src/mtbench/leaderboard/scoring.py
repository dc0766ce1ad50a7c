"""From a submission's code and a task to scores. The verified status depends on all code in this module."""

import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtbench.corpus import Corpus
from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.results import MethodOutput, Result, compute_result
from mtbench.evaluation.tracks import DETECTION_TRACKS
from mtbench.leaderboard.task import DESIGN_KEYS, Task
from mtcorpus.common.errors import UserError


def make_experiments(task: Task, corpora: Mapping[str, Corpus]) -> dict[str, Experiment]:
    """Return the experiment on each test corpus of `task`, by recipe. `corpora` is also keyed by recipe."""
    return {recipe: _make_experiment(task, recipe, corpora) for recipe in task.get_test_hashes()}


def _make_experiment(task: Task, recipe: str, corpora: Mapping[str, Corpus]) -> Experiment:
    corpus, design = corpora[recipe], {key: getattr(task, key) for key in DESIGN_KEYS}
    pool = [corpora[name] for name in task.get_train_hashes()]
    if task.corpora:
        if pool and not (pool := [member for member in pool if member.content_hash != corpus.content_hash]):
            raise UserError(f"The task '{task.name}' trains only on {recipe}, which is also a test corpus.")
        all_corpora = [corpora[name] for name in task.get_hashes()]
        members_by_key = {
            "engines": [corpus, *pool],
            "train_engines": pool or [corpus],
            "test_engines": [corpus],
        }
        # Outside detection tracks, train_engines and test_engines correspond by index, so they stay whole.
        for key in ["engines"] + ["train_engines", "test_engines"] * (task.track in DETECTION_TRACKS):
            design[key] = _filter_engines(design[key], members_by_key[key], all_corpora)
    return Experiment(corpus, train_on=pool, **design)


def _filter_engines(
    names: Sequence[str], members: Sequence[Corpus], all_corpora: Sequence[Corpus]
) -> list[str]:
    """Omit the names that only other corpora of the task have. `Experiment` rejects unknown names."""
    foreign = {name for corpus in all_corpora for name in corpus.engines}
    foreign -= {name for corpus in members for name in corpus.engines}
    return [name for name in names if name not in foreign] or list(names)


def load_method(code_path: Path, experiment: Experiment) -> Any:
    make = runpy.run_path(str(code_path), run_name="submitted").get("make")
    if not callable(make):
        raise UserError(f"{code_path.name} needs a function make(lang) that returns an estimator.")
    return make(experiment.lang)


def predict_outputs(method: Any, experiment: Experiment, sizes: Sequence[int]) -> dict[int, MethodOutput]:
    predictions = experiment.predict(method, sizes)
    return {size: MethodOutput.from_predictions(predictions[size], experiment.track) for size in predictions}


def score_outputs(
    experiment: Experiment, outputs: Mapping[int, MethodOutput], name: str, signature_suffix: str
) -> list[Result]:
    return [compute_result(experiment, size, outputs[size], name, signature_suffix) for size in outputs]
