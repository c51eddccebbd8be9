"""Kernel k-means and spectral clustering."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from . import _core
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._names import Gamma, KernelLike

__all__ = ["KernelKMeans", "KernelSpectralClustering"]


def _cluster_options(estimator: Estimator, x: _core.Samples) -> dict[str, Any]:
    if x.size < estimator.n_clusters:
        raise ValueError(f"n_samples={x.size} should be >= n_clusters={estimator.n_clusters}")
    return {
        "clusters": estimator.n_clusters,
        "restarts": estimator.n_init,
        "tolerance": estimator.tol,
        "max-iterations": estimator.max_iter,
    }


class KernelKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """Minimises Σ wᵢ ‖φ(xᵢ) - μ‖², which is ``inertia_``, from ``n_init`` k-means++ starts."""

    _algorithm = "kmeans"
    _reads_tables = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        scale: str = "auto",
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

    def transform(self, X: Any) -> Array:
        """Each sample's distance from each cluster's mean, in the kernel's feature space."""
        return self._model.distances(self._samples(X), self._control())

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the weighted sum of squared distances from the nearest clusters.

        With ``rank``, the distances are still the exact kernel's, while ``inertia_`` is that of
        the approximation, so the two differ on the training samples.
        """
        distances = self._model.distances(self._samples(X), self._control()).min(axis=1)
        weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=np.float64)
        return -float(distances**2 @ np.broadcast_to(weights, len(distances)))

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return _cluster_options(self, x)

    def _describe(self) -> None:
        self.labels_ = self._model.cluster_labels().astype(np.int32)
        self.inertia_ = self.summary_.objective
        self.n_iter_ = self.summary_.iterations
        self._n_features_out = len(self._model.classes)


class KernelSpectralClustering(ClusterMixin, Estimator):
    """k-means on the leading eigenvectors of the normalised affinities, which the kernel gives.

    It needs no n by n memory, and unlike scikit-learn's it predicts for new samples.
    """

    _algorithm = "spectral"
    _reads_tables = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: KernelLike = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        scale: str = "auto",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None) -> KernelSpectralClustering:
        """Finds the clusters, and sets ``labels_`` and ``eigenvalues_``."""
        self._fit(X)
        return self

    def predict(self, X: Any) -> Array:
        """The cluster of each sample."""
        return self._model.predict(self._samples(X), self._control())[:, 0].astype(np.int32)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return _cluster_options(self, x)

    def _describe(self) -> None:
        self.labels_ = self._model.spectral_labels().astype(np.int32)
        self.eigenvalues_ = self._model.spectral_eigenvalues()
        self.n_iter_ = max(self.summary_.iterations, 1)  # a small matrix is decomposed in one step
