"""Score cells in parallel, on threads or on whichever joblib backend the caller has chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.sparse import csr_array

from mtbench.features.stylometry import EncodedStyle
from mtbench.features.tfidf import learn_weighting
from mtbench.methods.ngrams import (
    FEATURES,
    NgramClassifier,
    get_thesis_frequency_limits,
    make_thesis_classifier,
)
from mtbench.methods.stylometry.estimator import StylometryClassifier
from mtbench.papers.nishiyama.cells import (
    BASELINES,
    NGRAM_RANGES,
    TOPIC_COUNTS,
    Cell,
    RunPlan,
    make_comparison_cell,
)
from mtbench.papers.nishiyama.checkpoint import CellResult
from mtbench.text.function_words import function_words
from mtbench.text.sequences import Array

#: A split and a cell.
Job = tuple[str, Cell]
#: The training matrix, the test matrix, and one unfitted classifier per job.
_RunInputs = tuple[Any, Any, list[Any]]


def list_ngram_cells(sizes: Iterable[int], classifiers: Iterable[str], lang: str) -> list[Cell]:
    """Tables 4.1 to 4.3. Stop words are removed only where the language has a list of them."""
    keep_options = (True, False) if function_words(lang) else (True,)
    return [Cell(*settings) for settings in product(sizes, classifiers, FEATURES, NGRAM_RANGES, keep_options)]


def list_baseline_cells(sizes: Iterable[int], classifiers: Iterable[str]) -> list[Cell]:
    return [
        make_comparison_cell(size, classifier, features)._replace(topics=topics)
        for size, classifier, features in product(sizes, classifiers, BASELINES)
        for topics in (TOPIC_COUNTS if features == "topic" else (0,))
    ]


@dataclass(frozen=True)
class Grid:
    #: The documents by size, and their runs by split and size.
    texts: dict[int, Array]
    plans: dict[tuple[str, int], RunPlan]
    lang: str
    tagger: str = ""

    def score_jobs(self, jobs: Sequence[Job]) -> Iterator[CellResult]:
        """Yield results in completion order. Feature matrices are built lazily to limit memory."""
        parallel = Parallel(n_jobs=-1, prefer="threads", batch_size=1, return_as="generator_unordered")
        tasks = chain(
            self._generate_ngram_tasks(job for job in jobs if job[1].features in FEATURES),
            self._generate_baseline_tasks(job for job in jobs if job[1].features in BASELINES),
        )
        for results in parallel(tasks):
            yield from results

    def _generate_ngram_tasks(self, jobs: Iterable[Job]) -> Iterator[Any]:
        for (features, keep), feature_jobs in _group_jobs(jobs, "features", "keeps_stop_words"):
            method = NgramClassifier(features, lang=self.lang, keep_stop_words=keep, tagger=self.tagger)
            documents = method.encode(chain(*self.texts.values()))
            # Columns are in order of length, so each range is a slice.
            column_offsets = np.searchsorted(documents.counts.lengths, np.arange(5))
            for (size,), size_jobs in _group_jobs(feature_jobs, "size"):
                matrix = documents[self._get_size_rows(size)].build_matrix()
                for split, cell in size_jobs:
                    columns = slice(column_offsets[cell.ngrams[0]], column_offsets[cell.ngrams[1] + 1])
                    yield delayed(_score_ngrams)(matrix, columns, self.plans[split, size], (split, cell))

    def _generate_baseline_tasks(self, jobs: Iterable[Job]) -> Iterator[Any]:
        for (features,), feature_jobs in _group_jobs(jobs, "features"):
            encoded = StylometryClassifier(features, lang=self.lang).encode(list(chain(*self.texts.values())))
            # Both classifiers share one fit of each topic model.
            group_fields = ("size", "topics") if features == "topic" else ("size", "classifier")
            for (size, _), task_jobs in _group_jobs(feature_jobs, *group_fields):
                plan, rows = self.plans[task_jobs[0][0], size], self._get_size_rows(size)
                yield delayed(_score_baselines)(encoded[rows], self.lang, plan, task_jobs)

    def _get_size_rows(self, size: int) -> Array:
        """Return the indices of the documents of `size` in the concatenation of all sizes."""
        sizes = np.repeat(list(self.texts), [len(texts) for texts in self.texts.values()])
        return np.flatnonzero(sizes == size)


def _group_jobs(jobs: Iterable[Job], *settings: str) -> Iterable[tuple[tuple[Any, ...], list[Job]]]:
    groups: dict[tuple[Any, ...], list[Job]] = {}
    for job in jobs:
        groups.setdefault(tuple(getattr(job[1], name) for name in settings), []).append(job)
    return groups.items()


def _score_ngrams(matrix: csr_array, columns: slice, plan: RunPlan, job: Job) -> list[CellResult]:
    _, cell = job
    counts = matrix if columns.stop - columns.start == matrix.shape[1] else matrix[:, columns]

    def prepare_run(seed: int, train: Array, test: Array) -> _RunInputs:
        limits = get_thesis_frequency_limits(cell.classifier, cell.size, len(train))
        weighting = learn_weighting(counts, train, limits)
        model = make_thesis_classifier(cell.classifier, seed, threads=1)
        return weighting.transform(counts, train), weighting.transform(counts, test), [model]

    return _score_runs(plan, [job], prepare_run)


def _score_baselines(encoded: EncodedStyle, lang: str, plan: RunPlan, jobs: list[Job]) -> list[CellResult]:
    """Score `jobs`, which must have the same split and features."""

    def prepare_run(seed: int, train: Array, test: Array) -> _RunInputs:
        methods = [
            StylometryClassifier(
                cell.features, cell.classifier, lang=lang, topics=cell.topics, random_state=seed, n_jobs=1
            )
            for _, cell in jobs
        ]
        features, models = methods[0].make_features(), [method.make_classifier() for method in methods]
        return features.fit_transform(encoded[train]), features.transform(encoded[test]), models

    return _score_runs(plan, jobs, prepare_run)


def _score_runs(
    plan: RunPlan, jobs: list[Job], prepare_run: Callable[[int, Array, Array], _RunInputs]
) -> list[CellResult]:
    """Fit and test each job's classifier on the shared features of each run.

    This does not use `predict_rounds`, which fits one method at a time. It would fit each topic model twice
    (20 ms against 3 ms for Naive Bayes, on 1,035 sentences) and add 19 ms per fit on 185,970 sentences.
    """
    confusions: dict[Job, list[Array]] = {job: [] for job in jobs}
    for seed, (train, test) in enumerate(plan.runs):
        train_matrix, test_matrix, models = prepare_run(seed, train, test)
        for job, model in zip(jobs, models, strict=True):
            predicted = model.fit(train_matrix, plan.labels[train]).predict(test_matrix)
            confusions[job].append(plan.compute_confusion(test, predicted))
        del train_matrix, test_matrix, models, model  # Free them before the next run allocates its own.
    return [(*job, np.array(matrices)) for job, matrices in confusions.items()]
