"""Kernels, and the rules that make kernels from kernels.

Write your own as a ``formula``, which is as fast and as learnable as those that are built in::

    kernels.formula("exp(-g * d^q)", g=0.5, q=1.5)

``custom`` takes a function, for what a formula cannot say, such as a kernel on your own objects.

A ``gamma`` of None becomes 1 / (features × the variance of all entries) of the training samples.
A width of "median" spans the median distance between them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._kernel import Function as _Function
from ._kernel import Kernel
from ._kernel import merged as _merged

__all__ = [
    "Kernel",
    "formula",
    "additive_chi2",
    "bilinear",
    "chi2",
    "conformal",
    "constant",
    "cosine",
    "custom",
    "exp",
    "histogram_intersection",
    "laplacian",
    "length_scales",
    "linear",
    "mapped",
    "matern",
    "minmax",
    "normalize",
    "on",
    "periodic",
    "polynomial",
    "precomputed",
    "projected",
    "rational_quadratic",
    "rbf",
    "sigmoid",
    "spectrum",
    "standardize",
    "tanimoto",
    "warped",
    "weighted_degree",
    "words",
    "global_alignment",
    "ruzicka",
    "shortest_path",
    "subsequence",
    "weisfeiler_lehman",
    "wl_assignment",
]


_Width = float | Literal["median"]


def _call(name: str, operand: Kernel | None = None, **parameters: ArrayLike | None) -> Kernel:
    parts = [operand.text] if operand else []
    for key, value in parameters.items():
        if isinstance(value, str) and value == "median":
            parts.append(f"{key}=median")
        elif value is not None:
            parts.append(f"{key}={np.asarray(value, dtype=float).tolist()!r}")
    return Kernel(f"{name}({', '.join(parts)})", operand._functions if operand else None)


def _assignments(parameters: Mapping[str, float]) -> str:
    return "".join(f", {name}={float(value)!r}" for name, value in parameters.items())


def _with_function(
    own: _Function, name: str | None, operand: Kernel | None = None, values: str = ""
) -> Kernel:
    name = name or getattr(own.function, "__name__", own.rule)
    operand = operand._on("vectors") if operand and own.rule == "mapped" else operand
    functions = operand._functions if operand else {}
    inner = f"{operand.text}, " if operand else ""
    return Kernel(f'{own.rule}({inner}name="{name}"{values})', _merged(functions, {name: own}))


def formula(expression: str, /, **parameters: float) -> Kernel:
    """A kernel on vectors from its formula, such as ``formula("exp(-g * d^q)", g=0.5, q=1.5)``.

    It may use the pair's ``dot``, ``d``, ``d2``, ``l1``, ``xx`` and ``zz``; ``sum(e)`` and
    ``prod(e)`` over the features, where e uses ``x`` and ``z``; ``+ - * / ^``; ``exp log log1p sqrt
    abs sin cos asin acos atan tanh min max``; numbers and ``pi``. Any other name is a parameter,
    which can be tuned and learned.
    """
    if "'" in expression:
        raise ValueError(f"the formula has a quote at column {expression.index(chr(39)) + 1}")
    return Kernel(f"formula('{expression}'{_assignments(parameters)})")


def linear() -> Kernel:
    """x·z"""
    return _call("linear")


def polynomial(degree: int = 3, gamma: float = 1, coef0: float = 1) -> Kernel:
    """(gamma x·z + coef0)^degree"""
    return _call("polynomial", degree=degree, gamma=gamma, coef0=coef0)


def rbf(gamma: _Width | None = None, *, sigma: _Width | None = None) -> Kernel:
    """exp(-gamma ‖x - z‖²), where gamma = 1 / (2 sigma²)."""
    return _call("rbf", gamma=gamma, sigma=sigma)


def sigmoid(gamma: float | None = None, coef0: float = 0) -> Kernel:
    """tanh(gamma x·z + coef0). Not a Mercer kernel in general."""
    return _call("sigmoid", gamma=gamma, coef0=coef0)


def laplacian(gamma: _Width | None = None) -> Kernel:
    """exp(-gamma ‖x - z‖₁)"""
    return _call("laplacian", gamma=gamma)


def matern(nu: float = 1.5, length_scale: _Width = 1) -> Kernel:
    """Matérn's kernel, for nu of 0.5, 1.5 or 2.5."""
    return _call("matern", nu=nu, length_scale=length_scale)


def rational_quadratic(alpha: float = 1, length_scale: _Width = 1) -> Kernel:
    """(1 + ‖x - z‖² / (2 alpha length_scale²))^-alpha"""
    return _call("rational_quadratic", alpha=alpha, length_scale=length_scale)


def periodic(period: float = 1, length_scale: float = 1) -> Kernel:
    """exp(-2 Σ sin²(π (xⱼ - zⱼ) / period) / length_scale²)"""
    return _call("periodic", period=period, length_scale=length_scale)


def cosine() -> Kernel:
    """x·z / (‖x‖ ‖z‖)"""
    return _call("cosine")


def chi2(gamma: _Width = 1) -> Kernel:
    """exp(-gamma Σ (xⱼ - zⱼ)² / (xⱼ + zⱼ)), on values that are not negative."""
    return _call("chi2", gamma=gamma)


def additive_chi2() -> Kernel:
    """-Σ (xⱼ - zⱼ)² / (xⱼ + zⱼ), on values that are not negative. It is valid only once centred."""
    return _call("additive_chi2")


