"""A kernel as its text form, and the user's functions that the text names."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from . import _core, _inputs
from ._inputs import Array


@dataclass(frozen=True)
class Function:
    """A user's function under one of the rules "custom", "conformal" and "mapped"."""

    rule: str
    function: Callable[..., Any]
    takes_blocks: bool = False
    kind: str | None = None  # of its samples, where they are not the estimator's own
    parameters: tuple[str, ...] = ()  # their values are in the kernel's text

    def __call__(self, a: Any, b: Any = None, current: Sequence[float] = ()) -> Array:
        """The function on whole collections, as a C-ordered matrix."""
        if self.rule != "custom":
            images = np.array([self.function(x) for x in a], dtype=np.float64)
            return images.reshape(len(a), -1 if self.rule == "mapped" else 1)
        keywords = dict(zip(self.parameters, current, strict=True))
        if self.takes_blocks:
            values = self.function(a, b, **keywords)
        else:
            others = list(b)
            values = [[float(self.function(x, z, **keywords)) for z in others] for x in a]
        matrix = np.ascontiguousarray(values, dtype=np.float64)
        if matrix.shape != (len(a), len(b)):
            raise ValueError(
                f"the kernel gave shape {matrix.shape} for {len(a)} and {len(b)} samples"
            )
        return matrix


def known(functions: Mapping[str, Function], kind: str) -> list[_core.Kernel]:
    """The core's kernels for the functions, on samples of that kind."""
    return [
        _core.Kernel.callable(f.rule, name, f.kind or kind, f, [(p, 1) for p in f.parameters])
        for name, f in functions.items()
    ]


class Kernel:
    """A kernel expression. ``+``, ``*`` and ``**`` combine kernels, and ``*`` scales one.

    ``Kernel("rbf(gamma=0.5) + linear()")`` reads the text form. Parameters have scikit-learn's
    interface, under names such as ``rbf__gamma``, or just ``gamma`` where that is unique.
    """

    __array_ufunc__ = None  # so that a NumPy number times a kernel is a kernel

    def __init__(self, text: str, _functions: Mapping[str, Function] | None = None) -> None:
        self._functions = dict(_functions or {})
        self._text = _core.Kernel.parse(text, known(self._functions, "objects")).text

    @property
    def text(self) -> str:
        """The text form, which the command's ``--kernel`` takes too."""
        return self._text

    @property
    def is_valid_by_construction(self) -> bool:
        """Whether the rules alone prove the kernel positive semidefinite."""
        return self._native("objects").is_valid_by_construction

    @property
    def scales(self) -> Array:
        """Each feature's length scale, once given or learned. Several sets follow one another."""
        every = self._native("objects").parameters()
        return np.array([value for path, value in every.items() if path.endswith("]")])

    def matrix(self, name: str = "matrix") -> Array:
        """The matrix of ``projected``, as given or learned. A second is ``projected2__matrix``."""
        return self._native("objects").projection(name.replace("__", "."))

    def resolved(self, X: Any) -> Kernel:
        """A copy in which what was left to the data, such as gamma, has its value from X."""
        x = _inputs.samples(X, self._takes(), kernel=self)
        native = self._native(x.kind).resolved(x, _inputs.control(None, None, None, "cpu"))
        return Kernel(native.text, self._functions)

    def __call__(self, X: Any, Y: Any = None) -> Array:
        """The matrix of k(X[i], Y[j]), where Y defaults to X.

        With two sets of samples, nothing may be left to the data: see ``resolved``.
        """
        a = _inputs.samples(X, self._takes(), kernel=self)
        b = a if Y is None else _inputs.samples(Y, self._takes(), kernel=self)
        return self._native(b.kind).matrix(a, b, _inputs.control(None, None, None, "cpu"))

    def get_params(self, deep: bool = True) -> dict[str, float | None]:
        """The numeric parameters. One that is left to the data is None.

        The features' ``scales`` are not listed, but ``set_params`` takes them, as ``scales[3]``,
        and a projection's whole ``matrix`` too.
        """
        every = self._native("objects").parameters()
        paths = {path: value for path, value in every.items() if not path.endswith("]")}
        names = [path.split(".")[1] for path in paths]
        return {
            name if names.count(name) == 1 else path.replace(".", "__"): value
            for name, (path, value) in zip(names, paths.items(), strict=True)
        }

    def set_params(self, **params: float | Array | Literal["median"] | None) -> Kernel:
        """Changes parameters in place, as scikit-learn's searches do on their own copies."""
        native = self._native("objects")
        for name, value in params.items():
            path = name.replace("__", ".")
            if isinstance(value, np.ndarray) and value.ndim == 2:
                native = native.with_projection(path, np.ascontiguousarray(value, dtype=np.float64))
            elif value == "median":
                native = native.with_median(path)
            elif value is not None:
                native = native.replace(path, float(value))
            elif native.parameter(path) is not None:
                raise ValueError(f"{name} has a value, which cannot be taken away")
        self._text = native.text
        return self

    def __add__(self, other: Kernel) -> Kernel:
        return self._join("+", other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Kernel):
            return self._join("*", other)
        if not isinstance(other, numbers.Real):
            return NotImplemented
        return Kernel(f"{float(other)!r}*({self._text})", self._functions)

    def __rmul__(self, factor: float) -> Kernel:
        return self * factor

    def __pow__(self, exponent: int) -> Kernel:
        return Kernel(f"({self._text})^{exponent}", self._functions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return self._text

    def __sklearn_clone__(self) -> Kernel:
        return Kernel(self._text, self._functions)

    def _join(self, sign: str, other: Kernel) -> Kernel:
        return Kernel(
            f"({self._text}) {sign} ({other._text})", merged(self._functions, other._functions)
        )

    def _native(self, kind: str) -> _core.Kernel:
        return _core.Kernel.parse(self._text, known(self._functions, kind))

    def _on(self, kind: str) -> Kernel:
        """The same kernel, with the kind of its functions' samples fixed."""
        return Kernel(
            self._text, {k: replace(f, kind=f.kind or kind) for k, f in self._functions.items()}
        )

    def _takes(self) -> str:
        if "precomputed()" in self._text:
            return "precomputed"
        if self._functions:
            return "anything"
        return self._native("objects").takes


def merged(first: Mapping[str, Function], second: Mapping[str, Function]) -> dict[str, Function]:
    """The functions of two kernels, whose names must not clash."""
    for name in first.keys() & second.keys():
        if first[name] != second[name]:
            raise ValueError(f"two functions are named {name!r}: give each its own name=")
    return {**first, **second}
