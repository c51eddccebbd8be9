"""scikit-learn's Gaussian process for classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.special
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.gaussian_process.kernels import RBF, CompoundKernel, ConstantKernel
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._inputs import Array, Memory, RandomState
from ._namesake_process import NamesakeProcess, rows

__all__ = ["GaussianProcessClassifier"]

# scikit-learn takes the logistic function as a mixture of five error functions, with these slopes
# and weights. Its probabilities rest on them, so these do too.
ERF_SLOPES = np.array([0.41, 0.4, 0.37, 0.44, 0.39])
ERF_WEIGHTS = np.array([-1854.8214151, 3516.89893646, 221.29346712, 128.12323805, -2010.49422654])


class _Parameters(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        kernel: Any = None,
        *,
        optimizer: str | Callable[..., Any] | None = "fmin_l_bfgs_b",
        n_restarts_optimizer: int = 0,
        max_iter_predict: int = 100,
        warm_start: bool = False,
        copy_X_train: bool = True,
        random_state: RandomState = None,
        multi_class: str = "one_vs_rest",
        n_jobs: int | None = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self.kernel = kernel
        self.optimizer = optimizer
        self.n_restarts_optimizer = n_restarts_optimizer
        self.max_iter_predict = max_iter_predict
        self.warm_start = warm_start
        self.copy_X_train = copy_X_train
        self.random_state = random_state
        self.multi_class = multi_class
        self.n_jobs = n_jobs
        self.threads = threads
        self.memory = memory
        self.device = device


class _TwoClasses(_Parameters, NamesakeProcess):
    """Its callers have checked X and y."""

    _has_classes = True

    def fit(self, X: Array, y: Array) -> _TwoClasses:
        self._check_optimiser()
        fixed = ConstantKernel(1.0, "fixed") * RBF(1.0, "fixed")
        self.kernel_ = fixed if self.kernel is None else clone(self.kernel)
        self.X_train_ = X.copy() if self.copy_X_train else X
        self.classes_, self.y_train_ = np.unique(y, return_inverse=True)
        self._learn()
        self.pi_ = self.y_train_ - self._fitted.model.coefficients()[:, 0]
        self.W_sr_ = np.sqrt(np.clip(self.pi_ * (1 - self.pi_), 0, None))
        return self

    def predict(self, X: Array) -> Array:
        return np.asarray(self.classes_[self._fitted.model.positions(rows(X), self._control())])

    def latent_mean_and_variance(self, X: Array) -> tuple[Array, Array]:
        x, model = rows(X), self._fitted.model
        variances = _core.Process(model).variance(x, self._control())[:, 0]
        return model.values(x, self._control(), 0)[:, 0], variances + self._white(X)

    def predict_proba(self, X: Array) -> Array:
        means, variances = self.latent_mean_and_variance(X)
        shrunk = np.outer(means, ERF_SLOPES) / np.sqrt(1 + 2 * np.outer(variances, ERF_SLOPES**2))
        second = np.clip((1 + scipy.special.erf(shrunk)) @ ERF_WEIGHTS / 2, 0, 1)
        return np.column_stack([1 - second, second])


class GaussianProcessClassifier(_Parameters):
    """As ``sklearn.gaussian_process.GaussianProcessClassifier``, with its kernel objects.

    Newton's method always runs to the mode, from the last one, so ``max_iter_predict`` and
    ``warm_start`` change nothing. Each class in turn gets all the threads, whatever ``n_jobs`` is.
    """

    def fit(self, X: Any, y: Any) -> GaussianProcessClassifier:
        """Learns the kernel's free hyperparameters, for each class or pair of more than two."""
        strategies = {"one_vs_rest": OneVsRestClassifier, "one_vs_one": OneVsOneClassifier}
        if self.multi_class not in strategies:
            raise ValueError(
                f"multi_class is {self.multi_class!r}, but must be 'one_vs_rest' or 'one_vs_one'"
            )
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        self.n_classes_ = len(self.classes_)
        if self.n_classes_ < 2:
            raise ValueError(f"there is only 1 class, {self.classes_[0]}, but a fit needs two")
        base = _TwoClasses(**self.get_params(deep=False))
        self.base_estimator_ = base if self.n_classes_ == 2 else strategies[self.multi_class](base)
        self.base_estimator_.fit(X, y)
        self.log_marginal_likelihood_value_ = np.mean(
            [own.log_marginal_likelihood_value_ for own in self._processes]
        )
        return self

    def predict(self, X: Any) -> Array:
        """The class of each sample."""
        values = self._checked(X)
        return np.asarray(self.base_estimator_.predict(values))

    def predict_proba(self, X: Any) -> Array:
        """One row per sample, and one column for each of ``classes_``."""
        values = self._checked(X)
        if self.n_classes_ > 2 and self.multi_class == "one_vs_one":
            raise ValueError("one_vs_one gives no probabilities: use one_vs_rest")
        return np.asarray(self.base_estimator_.predict_proba(values))

    def latent_mean_and_variance(self, X: Any) -> tuple[Array, Array]:
        """Of the log-odds of the second of two classes."""
        values = self._checked(X)
        self._require_two_classes("a latent mean and variance")
        return self._processes[0].latent_mean_and_variance(values)

    @property
    def kernel_(self) -> Any:
        """The learned kernel; for more than two classes, a ``CompoundKernel`` of each one's."""
        kernels = [own.kernel_ for own in self._processes]
        return kernels[0] if self.n_classes_ == 2 else CompoundKernel(kernels)

    def log_marginal_likelihood(
        self, theta: Any = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """At the logarithms ``theta`` of the hyperparameters; by default, at the learned ones.

        For more than two classes it is the mean over their processes, and ``theta`` is either one
        kernel's or all of theirs in turn.
        """
        check_is_fitted(self, "base_estimator_")
        processes = self._processes
        if eval_gradient:
            self._require_two_classes("a gradient")
        if self.n_classes_ == 2:
            return processes[0].log_marginal_likelihood(theta, eval_gradient, clone_kernel)
        is_shared = theta is None or len(theta) != len(processes) * processes[0].kernel_.n_dims
        parts = (
            [theta] * len(processes) if is_shared else np.split(np.asarray(theta), len(processes))
        )
        return np.mean(
            [
                own.log_marginal_likelihood(part, clone_kernel=clone_kernel)
                for own, part in zip(processes, parts, strict=True)
            ]
        )

    @property
    def _processes(self) -> list[_TwoClasses]:
        return list(getattr(self.base_estimator_, "estimators_", [self.base_estimator_]))

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self, "base_estimator_")
        return np.asarray(validate_data(self, X, dtype=np.float64, order="C", reset=False))

    def _require_two_classes(self, wanted: str) -> None:
        if self.n_classes_ > 2:
            raise ValueError(f"there are {self.n_classes_} classes, but only two have {wanted}")
