"""How much each column adds to one prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core, _frames, _inputs
from ._base import Estimator, refuse_foreign
from ._decomposition import Transformer
from ._gaussian_classifier import GaussianProcessClassifier
from ._gaussian_process import GaussianProcessRegressor
from ._inputs import Array, RandomState
from ._namesake_process import rows
from ._svm import PairClassifier

__all__ = ["ShapleyValues", "shapley_values"]


@dataclass(frozen=True)
class ShapleyValues:
    """``values`` is by row and column, and last by function if there are several.

    A row's values sum to its prediction less ``base``, the background's mean prediction. ``error``
    has the standard error of each value, which is 0 where it is exact. ``columns`` has the names of
    the columns of X, if it has any.
    """

    values: Array
    base: Any
    error: Array
    columns: list[str] | None


# Values, base and error, each with a last axis for the functions.
_Found = tuple[Array, Array, Array]


def _side_by_side(parts: list[_Found]) -> _Found:
    values, base, error = (np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))
    return values, base, error


def _features_of_columns(model: Estimator, X: Any) -> list[list[int]]:
    encoder = model._fitted.encoder
    cells = model._as_table(X, encoder) if encoder else None
    return (
        encoder.features_of_columns(_frames.table(cells)) if encoder and cells is not None else []
    )


def _of_estimator(
    model: Estimator, X: Any, background: Any, permutations: int, control: _core.Control
) -> _Found:
    if parts := getattr(model, "_by_target", None):
        return _side_by_side(
            [_of_estimator(part, X, background, permutations, control) for part in parts]
        )
    has_pairs = isinstance(model, PairClassifier) and len(model._model.classes) > 2
    is_against_rest = has_pairs and model.decision_function_shape == "ovr"
    values, base, error = _core.shapley_values(
        model._model,
        model._samples(X),
        model._samples(background),
        _features_of_columns(model, X),
        permutations,
        is_against_rest,
        control,
    )
    if has_pairs and not is_against_rest:
        return -values, -base, error
    if isinstance(model, Transformer):  # it may drop components, or add some that are 0
        kept = np.eye(len(base), model._n_features_out)
        return values @ kept, base @ kept, error @ kept
    return values, base, error


def _of_namesake(
    model: GaussianProcessRegressor | GaussianProcessClassifier,
    X: Any,
    background: Any,
    permutations: int,
    control: _core.Control,
) -> _Found:
    has_classes = isinstance(model, GaussianProcessClassifier)
    check_is_fitted(model, "base_estimator_" if has_classes else "_fitted")
    x, others = (rows(validate_data(model, own, reset=False)) for own in (X, background))
    values, base, error = _side_by_side(
        [
            _core.shapley_values(own._fitted.model, x, others, [], permutations, False, control)
            for own in (model._processes if has_classes else [model])
        ]
    )
    scale, shift = (1, 0) if has_classes else (model._y_train_std, model._y_train_mean)
    return values * scale, base * scale + shift, error * scale


def shapley_values(
    model: Any, X: Any, background: Any, *, permutations: int = 200, random_state: RandomState = 0
) -> ShapleyValues:
    """The interventional Shapley values of a fitted estimator, for each row and column of X.

    They are of ``predict``, ``decision_function`` or ``transform``; for a Gaussian process's
    classes, of the log-odds; and for clusters, of each one's score, whose highest wins. A column
    that is left out takes its value from each row of ``background`` in turn, for which some 50
    training rows serve.

    The values are exact for sums of kernels that are products over the columns, such as RBF.
    Otherwise ``permutations`` orders of the columns are drawn for each row of X, and at least four
    for each background row.
    """
    if not isinstance(model, Estimator | GaussianProcessRegressor | GaussianProcessClassifier):
        refuse_foreign(model)
    if background is None or np.isscalar(background):
        raise TypeError(f"background is {background!r}, but must be rows, such as 50 of training's")
    permutations = int(permutations)
    control = _inputs.control(model.threads, model.memory, random_state, "cpu")
    values, base, error = (
        _of_estimator(model, X, background, permutations, control)
        if isinstance(model, Estimator)
        else _of_namesake(model, X, background, permutations, control)
    )
    names = _frames.column_names(X)
    is_flat = not isinstance(model, Transformer) and getattr(model, "_is_flat", True)
    if len(base) == 1 and is_flat:
        return ShapleyValues(values[:, :, 0], float(base[0]), error[:, :, 0], names)
    return ShapleyValues(values, base, error, names)
