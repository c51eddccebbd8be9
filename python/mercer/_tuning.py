"""A grid search that reuses its work."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import check_cv

from . import _core, _files, _inputs, _learner, _names
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._kernel import merged

__all__ = ["Candidate", "TuneResult", "tune"]


@dataclass(frozen=True)
class Candidate:
    """One point of the grid. Scores are NaN where its fit failed.

    A search of the default grid has ``given_up`` on it if it was far behind after one or two
    folds. The other folds' scores are then NaN, and ``score`` is the mean of the rest.
    """

    params: dict[str, float]
    score: float
    fold_scores: list[float]
    given_up: bool = False


@dataclass(frozen=True)
class TuneResult:
    """``best_score`` flatters, since it was chosen; the mean of ``outer_scores`` does not.

    The fields from ``out_of_fold_rows`` on come from the outer folds if there are any, and else
    from the best candidate's. ``baseline`` is the score of always giving the commonest class or the
    mean. The last two are for classifiers, with the sorted true classes as rows.
    """

    best_estimator: Any
    best_params: dict[str, float]
    best_score: float
    metric: str
    candidates: list[Candidate]
    outer_scores: list[float]
    kernel_scores: list[float] = field(default_factory=list)
    out_of_fold_rows: Array | None = None
    out_of_fold_predictions: Array | None = None
    baseline: float | None = None
    confusion_matrix: Array | None = None
    recalls: Array | None = None


def _path(name: str) -> str:
    return name.removeprefix("kernel__").replace("__", ".")


def _core_name(name: str) -> str:
    return {"C": "c", "alpha": "lambda"}.get(name, _path(name))


def _axis(name: str, values: Iterable[float]) -> list[float]:
    try:
        return [float(value) for value in values]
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


def _set_axis(estimator: Any, name: str, value: float) -> None:
    """Sets the parameter that an axis varies, by whichever of its names the grid used."""
    is_bare = estimator.kernel in _names.NAMES
    if is_bare or not name.startswith("kernel__"):
        name = _python_name(_core_name(name), estimator)
    if is_bare and name == "sigma":
        name, value = "gamma", 1 / (2 * value**2)
    if hasattr(estimator, name) and (is_bare or name not in ("gamma", "degree", "coef0")):
        setattr(estimator, name, value)  # a subclass may not have it among its parameters
    else:
        estimator.set_params(**{"kernel__" + name.removeprefix("kernel__"): value})


def _contender(estimator: Any, grid: Iterable[str], metric: str | None, **changes: Any) -> Any:
    """A copy of the estimator, ready to be searched."""
    own = clone(estimator).set_params(**changes)
    if isinstance(own.kernel, str) and own.kernel not in _names.NAMES:
        own.kernel = _names.explicit(own.kernel)
    if metric == "log_loss" and hasattr(own, "probability"):
        own.probability = True
    if own.scale == "auto" and any(name.endswith(("gamma", "sigma")) for name in grid):
        own.scale = "none"  # the grid's widths are in the features' own units
    has_own_gamma = "gamma" in (getattr(own, "kernel_params", None) or {})
    if (
        not grid
        and own.kernel in _names.NAMES
        and getattr(own, "gamma", "scale") in (None, "auto")
        and not has_own_gamma
    ):
        own.gamma = "scale"  # which the default grid varies
    return own


def _refitted(best: Any, model: _core.Model, params: Mapping[str, float]) -> Any:
    """The estimator that has won, with the chosen values and their model."""
    for name, value in params.items():
        _set_axis(best, name, value)
    is_scaled = model.kernel(0).text.startswith("standardize(")
    if best.scale == "auto" and is_scaled and not str(best.kernel).startswith("standardize("):
        best.scale = "standard"  # on which the chosen width depends
    if hasattr(best, "epsilon"):  # the default follows small targets
        best.epsilon = model.stored_parameters()["epsilon"]
    best._adopt(model)
    best._warn()
    return best


def _divide(folds: _core.Folds, cv: Any, X: Any, y: Any, groups: Any) -> None:
    """``cv`` is a number of folds, a splitter, or pairs of training and validation rows."""
    if isinstance(cv, numbers.Integral):
        folds.folds = int(cv)
    else:
        for pair in check_cv(cv).split(X, y, groups):
            rows = (np.arange(len(y))[np.asarray(side)] for side in pair)  # a side may be a mask
            folds.add(*(np.sort(side).astype(np.int64) for side in rows))
    if groups is not None and isinstance(cv, numbers.Integral):
        folds.groups = np.unique(np.asarray(groups), return_inverse=True)[1].ravel().tolist()


def _held_out(best: Any, found: tuple[Any, ...]) -> tuple[Any, ...]:
    """The last fields of a TuneResult."""
    if not found or not is_classifier(best):
        return found[:3]
    rows, labels, baseline, confusion, recalls = found
    classes = best._seen[np.searchsorted(best._labels, labels)]
    return rows, classes, baseline, np.array(confusion), np.array(recalls)


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Mapping[str, Iterable[float]] | None = None,
    *,
    folds: Any = 5,
    cv: Any = None,
    groups: Any = None,
    group_duplicates: bool | None = None,
    time_order: bool = False,
    repeats: int = 1,
    outer_folds: int | None = None,
    kernels: Sequence[_names.KernelLike] = (),
    metric: str | None = None,
    sample_weight: Any = None,
    random_state: RandomState = None,
    kernel: _names.KernelLike | None = None,
    scale: str | None = None,
    threads: int | None = None,
    memory: Memory = None,
) -> TuneResult:
    """Cross-validates a supervised estimator over a grid, and fits a copy with the best values.

    ``grid`` varies ``C``, ``nu``, ``epsilon``, ``alpha`` or the kernel's parameters, such as
    ``gamma`` or ``kernel__gamma``; by default, the penalty and the kernel's width. ``kernels`` are
    each searched in place of the estimator's. ``metric`` is accuracy, balanced_accuracy, auc, f1,
    average_precision, log_loss, rmse, mae or r2.

    ``folds``, or ``cv`` as scikit-learn calls it, is a number, a splitter, or pairs of training and
    validation rows. Samples that share a value of ``groups`` are never split; a splitter is handed
    them instead. With ``time_order``, each fold trains on what came before it. Exact copies share a
    fold unless the columns are coarse; ``group_duplicates`` says so of all equal samples, or of
    none. ``outer_folds`` adds nested cross-validation.

    In place of an estimator, your own algorithm is a function ``fit(gram, y, point)`` that returns
    ``gram.expand(...)``. ``point`` maps each axis that is not the kernel's to its value.
    ``kernel``, ``scale``, ``threads`` and ``memory`` are then as for ``Gram``; for an estimator,
    they replace its own. Unless ``metric`` says otherwise, y holds classes if it has words, two
    values, or at most 20 integers.
    """
    settings = {"kernel": kernel, "scale": scale, "threads": threads, "memory": memory}
    settings = {name: value for name, value in settings.items() if value is not None}
    learner = estimator if callable(estimator) and not hasattr(estimator, "fit") else None
    if learner:
        estimator = _learner.stand_in(y, metric)
    elif not isinstance(estimator, Estimator):
        raise TypeError(
            f"tune cannot search a {type(estimator).__name__}, but GridSearchCV can; to scale the "
            "features in each fold without a Pipeline, use kernels.standardize"
        )
    changes = [
        {"kernel": kernel} for kernel in ([kernels] if isinstance(kernels, str) else kernels)
    ]
    contenders = [
        _contender(estimator, list(grid or {}), metric, **settings | own) for own in changes or [{}]
    ]
    first, *rivals = (own._problem(X, y, sample_weight) for own in contenders)
    division = _core.Folds()
    division.repeats, division.outer_folds = repeats, outer_folds
    division.group_duplicates, division.time_order = group_duplicates, time_order
    _divide(division, folds if cv is None else cv, X, y, groups)
    core_name = _path if learner else _core_name
    axes = [(core_name(name), _axis(name, values)) for name, values in (grid or {}).items()]
    given = {core_name(name): name for name in grid or {}}
    best = contenders[0]
    if learner:
        for other in contenders:
            best._functions = merged(best._functions, other._functions)
        first.set_learner(_learner.for_core(learner, best))

    def spell(name: str, contender: Any = best) -> str:
        return given.get(name) or (name if learner else _python_name(name, contender))

    control = _inputs.control(best.threads, best.memory, random_state, best.device)
    found = first.tune(rivals, axes, division, metric, spell, control)
    model, metric_name, core_names, rows, winner, outer_scores, messages = found[:7]
    kernel_scores, best_kernel, held_out = found[7:]
    best = contenders[best_kernel]
    names = [spell(name, best) for name in core_names]
    candidates = [
        Candidate(dict(zip(names, values, strict=True)), *scores) for values, *scores in rows
    ]
    chosen = candidates[winner]
    fitted = (
        _files.estimator_of(model, contenders[0]._functions)
        if learner
        else _refitted(best, model, chosen.params)
    )
    for message in messages:
        warnings.warn(message, UserWarning, stacklevel=2)
    return TuneResult(
        fitted,
        chosen.params,
        chosen.score,
        metric_name,
        candidates,
        outer_scores,
        kernel_scores,
        *_held_out(best, held_out),
    )
