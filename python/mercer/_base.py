"""What every estimator shares."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import numpy as np
import scipy.sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core, _frames, _inputs, _names
from ._inputs import Array
from ._kernel import Function, Kernel, known, merged
from ._pickles import MigratedEstimator, own_parameters

_PARAMETERS = {
    "c": "C",
    "lambda": "alpha",
    "tolerance": "tol",
    "max_iterations": "max_iter",
    "components": "n_components",
    "clusters": "n_clusters",
    "restarts": "n_init",
}


@dataclass(frozen=True)
class Summary:
    """How a fit went, and how good its answer is."""

    converged: bool
    stop_reason: str
    objective: float
    gap: float
    iterations: int
    method: str
    warnings: list[str]
    approximation_error: float | None


@dataclass(frozen=True)
class Fitted:
    """The core's model, with what pickling it needs."""

    model: _core.Model
    functions: Mapping[str, Function]

    @functools.cached_property
    def encoder(self) -> _core.Encoder | None:
        """None unless the model was trained on a table."""
        return _core.Encoder.of(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.model.to_bytes(), self.functions, self.model.basis(0).kind)


def _unpickle(data: bytes, functions: Mapping[str, Function], kind: str) -> Fitted:
    return Fitted(_core.Model.from_bytes(data, known(functions, kind)), functions)


def gradients(model: _core.Model, x: _core.Samples, control: _core.Control) -> Array:
    """Of the model's functions, by sample, feature and function."""
    side_by_side = model.gradient(x, control)
    return side_by_side.reshape(x.size, len(model.offsets()), -1).transpose(0, 2, 1)


def refuse_foreign(model: Any) -> NoReturn:
    """For a function that takes any of the package's estimators."""
    advice = (
        ": give it the last step, which takes the rows that the earlier steps give"
        if hasattr(model, "steps")
        else ": give it the best estimator"
        if hasattr(model, "best_estimator") or hasattr(model, "best_estimator_")
        else ""
    )
    raise TypeError(
        f"the model is a {type(model).__name__}, but must be one of Mercer's estimators{advice}"
    )


def _warn_user(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=7)


def is_table_for(kernel: _names.KernelLike | None, X: Any) -> bool:
    """Whether X is a table whose columns the kernel can read. A function is given X's own cells."""
    takes = _names.takes(kernel or "rbf")
    return takes in ("vectors", "strings") and _frames.is_table(X)


def table_view(
    X: Any,
    kernel: _names.KernelLike | None,
    control: _core.Control,
    roles: Mapping[str, str],
    date_order: str | None = None,
    keep_case: bool | None = None,
) -> _core.View:
    """A training table, with its columns' roles chosen for that kernel."""
    own = Kernel("rbf") if kernel is None or kernel in _names.NAMES else _names.explicit(kernel)
    table = _frames.table(X, is_for_training=True, date_order=date_order)
    view = _core.View.of_table(table, own._native("vectors"), dict(roles), keep_case, control)
    for message in view.warnings:
        _warn_user(message)
    return view


