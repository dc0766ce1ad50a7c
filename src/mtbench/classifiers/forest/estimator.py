"""The forest as a scikit-learn estimator."""

import math
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar, gen_even_slices
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mtbench.classifiers.forest.columns import index_matrix
from mtbench.classifiers.forest.tree import TreeConfig, concatenate_trees, grow_tree, predict_rows


class SparseForestClassifier(ClassifierMixin, BaseEstimator):
    """Breiman's random forest with Gini splits, for sparse or dense input.

    Args:
        n_estimators: Number of trees.
        max_depth: Maximum tree depth, or None for no limit.
        max_features: Candidate features per split: a count, `"sqrt"`, or None for all features.
        bootstrap: Whether to train each tree on a bootstrap sample of the rows.
        random_state: Seed or `RandomState`. The fitted forest does not depend on `n_jobs`.
        n_jobs: Number of threads. None means 1, and -1 means all cores.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        max_features: Literal["sqrt"] | int | None = "sqrt",
        bootstrap: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the forest to the matrix `X` (a row per sample) and the labels `y`, and return `self`."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        config = self._make_tree_config(*X.shape)
        matrix, labels = index_matrix(_to_canonical_csr(X)), codes.astype(np.int32)
        seeds = check_random_state(self.random_state).randint(2**62, size=self.n_estimators, dtype=np.int64)
        with ThreadPoolExecutor(effective_n_jobs(self.n_jobs)) as pool:
            trees = list(pool.map(lambda seed: grow_tree(matrix, labels, config, seed), seeds))
        self.trees_ = concatenate_trees(trees)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return class probabilities, with a row per row of `X` and a column per entry of `classes_`."""
        check_is_fitted(self)
        rows = _to_canonical_csr(validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False))
        starts, features = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)

        def predict_batch(batch: slice) -> Any:
            batch_starts = starts[batch.start : batch.stop + 1]
            return predict_rows(self.trees_, batch_starts, features, rows.data, rows.shape[1])

        thread_count = effective_n_jobs(self.n_jobs)
        with ThreadPoolExecutor(thread_count) as pool:
            return np.concatenate(list(pool.map(predict_batch, gen_even_slices(rows.shape[0], thread_count))))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the most probable label for each row of `X`."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def _make_tree_config(self, row_count: int, width: int) -> TreeConfig:
        depth = row_count if self.max_depth is None else self.max_depth
        presets: dict[Any, Any] = {"sqrt": math.isqrt(width), None: width}
        count: Any = presets.get(self.max_features, self.max_features)
        for name, value in ("n_estimators", self.n_estimators), ("max_depth", depth), ("max_features", count):
            check_scalar(value, name, Integral, min_val=1)
        return TreeConfig(len(self.classes_), min(int(count), width), int(depth), bool(self.bootstrap))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _to_canonical_csr(X: Any) -> Any:
    """Return `X` as CSR with sorted indices and no duplicates or stored zeros, without modifying `X`."""
    rows = sparse.csr_array(X)
    if not (rows.has_canonical_format and rows.data.all() and rows.data.flags.writeable):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows
