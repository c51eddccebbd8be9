"""Kernel k-means."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClusterMixin

from . import _core
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._names import Gamma, KernelLike

__all__ = ["KernelKMeans"]


class KernelKMeans(ClusterMixin, Estimator):
    """Minimises Σ wᵢ ‖φ(xᵢ) - μ‖², which is ``inertia_``, from ``n_init`` k-means++ starts."""

    _algorithm = "kmeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> KernelKMeans:
        """Finds the clusters, and sets ``labels_``."""
        self._fit(X, None, sample_weight)
        if self.rank is not None:
            self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> Array:
        """The nearest cluster to each sample."""
        return self._model.predict(self._samples(X), self._control())[:, 0].astype(np.int32)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        if x.size < self.n_clusters:
            raise ValueError(f"n_samples={x.size} should be >= n_clusters={self.n_clusters}")
        return {
            "clusters": self.n_clusters,
            "restarts": self.n_init,
            "tolerance": self.tol,
            "max-iterations": self.max_iter,
        }

    def _describe(self) -> None:
        self.labels_ = self._model.cluster_labels().astype(np.int32)
        self.inertia_ = self.summary_.objective
        self.n_iter_ = self.summary_.iterations
