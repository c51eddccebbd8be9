"""The problems on a Gram from which dual-form algorithms are made, Mercer's own among them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from . import _core
from ._base import Summary
from ._gram import Gram, columns, vector
from ._inputs import Array

__all__ = [
    "Eigensystem",
    "Factor",
    "LowRankFactor",
    "QpSolution",
    "eigenpairs",
    "factorize",
    "pivoted_cholesky",
    "solve_qp",
]


def _native(gram: Gram) -> _core.Gram:
    if not isinstance(gram, Gram):
        raise TypeError(
            f"gram is of type {type(gram).__name__}, but must be a mercer.Gram; "
            "Gram('precomputed', K) makes one from a matrix"
        )
    return gram._native


def _per_sample(values: Any, name: str) -> float | Array:
    return float(values) if np.ndim(values) == 0 else vector(values, name)


def _reported(fields: tuple[Any, ...]) -> Summary:
    summary = Summary(*fields)
    for message in summary.warnings:
        warnings.warn(message, UserWarning, stacklevel=3)
    if not summary.converged:
        message = (
            f"the solver did not converge ({summary.stop_reason}); its gap is {summary.gap:.3g}"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return summary


@dataclass(frozen=True)
class QpSolution:
    """``offset`` is the b with Kβ + b = -linear wherever β is inside its bounds; 0 with no sum."""

    beta: Array
    offset: float
    summary: Summary


def solve_qp(
    gram: Gram,
    linear: Any = 0.0,
    lower: Any = -np.inf,
    upper: Any = np.inf,
    sum: float | None = None,
    start: Any = None,
    *,
    tolerance: float = 1e-3,
    max_iterations: int | None = None,
) -> QpSolution:
    """Minimises ½βᵀKβ + linearᵀβ, subject to lower ≤ β ≤ upper, and to Σβ = sum if that is given.

    The first three are each one number, or one for each sample. ``start`` is moved to a feasible
    point nearby. ``tolerance`` is a part of the spread of ``linear``.
    """
    beta, offset, summary = _core.solve_qp(
        _native(gram),
        _per_sample(linear, "linear"),
        _per_sample(-np.inf if lower is None else lower, "lower"),
        _per_sample(np.inf if upper is None else upper, "upper"),
        None if sum is None else float(sum),
        np.empty(0) if start is None else vector(start, "start"),
        tolerance,
        max_iterations,
        gram._control,
    )
    return QpSolution(beta, offset, _reported(summary))


class Factor:
    """A = K + diag(d), ready to be solved with. ``factorize`` makes one."""

    def __init__(self, native: _core.Factor, control: _core.Control) -> None:
        self._native, self._control = native, control

    def solve(self, B: Any) -> Array:
        """A⁻¹B, for a vector or a matrix."""
        return self._native.solve(columns(B, "B"), self._control).reshape(np.shape(B))

    def log_determinant(self) -> float:
        """log det A. If half of A does not fit the memory, it is estimated from random probes."""
        return self._native.log_determinant(self._control)

    def log_determinant_error(self) -> float:
        """The standard error of that estimate, or 0 if the value is exact."""
        return self._native.log_determinant_error(self._control)

    def inverse_diagonal(self) -> Array:
        """The diagonal of A⁻¹, as leave-one-out errors need."""
        return self._native.inverse_diagonal(self._control)

    def extended(self, gram: Gram, diagonal: Any) -> Factor:
        """The Factor of more samples, where this one's come first in ``gram`` and ``diagonal``."""
        values = _per_sample(diagonal, "diagonal")
        return Factor(self._native.extended(_native(gram), values, gram._control), gram._control)

    @property
    def jitter(self) -> float:
        """What was added to every d because A is singular to working precision; usually 0."""
        return self._native.jitter()

    @property
    def summary(self) -> Summary:
        """The method in use, and a warning of any jitter."""
        return Summary(*self._native.summary())


def factorize(gram: Gram, diagonal: Any, *, tolerance: float = 1e-8) -> Factor:
    """K + diag(d), where d is one number or one for each sample, 0 or more.

    An infinite d leaves its sample out. The Factor iterates, to a relative residual of
    ``tolerance``, while that is quicker than Cholesky's factor or the factor does not fit.
    """
    native = _core.Factor.of(
        _native(gram), _per_sample(diagonal, "diagonal"), tolerance, gram._control
    )
    _reported(native.summary())
    return Factor(native, gram._control)


@dataclass(frozen=True)
class Eigensystem:
    """Falling values, and orthonormal vectors in columns."""

    values: Array
    vectors: Array
    summary: Summary


def eigenpairs(
    gram: Gram, count: int, *, tolerance: float = 1e-6, max_iterations: int = 500
) -> Eigensystem:
    """The ``count`` largest eigenvalues of K and their vectors."""
    values, vectors, summary = _core.eigenpairs(
        _native(gram), count, tolerance, max_iterations, gram._control
    )
    return Eigensystem(values, vectors, _reported(summary))


@dataclass(frozen=True)
class LowRankFactor:
    """K ≈ F·Fᵀ, which is exact at the rows ``pivots``. ``error`` is the trace's share missed."""

    factor: Array
    pivots: Array
    error: float


def pivoted_cholesky(
    gram: Gram, rank: int | None = None, *, error: float | None = None
) -> LowRankFactor:
    """A factor of at most ``rank`` columns, or of as many as bring its error under ``error``."""
    return LowRankFactor(*_core.pivoted_cholesky(_native(gram), rank, error, gram._control))
