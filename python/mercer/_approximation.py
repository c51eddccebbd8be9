"""Explicit features whose dot products approximate a kernel."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _core, _inputs
from ._decomposition import Transformer
from ._inputs import Array, Memory, RandomState
from ._names import Gamma, KernelLike

__all__ = ["Nystroem", "RandomFourierFeatures"]


class FeatureMap(Transformer):
    """``summary_.approximation_error`` says how close they come."""

    _algorithm = ""  # the model is the map itself

    @property
    def components_(self) -> Any:
        """The landmarks, or the frequencies."""
        return _inputs.contents(self._model.basis(0))


class Nystroem(FeatureMap):
    """Features from at most ``n_components`` landmarks, for any kernel on any data.

    ``landmarks`` is "pivoted" or "uniform". Those that add nothing leave columns of zeros.
    """

    def __init__(
        self,
        kernel: KernelLike = "rbf",
        *,
        gamma: Gamma = None,
        coef0: float | None = None,
        degree: int | None = None,
        kernel_params: dict[str, Any] | None = None,
        n_components: int = 100,
        landmarks: str = "pivoted",
        random_state: RandomState = None,
        n_jobs: int | None = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self._store(locals())

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        if self.landmarks not in ("pivoted", "uniform"):
            raise ValueError(f"landmarks is {self.landmarks!r}, but must be 'pivoted' or 'uniform'")
        self._width = min(self.n_components, x.size)
        return {"rank": self.n_components, "basis": self.landmarks}

    def transform(self, X: Any) -> Array:
        """One row per sample, and ``n_components`` columns, or one per training sample if fewer."""
        values = self._values(X)
        missing = self._n_features_out - values.shape[1]
        return np.pad(values, ((0, 0), (0, missing))) if missing else values

    def _describe(self) -> None:
        self._n_features_out = self._width
        self.component_indices_ = self._model.landmarks()


class RandomFourierFeatures(FeatureMap):
    """``n_components`` random features, for a shift-invariant kernel."""

    def __init__(
        self,
        kernel: KernelLike = "rbf",
        *,
        gamma: Gamma = "scale",
        n_components: int = 100,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self._store(locals())

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {"rank": self.n_components, "basis": "fourier"}
