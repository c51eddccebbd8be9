"""What scikit-learn's two Gaussian processes share: its kernels and optimiser, on Mercer's core."""

from __future__ import annotations

import functools
import numbers
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.optimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from . import _core, _inputs
from ._base import Fitted, Summary
from ._inputs import Array
from ._pickles import MigratedEstimator
from ._translation import Translation


def rows(X: Array) -> _core.Samples:
    return _core.Samples.dense(np.ascontiguousarray(X, dtype=np.float64))


class NamesakeProcess(MigratedEstimator):
    """A subclass sets ``X_train_``, ``y_train_`` and ``kernel_``, and calls ``_learn``."""

    _has_classes = False

    def log_marginal_likelihood(
        self, theta: Any = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """At the logarithms ``theta`` of the hyperparameters; by default, at the learned ones."""
        check_is_fitted(self, "_fitted")
        if theta is None:
            if eval_gradient:
                raise ValueError("Gradient can only be evaluated for theta!=None")
            return self.log_marginal_likelihood_value_
        if len(theta) != self.kernel_.n_dims:
            raise ValueError(
                f"theta has {len(theta)} entries, but the kernel has {self.kernel_.n_dims}"
            )
        if not clone_kernel:
            self.kernel_.theta = theta
        translation = Translation(self.kernel_, self.X_train_)
        return self._likelihood(self._process(), translation, theta, eval_gradient)

    def _learn(self) -> None:
        translation, process = Translation(self.kernel_, self.X_train_), self._process()
        if self.optimizer is not None and self.kernel_.n_dims > 0:
            self.kernel_.theta = self._optimise(process, translation)
            self.kernel_._check_bounds_params()
        fitted = translation.at(self.kernel_.theta)
        model = process.fit(fitted.kernel, self._noises(fitted.white), self._control())
        self._fitted = Fitted(model, {})
        self.summary_ = Summary(*model.summary())
        self.log_marginal_likelihood_value_ = -self.summary_.objective
        for message in self.summary_.warnings:
            warnings.warn(message, UserWarning, stacklevel=3)

    def _process(self) -> _core.GivenNoise:
        y = np.ascontiguousarray(self.y_train_.reshape(len(self.X_train_), -1), dtype=np.float64)
        return _core.GivenNoise(rows(self.X_train_), y, self._has_classes)

    def _noises(self, white: Array) -> Array:
        return np.ascontiguousarray(white[:, 0])

    def _white(self, X: Array) -> Array:
        """What ``WhiteKernel`` adds to each sample's variance."""
        return Translation(self.kernel_, X).at(self.kernel_.theta).white[:, 0]

    def _check_optimiser(self) -> None:
        if not (self.optimizer in (None, "fmin_l_bfgs_b") or callable(self.optimizer)):
            raise ValueError(
                f"optimizer is {self.optimizer!r}, but must be 'fmin_l_bfgs_b', a callable or None"
            )
        if (
            not isinstance(self.n_restarts_optimizer, numbers.Integral)
            or self.n_restarts_optimizer < 0
        ):
            raise ValueError(
                f"n_restarts_optimizer is {self.n_restarts_optimizer!r}, "
                "but must be a whole number, 0 or more"
            )

    def _control(self) -> _core.Control:
        return _inputs.control(self.threads, self.memory, None, self.device)

    def _likelihood(
        self, process: _core.GivenNoise, translation: Translation, theta: Any, with_gradient: bool
    ) -> Any:
        own = translation.at(np.asarray(theta, dtype=np.float64))
        value, in_parameters, in_noises = process.evaluate(
            own.kernel,
            self._noises(own.white),
            own.wanted if with_gradient else None,
            self._control(),
        )
        return (
            (value, own.gradient(in_parameters[:, 0], in_noises[:, 0])) if with_gradient else value
        )

    def _optimise(self, process: _core.GivenNoise, translation: Translation) -> Array:
        def objective(theta: Array, eval_gradient: bool = True) -> Any:
            try:
                found = self._likelihood(process, translation, theta, eval_gradient)
            except ValueError:  # a step so long that the kernel overflows, which is then shortened
                if np.array_equal(theta, self.kernel_.theta):
                    raise
                return (np.inf, np.zeros(len(theta))) if eval_gradient else np.inf
            return (-found[0], -found[1]) if eval_gradient else -found

        bounds = self.kernel_.bounds
        if self.n_restarts_optimizer > 0 and not np.isfinite(bounds).all():
            raise ValueError("n_restarts_optimizer is above 0, which needs all bounds to be finite")
        random = check_random_state(self.random_state)
        starts = [self.kernel_.theta]
        starts += [random.uniform(*bounds.T) for _ in range(self.n_restarts_optimizer)]
        optima = [
            self.optimizer(objective, start, bounds=bounds)
            if callable(self.optimizer)
            else _descend(objective, start, bounds)
            for start in starts
        ]
        return np.asarray(min(optima, key=lambda optimum: optimum[1])[0])


@functools.cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _descend(objective: Callable[..., Any], start: Array, bounds: Array) -> tuple[Array, float]:
    # The optimiser's tiny products wake SciPy's threads, which then spin on the cores that the
    # likelihood needs.
    with _thread_pools().limit(limits=1, user_api="blas"):
        found = scipy.optimize.minimize(
            objective, start, method="L-BFGS-B", jac=True, bounds=bounds
        )
    if found.status != 0:
        warnings.warn(
            f"lbfgs failed to converge: {found.message}", ConvergenceWarning, stacklevel=5
        )
    return found.x, found.fun
