"""The paper's claims, each as a comparison of two values."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mtbench.evaluation.scores import ScoreEstimate, bootstrap_scores, compute_interval
from mtbench.papers.caliskan.anonymity import NEAR_CHANCE_MARGIN
from mtbench.papers.caliskan.gain import estimate_gain_share
from mtbench.papers.caliskan.passages import ORIGINAL
from mtbench.papers.caliskan.published import ORIGINAL_ACCURACY
from mtbench.papers.caliskan.results import (
    ALL_TRANSLATIONS,
    NINE_FEATURE_NAME,
    WITHOUT_FUNCTION_WORDS,
    WRITEPRINTS_NAME,
    Results,
    Score,
    Task,
    Trial,
)
from mtbench.papers.caliskan.routes import group_routes
from mtbench.papers.claims import HIGH_ACCURACY, ClaimResult, Verdict, get_verdict

#: A measured accuracy or share, a constant, or None if it cannot be measured on this corpus.
Operand = Score | ScoreEstimate | float | None

NEGLIGIBLE_GAIN_SHARE, SIMILAR_ACCURACY_MARGIN = 0.01, 0.05
#: With fewer units that differ, no paired permutation test reaches 5%, though a bootstrap interval can.
_MIN_DIFFERING_UNITS = 6
_REQUIREMENT_BY_TASK = {"translator": "two engines", "author": "two authors with two works each"}


def evaluate_claims(results: Results) -> list[ClaimResult]:
    evaluators = _evaluate_translator_claims, _evaluate_author_claims, _evaluate_feature_claims
    return [result for evaluate in evaluators for result in evaluate(results)]


def _test_claim(
    claim: str, measure: str, first: Operand, second: Operand, paper: str, *, requires: str
) -> ClaimResult:
    """Test that `first` exceeds `second`, by the 95% interval of their difference."""
    if first is None or second is None:
        return ClaimResult(claim, measure, "not tested", None, paper, f"Needs {requires}.")
    (value, low, high), (other_value, other_low, other_high) = map(_get_estimate, (first, second))
    verdict = get_verdict(low - other_high, high - other_low)
    if isinstance(first, Score) and isinstance(second, Score):
        verdict = _compare_paired_scores(first, second)
    return ClaimResult(claim, measure, verdict, (value, other_value), paper)


def _get_estimate(operand: Score | ScoreEstimate | float) -> ScoreEstimate:
    if isinstance(operand, Score):
        return operand.accuracy
    return operand if isinstance(operand, ScoreEstimate) else ScoreEstimate(operand, operand, operand)


def _compare_paired_scores(first: Score, second: Score) -> Verdict:
    unit_differences = first.tallies[:, 0] * second.tallies[:, 1] - second.tallies[:, 0] * first.tallies[:, 1]
    if np.count_nonzero(unit_differences) < _MIN_DIFFERING_UNITS:
        return "unclear"
    differences = bootstrap_scores(first.tallies) - bootstrap_scores(second.tallies)
    return get_verdict(*compute_interval(differences, int(np.count_nonzero(first.tallies[:, 1]))))


def _get_best_single_feature(results: Results, task: Task) -> tuple[Score | None, Score | None]:
    """Return the scores of the Translation Feature Set and of the best single feature on one dataset."""
    scores = results.get_single_feature_scores(task)
    if not scores:
        return None, None
    best = max(scores, key=lambda trial: scores[trial].accuracy.value)
    return results.scores[Trial(task, best.dataset)], scores[best]


def _evaluate_task_claims(results: Results, trial: Trial, paper: tuple[str, ...]) -> Iterator[ClaimResult]:
    """`paper` is the published accuracy, chance level and margin over the 9-Feature Set."""
    task, score = trial.task, results.scores.get(trial)
    accuracy, chance, margin = paper
    test_claim = partial(_test_claim, requires=_REQUIREMENT_BY_TASK[task])
    claim = f"The {task} of a translated text can be identified."
    yield test_claim(
        claim, "accuracy, against chance", score, score and score.chance, f"{accuracy} : {chance}"
    )
    claim = f"The {task} is identified over 90% of the time."
    yield test_claim(claim, "accuracy, against 90%", score, HIGH_ACCURACY, f"{accuracy} : 90.0")
    for article, baseline, paper_margin in (
        ("the ", NINE_FEATURE_NAME, margin),
        ("", WRITEPRINTS_NAME, "ahead"),
    ):
        yield test_claim(
            f"For {task}s, the Translation Feature Set beats {article}{baseline}.",
            "the accuracy of each",
            score,
            results.scores.get(trial._replace(features=baseline)),
            paper_margin,
        )
    yield test_claim(
        f"For {task}s, the Translation Feature Set beats any single feature.",
        "against the best of them",
        *_get_best_single_feature(results, task),
        "ahead",
    )


def _evaluate_translator_claims(results: Results) -> Iterator[ClaimResult]:
    headline = Trial("translator", results.headline.name if results.headline else "")
    yield from _evaluate_task_claims(results, headline, ("91.1", "50.0", "7 ahead"))
    by_hops: dict[int, list[Trial]] = {}
    for dataset in results.translator_datasets:
        if dataset.hops and {*dataset.labels.values()} == {*results.translator_datasets[0].labels.values()}:
            by_hops.setdefault(dataset.hops, []).append(Trial("translator", dataset.name))
    longest, shortest = (
        results.pool_trials(by_hops[extreme(by_hops)]) if len(by_hops) > 1 else None for extreme in (max, min)
    )
    yield _test_claim(
        "More hops leave a stronger footprint of the translator.",
        "the same translators after the most hops, against the fewest",
        longest,
        shortest,
        "98.8 : 94.8",
        requires="the same two translators on routes of different lengths",
    )


def _evaluate_author_claims(results: Results) -> Iterator[ClaimResult]:
    originals = results.scores.get(Trial("author", ORIGINAL))
    yield _test_claim(
        "Untranslated texts are attributed about as well as in the paper.",
        "accuracy, against five points below the paper's",
        originals,
        ORIGINAL_ACCURACY - SIMILAR_ACCURACY_MARGIN,
        "97.6",
        requires=f"round trips of {_REQUIREMENT_BY_TASK['author']}",
    )
    yield from _evaluate_task_claims(results, Trial("author", ALL_TRANSLATIONS), ("91.5", "7.7", "16 ahead"))
    best = _get_best_single_feature(results, "author")[1]
    yield _test_claim(
        "For authors, a single feature does little better than chance.",
        "ten points over chance, against the best single feature",
        best.chance + NEAR_CHANCE_MARGIN if best else None,
        best,
        "near 7.7",
        requires=_REQUIREMENT_BY_TASK["author"],
    )
    # Each translator adds one route to each side, so that only the number of hops differs.
    by_translator = group_routes(results.author_routes, lambda route: route.translator)
    groups = [routes for routes in by_translator if routes[0].hops < routes[-1].hops]
    shortest, longest = (
        results.pool_trials(Trial("author", routes[end].engine) for routes in groups) if groups else None
        for end in (0, -1)
    )
    yield _test_claim(
        "More hops preserve less of the author's style.",
        "each translator's shortest route, against its longest",
        shortest,
        longest,
        "96.0 : 82.5",
        requires="authors, and one translator on routes of different lengths",
    )


def _evaluate_feature_claims(results: Results) -> Iterator[ClaimResult]:
    yield _test_claim(
        "Leaving out function words lowers authorship attribution.",
        "accuracy on all translations with them, against without",
        results.scores.get(Trial("author", ALL_TRANSLATIONS)),
        results.scores.get(Trial("author", ALL_TRANSLATIONS, WITHOUT_FUNCTION_WORDS)),
        "ahead",
        requires=_REQUIREMENT_BY_TASK["author"],
    )

    def compute_gain_share(task: Task, *classes: str) -> ScoreEstimate | None:
        if task not in results.gains or not results.gains[task].any():
            return None
        return estimate_gain_share(results.gains[task], results.jackknife_gains[task], classes)

    yield _test_claim(
        "Function words matter more for translators than for authors.",
        "their share of the information gain in each task",
        compute_gain_share("translator", "function words"),
        compute_gain_share("author", "function words"),
        "ahead",
        requires="engines and authors, with enough passages for a feature to have any gain",
    )
    yield _test_claim(
        "Punctuation and special characters say nothing of the author.",
        "1%, against their share of the information gain",
        NEGLIGIBLE_GAIN_SHARE,
        compute_gain_share("author", "punctuation", "special characters"),
        "no effect",
        requires="authors, with enough passages for a feature to have any gain",
    )
