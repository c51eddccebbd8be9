"""Learning a kernel's parameters, and the Gaussian process that does it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import ClassifierTags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if

from . import _core, _inputs, _names
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._kernel import Kernel
from ._names import KernelLike
from ._supervised import Regressor, TakesLabels, require_targets

__all__ = ["GaussianProcess", "learn_kernel"]

Paths = str | Iterable[str] | None
Bounds = Mapping[str, tuple[float, float]] | None


def _paths(fixed: Paths) -> list[str]:
    return [
        path.replace("__", ".") for path in ([fixed] if isinstance(fixed, str) else fixed or [])
    ]


def _limits(bounds: Bounds) -> dict[str, tuple[float, float]]:
    return {path.replace("__", "."): (low, high) for path, (low, high) in (bounds or {}).items()}


def _scaling(scale: str, bounds: Bounds) -> str:
    """Bounds are in the features' own units."""
    return "none" if scale == "auto" and set(bounds or ()) - {"noise"} else scale


def _start(kernel: KernelLike | None, view: _core.View) -> Kernel:
    if kernel is None:
        return Kernel(view.kernel_to_learn().text)
    if kernel in _names.NAMES:
        return _names.named(str(kernel), view.samples, "scale", None, None)
    if hasattr(kernel, "theta"):
        raise ValueError(
            f"the kernel {kernel} is scikit-learn's, but must be Mercer's: "
            "GaussianProcessRegressor takes scikit-learn's"
        )
    return _names.explicit(kernel)


def require_one_spread(return_std: bool, return_cov: bool) -> None:
    if return_std and return_cov:
        raise RuntimeError("At most one of return_std or return_cov can be requested.")


def _are_words(y: Any) -> bool:
    try:
        np.asarray(y, dtype=np.float64)
    except ValueError:
        return True
    return bool(np.asarray(y).dtype == bool)


def _can_be_updated(process: GaussianProcess) -> bool:
    return process.rank is None and process.likelihood in (None, "gaussian")


class GaussianProcess(MultiOutputMixin, Regressor, TakesLabels):
    """Regression with error bars, on any of Mercer's kernels, whose parameters it learns.

    The kernel is the start; by default, ``length_scales(matern(nu=2.5))`` on up to 100 features.
    ``fixed`` lists the paths of parameters to keep, such as ``"periodic.period"`` or ``"noise"``,
    or is ``"all"``; ``bounds`` gives paths their least and most. ``learn_on`` learns from that many
    samples and then solves on all, and ``rank`` gives a sparse process on that many landmarks.

    ``neighbours``, such as 20, makes the time linear in the samples of a map or a series.
    ``likelihood`` is "gaussian", "poisson" for counts, or "bernoulli" for classes, which words and
    booleans imply. It is then a classifier.

    With under 10 samples for each parameter, ``priors`` keep the error bars honest.

    A fit sets ``kernel_``, ``noise_``, ``intercept_``, ``log_marginal_likelihood_value_`` with
    its ``likelihood_error_``, and ``relevance_``: each feature's standard deviation over its
    length scale, if it has one of its own. The kernel and the noise are the first target's, and
    ``target_scales_`` has each target's deviations over that one's.
    """

    _algorithm = "gp"
    _class_algorithm = "gp-classifier"
    _reads_tables = True
    class_weight = None

    def __init__(
        self,
        kernel: KernelLike | None = None,
        *,
        noise: float | None = None,
        fixed: Paths = None,
        bounds: Bounds = None,
        scale: str = "auto",
        fit_intercept: bool = True,
        learn_on: int | None = None,
        n_init: int = 1,
        tol: float = 1e-6,
        max_iter: int = 500,
        priors: bool = True,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
        neighbours: int | None = None,
        likelihood: str | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._has_classes():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
            tags.regressor_tags, tags.target_tags.multi_output = None, False
        return tags

    def _has_classes(self) -> bool:
        is_implied = self.likelihood is None and self._algorithm == self._class_algorithm
        return self.likelihood == "bernoulli" or is_implied

    @available_if(_can_be_updated)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> GaussianProcess:
        """Adds observations, and keeps the kernel and the noise. The first call is a ``fit``."""
        if not hasattr(self, "summary_"):
            self._fit(X, y, sample_weight)
            return self
        require_targets(self, y)
        x = self._samples(X)
        y = check_array(
            np.atleast_1d(y), ensure_2d=False, dtype=np.float64, order="C", input_name="y"
        )
        weights = [] if sample_weight is None else np.broadcast_to(sample_weight, x.size).tolist()
        self._adopt(self._process.updated(x, y.reshape(len(y), -1), weights, self._control()))
        return self

    @available_if(_has_classes)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """One row per sample, and one column for each of ``classes_``."""
        return self._model.probabilities(self._samples(X), self._control())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², or for classes the accuracy."""
        if self._has_classes():
            return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))
        return float(super().score(X, y, sample_weight))

    def predict_interval(self, X: Any, part: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper bounds that hold that part of new observations, or more of counts."""
        self._refuse_classes("intervals")
        lower, upper = self._model.interval(self._samples(X), part, self._control())
        return (lower[:, 0], upper[:, 0]) if self._is_flat else (lower, upper)

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The means; on request, with the deviations or the covariance of new observations.

        Both include the noise, which ``variance`` leaves out. Several targets add a last axis. For
        classes, it gives the likeliest.
        """
        require_one_spread(return_std, return_cov)
        if return_std or return_cov:
            self._refuse_classes("deviations")
        if return_cov and self.likelihood == "poisson":
            raise ValueError("counts have no return_cov: covariance gives that of their log rate")
        x = self._samples(X)
        if self._has_classes():
            return self.classes_[self._model.positions(x, self._control())]
        means = self._model.predict(x, self._control())
        means = means[:, 0] if self._is_flat else means
        if return_std:
            return means, self._uncertainty(X)[1]
        if not return_cov:
            return means
        first = self.covariance(X) + self.noise_ * np.eye(len(means))
        return means, first if self._is_flat else np.multiply.outer(first, self.target_scales_**2)

    def variance(self, X: Any) -> Array:
        """Of the first target's fitted function at each sample, without the noise."""
        return self._process.variance(self._samples(X), self._control())[:, 0]

    def variance_gradient(self, X: Any) -> Array:
        """Of ``variance``, by sample and feature."""
        return self._process.variance_gradient(self._samples(X), self._control())

    def covariance(self, X: Any) -> Array:
        """Of the first target's fitted function between the samples, without the noise."""
        return self._process.covariance(self._samples(X), self._control())

    @property
    def target_scales_(self) -> Array:
        """Each target's deviations over the first target's."""
        return np.array(self._process.target_scales)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: RandomState = 0) -> Array:
        """Draws from the posterior, by sample, then by target if several, then by draw."""
        control = _inputs.control(
            self.threads, self.memory, check_random_state(random_state), self.device
        )
        draws = self._process.draw(self._samples(X), n_samples, control)
        return draws if self._is_flat else draws.reshape(len(draws), -1, n_samples)

    def leave_one_out_residuals(self) -> Array:
        """Each training target of positive weight, less the mean that the other samples give."""
        residuals = self._process.leave_one_out_residuals(self._control())
        return residuals[:, 0] if self._is_flat else residuals

    @property
    def _process(self) -> _core.Process:
        return _core.Process(self._model)

    def _refuse_classes(self, wanted: str) -> None:
        if self._has_classes():
            raise ValueError(f"classes have no {wanted}: use predict_proba")

    def _kernels(self, view: _core.View) -> list[Kernel]:
        return [_start(self.kernel, view)]

    def _scaling(self) -> str:
        return _scaling(self.scale, self.bounds)

    def _problem(self, X: Any, y: Any, sample_weight: Any) -> _core.Problem:
        if self.likelihood == "bernoulli" or (self.likelihood is None and _are_words(y)):
            self._algorithm = self._class_algorithm
            problem = Estimator._problem(self, X, y, sample_weight)
            self._pose_labels(problem, y, sample_weight)
        else:
            self._algorithm = GaussianProcess._algorithm
            problem = super()._problem(X, y, sample_weight)
        problem.set_limits(_paths(self.fixed), _limits(self.bounds))
        return problem

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {
            "noise": self.noise,
            "neighbours": self.neighbours,
            "likelihood": self.likelihood,
            "no-intercept": not self.fit_intercept,
            "no-priors": not self.priors,
            "learn-on": self.learn_on,
            "restarts": self.n_init,
            "tolerance": self.tol,
            "max-iterations": self.max_iter,
        }

    def _describe(self) -> None:
        if self._model.classes:
            self._name_classes()
            self._is_flat = len(self.classes_) == 2
        self.kernel_ = Kernel(self._model.kernel(0).text, self._functions)
        self.noise_ = self._process.noise
        self.likelihood_error_ = self._process.likelihood_error
        self.relevance_ = np.array(self._process.relevance)
        self.log_marginal_likelihood_value_ = -self.summary_.objective
        self.intercept_ = self._model.offsets()[0] if self._is_flat else self._model.offsets()
        self.n_iter_ = self.summary_.iterations


