import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test
from support.synthetic_corpora import build_corpus, make_naive_bayes

import mtbench
from mtbench.evaluation import scores, significance
from mtcorpus import UserError


def test_exact_p_value_equals_scipys():
    differences = np.array([3, -1, 0, 2, 2, -2, 1, 4, 0])
    expected = permutation_test([differences], np.sum, permutation_type="samples").pvalue
    assert significance.compute_sign_flip_p_value(differences / 70) == pytest.approx(expected)


def test_sampled_p_value_of_equal_magnitudes_is_the_sign_tests():
    p_value = significance.compute_sign_flip_p_value(np.repeat([0.1, -0.1, 0], [20, 10, 50]))
    assert p_value == pytest.approx(binomtest(20, 30).pvalue, abs=0.01)


def test_holm_correction():
    assert significance.apply_holm_correction([0.04, 0.01, 0.03, 0.9]) == pytest.approx(
        [0.09, 0.04, 0.09, 0.9]
    )


def test_auroc_test_keeps_its_level_with_correlated_documents():
    rng, groups, p_values = np.random.default_rng(0), np.repeat(np.arange(12), 10), []

    def simulate_tallies():
        positives, negatives = (rng.normal(mean, size=12)[groups] + rng.normal(size=120) for mean in (1, 0))
        placements = (
            scores.compute_placements(positives, negatives),
            scores.compute_placements(-negatives, -positives),
        )
        return np.hstack([scores.compute_group_tallies(values, groups) for values in placements])

    for _ in range(400):
        first, second = simulate_tallies(), simulate_tallies()
        differences = significance.compute_group_differences(first, second)
        assert differences.sum() == pytest.approx(
            scores.compute_mean_score(first) - scores.compute_mean_score(second)
        )
        p_values.append(significance.compute_sign_flip_p_value(differences))
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08


def test_identical_methods_tie_and_a_better_one_is_significant(tmp_path):
    corpus = build_corpus(tmp_path / "corpus")
    results = mtbench.run(corpus, {"chance": "chance", "a": make_naive_bayes(), "b": make_naive_bayes()}, [1])
    tie, gain, _ = mtbench.compare_results(results)
    assert (tie.difference, tie.p_value, tie.tied_group_count, tie.group_count) == (0, 1, 20, 20)
    assert (gain.method, gain.baseline) == ("a", "chance")
    assert 0 < gain.p_holm < 0.001 < gain.ci_low < gain.difference < gain.ci_high
    with pytest.raises(UserError, match="different test documents"):
        mtbench.compare_results([*results, *mtbench.run(corpus, "chance", [1], max_lines=100)])
