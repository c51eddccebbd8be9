"""What ``kernel=`` means, with scikit-learn's bare names."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from . import _core, kernels
from ._kernel import Kernel

KernelLike = str | Kernel | Callable[..., Any]
Gamma = float | str | None

NAMES = (
    "linear",
    "poly",
    "polynomial",
    "rbf",
    "sigmoid",
    "laplacian",
    "cosine",
    "chi2",
    "additive_chi2",
    "precomputed",
)


_PARAMETERS = {
    "poly": ("gamma", "degree", "coef0"),
    "polynomial": ("gamma", "degree", "coef0"),
    "sigmoid": ("gamma", "coef0"),
    "rbf": ("gamma",),
    "laplacian": ("gamma",),
    "chi2": ("gamma",),
}


def parameters(name: str) -> tuple[str, ...]:
    """Those that a bare name takes."""
    return _PARAMETERS.get(name, ())


def takes(kernel: KernelLike) -> str:
    """The kind of samples to make for it."""
    if kernel in NAMES:
        return "precomputed" if kernel == "precomputed" else "vectors"
    return explicit(kernel)._takes()


def explicit(
    kernel: KernelLike, blocks: bool = False, extra: Mapping[str, Any] | None = None
) -> Kernel:
    """Any kernel but a bare name. ``extra`` holds keyword arguments for a callable."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, str) and "(" in kernel:
        return Kernel(kernel)
    if isinstance(kernel, str) or not callable(kernel):
        raise ValueError(
            f"kernel is {kernel!r}, but must be one of {', '.join(NAMES)}, a text form with "
            "parentheses such as 'matern()', a mercer.kernels object or a callable"
        )
    function = functools.partial(kernel, **extra) if extra else kernel
    return kernels.custom(function, name="kernel", blocks=blocks)


def named(
    name: str, x: _core.Samples, gamma: Gamma, degree: int | None, coef0: float | None
) -> Kernel:
    """A gamma of "scale" is Mercer's default; "auto" or None is 1 / features."""
    if name in ("linear", "cosine", "additive_chi2", "precomputed"):
        return Kernel(name)
    if isinstance(gamma, str) and gamma not in ("scale", "auto"):
        raise ValueError(f"gamma is {gamma!r}, but must be a number, 'scale' or 'auto'")
    if gamma is None and name == "chi2":
        return kernels.chi2()
    value = (
        None
        if gamma == "scale"
        else 1 / x.features
        if gamma in (None, "auto")
        else float(gamma or 0)
    )
    coef0 = 1 if coef0 is None else coef0
    if name in ("rbf", "laplacian"):
        return kernels.rbf(value) if name == "rbf" else kernels.laplacian(value)
    if name == "sigmoid":
        return kernels.sigmoid(value, coef0)
    kernel = (
        kernels.chi2(1 if value is None else value)
        if name == "chi2"
        else kernels.polynomial(
            3 if degree is None else degree, 1 if value is None else value, coef0
        )
    )
    return Kernel(kernel.text.replace("gamma=1", 'gamma="scale"')) if value is None else kernel


def resolved(kernel: KernelLike, x: _core.Samples, scale: str = "none") -> _core.Kernel:
    """For the functions, which have no other kernel parameters."""
    own = named(str(kernel), x, "scale", None, None) if kernel in NAMES else explicit(kernel)
    return own._native(x.kind).scaled(x, scale)
