"""Support vector machines, with scikit-learn's parameters, signs and layouts."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse
from sklearn.base import OutlierMixin

from . import _core, _inputs
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._names import Gamma, KernelLike
from ._sparse import compressed_rows
from ._supervised import Classifier, Regressor, has_probabilities

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]


class Machine(Estimator):
    """``cache_size``, ``shrinking`` and ``verbose`` are accepted only to be compatible."""

    _takes_blocks = True

    @property
    def support_vectors_(self) -> Any:
        """The samples at ``support_``; after a fit with ``rank``, the landmarks."""
        return _inputs.contents(self._model.basis(0))

    @property
    def dual_coef_(self) -> Any:
        """One column per support vector, and one row for each class but its own."""
        packed = self._sign() * self._model.packed_coefficients()
        return compressed_rows(packed) if scipy.sparse.issparse(self.support_vectors_) else packed

    @property
    def coef_(self) -> Any:
        """The weights of the features, with one row per function; for the linear kernel only."""
        if self._model.kernel(0).text != "linear()":
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = self._sign() * self._model.weights().T
        return compressed_rows(weights) if scipy.sparse.issparse(self.support_vectors_) else weights

    def _sign(self) -> int:
        """With more than two classes, scikit-learn's functions are positive for the first."""
        return -1 if len(self._model.classes) > 2 else 1

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        names = {"c": "C", "nu": "nu", "epsilon": "epsilon", "tolerance": "tol"}
        options = {flag: getattr(self, name, None) for flag, name in names.items()}
        if options["c"] == np.inf:  # a hard margin
            options["c"] = 1e12
        return options | {"max-iterations": None if self.max_iter == -1 else self.max_iter}

    def _describe(self) -> None:
        self.support_ = self._model.support().astype(np.int32)
        self.n_support_ = self._model.support_counts().astype(np.int32)
        self.intercept_ = self._sign() * self._model.intercepts()
        self.n_iter_: Any = self.summary_.iterations
        self.fit_status_ = int(not self.summary_.converged)
        self.shape_fit_ = self._shape


class PairClassifier(Classifier, Machine):
    """One against one."""

    def decision_function(self, X: Any) -> Array:
        """With two classes, positive for the second; with more, by ``decision_function_shape``."""
        if len(self._model.classes) == 2:
            return self._values(X)[:, 0]
        if self.decision_function_shape == "ovo":
            return -self._values(X)
        return self._model.against_rest(self._samples(X), self._control())

    def _gradients(self, X: Any) -> Array:
        by_pair = super()._gradients(X)
        classes = len(self._model.classes)
        if classes == 2 or self.decision_function_shape == "ovo":
            return self._sign() * by_pair
        # A class's score is its votes, and s / (3 (|s| + 1)) for the sum s of its margins.
        first, second = np.triu_indices(classes, 1)
        signs = np.eye(classes)[second] - np.eye(classes)[first]
        margins = self._values(X) @ signs
        return np.asarray(by_pair @ signs / (3 * (abs(margins[:, None, :]) + 1) ** 2))

    def predict(self, X: Any) -> Array:
        """The class with the most votes. The smallest wins a tie, unless ``break_ties`` is set."""
        if self.break_ties and len(self._model.classes) > 2:
            return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])
        return super().predict(X)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        if self.decision_function_shape not in (("ovr",) if self.break_ties else ("ovr", "ovo")):
            raise ValueError("decision_function_shape must be 'ovr' or, without break_ties, 'ovo'")
        return super()._options(x) | {
            "probability": has_probabilities(self),
            "balanced": self.class_weight == "balanced",
        }

    def _describe(self) -> None:
        Machine._describe(self)
        Classifier._describe(self)
        self.n_iter_ = self._model.iterations()
        # LIBSVM's P(first class) = 1 / (1 + exp(A f + B)), where f is positive for the first.
        slopes, intercepts = self._model.sigmoids().reshape(-1, 2).T
        self.probA_, self.probB_ = -slopes, intercepts.copy()


class SVC(PairClassifier):
    """C-support vector classification, as ``sklearn.svm.SVC``.

    ``kernel`` may also be a text form or a ``mercer.kernels`` object. ``threads``, ``memory``
    (bytes, or a size such as "2G") and ``rank`` (of a Nyström approximation) are Mercer's own.
    """

    _algorithm = "svc"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())


class NuSVC(PairClassifier):
    """ν-support vector classification, as ``sklearn.svm.NuSVC``; see ``SVC``."""

    _algorithm = "nu-svc"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())


class SVR(Regressor, Machine):
    """ε-support vector regression, as ``sklearn.svm.SVR``; see ``SVC``."""

    _algorithm = "svr"

    def __init__(
        self,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())


class NuSVR(Regressor, Machine):
    """ν-support vector regression, as ``sklearn.svm.NuSVR``; see ``SVC``."""

    _algorithm = "nu-svr"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())


class OneClassSVM(OutlierMixin, Machine):
    """Outlier detection, as ``sklearn.svm.OneClassSVM``; see ``SVC``."""

    _algorithm = "one-class"

    def __init__(
        self,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> OneClassSVM:
        """Finds the region that holds most of X."""
        self._fit(X, None, sample_weight)
        return self

    def decision_function(self, X: Any) -> Array:
        """Positive for inliers."""
        return self._values(X)[:, 0]

    def predict_gradient(self, X: Any) -> Array:
        """Of ``decision_function``, by sample and feature."""
        return self._gradients(X)[:, :, 0]

    def score_samples(self, X: Any) -> Array:
        """``decision_function`` without its offset."""
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> Array:
        """1 for inliers, and -1 for outliers."""
        return self._model.predict(self._samples(X), self._control())[:, 0].astype(np.intp)

    def _describe(self) -> None:
        super()._describe()
        self.offset_ = -self.intercept_
        self.false_alarm_rate_ = self._model.false_alarm_rate()