def learn_kernel(
    kernel: KernelLike | None,
    X: Any,
    y: Any,
    *,
    classes: bool | None = None,
    noise: float | None = None,
    fixed: Paths = None,
    bounds: Bounds = None,
    scale: str = "auto",
    learn_on: int = 2000,
    n_init: int = 1,
    priors: bool = True,
    sample_weight: Any = None,
    random_state: RandomState = None,
    threads: int | None = None,
    memory: Memory = None,
    device: str = "cpu",
) -> Kernel:
    """The kernel, for any estimator, whose parameters make y likeliest under a Gaussian process.

    It is scaled so that the default C suits it. y holds classes if it is text or
    booleans, or up to 30 distinct integers; ``classes`` overrules that. The other arguments are
    those of ``GaussianProcess``.
    """
    x = _inputs.samples(X, _names.takes(kernel or "rbf"), kernel=kernel)
    start = _start(kernel, _core.View.of(x))
    y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    if classes is None:
        is_few = y.dtype.kind in "iu" and len(np.unique(y)) <= 30
        classes = y.size == len(y) and (y.dtype.kind not in "fiu" or is_few)
    targets = np.unique(y, return_inverse=True)[1] if classes else y
    options = _core.LearningOptions()
    options.fixed, options.bounds = _paths(fixed), _limits(bounds)
    options.learn_on, options.restarts, options.priors = learn_on, n_init, priors
    if noise is not None:
        options.noise = noise
    if sample_weight is not None:
        options.weights = np.asarray(sample_weight, dtype=np.float64).tolist()
    learned, messages, has_converged = _core.learn_kernel(
        start._native(x.kind).scaled(x, _scaling(scale, bounds)),
        x,
        np.ascontiguousarray(targets.reshape(len(y), -1), dtype=np.float64),
        bool(classes),
        options,
        _inputs.control(threads, memory, random_state, device),
    )
    for message in messages:
        warnings.warn(message, UserWarning, stacklevel=2)
    if not has_converged:
        warnings.warn("learning the kernel did not converge", ConvergenceWarning, stacklevel=2)
    return Kernel(learned.text, start._functions)
