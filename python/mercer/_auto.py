"""The models that need no choices."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils.validation import validate_data

from . import _core, _frames
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._kernel import Kernel
from ._supervised import Classifier, Regressor

__all__ = ["AutoClassifier", "AutoRegressor"]


class Automatic(Estimator):
    """What the two share."""

    _reads_tables = True
    kernel = None

    def __init__(
        self,
        *,
        roles: Mapping[str, str] | None = None,
        date_order: str | None = None,
        keep_case: bool | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit_control(self) -> _core.Control:
        return self._control().watched(self.time_limit, bool(self.verbose))

    def _training_view(self, X: Any) -> _core.View:
        if _is_texts(X):
            return self._table_view(np.array(X, dtype=object)[:, None], {"1": "text"})
        if _frames.is_table(X) or scipy.sparse.issparse(X):
            return super()._training_view(X)
        values = validate_data(self, X, ensure_all_finite="allow-nan", order="C")
        # An array of few columns is a table too, so that its gaps can be filled, now or later.
        if values.shape[1] <= 200 or np.isnan(values).any():
            return self._table_view(values.astype(np.float64, copy=False), {})
        return super()._training_view(X)

    def _samples(self, X: Any) -> _core.Samples:
        return super()._samples(np.array(X, dtype=object)[:, None] if _is_texts(X) else X)

    def _kernels(self, view: _core.View) -> list[Kernel]:
        return []

    def _describe(self) -> None:
        super()._describe()
        self.held_out_ = dict(self._model.held_out())
        self.kernel_ = Kernel(self._model.kernel(0).text)


def _is_texts(X: Any) -> bool:
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_flat and len(X) > 0 and all(isinstance(text, str) for text in X)


class AutoRegressor(Automatic, Regressor):
    """A model of a quantity that chooses its own kernel, penalty and transform of the target.

    X is a pandas or polars frame, dicts of cells, or an array. It may hold text, dates and gaps.
    ``roles`` gives some columns theirs: "number", "category", "date", "text" or "ignored".
    ``date_order`` is "dmy" or "mdy", for dates such as 03/04/2024, and ``keep_case`` says whether
    Yes and yes are two values. It keeps to ``time_limit``, in seconds, and to ``memory`` by doing
    less. With ``verbose`` it shows its progress.

    A fit sets ``roles_``, ``kernel_``, and ``held_out_``: the ``rmse``, ``r2`` and ``coverage`` on
    rows that it held out, beside the ``baseline``.
    """

    _algorithm = "auto-regressor"

    def fit(self, X: Any, y: Any) -> AutoRegressor:  # type: ignore[override]
        """Fits the model, and returns the estimator."""
        self._fit(X, y)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The target's mean; with ``return_std``, also the deviation of a new observation."""
        x = self._samples(X)
        means = self._model.predict(x, self._control())[:, 0]
        if not return_std:
            return means
        return means, self._model.uncertainty(x, self._control())[1][:, 0]

    def predict_interval(self, X: Any, part: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper bounds that hold that part of new observations."""
        lower, upper = self._model.interval(self._samples(X), part, self._control())
        return lower[:, 0], upper[:, 0]


class AutoClassifier(Automatic, Classifier):
    """Kernel logistic regression that chooses its own kernel and penalty.

    It takes what ``AutoRegressor`` takes. ``held_out_`` has the ``log_loss`` and the ``accuracy``.
    """

    _algorithm = "auto-classifier"
    class_weight = None

    def fit(self, X: Any, y: Any) -> AutoClassifier:  # type: ignore[override]
        """Fits the model, and returns the estimator."""
        self._fit(X, y)
        return self

    def decision_function(self, X: Any) -> Array:
        """With two classes, the log-odds of the second; with more, one score per class."""
        values = self._values(X)
        return values[:, 0] if values.shape[1] == 1 else values
