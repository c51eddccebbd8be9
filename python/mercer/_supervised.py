"""Labels and targets."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._base import Estimator
from ._inputs import Array


def require_targets(estimator: Estimator, y: Any) -> None:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )


def has_probabilities(classifier: Classifier) -> bool:
    """From version 1.9, scikit-learn's default is the word "deprecated", and means no."""
    value = getattr(classifier, "probability", True)
    return bool(value) and value != "deprecated"


def coded_classes(distinct: Array) -> tuple[Array, list[str]]:
    """The core's labels and their names. Whole numbers stand for themselves, and need no names."""
    if distinct.dtype.kind in "iuf" and np.all((distinct % 1 == 0) & (abs(distinct) < 2**53)):
        return distinct.astype(np.int64), []
    return np.arange(len(distinct)), [str(name) for name in distinct]


class TakesLabels(Estimator):
    """Integers are the model's own labels, so that its file means the same everywhere."""

    classes_: Array

    def _pose_labels(self, problem: _core.Problem, y: Any, sample_weight: Any) -> None:
        require_targets(self, y)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        self._seen, positions = np.unique(y, return_inverse=True)
        if y.dtype.kind != "f" or 2 * len(self._seen) > len(y):  # repeated fractions are classes
            check_classification_targets(y)
        self._labels, names = coded_classes(self._seen)
        by_class = dict(zip(self._seen.tolist(), self._labels.tolist(), strict=True))
        given = {} if self.class_weight in (None, "balanced") else self.class_weight
        if not isinstance(given, dict):
            raise ValueError(f"class_weight is {given!r}, but must be a dict, 'balanced' or None")
        if (unknown := given.keys() - by_class.keys()) and by_class.keys() - given.keys():
            raise ValueError(f"class_weight names {list(unknown)}, but no sample has that label")
        weights = {by_class[key]: float(value) for key, value in given.items() if key in by_class}
        if len(y) != self._shape[0]:
            raise ValueError(
                f"there are {len(y)} labels for {self._shape[0]} samples, but each sample needs one"
            )
        each = np.asarray(1 if sample_weight is None else sample_weight, dtype=np.float64)
        totals = np.bincount(positions, np.broadcast_to(each, len(y)))
        self._class_factors = (
            totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
            if self.class_weight == "balanced" and totals.any()
            else np.array([weights.get(label, 1.0) for label in self._labels.tolist()])
        )
        problem.set_labels(self._labels[positions], names, weights)

    def _name_classes(self) -> Array:
        """Sets ``classes_``, and returns their places among those that were seen."""
        kept = np.searchsorted(self._labels, self._model.classes)
        self.classes_ = self._seen[kept]
        return np.asarray(kept)


class Classifier(ClassifierMixin, TakesLabels):
    """The calls that every classifier has."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Fits the model, and returns the estimator. Samples of weight 0 play no part."""
        self._fit(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        """The class of each sample."""
        positions = self._model.positions(self._samples(X), self._control())
        return np.asarray(self.classes_[positions])

    def predict_gradient(self, X: Any) -> Array:
        """Of ``decision_function``, by sample and feature, and by function if there are several."""
        slopes = self._gradients(X)
        return slopes[:, :, 0] if slopes.shape[2] == 1 else slopes

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """One row per sample, and one column for each of ``classes_``."""
        return self._model.probabilities(self._samples(X), self._control())

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of ``predict_proba``."""
        return np.asarray(np.log(self.predict_proba(X)))

    def _problem(self, X: Any, y: Any, sample_weight: Any) -> _core.Problem:
        problem = super()._problem(X, y, sample_weight)
        self._pose_labels(problem, y, sample_weight)
        return problem

    def _describe(self) -> None:
        kept = self._name_classes()
        if hasattr(self, "_class_factors"):  # a model file does not hold them
            self.class_weight_ = self._class_factors[kept]


class Regressor(RegressorMixin, Estimator):
    """One target, unless the tags allow more."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Fits the model, and returns the estimator. Samples of weight 0 play no part."""
        self._fit(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        """The fitted function at each sample."""
        values = self._values(X)
        return values[:, 0] if self._is_flat else values

    def predict_gradient(self, X: Any) -> Array:
        """Of ``predict``, by sample and feature, and last by target if y had that axis."""
        slopes = self._gradients(X)
        return slopes[:, :, 0] if self._is_flat else slopes

    def _uncertainty(self, X: Any) -> tuple[Array, Array]:
        """The fitted function's variances and new observations' deviations, shaped as y was."""
        variances, deviations = self._model.uncertainty(self._samples(X), self._control())
        return (variances[:, 0], deviations[:, 0]) if self._is_flat else (variances, deviations)

    def _problem(self, X: Any, y: Any, sample_weight: Any) -> _core.Problem:
        problem = super()._problem(X, y, sample_weight)
        require_targets(self, y)
        y = check_array(y, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
        if not self.__sklearn_tags__().target_tags.multi_output:
            y = column_or_1d(y, warn=True)
        self._is_flat = y.ndim == 1
        problem.set_targets(y.reshape(len(y), -1))
        return problem
