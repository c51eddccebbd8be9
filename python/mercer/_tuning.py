"""A grid search that reuses its work."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from . import _inputs, _names
from ._inputs import RandomState

__all__ = ["Candidate", "TuneResult", "tune"]


@dataclass(frozen=True)
class Candidate:
    """One point of the grid. Scores are NaN where its fit failed."""

    params: dict[str, float]
    score: float
    fold_scores: list[float]


@dataclass(frozen=True)
class TuneResult:
    """``best_score`` flatters, since it was chosen; the mean of ``outer_scores`` does not."""

    best_estimator: Any
    best_params: dict[str, float]
    best_score: float
    metric: str
    candidates: list[Candidate]
    outer_scores: list[float]


def _core_name(name: str) -> str:
    return {"C": "c", "alpha": "lambda"}.get(name, name.removeprefix("kernel__").replace("__", "."))


def _axis(name: str, values: Iterable[float]) -> tuple[str, list[float]]:
    try:
        return _core_name(name), [float(value) for value in values]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"the grid's {name} must be a list of numbers; GridSearchCV takes other values"
        ) from error


def _python_name(name: str, estimator: Any) -> str:
    if "." not in name:
        return {"c": "C", "lambda": "alpha"}.get(name, name)
    if estimator.kernel in _names.NAMES:
        return name.split(".")[1]
    short = "kernel__" + name.split(".")[1]
    return short if short in estimator.get_params() else "kernel__" + name.replace(".", "__")


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Mapping[str, Iterable[float]] | None = None,
    *,
    folds: int = 5,
    repeats: int = 1,
    outer_folds: int | None = None,
    metric: str | None = None,
    sample_weight: Any = None,
    random_state: RandomState = None,
) -> TuneResult:
    """Cross-validates a supervised estimator over a grid, and fits a copy with the best values.

    ``grid`` varies ``C``, ``nu``, ``epsilon``, ``alpha`` or the kernel's parameters, such as
    ``gamma`` or ``kernel__gamma``; by default, the penalty and the kernel's width. ``metric`` is
    accuracy, balanced_accuracy, auc, log_loss, rmse or r2. ``outer_folds`` adds nested
    cross-validation.
    """
    best = clone(estimator)
    if isinstance(best.kernel, str) and best.kernel not in _names.NAMES:
        best.kernel = _names.explicit(best.kernel)
    if metric == "log_loss" and hasattr(best, "probability"):
        best.probability = True
    has_own_gamma = "gamma" in (getattr(best, "kernel_params", None) or {})
    if (
        not grid
        and best.kernel in _names.NAMES
        and getattr(best, "gamma", "scale") in (None, "auto")
        and not has_own_gamma
    ):
        best.gamma = "scale"  # which the default grid varies
    axes = [_axis(name, values) for name, values in (grid or {}).items()]
    control = _inputs.control(best.threads, best.memory, random_state, best.device)
    model, metric_name, names, rows, winner, outer_scores, messages = best._problem(
        X, y, sample_weight
    ).tune(axes, folds, repeats, outer_folds, metric, control)

    names = list(grid) if grid else [_python_name(name, best) for name in names]
    candidates = [
        Candidate(dict(zip(names, values, strict=True)), *scores) for values, *scores in rows
    ]
    chosen = candidates[winner]
    for name, value in chosen.params.items():
        is_kernels = best.kernel not in _names.NAMES and name in ("gamma", "degree", "coef0")
        if hasattr(best, name) and not is_kernels:
            setattr(best, name, value)  # a subclass may not have it among its parameters
        else:
            best.set_params(**{name if name.startswith("kernel__") else f"kernel__{name}": value})
    if hasattr(best, "epsilon"):  # the default follows small targets
        best.epsilon = model.stored_parameters()["epsilon"]
    best._adopt(model)
    best._warn()
    for message in messages:
        warnings.warn(message, UserWarning, stacklevel=2)
    return TuneResult(best, chosen.params, chosen.score, metric_name, candidates, outer_scores)
