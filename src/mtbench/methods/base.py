"""The method protocol: a scikit-learn-style estimator over texts, one sentence per line."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray


class Method(Protocol):
    """Any scikit-learn pipeline from strings to labels qualifies. Optional extensions:

    - A `groups` parameter of `fit` receives each text's group, for inner cross-validation.
    - `predict_proba` or `decision_function`, with `classes_`, gives scores for ranking.
    - With `fits_any_size = True` it is fitted once per fold, on single sentences in reading
      order, and then predicts documents of every size.
    """

    def fit(self, texts: Any, labels: NDArray[Any], /) -> Any: ...

    def predict(self, texts: Any, /) -> NDArray[Any]: ...


@runtime_checkable
class SupportsEncode(Protocol):
    """A method whose per-text preprocessing can be shared by all folds."""

    def encode(self, texts: Sequence[str]) -> Any:
        """Return rows that `fit` and `predict` accept in place of texts, indexable by an integer array.

        No statistic of one text may affect the predictions made from another's row.
        """
