"""The thesis's claims, each as a comparison that is applied to both the published and the measured scores."""

from collections.abc import Callable, Container, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import stdtrit

from mtbench.methods.ngrams import FEATURES
from mtbench.papers.claims import HIGH_ACCURACY, ClaimResult, Comparison, Verdict, get_verdict
from mtbench.papers.nishiyama.cells import (
    BASELINES,
    DISPLAY_NAMES,
    NGRAM_RANGES,
    NO_NGRAM_RANGE,
    Cell,
    Scores,
)
from mtbench.text.sequences import Array

#: Selects pairs of arrays, each with a value per run. A claim says that the first are higher on average.
PairSelector = Callable[[Scores], Iterator[tuple[Array, Array]]]

SHORT_SIZES, LONG_SIZES = (1, 3, 5), (30, 150)
#: A size with fewer passages in its three test sets supports no verdict.
MIN_TEST_PASSAGES = 30
_TEST_TO_TRAINING_RATIO = 20 / 64


def _compare_cells(setting: str, *alternatives: object, **filters: Container[object]) -> PairSelector:
    """Pair the cells that match `filters` with those that have the best of `alternatives` as `setting`."""
    filters = {"features": FEATURES} | filters

    def select_pairs(alternative: Any, scores: Scores) -> Iterator[tuple[Array, Array]]:
        for cell, runs in scores.items():
            other = cell._replace(**{setting: alternative})
            other = other._replace(ngrams=NO_NGRAM_RANGE) if alternative in BASELINES else other
            if other in scores and all(getattr(cell, name) in values for name, values in filters.items()):
                yield runs, scores[other]

    return _select_closest(*(partial(select_pairs, alternative) for alternative in alternatives))


def _select_closest(*selectors: PairSelector) -> PairSelector:
    """Select the comparison with the smallest mean difference."""

    def select_pairs(scores: Scores) -> Iterator[tuple[Array, Array]]:
        comparisons = [pairs for selector in selectors if (pairs := list(selector(scores)))]
        yield from min(comparisons, key=lambda pairs: -np.diff(pairs, axis=1).mean(), default=[])

    return select_pairs


def _compare_adjacent_sizes(scores: Scores) -> Iterator[tuple[Array, Array]]:
    sizes = sorted({cell.size for cell in scores} - {150})
    selectors = [_compare_cells("size", smaller, size=[larger]) for smaller, larger in pairwise(sizes)]
    return _select_closest(*selectors)(scores)


def _compare_range_deviations(features: str, scores: Scores) -> Iterator[tuple[Array, Array]]:
    for cell in scores:
        if cell == Cell(cell.size, cell.classifier):
            variants = [cell._replace(ngrams=ngrams) for ngrams in NGRAM_RANGES]
            other_scores = [scores[variant._replace(features=features)] for variant in variants]
            yield np.std(other_scores, axis=0), np.std([scores[variant] for variant in variants], axis=0)


def _compare_stop_word_effects(scores: Scores) -> Iterator[tuple[Array, Array]]:
    for cell in scores:
        if cell == Cell(1, cell.classifier, "word", keeps_stop_words=False):
            word, pos = (
                scores[variant._replace(keeps_stop_words=True)] - scores[variant]
                for variant in (cell, cell._replace(features="pos"))
            )
            yield word, pos


def _compare_long_document_accuracy(scores: Scores) -> Iterator[tuple[Array, Array]]:
    for cell, runs in scores.items():
        is_compared = cell.features in BASELINES or cell == Cell(cell.size, cell.classifier)
        if is_compared and cell.size >= 10 and not cell.topics:
            yield runs, np.full(len(runs), HIGH_ACCURACY)


