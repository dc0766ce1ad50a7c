"""Gaussian Naive Bayes for sparse features."""

from typing import Any, Self

from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mtbench.text.sequences import Array


class _VarianceFloorGaussianNB(GaussianNB):
    def fit(self, X: Any, y: Array) -> Self:
        # scikit-learn smooths by a share of the largest variance, which is zero if every feature is constant.
        super().fit(X, y)
        self.var_: Array = self.var_.clip(min=1e-12)
        return self


def make_gaussian_nb() -> Any:
    return make_pipeline(FunctionTransformer(_to_dense), _VarianceFloorGaussianNB())


def _to_dense(features: Any) -> Any:
    return features.toarray()
