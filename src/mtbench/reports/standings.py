"""The rankings and points that the pages and tables of a site show."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from mtbench.evaluation.ranking import (
    Entry,
    RankedEntry,
    TaskHeading,
    get_chance_score,
    rank_overall,
    rank_task,
    scale_score,
)
from mtbench.evaluation.results import Result

_DEFAULT_GROUP = "Other"
#: Breaks ties between equally common sizes. Scores on long documents saturate.
_PREFERRED_SIZE = 5


class SizeScore(NamedTuple):
    """A method's scores at one document size, as means over the test corpora of a task."""

    size: int
    score: float
    #: None for a mean over several corpora.
    ci: tuple[float, float] | None
    chance: float
    ceiling: float
    detected_at_5: float | None
    detected_at_1: float | None
    document_count: int


def summarise_sizes(results: Sequence[Result]) -> list[SizeScore]:
    summaries = []
    for size in dict.fromkeys(result.size for result in results):
        parts = [result for result in results if result.size == size]
        summaries.append(
            SizeScore(
                size,
                fmean(part.score for part in parts),
                (parts[0].auroc_ci or parts[0].ci) if len(parts) == 1 else None,
                fmean(map(get_chance_score, parts)),
                fmean(part.ceiling for part in parts),
                _compute_optional_mean([part.detected_at_5 for part in parts]),
                _compute_optional_mean([part.detected_at_1 for part in parts]),
                int(sum(sum(counts) for part in parts for counts in part.tallies[1::2])),
            )
        )
    return summaries


class Standings:
    """The rankings per task, per group and overall. Each maps method names to entries, best first."""

    def __init__(self, headings: Sequence[TaskHeading], entries: Sequence[Entry]) -> None:
        self.headings_by_group: dict[str, list[TaskHeading]] = {}
        has_groups = any(heading.group for heading in headings)
        for heading in headings:
            self.headings_by_group.setdefault(heading.group or _DEFAULT_GROUP * has_groups, []).append(
                heading
            )
        self.headings = [heading for members in self.headings_by_group.values() for heading in members]
        rankings = {heading.name: rank_task(entries, heading.name) for heading in self.headings}
        self.tasks = {task: _index_by_name(ranking) for task, ranking in rankings.items()}
        self.overall = _index_by_name(rank_overall(entries, rankings))
        self.groups = {
            group: _index_by_name(rank_overall(entries, {task.name: rankings[task.name] for task in members}))
            for group, members in self.headings_by_group.items()
            if group
        }
        self._sizes = {
            task: sorted({result.size for result in ranking[0].entry.results[task]})
            for task, ranking in rankings.items()
            if ranking
        }
        counts = Counter(size for sizes in self._sizes.values() for size in sizes)
        #: The size that most tasks have. Means over different sizes would not be comparable between tasks.
        self.common_size = max(
            counts, key=lambda size: (counts[size], -abs(size - _PREFERRED_SIZE)), default=1
        )

    def get_shown_size(self, task: str) -> int:
        """Return the size of `task` that is closest to `common_size`."""
        sizes = self._sizes.get(task, [self.common_size])
        return min(sizes, key=lambda size: max(size / self.common_size, self.common_size / size))

    def compute_shown_score(self, entry: Entry, task: str) -> float | None:
        size = self.get_shown_size(task)
        scores = [result.score for result in entry.results.get(task, ()) if result.size == size]
        return fmean(scores) if scores else None

    def compute_points(self, entry: Entry, task: str) -> float | None:
        """Return the points on `task`, from 0 at chance to 100, or None if `entry` did not run it."""
        ranked = self.tasks[task].get(entry.name)
        return 100 * scale_score(ranked.score, entry.results[task]) if ranked else None


def select_corpus_results(entry: Entry, heading: TaskHeading, corpus: str) -> Sequence[Result]:
    """Return the results of `entry` on one test corpus of the task."""
    results = entry.results.get(heading.name, ())
    size_count, index = len(results) // len(heading.corpora), heading.corpora.index(corpus)
    return results[index * size_count : (index + 1) * size_count]


def _index_by_name(ranking: Sequence[RankedEntry]) -> dict[str, RankedEntry]:
    return {ranked.entry.name: ranked for ranked in ranking}


def _compute_optional_mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else fmean(value or 0 for value in values)
