"""scikit-learn's Gaussian-process kernels, as one of Mercer's kernels and a noise for each sample.

``WhiteKernel`` is 0 between two samples even if they are equal, so it is no function of a pair.
Whatever it takes part in goes to the diagonal.
"""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels as theirs

from . import _core
from ._inputs import Array

# Each of Mercer's parameters: its kernel's name, the rest of its path, its place in theta (None if
# it is fixed), and its derivative in that logarithm.
Slot = tuple[str, str, int | None, float]


_KINDS = (
    theirs.Sum,
    theirs.Product,
    theirs.Exponentiation,
    theirs.ConstantKernel,
    theirs.WhiteKernel,
    theirs.DotProduct,
    theirs.RationalQuadratic,
    theirs.RBF,
    theirs.Matern,
    theirs.ExpSineSquared,
)

# A hyperparameter is squared and inverted on its way to the core, and must stay finite.
_LARGEST_LOGARITHM = 340.0


def _kind(kernel: Any) -> Any:
    """Its class in scikit-learn, unless a subclass computes or learns something else."""
    own = type(kernel)
    base = next((kind for kind in own.__mro__ if kind in _KINDS), None)
    added = [
        name for kind in own.__mro__ if not (base and issubclass(base, kind)) for name in vars(kind)
    ]
    is_changed = any(
        name in ("__call__", "diag", "theta") or name.startswith("hyperparameter") for name in added
    )
    return None if is_changed else base


@dataclass
class _Part:
    """A subexpression. A diagonal has a row a sample: its value, then its slopes in theta."""

    text: str | None  # None stands for 0
    smooth: Array
    white: Array
    nodes: list[list[Slot]] = field(default_factory=list)  # in the order of the text


def _times(a: Array, b: Array) -> Array:
    product: Array = a[:, :1] * b + b[:, :1] * a
    product[:, 0] /= 2
    return product


def _add(a: _Part, b: _Part) -> _Part:
    text = f"({a.text} + {b.text})" if a.text and b.text else a.text or b.text
    return _Part(text, a.smooth + b.smooth, a.white + b.white, a.nodes + b.nodes)


def _multiply(a: _Part, b: _Part) -> _Part:
    white = _times(a.smooth, b.white) + _times(a.white, b.smooth + b.white)
    if not (a.text and b.text):
        return _Part(None, 0 * white, white)
    return _Part(f"({a.text} * {b.text})", _times(a.smooth, b.smooth), white, a.nodes + b.nodes)


@dataclass(frozen=True)
class Translated:
    """The kernel at one theta."""

    kernel: _core.Kernel
    white: Array  # for each sample: the noise, and then its slopes in theta
    slots: list[tuple[int, int, float]]  # a place among the parameters, one in theta, and the slope
    wanted: list[bool]

    def gradient(self, in_parameters: Array, in_noises: Array) -> Array:
        """The slopes in theta, from those that the core gives."""
        result: Array = in_noises @ self.white[:, 1:]
        for place, index, slope in self.slots:
            result[index] += slope * in_parameters[place]
        return result


