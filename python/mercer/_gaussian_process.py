"""scikit-learn's Gaussian process, with its kernels and its optimiser, on Mercer's likelihood."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core, _inputs
from ._base import Fitted, Summary, gradients
from ._inputs import Array, Memory, RandomState
from ._learning import require_one_spread
from ._translation import Translation

__all__ = ["GaussianProcessRegressor"]


def _rows(X: Array) -> _core.Samples:
    return _core.Samples.dense(np.ascontiguousarray(X, dtype=np.float64))


class GaussianProcessRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """As ``sklearn.gaussian_process.GaussianProcessRegressor``, with its kernel objects.

    The mean is 0, ``alpha`` is fixed, and the kernel gets no multiple. A matrix that is singular to
    working precision gets a jitter and a warning, where scikit-learn raises an error.
    """

    device: str = "cpu"  # for a pickle that does not set it

    def __init__(
        self,
        kernel: Any = None,
        *,
        alpha: Any = 1e-10,
        optimizer: str | Callable[..., Any] | None = "fmin_l_bfgs_b",
        n_restarts_optimizer: int = 0,
        normalize_y: bool = False,
        copy_X_train: bool = True,
        n_targets: int | None = None,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.optimizer = optimizer
        self.n_restarts_optimizer = n_restarts_optimizer
        self.normalize_y = normalize_y
        self.copy_X_train = copy_X_train
        self.n_targets = n_targets
        self.random_state = random_state
        self.threads = threads
        self.memory = memory
        self.device = device

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False  # it predicts from the prior
        return tags

    def fit(self, X: Any, y: Any) -> GaussianProcessRegressor:
        """Learns the kernel's free hyperparameters, and conditions on the samples."""
        self._check_parameters()
        kernel = ConstantKernel() * RBF() if self.kernel is None else clone(self.kernel)
        X, y = validate_data(
            self, X, y, multi_output=True, y_numeric=True, dtype=np.float64, order="C"
        )
        translation = Translation(kernel, X)
        targets = y.shape[1] if y.ndim > 1 else 1
        if self.n_targets not in (None, targets):
            raise ValueError(f"there are {targets} targets, but n_targets is {self.n_targets}")
        if np.size(self.alpha) not in (1, len(y)):
            raise ValueError(f"there are {np.size(self.alpha)} alphas for {len(y)} samples")
        self._y_train_mean, self._y_train_std = np.zeros(targets), np.ones(targets)
        if self.normalize_y:
            spread = np.std(y, axis=0)
            is_constant = spread <= 10 * np.finfo(float).eps * np.abs(y).max(axis=0)
            self._y_train_mean += np.mean(y, axis=0)
            self._y_train_std *= np.where(is_constant, 1, spread)
        self.X_train_ = X.copy() if self.copy_X_train else X
        self.y_train_ = (y - self._y_train_mean) / self._y_train_std
        self.kernel_ = kernel
        if self.optimizer is not None and kernel.n_dims > 0:
            kernel.theta = self._optimise(translation)
            kernel._check_bounds_params()
        fitted = translation.at(kernel.theta)
        model = _core.fit_with_noises(
            fitted.kernel, *self._observations(fitted.white), self._control()
        )
        self._fitted = Fitted(model, {})
        self.summary_ = Summary(*model.summary())
        self.log_marginal_likelihood_value_ = -self.summary_.objective
        self.alpha_ = model.coefficients().reshape(y.shape)
        for message in self.summary_.warnings:
            warnings.warn(message, UserWarning, stacklevel=2)
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The means; on request with deviations or a covariance, which include ``WhiteKernel``."""
        require_one_spread(return_std, return_cov)
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        if hasattr(self, "_fitted"):
            means, spread = self._posterior(X, return_std, return_cov)
            means = means * self._y_train_std + self._y_train_mean
            sizes = self._y_train_std**2
        else:
            kernel = ConstantKernel() * RBF() if self.kernel is None else self.kernel
            sizes = np.ones(self.n_targets or 1)
            means, spread = (
                np.zeros((len(X), len(sizes))),
                kernel(X) if return_cov else kernel.diag(X),
            )
        means = means[:, 0] if len(sizes) == 1 else means
        if not (return_std or return_cov):
            return means
        spread = spread * sizes[0] if len(sizes) == 1 else np.multiply.outer(spread, sizes)
        return means, spread if return_cov else np.sqrt(spread)

    def predict_gradient(self, X: Any) -> Array:
        """Of the fitted means, by sample and feature, and by target if there are several."""
        check_is_fitted(self, "_fitted")
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        slopes = gradients(self._fitted.model, _rows(X), self._control()) * self._y_train_std
        return np.asarray(slopes[:, :, 0] if slopes.shape[2] == 1 else slopes)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: RandomState = 0) -> Array:
        """Draws, by sample, then by target if there are several, then by draw."""
        random = check_random_state(random_state)
        means, covariance = self.predict(X, return_cov=True)
        if means.ndim == 1:
            return np.asarray(random.multivariate_normal(means, covariance, n_samples).T)
        draws = [
            random.multivariate_normal(mean, covariance[..., k], n_samples).T
            for k, mean in enumerate(means.T)
        ]
        return np.stack(draws, axis=1)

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
        return self._likelihood(Translation(self.kernel_, self.X_train_), theta, eval_gradient)

    @property
    def L_(self) -> Array:
        """The lower Cholesky factor of the training matrix. It is computed when it is asked for."""
        matrix = self.kernel_(self.X_train_)
        matrix[np.diag_indices_from(matrix)] += (
            self.alpha + _core.Process(self._fitted.model).jitter
        )
        return np.asarray(scipy.linalg.cholesky(matrix, lower=True))

    def _check_parameters(self) -> None:
        if not np.all(np.asarray(self.alpha) >= 0):
            raise ValueError(f"alpha is {self.alpha}, but must be 0 or more")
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

    def _observations(self, white: Array) -> tuple[_core.Samples, Array, Array]:
        y = np.ascontiguousarray(self.y_train_.reshape(len(white), -1), dtype=np.float64)
        return _rows(self.X_train_), y, white[:, 0] + np.ravel(self.alpha)

    def _likelihood(self, translation: Translation, theta: Any, with_gradient: bool) -> Any:
        own = translation.at(np.asarray(theta, dtype=np.float64))
        value, in_parameters, in_noises = _core.likelihood(
            own.kernel,
            *self._observations(own.white),
            own.wanted if with_gradient else None,
            self._control(),
        )
        return (
            (value, own.gradient(in_parameters[:, 0], in_noises[:, 0])) if with_gradient else value
        )

    def _optimise(self, translation: Translation) -> Array:
        def objective(theta: Array, eval_gradient: bool = True) -> Any:
            try:
                found = self._likelihood(translation, theta, eval_gradient)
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

    def _posterior(self, X: Array, with_variance: bool, with_covariance: bool) -> tuple[Array, Any]:
        x, model = _rows(X), self._fitted.model
        means = model.values(x, self._control(), 0)
        if not (with_variance or with_covariance):
            return means, None
        white = Translation(self.kernel_, X).at(self.kernel_.theta).white[:, 0]
        if with_covariance:
            return means, _core.Process(model).covariance(x, self._control()) + np.diag(white)
        return means, model.uncertainty(x, self._control())[0][:, 0] + white


def _descend(objective: Callable[..., Any], start: Array, bounds: Array) -> tuple[Array, float]:
    found = scipy.optimize.minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds)
    if found.status != 0:
        warnings.warn(
            f"lbfgs failed to converge: {found.message}", ConvergenceWarning, stacklevel=4
        )
    return found.x, found.fun
