"""Model files, which the command and C++ programs share."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from . import _core, _names
from ._base import Estimator
from ._inputs import Array
from ._kernel import Function, Kernel, known, merged

__all__ = ["load", "save"]


def _estimators(base: type[Estimator] = Estimator) -> dict[str, Callable[[], Estimator]]:
    """The package's own estimators, by the name of their algorithm."""
    found: dict[str, Callable[[], Estimator]] = {}
    for own in base.__subclasses__():
        if own.__module__.startswith(f"{__package__}."):
            found |= _estimators(own)
            names = (vars(own).get(key) for key in ("_algorithm", "_class_algorithm"))
            found |= {name: own for name in names if name}
    return found


# The file's kernel stands for the first of these, and the last belong to the machine.
_UNSAVED = (
    "kernel",
    "kernel2",
    "gamma",
    "degree",
    "coef0",
    "scale",
    "threads",
    "memory",
    "device",
    "n_jobs",
)


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Writes a fitted estimator's model, atomically. A feature map is pickled instead."""
    if getattr(estimator, "_algorithm", None) not in _estimators():
        raise ValueError(
            f"a model file cannot hold a {type(estimator).__name__}: pickle it instead"
        )
    if getattr(estimator, "_by_target", None) or getattr(estimator, "fit_inverse_transform", False):
        raise ValueError(
            "a model file cannot hold an alpha for each target, or a fitted inverse transform: "
            "pickle the estimator instead"
        )
    plain = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in estimator.get_params(deep=False).items()
        if name not in _UNSAVED and isinstance(value, str | int | float | np.generic | None)
    }
    notes = {
        "feature_names": list(getattr(estimator, "feature_names_in_", [])),
        "python.parameters": [json.dumps(plain)],
        "python.time_units": list(estimator._time_units),
    }
    if is_classifier(estimator):
        notes["python.classes_dtype"] = [estimator.classes_.dtype.str]
    estimator._model.annotated(notes).save(os.fspath(path))


def _classes(model: _core.Model) -> Array:
    names = (
        [model.label_names[label] for label in model.classes]
        if model.label_names
        else model.classes
    )
    for dtype in map(np.dtype, model.note("python.classes_dtype")):
        return np.array(names) == "True" if dtype.kind == "b" else np.array(names, dtype=dtype)
    try:
        return np.array(names, dtype=np.float64 if model.label_names else np.int64)
    except ValueError:
        return np.array(names)


def load(
    path: str | os.PathLike[str],
    *,
    kernels: Iterable[_names.KernelLike] = (),
    allow_pickle: bool = False,
) -> Any:
    """Reads a model file as a fitted estimator.

    A file names a user's functions but cannot hold them, so ``kernels`` must give them again; a
    plain callable is taken to be on pairs. Samples that were Python objects need ``allow_pickle``.
    """
    os.stat(path)  # for the usual FileNotFoundError
    functions: dict[str, Function] = {}
    for kernel in kernels:
        functions = merged(functions, _names.explicit(kernel)._functions)
    kind = _core.Model.sample_kind(os.fspath(path)) if functions else ""
    natives = known(functions, kind if kind in ("strings", "objects") else "vectors")
    return estimator_of(_core.Model.load(os.fspath(path), natives, allow_pickle), functions)


def estimator_of(model: _core.Model, functions: Mapping[str, Function]) -> Any:
    """The fitted estimator of a model whose kernel names those functions."""
    estimator = _estimators()[model.algorithm]()
    estimator._algorithm = model.algorithm
    outputs = len(model.offsets())
    estimator._time_units = model.note("python.time_units")
    stored: dict[str, Any] = {
        "kernel": Kernel(model.kernel(0).text, functions) if model.takes_gram else None,
        "kernel2": Kernel(model.kernel(1).text, functions) if model.views > 1 else None,
        "scale": "none",
        "probability": model.has_probabilities,
        "n_components": outputs,
        "n_clusters": outputs,
    } | model.stored_parameters()
    for note in model.note("python.parameters"):
        stored |= json.loads(note)
    estimator.set_params(
        **{name: value for name, value in stored.items() if name in estimator.get_params()}
    )

    basis = model.basis(0)
    estimator._functions = dict(functions)
    estimator._takes = _names.takes(estimator.kernel or "rbf")
    estimator._is_flat = outputs == 1
    estimator._shape = tuple(size for size in (stored.get("n_samples"), basis.features) if size)
    if basis.features:
        estimator.n_features_in_ = basis.features
    if names := model.note("feature_names"):
        estimator.feature_names_in_ = np.array(names, dtype=object)
        estimator.n_features_in_ = len(names)
    if is_classifier(estimator):
        estimator._seen, estimator._labels = _classes(model), np.array(model.classes)
    estimator._adopt(model)
    return estimator
