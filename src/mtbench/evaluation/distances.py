"""Distances between the engines or authors of an experiment, for a map and a dendrogram."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from mtbench.evaluation.chrf import ChrfMatrix, compute_chrf
from mtbench.evaluation.experiment import Experiment
from mtbench.methods.baselines import Delta
from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import SOURCE_LABEL
from mtcorpus.text.languages import get_base_language


class Distances(NamedTuple):
    """A symmetric matrix of distances between labels, and the name of the measure."""

    labels: list[str]
    matrix: NDArray[Any]
    measure: str


def list_references(experiment: Experiment) -> list[str]:
    """Return the labels that are references: those not of kind "machine", and the source of a round trip."""
    corpus = experiment.corpus
    references = [name for name, engine in corpus.manifest.engines.items() if engine.kind != "machine"]
    is_round_trip = len(set(map(get_base_language, corpus.pair))) == 1 and any(corpus.source_lines.texts)
    return list(dict.fromkeys([*references, *[SOURCE_LABEL] * is_round_trip]))


def compute_experiment_chrf(experiment: Experiment) -> ChrfMatrix | None:
    """Return chrF of the experiment's engines and the references, or None if there is no pair to compare."""
    references = list_references(experiment)
    engines = [name for name in experiment.list_engines() if name not in (*references, SOURCE_LABEL)]
    if engines and len(engines) + len(references) > 1:
        with suppress(UserError):  # The engines translated different lines.
            return compute_chrf(experiment.corpus, [*engines, *references])
    return None


def compute_engine_distances(chrf: ChrfMatrix, engines: Sequence[str]) -> Distances:
    """Return 100 minus the mean chrF of both directions, between those of `engines` that `chrf` has."""
    indices = [index for index, name in enumerate(chrf.engines) if name in engines]
    scores = chrf.scores[np.ix_(indices, indices)]
    matrix = (100 - (scores + scores.T) / 2).clip(min=0) * (1 - np.eye(len(indices)))
    return Distances([chrf.engines[index] for index in indices], matrix, "100 − chrF")


def compute_author_distances(experiment: Experiment) -> Distances:
    """Return Burrows's Delta between the authors' mean profiles, with z-scores over the test works."""
    sentences, works = experiment.get_test_samples(1), defaultdict(list)
    for author, work, text in zip(sentences.authors, sentences.works, sentences.texts, strict=True):
        works[author, work].append(text)
    authors = np.array([author for author, _ in works], dtype=object)
    delta = Delta(lang=experiment.lang).fit(["\n".join(texts) for texts in works.values()], authors)
    matrix = squareform(pdist(delta.centroids_, "cityblock")) / delta.centroids_.shape[1]
    return Distances(list(delta.classes_), matrix, "Burrows’s Delta")


def compute_map_coordinates(matrix: NDArray[Any]) -> NDArray[Any]:
    """Return two coordinates per row of the distance `matrix`, by classical multidimensional scaling."""
    centring = np.eye(len(matrix)) - 1 / len(matrix)
    eigenvalues, eigenvectors = np.linalg.eigh(-centring @ matrix**2 @ centring / 2)
    coordinates = eigenvectors[:, :-3:-1] * np.sqrt(eigenvalues[:-3:-1].clip(min=0))
    # An eigenvector's sign is arbitrary, and would otherwise depend on the LAPACK build.
    return np.asarray(coordinates * np.where(coordinates[0] > 0, -1, 1))
