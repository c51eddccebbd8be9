"""scikit-learn's Gaussian process, with its kernels and its optimiser, on Mercer's likelihood."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.base import MultiOutputMixin, RegressorMixin, clone
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._base import gradients
from ._inputs import Array, Memory, RandomState
from ._learning import require_one_spread
from ._namesake_process import NamesakeProcess, rows

__all__ = ["GaussianProcessRegressor"]


class GaussianProcessRegressor(MultiOutputMixin, RegressorMixin, NamesakeProcess):
    """As ``sklearn.gaussian_process.GaussianProcessRegressor``, with its kernel objects.

    The mean is 0, ``alpha`` is fixed, and the kernel gets no multiple. A matrix that is singular to
    working precision gets a jitter and a warning, where scikit-learn raises an error.
    """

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
        self._learn()
        self.alpha_ = self._fitted.model.coefficients().reshape(y.shape)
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
        slopes = gradients(self._fitted.model, rows(X), self._control()) * self._y_train_std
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
        self._check_optimiser()

    def _noises(self, white: Array) -> Array:
        return np.asarray(white[:, 0] + np.ravel(self.alpha))

    def _posterior(self, X: Array, with_variance: bool, with_covariance: bool) -> tuple[Array, Any]:
        x, model = rows(X), self._fitted.model
        means = model.values(x, self._control(), 0)
        if not (with_variance or with_covariance):
            return means, None
        white = self._white(X)
        if with_covariance:
            return means, _core.Process(model).covariance(x, self._control()) + np.diag(white)
        return means, model.uncertainty(x, self._control())[0][:, 0] + white
