import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import check_estimator

from mtbench.classifiers.forest import SparseForestClassifier
from mtbench.classifiers.forest.columns import index_matrix
from mtbench.classifiers.forest.splits import sample_varying_feature


def compute_impurity(labels, mask):
    parts = (labels[mask], labels[~mask])
    return sum(len(part) - (np.bincount(part) ** 2).sum() / len(part) for part in parts)


def compute_min_impurity(values, labels):
    return min(
        compute_impurity(labels, column > threshold)
        for column in values.T
        for threshold in np.unique(column)[:-1]
    )


def fit_single_tree(values, labels, **settings):
    return SparseForestClassifier(1, max_features=None, bootstrap=False, **settings).fit(values, labels)


def make_word_counts(seed, row_count):
    """Return normalised Zipfian word counts and labels for three classes with different frequencies."""
    rng = np.random.default_rng(seed)
    frequencies = np.random.default_rng(0).lognormal(sigma=0.8, size=(3, 2000)) / np.arange(5, 2005)
    labels = rng.integers(3, size=row_count)
    counts = np.array(
        [rng.multinomial(20, frequencies[label] / frequencies[label].sum()) for label in labels]
    )
    return sparse.csr_matrix(counts / np.linalg.norm(counts, axis=1, keepdims=True)), labels


@pytest.mark.parametrize("seed", range(25))
def test_every_split_matches_brute_force_impurity(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 5, (40, 6)) * (rng.random((40, 6)) < rng.uniform(0.1, 1.2, 6))
    labels = rng.integers(3, size=40)
    trees = fit_single_tree(values, labels, random_state=seed).trees_

    def check_chain(chain, rows):
        for test in range(trees.starts[chain], trees.starts[chain + 1]):
            column, threshold = values[rows, trees.features[test]], trees.thresholds[test]
            is_moved = column > threshold if threshold >= 0 else column <= threshold
            assert compute_impurity(labels[rows], is_moved) == pytest.approx(
                compute_min_impurity(values[rows], labels[rows])
            )
            check_chain(trees.targets[test], rows[is_moved])
            rows = rows[~is_moved]
        assert len(set(labels[rows])) == 1 or (values[rows] == values[rows[0]]).all()
        assert trees.leaves[chain] == pytest.approx(np.bincount(labels[rows], minlength=3) / len(rows))

    check_chain(0, np.arange(40))


def test_thresholds_are_midpoints_and_separate_adjacent_floats():
    assert list(fit_single_tree([[2], [4]], ["a", "b"]).predict([[2.9], [3.1]])) == ["a", "b"]
    for low in np.float32([1, 1 + 2**-23, -1, -1 - 2**-23, 0, -1e-45]):
        values = [[low], [np.nextafter(low, np.float32(9))]]
        assert list(fit_single_tree(values, ["a", "b"]).predict(values)) == ["a", "b"]


def test_max_depth_limits_leaf_count():
    values, labels = np.arange(64)[:, None], np.arange(64) // 4
    assert [len(fit_single_tree(values, labels, max_depth=depth).trees_.leaves) for depth in (1, 2)] == [2, 3]


def test_varying_features_are_sampled_uniformly():
    values = sparse.csr_array(np.float32([[1, 1, 0, 5, 0, 1], [1, 2, 0, 5, 0, 0], [0, 3, 7, 5, 0, 0]]))
    matrix, state = index_matrix(values), np.zeros(1, np.uint64)
    feature_counts = Counter(
        sample_varying_feature(matrix, np.int32([0, 1, 2]), state)[1][0] for _ in range(4000)
    )
    assert set(feature_counts) == {0, 1, 2, 5}
    assert all(900 < count < 1100 for count in feature_counts.values())


def test_sparse_input_matches_sklearn_accuracy_and_probabilities():
    (values, labels), (test_values, test_labels) = make_word_counts(1, 500), make_word_counts(2, 1500)
    forest = SparseForestClassifier(300, max_depth=30, random_state=0).fit(values, labels)
    reference = RandomForestClassifier(300, max_depth=30, random_state=0).fit(values, labels)
    assert forest.score(test_values, test_labels) == pytest.approx(
        reference.score(test_values, test_labels), abs=0.02
    )
    assert np.abs(forest.predict_proba(test_values) - reference.predict_proba(test_values)).mean() < 0.03
    leaf_count = sum(tree.get_n_leaves() for tree in reference.estimators_)
    assert len(forest.trees_.leaves) == pytest.approx(leaf_count, rel=0.05)


def test_dense_signed_input_matches_sklearn_accuracy():
    values, labels = load_digits(return_X_y=True)
    values -= values.mean(axis=0)
    actual, expected = (
        forest(100, random_state=0).fit(values[::2], labels[::2]).score(values[1::2], labels[1::2])
        for forest in (SparseForestClassifier, RandomForestClassifier)
    )
    assert actual == pytest.approx(expected, abs=0.015)


def test_forest_depends_only_on_seed():
    values, labels = make_word_counts(1, 200)

    def fit_and_predict(train_values, **settings):
        forest = SparseForestClassifier(20, **settings).fit(train_values, labels)
        return pickle.loads(pickle.dumps(forest)).predict_proba(values)

    expected = fit_and_predict(values, random_state=3)
    assert (fit_and_predict(values.toarray(), random_state=3, n_jobs=3) == expected).all()
    assert (fit_and_predict(values, random_state=4) != expected).any()


def test_non_canonical_input_is_accepted_and_not_modified():
    values = sparse.csr_array((np.float32([0, 2, 1, 1]), [1, 0, 1, 1], [0, 2, 4]), shape=(2, 2))
    assert list(fit_single_tree(values, ["a", "b"]).predict([[2, 0], [0, 2]])) == ["a", "b"]
    assert list(values.indices) == [1, 0, 1, 1]


def test_sklearn_estimator_checks_pass():
    results = check_estimator(SparseForestClassifier(10), on_skip=None, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