class Translation:
    """Reads the kernel once, since asking it for its hyperparameters is slower than a small fit."""

    def __init__(self, kernel: Any, X: Array) -> None:
        self._squares = np.einsum("ij,ij->i", X, X)
        self._features = X.shape[1]
        self._size = 0
        self._tree = self._read(kernel)

    def at(self, theta: Array) -> Translated:
        """``theta`` has the logarithms of the free hyperparameters, in scikit-learn's order."""
        values = np.exp(np.clip(theta, -_LARGEST_LOGARITHM, _LARGEST_LOGARITHM))
        part = self._build(self._tree, values)
        kernel = _core.Kernel.parse(part.text or "constant(value=1e-300)", [])
        places = {path: place for place, path in enumerate(kernel.parameters())}
        seen: Counter[str] = Counter()
        slots = []
        for node in part.nodes:
            name = node[0][0]
            seen[name] += 1
            prefix = f"{name}{seen[name] if seen[name] > 1 else ''}"
            slots += [
                (places[f"{prefix}.{rest}"], index, slope)
                for _, rest, index, slope in node
                if index is not None
            ]
        used = {place for place, _, _ in slots}
        return Translated(kernel, part.white, slots, [place in used for place in places.values()])

    def _read(self, kernel: Any) -> tuple[Any, ...]:
        kind = _kind(kernel)
        if kind in (theirs.Sum, theirs.Product):
            return kernel, self._read(kernel.k1), self._read(kernel.k2)
        if kind is theirs.Exponentiation:
            if kernel.exponent < 1 or kernel.exponent != int(kernel.exponent):
                raise ValueError(
                    f"{kernel} cannot be run: an exponent must be a whole number from 1"
                )
            return kernel, self._read(kernel.kernel)
        self._check(kernel)
        places: dict[str, list[int | None]] = {}
        for own in kernel.hyperparameters:
            free = range(self._size, self._size + own.n_elements)
            places[own.name] = [None] * own.n_elements if own.fixed else list(free)
            self._size += 0 if own.fixed else own.n_elements
        return kernel, places

    def _check(self, kernel: Any) -> None:
        kind = _kind(kernel)
        if kind is None:
            raise ValueError(
                f"the kernel {kernel} cannot be run: it must be made of scikit-learn's RBF, "
                "Matern, RationalQuadratic, ExpSineSquared, DotProduct, ConstantKernel and "
                "WhiteKernel. mercer.GaussianProcess takes Mercer's kernels and your own"
            )
        if kind is theirs.Matern and kernel.nu not in (0.5, 1.5, 2.5, np.inf):
            raise ValueError(f"{kernel} cannot be run: nu must be 0.5, 1.5, 2.5 or infinity")
        if kind is theirs.ExpSineSquared and self._features > 1:
            raise ValueError(
                f"{kernel} cannot be run: it is indefinite on {self._features} features. "
                "mercer.kernels.periodic is valid on any number"
            )
        count = np.size(getattr(kernel, "length_scale", 1))
        if count > 1 and (count != self._features or kind not in (theirs.RBF, theirs.Matern)):
            raise ValueError(
                f"{kernel} has {count} length scales, but there are {self._features} features"
            )

    def _build(self, tree: tuple[Any, ...], free: Array) -> _Part:
        kernel = tree[0]
        if isinstance(kernel, theirs.KernelOperator):
            join = _add if isinstance(kernel, theirs.Sum) else _multiply
            return join(self._build(tree[1], free), self._build(tree[2], free))
        if isinstance(kernel, theirs.Exponentiation):
            base = self._build(tree[1], free)
            power = functools.reduce(_multiply, [base] * int(kernel.exponent))
            text = base.text and f"({base.text})^{int(kernel.exponent)}"
            return _Part(text and f"({text})", power.smooth, power.white, base.nodes)
        own = {
            name: [
                (float(value if index is None else free[index]), index)
                for value, index in zip(np.ravel(getattr(kernel, name)), places, strict=True)
            ]
            for name, places in tree[1].items()
        }
        return self._leaf(kernel, own)

    def _diagonal(self, value: float | Array, index: int | None = None, slope: float = 0) -> Array:
        result = np.zeros((len(self._squares), 1 + self._size))
        result[:, 0] = value
        if index is not None:
            result[:, 1 + index] = slope
        return result

    def _leaf(self, kernel: Any, own: dict[str, list[tuple[float, int | None]]]) -> _Part:
        zero = self._diagonal(0)
        if isinstance(kernel, theirs.WhiteKernel):
            level, index = own["noise_level"][0]
            return _Part(None, zero, self._diagonal(level, index, level))
        if isinstance(kernel, theirs.ConstantKernel | theirs.DotProduct):
            power = 2 if isinstance(kernel, theirs.DotProduct) else 1
            root, index = next(iter(own.values()))[0]
            value = root**power
            part = _Part(
                f"constant(value={value!r})",
                self._diagonal(value, index, power * value),
                zero,
                [[("constant", "value", index, power * value)]],
            )
            part = part if value != 0 else _Part(None, zero, zero)
            return (
                part
                if power == 1
                else _add(part, _Part("linear()", self._diagonal(self._squares), zero))
            )
        text, nodes = _stationary(kernel, own)
        return _Part(text, self._diagonal(1), zero, nodes)


def _stationary(
    kernel: Any, own: dict[str, list[tuple[float, int | None]]]
) -> tuple[str, list[list[Slot]]]:
    """The text and the slots of a kernel that has a length scale."""
    scales = own["length_scale"]
    length, index = scales[0] if len(scales) == 1 else (1.0, None)
    name, parameters = "rbf", {"gamma": (0.5 / length**2, index, -2.0)}
    if isinstance(kernel, theirs.RationalQuadratic):
        name, parameters = "rational_quadratic", {"alpha": (*own["alpha"][0], 1.0)}
    elif isinstance(kernel, theirs.ExpSineSquared):
        name, parameters = "periodic", {"period": (*own["periodicity"][0], 1.0)}
    elif isinstance(kernel, theirs.Matern) and kernel.nu != np.inf:
        name, parameters = "matern", {"nu": (float(kernel.nu), None, 0.0)}
    if name != "rbf":
        parameters["length_scale"] = (length, index, 1.0)
    text = f"{name}({', '.join(f'{key}={value!r}' for key, (value, _, _) in parameters.items())})"
    node: list[Slot] = [
        (name, key, at, power * value) for key, (value, at, power) in parameters.items()
    ]
    if len(scales) == 1:
        return text, [node]
    outer: list[Slot] = [
        ("length_scales", f"scales[{j}]", at, value) for j, (value, at) in enumerate(scales)
    ]
    return f"length_scales({text}, scales={[value for value, _ in scales]!r})", [outer, node]