class Estimator(MigratedEstimator):
    """A subclass names its algorithm and options, and reads its attributes off the model."""

    scale: str = "none"  # for scikit-learn's namesakes, which have no such parameter
    _time_units: Sequence[str]  # of the training columns, if any were times taken as numbers
    _algorithm: str
    _reads_tables: ClassVar[bool] = (
        False  # whether a frame's columns get roles, as the command's do
    )
    _takes_blocks: ClassVar[bool] = False  # whether a callable gets two matrices, not two rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = "precomputed" in str(getattr(self, "kernel", ""))
        tags.input_tags.sparse = True
        return tags

    def _store(self, arguments: Mapping[str, Any]) -> None:
        """Keeps each of a constructor's arguments, given as its ``locals()``, under its name."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _is_default(self, name: str) -> bool:
        """Whether a parameter is as Mercer's constructor leaves it, whatever a subclass takes."""
        parameter = own_parameters(self).get(name)
        return parameter is None or bool(getattr(self, name) == parameter.default)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        """Under the names of the command's flags. None leaves the default."""
        return {}

    def _scaling(self) -> str:
        return str(self.scale)

    def _describe(self) -> None:
        """Sets the fitted attributes."""

    def _control(self) -> _core.Control:
        jobs = getattr(self, "n_jobs", None) or 0
        threads = jobs if self.threads is None and jobs > 0 else self.threads
        return _inputs.control(
            threads, self.memory, getattr(self, "random_state", None), self.device
        )

    def _fit_control(self) -> _core.Control:
        return self._control()

    def _resolve(self, kernel: _names.KernelLike, x: _core.Samples) -> Kernel:
        extra = getattr(self, "kernel_params", None) or {}
        if kernel not in _names.NAMES:
            self._refuse_unused(kernel)
            if extra and isinstance(kernel, str | Kernel):
                _warn_user(f"kernel_params is ignored, since the kernel {kernel} holds its own")
            return _names.explicit(kernel, self._takes_blocks and x.kind == "vectors", extra)
        given = {name: getattr(self, name, None) for name in ("gamma", "degree", "coef0")}
        for name, value in extra.items():
            if name not in _names.parameters(str(kernel)):
                choices = ", ".join(_names.parameters(str(kernel))) or "no parameters"
                _warn_user(
                    f"kernel_params has {name!r}, which is ignored: {kernel} takes {choices}"
                )
            elif self._is_default(name):
                given[name] = value
            elif given[name] != value:
                _warn_user(f"kernel_params has {name!r}, which is ignored, since {name} is given")
        return _names.named(str(kernel), x, **given)

    def _refuse_unused(self, kernel: _names.KernelLike) -> None:
        """A text form or a kernel object holds its own parameters."""
        is_named = self.kernel in _names.NAMES or getattr(self, "kernel2", None) in _names.NAMES
        if is_named or not isinstance(kernel, str | Kernel):
            return
        for name in ("gamma", "degree", "coef0"):
            if not self._is_default(name):
                raise ValueError(
                    f"{name} is for bare kernel names, but the kernel is {kernel}: "
                    f"give it in the kernel, or as kernel__{name}"
                )

    def _training_samples(self, X: Any) -> _core.Samples:
        self._takes = _names.takes(self.kernel or "rbf")
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._time_units = _frames.time_units(X)
        validate = functools.partial(validate_data, self)
        x = _inputs.samples(X, self._takes, validate, kernel=self.kernel)
        self._shape: tuple[int, ...] = (x.size, x.features) if x.features else (x.size,)
        if self._takes == "precomputed" and x.size != x.features:
            raise ValueError(
                f"a precomputed matrix must be square, but is {x.size} by {x.features}"
            )
        return x

    def _training_view(self, X: Any) -> _core.View:
        if self._reads_tables and is_table_for(self.kernel, X):
            return self._table_view(X, getattr(self, "roles", None) or {})
        return _core.View.of(self._training_samples(X))

    def _table_view(self, X: Any, roles: Mapping[str, str]) -> _core.View:
        settings = {name: getattr(self, name, None) for name in ("date_order", "keep_case")}
        view = table_view(X, self.kernel, self._control(), roles, **settings)
        self._takes, self._time_units = _names.takes(self.kernel or "rbf"), []
        self._shape = (view.samples.size, view.samples.features)
        self.__dict__.pop("feature_names_in_", None)
        if names := _frames.column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = len(names) if names else np.shape(X)[1]
        return view

    def _kernels(self, view: _core.View) -> list[Kernel]:
        return [self._resolve(self.kernel, view.samples)]

    def _pose(
        self, views: list[_core.View], kernels: list[Kernel], weights: Any = None
    ) -> _core.Problem:
        self._functions = functools.reduce(
            merged, (k._functions for k in kernels), dict[str, Function]()
        )
        given = {"rank": getattr(self, "rank", None)} | self._options(views[0].samples)
        options: dict[str, float | str] = {
            name: str(value) if name in ("basis", "contrast", "likelihood") else float(value)
            for name, value in given.items()
            if value is not None
        }
        natives = [k._native(view.samples.kind) for k, view in zip(kernels, views, strict=False)]
        problem = _core.Problem(self._algorithm, options, natives, views, self._scaling())
        if weights is not None:
            values, size = np.asarray(weights, dtype=np.float64), views[0].samples.size
            if values.shape not in ((), (size,)):
                raise ValueError(
                    f"sample_weight has shape {values.shape}, but there are {size} samples"
                )
            problem.set_weights(np.ascontiguousarray(np.broadcast_to(values, size)))
        return problem

    def _problem(self, X: Any, y: Any, sample_weight: Any) -> _core.Problem:
        view = self._training_view(X)
        return self._pose([view], self._kernels(view), sample_weight)

    def _fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> None:
        problem = self._problem(X, y, sample_weight)
        self._adopt(problem.fit(lambda name: _PARAMETERS.get(name, name), self._fit_control()))
        self._warn()

    def _adopt(self, model: _core.Model) -> None:
        self._fitted = Fitted(model, self._functions)
        self.summary_ = Summary(*model.summary())
        self.__dict__.pop("roles_", None)
        if self._fitted.encoder:
            self.roles_ = self._fitted.encoder.roles
        self._describe()

    def _warn(self) -> None:
        for message in self.summary_.warnings:
            warnings.warn(message, UserWarning, stacklevel=4)
        if not self.summary_.converged:
            reason, gap = self.summary_.stop_reason, self.summary_.gap
            message = f"the fit did not converge ({reason}); its gap is {gap:.3g}"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    @property
    def _model(self) -> _core.Model:
        check_is_fitted(self, "summary_")
        return self._fitted.model

    def _samples(self, X: Any) -> _core.Samples:
        """New samples. A model that was trained on a table reads its columns by name."""
        encoder = self._model and self._fitted.encoder
        if encoder and (rows := self._as_table(X, encoder)) is not None:
            x, messages = encoder.encode(
                _frames.table(rows, date_order=getattr(self, "date_order", None))
            )
            for message in messages:
                warnings.warn(message, UserWarning, stacklevel=3)
            return x
        if self._time_units:
            X = _frames.in_time_units(X, self._time_units)
        validate = functools.partial(validate_data, self, reset=False)
        return _inputs.samples(X, self._takes, validate, kept=self._model.basis(0))

    def _as_table(self, X: Any, encoder: _core.Encoder) -> Any:
        """X, if it holds a table's columns; None if it holds the model's features already."""
        if hasattr(X, "columns") or _frames.is_table(X):
            return X
        if self._takes != "vectors" or scipy.sparse.issparse(X):
            return None
        values = np.asarray(X)
        if values.ndim != 2 or values.dtype.kind not in "fiu":
            return values if _frames.is_table(values) else None
        columns = sum(role != "target" for role in encoder.roles.values())
        needs_encoding = not encoder.is_plain or np.isnan(values).any()
        return values if values.shape[1] == columns and needs_encoding else None

    def _gradients(self, X: Any) -> Array:
        return gradients(self._model, self._samples(X), self._control())

    def _values(self, X: Any) -> Array:
        return self._model.values(self._samples(X), self._control(), 0)
