"""The support vector machine that Weka's SMO fits by default."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC, LinearSVC

from mtbench.text.sequences import Array

# The exact solver's time and memory grow with the square of the rows.
MAX_EXACT_ROWS = 2000


class WekaSMO(ClassifierMixin, BaseEstimator):
    """A linear SVM with range-scaled features, C = 1 and one-vs-one voting.

    Above `MAX_EXACT_ROWS` rows, LIBLINEAR fits the pairs with the same loss and a penalised intercept.
    """

    def fit(self, X: Any, y: Array) -> Self:
        X = sparse.csr_array(X, dtype=float)
        # Weka also subtracts the minimum. That only shifts the intercept, and would destroy sparsity.
        ranges = X.max(axis=0).toarray() - X.min(axis=0).toarray()
        self.scales_ = np.divide(1, ranges, out=np.zeros_like(ranges), where=ranges > 0)
        if X.shape[0] <= MAX_EXACT_ROWS:
            self.model_ = SVC(kernel=_compute_linear_kernel)
        else:
            self.model_ = OneVsOneClassifier(
                LinearSVC(loss="hinge", tol=0.1, max_iter=100_000, random_state=0)
            )
        self.classes_ = self.model_.fit(self._scale_features(X), y).classes_
        return self

    def predict(self, X: Any) -> Array:
        return np.asarray(self.model_.predict(self._scale_features(X)))

    def decision_function(self, X: Any) -> Array:
        return np.asarray(self.model_.decision_function(self._scale_features(X)))

    def _scale_features(self, X: Any) -> Any:
        scaled = sparse.csr_array(X, dtype=float) @ sparse.diags_array(self.scales_)
        return scaled.toarray() if isinstance(self.model_, SVC) else scaled


def _compute_linear_kernel(rows: Array, training_rows: Array) -> Array:
    return np.asarray(rows @ training_rows.T)