_HEADLINE_FILTERS: dict[str, Container[object]] = {
    "features": ["word-pos"],
    "ngrams": [(1, 3)],
    "keeps_stop_words": [True],
}
_CLAIMS: list[tuple[str, str, PairSelector]] = [
    (
        "Word + POS beats words alone and tags alone.",
        "all its cells, against the better of the two",
        _compare_cells("features", "word", "pos", features=["word-pos"]),
    ),
    (
        "Word + POS beats both earlier methods on short documents.",
        "range (1, 3) at sizes 1 to 5, against the better baseline",
        _compare_cells("features", *BASELINES, size=SHORT_SIZES, **_HEADLINE_FILTERS),
    ),
    (
        "Word + POS and both earlier methods are accurate on long documents.",
        f"Table 4.5 at sizes 10 and up, against {HIGH_ACCURACY}",
        _compare_long_document_accuracy,
    ),
    (
        "For word + POS, unigrams to trigrams together are best.",
        "sizes 1 to 5, against the best other range",
        _compare_cells("ngrams", *NGRAM_RANGES[:-1], size=SHORT_SIZES, **_HEADLINE_FILTERS),
    ),
    (
        "Word + POS depends least on the n-gram range.",
        "standard deviation over ranges of the steadier other feature, against its own",
        _select_closest(
            partial(_compare_range_deviations, "word"), partial(_compare_range_deviations, "pos")
        ),
    ),
    (
        "Accuracy falls as documents get shorter.",
        "the neighbouring sizes up to 30 with the smallest fall",
        _compare_adjacent_sizes,
    ),
    (
        "The forest beats Naive Bayes on long documents.",
        "all cells of sizes 30 and 150",
        _compare_cells("classifier", "nb", classifier=["rf"], size=LONG_SIZES),
    ),
    (
        "Naive Bayes beats the forest on short documents.",
        "all cells of sizes 1 to 5",
        _compare_cells("classifier", "rf", classifier=["nb"], size=SHORT_SIZES),
    ),
    (
        "Naive Bayes with word + POS gets worse on the longest documents.",
        "size 30 against size 150",
        _compare_cells("size", 150, features=["word-pos"], classifier=["nb"], size=[30]),
    ),
    (
        "Single words beat word bigrams alone and trigrams alone.",
        "range (1, 1), against the better of (2, 2) and (3, 3)",
        _compare_cells("ngrams", (2, 2), (3, 3), features=["word"], ngrams=[(1, 1)]),
    ),
    (
        "Adding word bigrams and trigrams to single words helps.",
        "ranges (1, 2) and (1, 3), against (1, 1)",
        _compare_cells("ngrams", (1, 1), features=["word"], ngrams=[(1, 2), (1, 3)]),
    ),
    (
        "Tag bigrams and trigrams beat single tags.",
        "ranges (2, 2) and (3, 3), against (1, 1)",
        _compare_cells("ngrams", (1, 1), features=["pos"], ngrams=NGRAM_RANGES[1:3]),
    ),
    (
        "Removing stop words hurts word features on short documents.",
        "kept against removed, at sizes 1 to 5",
        _compare_cells(
            "keeps_stop_words", False, features=["word"], keeps_stop_words=[True], size=SHORT_SIZES
        ),
    ),
    (
        "Removing stop words costs word features more than it costs tags.",
        "accuracy lost by each, at size 1 and range (1, 3)",
        _compare_stop_word_effects,
    ),
]


def evaluate_claims(scores: Scores, thesis: Scores, small_sizes: Container[int] = ()) -> list[ClaimResult]:
    """Test each claim on `scores`, without the cells of `small_sizes`, which have too few passages."""
    tested = {cell: runs for cell, runs in scores.items() if cell.size not in small_sizes}
    published = {cell: mean for cell, mean in thesis.items() if cell in tested}
    results = []
    for claim, measure, select_pairs in _CLAIMS:
        pairs = list(select_pairs(tested))
        # A claim that was tested in part is compared with the same cells of the thesis.
        published_pairs = list(select_pairs(published if pairs else thesis))
        reason = ". ".join(_list_missing_settings(select_pairs, tested, thesis, small_sizes))
        reason = (reason and f"Tested in part. {reason}.") if pairs else f"{reason or 'Needs more sizes'}."
        means, published_means = _average_pairs(pairs), _average_pairs(published_pairs)
        results.append(ClaimResult(claim, measure, _run_paired_t_test(pairs), means, published_means, reason))
    return results


def _list_missing_settings(
    select_pairs: PairSelector, tested: Scores, thesis: Scores, small_sizes: Container[int]
) -> Iterator[str]:
    """Describe each setting that `tested` lacks, if the comparison changes without it in the thesis."""
    expected_means = _average_pairs(list(select_pairs(thesis)))

    def is_used_in_comparison(setting: str, value: object) -> bool:
        subset = {cell: mean for cell, mean in thesis.items() if getattr(cell, setting) != value}
        return _average_pairs(list(select_pairs(subset))) != expected_means

    def find_missing_values(setting: str) -> list[Any]:
        values = {getattr(cell, setting) for cell in thesis} - {getattr(cell, setting) for cell in tested}
        return [value for value in sorted(values) if is_used_in_comparison(setting, value)]

    sizes = find_missing_values("size")
    names = [f"size {size}" for size in sizes if size not in small_sizes]
    names += [DISPLAY_NAMES[classifier] for classifier in find_missing_values("classifier")]
    if all(cell.keeps_stop_words for cell in tested) and is_used_in_comparison("keeps_stop_words", False):
        names.append("stop-word removal")
    if names:
        yield f"Not run: {', '.join(names)}"
    if names := [f"size {size}" for size in sizes if size in small_sizes]:
        yield f"Fewer than {MIN_TEST_PASSAGES} test passages: {', '.join(names)}"


def _average_pairs(pairs: list[tuple[Array, Array]]) -> Comparison:
    if not pairs:
        return None
    first, second = np.mean(pairs, axis=(0, 2))
    return float(first), float(second)


def _run_paired_t_test(pairs: list[tuple[Array, Array]]) -> Verdict:
    """A paired t-test over the runs, whose test sets are disjoint, at 5% in each direction."""
    if not pairs:
        return "not tested"
    differences = np.mean([first - second for first, second in pairs], axis=0)
    # The runs share training passages, so the variance has Nadeau and Bengio's (2003) correction.
    variance = differences.var(ddof=1) * (1 / len(differences) + _TEST_TO_TRAINING_RATIO)
    margin = stdtrit(len(differences) - 1, 0.95) * np.sqrt(variance)
    return get_verdict(differences.mean() - margin - 1e-12, differences.mean() + margin + 1e-12)
