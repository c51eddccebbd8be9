"""The models of users' own algorithms."""

from __future__ import annotations

from typing import Any

from ._base import Estimator
from ._inputs import Array, Memory
from ._names import KernelLike
from ._supervised import Classifier, Regressor


class _Given(Estimator):
    gamma = "scale"  # what a bare kernel name gets

    def __init__(
        self,
        *,
        kernel: KernelLike = "rbf",
        scale: str = "none",
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self._store(locals())

    def _fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> None:
        raise TypeError(f"a {type(self).__name__} comes from Gram.expand, and cannot be fitted")

    def _describe(self) -> None:
        super()._describe()
        self.algorithm_ = self._model.name
        self.dual_coef_ = self._model.coefficients()
        self.intercept_ = self._model.offsets()


class GivenRegressor(_Given, Regressor):
    """What ``Gram.expand`` gives, and ``load`` for any user's regressor. It cannot be fitted again.

    ``algorithm_`` is the name that it was given.
    """

    _algorithm = "given-regressor"


class GivenClassifier(_Given, Classifier):
    """The same for a classifier: the class whose function is highest.

    With one function for two classes, it gives the second where that is above 0.
    """

    _algorithm = "given-classifier"
    class_weight = None
    probability = False

    def decision_function(self, X: Any) -> Array:
        """The functions' values, with one column for each if there are several."""
        values = self._values(X)
        return values[:, 0] if values.shape[1] == 1 else values
