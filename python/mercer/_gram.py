"""The Gram matrix, as an operator that is computed piece by piece."""

from __future__ import annotations

import copy
import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core, _files, _inputs
from ._base import Summary
from ._given import GivenClassifier, GivenRegressor
from ._inputs import Array, Memory, RandomState
from ._kernel import Function, Kernel, merged
from ._names import KernelLike
from ._supervised import coded_classes

__all__ = ["Gram", "hadamard"]


def columns(values: Any, name: str) -> Array:
    """A vector or a matrix of real numbers, as a C-ordered matrix."""
    array = np.asarray(values)
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise ValueError(f"{name} must be a vector or a matrix of real numbers")
    return np.ascontiguousarray(array[:, None] if array.ndim == 1 else array, dtype=np.float64)


def vector(values: Any, name: str) -> Array:
    """A vector or one column, as a flat array."""
    array = columns(values, name)
    if array.shape[1] != 1:
        raise ValueError(f"{name} has shape {array.shape}, but must be a vector")
    return array[:, 0]


class Gram:
    """The matrix of a kernel on X, of which no entry is computed until it is asked for.

    ``gram @ V`` is a product, ``gram[i, j]`` an entry or a block, and SciPy's iterative solvers
    take it as an operator. ``a + b``, ``2 * a`` and ``hadamard(a, b)`` are Grams too. Every call
    on it, and every solver, keeps to its ``threads`` and ``memory``.

    A bare kernel name has gamma="scale". ``scale`` is as for the estimators.
    """

    __array_ufunc__ = None  # so that an array or a NumPy number on the left leaves the work to it
    dtype = np.dtype(np.float64)
    ndim = 2

    def __init__(
        self,
        kernel: KernelLike,
        X: Any,
        *,
        scale: str = "none",
        threads: int | None = None,
        memory: Memory = None,
        random_state: RandomState = None,
        device: str = "cpu",
    ) -> None:
        reader = GivenRegressor(kernel=kernel, scale=scale)
        x = reader._training_samples(X)
        resolved = reader._resolve(kernel, x)
        self._functions: Mapping[str, Function] = resolved._functions
        self._feature_names = list(getattr(reader, "feature_names_in_", []))
        self._control = _inputs.control(threads, memory, random_state, device)
        self._native = _core.Gram.of(resolved._native(x.kind).scaled(x, scale), x, self._control)

    @classmethod
    def _of_fold(cls, native: _core.Gram, control: _core.Control, reader: Any) -> Gram:
        """For a search, which has made it from the samples that ``reader`` has read."""
        gram = cls.__new__(cls)
        gram._functions = reader._functions
        gram._feature_names = list(getattr(reader, "feature_names_in_", []))
        gram._control, gram._native = control, native
        return gram

    def _with(self, native: _core.Gram, other: Gram | None = None) -> Gram:
        gram = copy.copy(self)
        gram._native = native
        if other is not None:
            gram._functions = merged(self._functions, other._functions)
        return gram

    def _positions(self, which: Any) -> Array:
        """From whatever picks entries of a NumPy vector: numbers, a slice or a mask."""
        is_empty = not isinstance(which, slice) and np.size(which) == 0
        picked = np.arange(len(self))[np.empty(0, int) if is_empty else which]
        return np.ascontiguousarray(picked, dtype=np.int64).ravel()

    def __len__(self) -> int:
        return self._native.size

    def __repr__(self) -> str:
        return f"<Gram of {self.kernel} on {len(self)} samples>"

    @property
    def shape(self) -> tuple[int, int]:
        """The number of samples, twice."""
        return len(self), len(self)

    @property
    def T(self) -> Gram:
        """The Gram itself, since it is symmetric."""
        return self

    @property
    def kernel(self) -> Kernel:
        """The kernel, with every parameter resolved."""
        return Kernel(self._native.kernel.text, self._functions)

    def diagonal(self) -> Array:
        """k(x, x) for each sample."""
        return self._native.diagonal(self._control)

    def block(self, rows: Any, columns: Any) -> Array:
        """The entries at some rows and columns, each given as numbers, a slice or a mask."""
        return self._native.block(self._positions(rows), self._positions(columns), self._control)

    def __getitem__(self, key: Any) -> Any:
        rows, others = key if isinstance(key, tuple) else (key, slice(None))
        picks = tuple(0 if isinstance(k, numbers.Integral) else slice(None) for k in (rows, others))
        return self.block(rows, others)[picks]

    def matrix(self) -> Array:
        """The whole matrix, whatever the memory budget."""
        return self._native.matrix(self._control)

    def __matmul__(self, other: Any) -> Array:
        """The product with a vector or a matrix."""
        if isinstance(other, Gram):
            raise TypeError("a product of Grams is no Gram: use hadamard(a, b), or a @ (b @ V)")
        product = self._native.multiply(columns(other, "the operand"), self._control)
        return product.reshape(np.shape(other))

    def __rmatmul__(self, other: Any) -> Array:
        return (self @ np.asarray(other).T).T

    # SciPy's names for an operator's products.
    matvec = rmatvec = matmat = rmatmat = __matmul__

    def gradient(self, W: Any, V: Any = None) -> Array:
        """The sum of Wᵢⱼ·∂Kᵢⱼ/∂θ for each θ of ``kernel.get_params()``, in that order.

        Any features' scales follow, and then the entries of any projection, column by column. With
        ``V``, the weights are ``W @ V.T``, which is never formed.
        """
        second = None if V is None else columns(V, "V")
        return self._native.gradient(columns(W, "W"), second, self._control)

    def subset(self, rows: Any) -> Gram:
        """The Gram of some samples, with the parameters that this one resolved."""
        return self._with(self._native.subset(self._positions(rows)))

    def centred(self) -> Gram:
        """The Gram of the samples less their mean in feature space."""
        return self._with(self._native.centred(self._control))

    def cached(self) -> Gram:
        """The same matrix, computed now and held in memory."""
        return self._with(self._native.cached(self._control))

    def scaled(self, scales: Any) -> Gram:
        """diag(d)·K·diag(d). Its models give a new sample the scale 1."""
        return self._with(self._native.scaled(vector(scales, "scales")))

    def nystroem(self, rank: int | None = None, *, error: float | None = None) -> Gram:
        """An approximation on landmarks, on which solvers take time linear in the samples."""
        return self._with(self._native.nystroem(rank, error, self._control))

    def __add__(self, other: Gram) -> Gram:
        if not isinstance(other, Gram):
            return NotImplemented
        return self._with(self._native.plus(other._native), other)

    def __radd__(self, other: int) -> Gram:
        """So that ``sum`` takes Grams."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __mul__(self, factor: float) -> Gram:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return self._with(self._native.times(float(factor)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Gram:
        return self * (1 / divisor)

    def expand(
        self,
        coefficients: Any,
        offset: Any = 0.0,
        *,
        classes: Any = None,
        name: str = "",
        summary: Summary | None = None,
    ) -> GivenRegressor | GivenClassifier:
        """The model whose values on this Gram's samples are ``gram @ coefficients + offset``.

        With ``classes``, which may be the labels themselves, it is a classifier. It needs a column
        of coefficients for each distinct class, sorted, or one that is positive for the second of
        two. Without a ``summary``, the model does not claim to have converged.
        """
        matrix = columns(coefficients, "coefficients")
        offsets = np.full(matrix.shape[1], offset) if np.ndim(offset) == 0 else offset
        notes = {"feature_names": self._feature_names}
        labels = None
        if classes is not None:
            distinct = np.unique(np.asarray(classes))
            values, names = coded_classes(distinct)
            labels = values.tolist(), names
            notes["python.classes_dtype"] = [distinct.dtype.str]
        fields = None if summary is None else dataclasses.astuple(summary)
        model = self._native.expand(matrix, vector(offsets, "offset"), labels, name, fields)
        if model.basis(0).kind == "parts":
            raise ValueError(
                "the Grams were made from different samples, so a model would need both: put the "
                "columns in one X, and give each kernel its own with kernels.on"
            )
        estimator = _files.estimator_of(model.annotated(notes), self._functions)
        estimator._is_flat = np.ndim(coefficients) == 1
        return estimator  # type: ignore[no-any-return]


def hadamard(a: Gram, b: Gram) -> Gram:
    """The Gram whose entries are the products of theirs."""
    return a._with(a._native.hadamard(b._native), b)
