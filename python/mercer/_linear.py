"""Ridge and logistic regression."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin

from . import _core, _inputs
from ._inputs import Array, Memory, RandomState
from ._names import Gamma, KernelLike
from ._supervised import Classifier, Regressor

__all__ = ["KernelLogisticRegression", "KernelRidge"]


class KernelRidge(MultiOutputMixin, Regressor):
    """Kernel ridge regression, as ``sklearn.kernel_ridge.KernelRidge``, without its n × n matrix.

    ``fit_intercept`` adds a constant that is not penalised. ``tol`` limits the relative residual.
    """

    _algorithm = "ridge"
    alpha: Any

    def __init__(
        self,
        alpha: Any = 1,
        *,
        kernel: KernelLike = "linear",
        gamma: Gamma = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        tol: float = 1e-6,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> KernelRidge:
        """Fits each column of y. ``alpha`` may give each its own penalty."""
        if np.size(self.alpha) == 1:
            self._fit(X, y, sample_weight)
        else:
            y = np.asarray(y)
            if y.shape[1:] != np.shape(self.alpha):
                raise ValueError(
                    f"there are {np.size(self.alpha)} alphas for targets of shape {y.shape}"
                )
            parts = []
            for j, alpha in enumerate(self.alpha):
                part = copy.copy(self)  # a subclass may not have alpha among its parameters
                part.alpha = alpha
                parts.append(KernelRidge.fit(part, X, y[:, j], sample_weight))
            self.__dict__.update(vars(parts[0]), alpha=self.alpha, _by_target=parts)
            self._is_flat = False
            self.intercept_: Any = np.array([part.intercept_ for part in parts])
        weights = np.asarray(1 if sample_weight is None else sample_weight)
        self._is_used = weights > 0 if np.any(weights == 0) else None
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The fitted values; with ``return_std``, also the deviation of a new observation."""
        if self._model and self._by_target:
            results = [KernelRidge.predict(part, X, return_std) for part in self._by_target]
            return (
                tuple(map(np.column_stack, zip(*results, strict=True)))
                if return_std
                else np.column_stack(results)
            )
        values = super().predict(X)
        if not return_std:
            return values
        return values, self._uncertainty(X)[1]

    def _gradients(self, X: Any) -> Array:
        if self._model and self._by_target:
            return np.dstack([part._gradients(X) for part in self._by_target])
        return super()._gradients(X)

    @property
    def dual_coef_(self) -> Array:
        """One row per training sample; after a fit with ``rank``, one per landmark."""
        values = self._model.coefficients()
        if self._by_target:
            return np.column_stack([part.dual_coef_ for part in self._by_target])
        if self._is_used is not None and self.summary_.approximation_error is None:
            used, values = values, np.zeros((len(self._is_used), values.shape[1]))
            values[self._is_used] = used
        return values[:, 0] if self._is_flat else values

    @property
    def X_fit_(self) -> Any:
        """The training samples that have some weight, or the landmarks."""
        return _inputs.contents(self._model.basis(0))

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {
            "lambda": np.asarray(self.alpha).item(),
            "no-intercept": not self.fit_intercept,
            "tolerance": self.tol,
        }

    def _describe(self) -> None:
        self._by_target: list[KernelRidge] = []
        self._is_used = None
        self.intercept_ = self._model.offsets()[0] if self._is_flat else self._model.offsets()


class KernelLogisticRegression(Classifier):
    """Minimises C Σ wᵢ logloss + ½‖f‖², with a softmax for more than two classes.

    ``tol`` limits the estimated distance of the objective from its minimum, as a part of it.
    """

    _algorithm = "logistic"
    _reads_tables = True

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        scale: str = "auto",
        tol: float = 1e-8,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = 200,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def decision_function(self, X: Any) -> Array:
        """With two classes, the log-odds of the second; with more, one score per class."""
        values = self._values(X)
        return values[:, 0] if values.shape[1] == 1 else values

    @property
    def dual_coef_(self) -> Array:
        """One row per function, and one column per training sample or landmark."""
        return self._model.coefficients().T

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {
            "c": self.C,
            "tolerance": self.tol,
            "max-iterations": self.max_iter,
            "balanced": self.class_weight == "balanced",
        }

    def _describe(self) -> None:
        super()._describe()
        self.intercept_ = self._model.offsets()
        self.n_iter_ = self.summary_.iterations
        self.gradient_norm_ = self._model.gradient_norm()
