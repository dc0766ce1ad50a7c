"""Rank methods per task and overall. Methods tie unless a paired bootstrap separates them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mtbench.evaluation.results import Result
from mtbench.evaluation.scores import RESAMPLE_COUNT, bootstrap_scores, compute_interval, compute_mean_score

_Score = TypeVar("_Score", float, NDArray[Any])


class TaskHeading(NamedTuple):
    """A task as the site presents it."""

    name: str
    description: str
    group: str = ""
    #: The names of the test corpora, in the order of the results.
    corpora: Sequence[str] = ()
    train_corpora: Sequence[str] = ()
    #: (option, value) pairs.
    design: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Entry:
    """A method and its results by task, with the metadata and status of its submission, if any."""

    name: str
    results: Mapping[str, Sequence[Result]]
    description: str = ""
    link: str = ""
    outside_data: str = ""
    status: str = ""
    #: The reason for each skipped task.
    skipped: Mapping[str, str] = field(default_factory=dict)
    code: str = ""
    #: The (name, version) of each package and pretrained model that its runs used.
    versions: Sequence[tuple[str, str]] = ()
    #: True for a user's own row beside the official ones.
    is_local: bool = False


@dataclass
class RankedEntry:
    entry: Entry
    score: float
    resampled: NDArray[Any]
    #: The minimum number of test groups over its results.
    group_count: int
    #: The 1-based position of the best method in its cluster of tied methods.
    rank: int = 1

    @property
    def ci(self) -> tuple[float, float]:
        low, high = compute_interval(self.resampled, self.group_count)
        return max(low, -1.0 if self.resampled.min() < 0 else 0.0), min(high, 1.0)


def rank_task(entries: Sequence[Entry], task: str) -> list[RankedEntry]:
    """Rank the entries that have results on `task` by their mean score over its corpora and sizes."""
    ranking = []
    for entry in entries:
        if tallies := [result.group_tallies for result in entry.results.get(task, ())]:
            score = float(np.mean([compute_mean_score(tally) for tally in tallies]))
            resampled = np.mean([bootstrap_scores(tally) for tally in tallies], axis=0)
            group_count = min(tally.any(axis=1).sum() for tally in tallies)
            ranking.append(RankedEntry(entry, score, resampled, group_count))
    return _assign_ranks(ranking)


def rank_overall(entries: Sequence[Entry], tasks: Mapping[str, Sequence[RankedEntry]]) -> list[RankedEntry]:
    """Rank by the mean over `tasks` of (score - chance) / (1 - chance). A skipped task contributes 0."""
    group_count = min((ranked.group_count for ranking in tasks.values() for ranked in ranking), default=0)
    totals = {entry.name: RankedEntry(entry, 0.0, np.zeros(RESAMPLE_COUNT), group_count) for entry in entries}
    for task, ranking in tasks.items():
        for ranked in ranking:
            results = ranked.entry.results[task]
            totals[ranked.entry.name].score += scale_score(ranked.score, results) / len(tasks)
            totals[ranked.entry.name].resampled += scale_score(ranked.resampled, results) / len(tasks)
    return _assign_ranks(list(totals.values()))


def scale_score(score: _Score, results: Sequence[Result]) -> _Score:
    """Map `score` linearly, so that the mean chance score of `results` is 0 and a perfect score is 1."""
    chance = fmean(map(get_chance_score, results))
    scaled: _Score = (score - chance) * (1 / (1 - chance) if chance < 1 else 0)
    return scaled


def get_chance_score(result: Result) -> float:
    return result.chance if result.auroc is None else 0.5


def _assign_ranks(ranking: list[RankedEntry]) -> list[RankedEntry]:
    """Sort by score. A new cluster starts at the first entry significantly below the current leader."""
    ordered = sorted(ranking, key=lambda ranked: (-ranked.score, ranked.entry.name))
    leader_index = 0
    for index, ranked in enumerate(ordered[1:], 1):
        min_gap, _ = compute_interval(ordered[leader_index].resampled - ranked.resampled, ranked.group_count)
        if min_gap > 0 and ranked.score < ordered[index - 1].score:
            leader_index = index
        ranked.rank = leader_index + 1
    return ordered
