"""Mercer checks, and tests of dependence and of difference.

A bare kernel name here has gamma="scale". ``hsic`` and ``mmd`` have the command's default kernel,
and take ``scale`` as the estimators do.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from . import _core, _inputs, _names
from ._inputs import Array, Memory, RandomState
from ._names import KernelLike

__all__ = [
    "KciResult",
    "MercerReport",
    "PermutationTest",
    "Witness",
    "check_mercer",
    "hsic",
    "kci",
    "mmd",
]


@dataclass(frozen=True)
class Witness:
    """Rows, and a vector a over them with aᵀKa = value < 0; or an asymmetric pair."""

    rows: Array
    coefficients: Array
    value: float


@dataclass(frozen=True)
class MercerReport:
    """What ``check_mercer`` found.

    ``verdict`` is positive_definite, positive_semidefinite, indefinite, asymmetric or inconclusive.
    Unless the kernel is valid by construction, a good one says only that these samples do not
    refute it.
    """

    witness: Witness | None
    verdict: str
    valid_by_construction: bool
    satisfies_cauchy_schwarz: bool
    min_eigenvalue: float
    max_eigenvalue: float
    tolerance: float
    rank: int | None
    condition_number: float | None
    eigenvalues: Array


@dataclass(frozen=True)
class PermutationTest:
    """A statistic, and the part of the permutations that reach it."""

    statistic: float
    p_value: float


@dataclass(frozen=True)
class KciResult:
    """A statistic, and the chance of one as large if X and Y are independent given Z."""

    statistic: float
    p_value: float


def _samples(X: Any, kernel: KernelLike) -> _core.Samples:
    takes = _names.takes(kernel)
    is_flat = takes == "vectors" and np.ndim(X) == 1
    rows = np.reshape(np.asarray(X), (-1, 1)) if is_flat else X
    return _inputs.samples(rows, takes, kernel=kernel)


def _has_gaps(X: Any, kernel: KernelLike) -> bool:
    if _names.takes(kernel) != "vectors" or scipy.sparse.issparse(X):
        return False
    values = np.asarray(X)
    return values.dtype.kind == "f" and bool(np.isnan(values).any())


def _columns(X: Any) -> Array:
    return np.asarray(X, dtype=np.float64).reshape(len(X), -1)


def _filled(rows: Array) -> Array:
    """With each column's median in its gaps, as in the command."""
    gaps = np.isnan(rows)
    return np.where(gaps, np.nanmedian(np.where(gaps.all(axis=0), 0, rows), axis=0), rows)


def check_mercer(
    kernel: KernelLike,
    X: Any,
    *,
    threads: int | None = None,
    memory: Memory = None,
    device: str = "cpu",
) -> MercerReport:
    """Tests symmetry, the Cauchy-Schwarz inequality and the spectrum of a kernel on X."""
    x = _samples(X, kernel)
    witness, *rest = _core.check_mercer(
        _names.resolved(kernel, x), x, _inputs.control(threads, memory, None, device)
    )
    return MercerReport(witness and Witness(*witness), *rest)


def hsic(
    X: Any,
    Y: Any,
    *,
    kernel: KernelLike = "rbf(sigma=median)",
    kernel2: KernelLike | None = None,
    scale: str = "auto",
    permutations: int = 999,
    random_state: RandomState = None,
    threads: int | None = None,
    memory: Memory = None,
    device: str = "cpu",
) -> PermutationTest:
    """trace(KHLH) / n², and a test of whether the paired X and Y are independent."""
    second = kernel2 or kernel
    x, y = (
        _samples(_filled(_columns(own)) if _has_gaps(own, k) else own, k)
        for own, k in ((X, kernel), (Y, second))
    )
    control = _inputs.control(threads, memory, random_state, device)
    on_x, on_y = _names.resolved(kernel, x, scale), _names.resolved(second, y, scale)
    return PermutationTest(*_core.hsic(on_x, x, on_y, y, permutations, control))


def kci(
    X: Any,
    Y: Any,
    Z: Any = None,
    *,
    epsilon: float = 1e-3,
    rank: int | None = None,
    random_state: RandomState = None,
    threads: int | None = None,
    memory: Memory = None,
) -> KciResult:
    """A test of whether X and Y are independent given Z, in time linear in the rows.

    Each is a vector or a matrix of numbers, in any units. Rows with a NaN are left out, as in the
    command. ``epsilon`` is the penalty of the regressions on Z, and ``rank`` their landmarks.
    """
    parts = [_columns(X), _columns(Y)]
    parts.append(_columns(Z) if Z is not None and np.size(Z) else np.empty((len(parts[0]), 0)))
    if len({len(part) for part in parts}) > 1:
        sizes = ", ".join(str(len(part)) for part in parts)
        raise ValueError(f"X, Y and Z have {sizes} rows, but each needs one for every sample")
    is_whole = ~np.isnan(np.hstack(parts)).any(axis=1)
    if not is_whole.all():
        warnings.warn(f"{np.sum(~is_whole)} rows have a NaN, and are left out", stacklevel=2)
    x, y, z = (np.ascontiguousarray(part[is_whole]) for part in parts)
    control = _inputs.control(threads, memory, random_state, "cpu")
    return KciResult(*_core.kci(x, y, z, epsilon, rank, control))


def mmd(
    X: Any,
    Y: Any,
    *,
    kernel: KernelLike = "rbf(sigma=median)",
    scale: str = "auto",
    permutations: int = 999,
    random_state: RandomState = None,
    threads: int | None = None,
    memory: Memory = None,
    device: str = "cpu",
) -> PermutationTest:
    """The unbiased squared MMD, and a test of whether X and Y come from one law.

    Frames with the same column names are matched by name, and anything else by position. Where
    numbers are missing is compared too.
    """
    ours, theirs = (list(getattr(own, "columns", ())) for own in (X, Y))
    if ours != theirs and set(ours) == set(theirs) and len(set(ours)) == len(ours) == len(theirs):
        Y = Y[ours]
    if _has_gaps(X, kernel) or _has_gaps(Y, kernel):
        rows = np.vstack([_columns(X), _columns(Y)])
        gaps = np.isnan(rows)
        X, Y = np.split(np.hstack([_filled(rows), gaps[:, gaps.any(axis=0)]]), [len(X)])
    x = _samples(X, kernel)
    pooled = _core.Samples.stack([x, _samples(Y, kernel)])
    control = _inputs.control(threads, memory, random_state, device)
    return PermutationTest(
        *_core.mmd(_names.resolved(kernel, pooled, scale), pooled, x.size, permutations, control)
    )