def histogram_intersection() -> Kernel:
    """Σ min(xⱼ, zⱼ), on values that are not negative."""
    return _call("histogram_intersection")


def tanimoto() -> Kernel:
    """x·z / (‖x‖² + ‖z‖² - x·z)"""
    return _call("tanimoto")


def ruzicka() -> Kernel:
    """Σ min(xⱼ, zⱼ) / Σ max(xⱼ, zⱼ), on counts. Chemists call it MinMax."""
    return _call("ruzicka")


def bilinear(matrix: ArrayLike) -> Kernel:
    """xᵀ B z, for a positive semidefinite matrix B."""
    return _call("bilinear", matrix=matrix)


def constant(value: float = 1) -> Kernel:
    """The same value, above 0, for every pair."""
    return _call("constant", value=value)


def spectrum(length: int = 3) -> Kernel:
    """On strings: the number of pairs of equal substrings of that length."""
    return _call("spectrum", length=length)


def words() -> Kernel:
    """On strings: the number of different words that both hold, in any letter case."""
    return _call("words")


def weighted_degree(degree: int = 8) -> Kernel:
    """On strings: matching substrings, up to that length, at the same positions."""
    return _call("weighted_degree", degree=degree)


def subsequence(length: int = 3, decay: float = 0.5) -> Kernel:
    """On strings: common subsequences of that length, each weighted by decay to its two spans."""
    return _call("subsequence", length=length, decay=decay)


def weisfeiler_lehman(iterations: int = 3, edge_labels: bool = False) -> Kernel:
    """On graphs: the pairs of nodes of one colour, over rounds 0 to ``iterations``."""
    return _call("weisfeiler_lehman", iterations=iterations, edge_labels=edge_labels)


def wl_assignment(iterations: int = 3, edge_labels: bool = False) -> Kernel:
    """On graphs: the sum over those colours of the lesser of the two counts."""
    return _call("wl_assignment", iterations=iterations, edge_labels=edge_labels)


def shortest_path() -> Kernel:
    """On graphs: the pairs of shortest paths with the same length and end labels."""
    return _call("shortest_path")


def global_alignment(sigma: float | None = None, band: int = 0) -> Kernel:
    """On series: the normalised sum over all alignments. A ``band`` above 0 limits their warping.

    A ``sigma`` of None is the median distance between time points × √(the median length).
    """
    return _call("global_alignment", sigma=sigma, band=band)


def precomputed() -> Kernel:
    """Takes X for the kernel's values, with one column per training sample."""
    return _call("precomputed")


def custom(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    blocks: bool = False,
    **parameters: float,
) -> Kernel:
    """k(x, z) = function(x, z, **parameters), on samples of any type.

    On vectors, a ``formula`` is far quicker. The ``parameters`` can be tuned and learned.

    With ``blocks``, the function takes two collections and returns their matrix, which is far
    quicker. ``name`` stands for it in the text form and in model files.
    """
    own = _Function("custom", function, blocks, parameters=tuple(parameters))
    return _with_function(own, name, values=_assignments(parameters))


def conformal(
    kernel: Kernel, function: Callable[[Any], float], *, name: str | None = None
) -> Kernel:
    """f(x) k(x, z) f(z)"""
    return _with_function(_Function("conformal", function), name, kernel)


def mapped(
    kernel: Kernel, function: Callable[[Any], ArrayLike], *, name: str | None = None
) -> Kernel:
    """k(φ(x), φ(z)), for a function φ that gives vectors of one length."""
    return _with_function(_Function("mapped", function), name, kernel)


def exp(kernel: Kernel) -> Kernel:
    """exp(k)"""
    return _call("exp", kernel)


def normalize(kernel: Kernel) -> Kernel:
    """k(x, z) / √(k(x, x) k(z, z))"""
    return _call("normalize", kernel)


def length_scales(kernel: Kernel, scales: ArrayLike | None = None) -> Kernel:
    """k with feature j divided by scales[j]; by default, by its standard deviation."""
    return _call("length_scales", kernel, scales=scales)


def projected(kernel: Kernel, matrix: ArrayLike) -> Kernel:
    """k(Mᵀx, Mᵀz), for a matrix M with a row for each feature. M is learned with the rest."""
    return _call("projected", kernel, matrix=matrix)


def warped(kernel: Kernel, columns: Sequence[int], knots: ArrayLike, values: ArrayLike) -> Kernel:
    """k with each of those columns mapped by straight lines through a row of knots and values."""
    return _call("warped", kernel, columns=columns, knots=knots, values=values)


def on(kernel: Kernel, columns: Sequence[int] | Sequence[str] | str) -> Kernel:
    """k on those features, numbered from 0, or on those columns of a frame, by name."""
    if any(isinstance(column, str) for column in columns):
        names = [columns] if isinstance(columns, str) else map(str, columns)
        listed = ", ".join(f"'{name}'" if '"' in name else f'"{name}"' for name in names)
        return Kernel(f"on({kernel.text}, columns=[{listed}])", kernel._functions)
    return _call("on", kernel, columns=columns)


def standardize(kernel: Kernel) -> Kernel:
    """k on features with mean 0 and variance 1 in training."""
    return _call("standardize", kernel)


def minmax(kernel: Kernel) -> Kernel:
    """k on features that run from -1 to 1 in training."""
    return _call("minmax", kernel)
