"""Kernel PCA, CCA and ICA."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array

from . import _core, _inputs, _names
from ._base import Estimator
from ._inputs import Array, Memory, RandomState
from ._kernel import Kernel
from ._linear import KernelRidge
from ._names import Gamma, KernelLike
from ._supervised import require_targets
from .kernels import custom

__all__ = ["KernelCCA", "KernelICA", "KernelPCA"]


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """One column for each of the model's functions."""

    def fit(self, X: Any, y: Any = None) -> Any:
        """Fits the model, and returns the estimator."""
        self._fit(X, y)
        return self

    def transform(self, X: Any) -> Array:
        """One row per sample, and one column per component."""
        return self._values(X)[:, : self._n_features_out]

    def _describe(self) -> None:
        self._n_features_out = len(self._model.offsets())

    def _scores(self, X: Any) -> Array:
        """Checked, and padded to the model's width."""
        scores = check_array(X, dtype=np.float64, order="C")
        if scores.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {self._n_features_out} components"
            )
        return np.pad(scores, ((0, 0), (0, len(self._model.offsets()) - scores.shape[1])))


class KernelPCA(Transformer):
    """Kernel PCA, as ``sklearn.decomposition.KernelPCA``, without its n × n matrix.

    It picks its own solver, so ``eigen_solver``, ``iterated_power`` and ``copy_X`` change nothing.
    """

    _algorithm = "pca"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: KernelLike = "linear",
        gamma: Gamma = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: RandomState = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None) -> KernelPCA:
        """Finds the components."""
        if self.fit_inverse_transform and _names.takes(self.kernel) != "vectors":
            raise ValueError("fit_inverse_transform needs a built-in kernel on vectors")
        self._fit(X)
        if self.fit_inverse_transform:
            shared = {k: v for k, v in vars(self).items() if k in KernelRidge().get_params()}
            ridge = KernelRidge(**shared).set_params(tol=1e-6)
            if (
                self.gamma is None
                and self.kernel in _names.NAMES
                and "gamma" not in (self.kernel_params or {})
            ):
                ridge.set_params(gamma=1 / self.n_features_in_)
            self._inverse = ridge.fit(
                self.transform(X), X.toarray() if hasattr(X, "toarray") else X
            )
        return self

    def inverse_transform(self, X: Any) -> Array:
        """Points with about those scores.

        With ``fit_inverse_transform`` they are scikit-learn's regression; otherwise pre-images.
        """
        if self._model and self.fit_inverse_transform:
            return np.asarray(self._inverse.predict(X))
        return self._model.pre_images(self._scores(X), self._control())

    def predict_gradient(self, X: Any) -> Array:
        """Of ``transform``, by sample, feature and component."""
        return self._gradients(X)[:, :, : self._n_features_out]

    @property
    def eigenvectors_(self) -> Array:
        """Of the centred Gram matrix, in columns. It has no rows after a fit with ``rank``."""
        return self._model.eigenvectors()[:, : self._n_features_out]

    @property
    def X_fit_(self) -> Any:
        """The training samples; after a fit with ``rank``, the landmarks."""
        return _inputs.contents(self._model.basis(0))

    @property
    def gamma_(self) -> float | None:
        """The gamma that was used. For a kernel with none, it is scikit-learn's value."""
        used = [v for k, v in self._model.kernel(0).parameters().items() if k.endswith(".gamma")]
        features = self._model.basis(0).features
        return used[0] if used else self.gamma or (1 / features if features else None)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        wanted = self.n_components
        if wanted is None:
            wanted = self.rank or (x.features if self.kernel == "linear" else x.size)
        return {
            "components": min(wanted, x.size),
            "tolerance": self.tol or None,
            "max-iterations": self.max_iter,
        }

    def _describe(self) -> None:
        values = self._model.eigenvalues()
        drops_zeros = self.remove_zero_eig or self.n_components is None
        self._n_features_out = int(np.count_nonzero(values)) if drops_zeros else len(values)
        self.eigenvalues_ = values[: self._n_features_out]
        self.explained_variance_ratio_ = self._model.explained_variance_ratios()[
            : self._n_features_out
        ]
        self.n_iter_ = max(self.summary_.iterations, 1)


class KernelCCA(Transformer):
    """Finds functions of X and of y that correlate most, regularised by ``kappa``.

    ``kernel2`` is y's kernel; by default it is ``kernel``. ``correlations_`` approach 1 as
    ``kappa`` shrinks, on any data; ``held_out_correlations_`` do not.
    """

    _algorithm = "cca"
    _reads_tables = True

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: KernelLike = "rbf",
        kernel2: KernelLike | None = None,
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        scale: str = "auto",
        kappa: float = 1e-3,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
        rank: int | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def transform(self, X: Any, y: Any = None) -> Any:
        """The scores of X or, if y is given, those of both views."""
        if y is None:
            return self._values(X)
        return self._values(X), self._model.values(self._new_second(y), self._control(), 1)

    def score(self, X: Any, y: Any) -> float:
        """The mean correlation of the components on these pairs."""
        return float(
            self._model.correlations(self._samples(X), self._new_second(y), self._control()).mean()
        )

    def _new_second(self, y: Any) -> _core.Samples:
        return self._second(y, self._model.basis(1))

    def _second(self, y: Any, kept: _core.Samples | None = None) -> _core.Samples:
        takes = _names.takes(self.kernel2 or self.kernel)
        if takes == "vectors" and not hasattr(y, "tocsr") and np.asarray(y).ndim == 1:
            y = np.asarray(y).reshape(-1, 1)
        return _inputs.samples(y, takes, kernel=self.kernel2 or self.kernel, kept=kept)

    def _problem(self, X: Any, y: Any, sample_weight: Any) -> _core.Problem:
        view = self._training_view(X)
        x = view.samples
        require_targets(self, y)
        views = [x, self._second(y)]
        second = self.kernel2 or self.kernel
        if callable(second) and not hasattr(second, "text"):  # so that its name is its own
            second = custom(second, name="kernel2")
        kernels = [self._resolve(self.kernel, x), self._resolve(second, views[1])]
        kernels[1] = kernels[1]._on(views[1].kind) if views[1].kind != x.kind else kernels[1]
        return self._pose([view, _core.View.of(views[1])], kernels)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {"components": self.n_components, "kappa": self.kappa}

    def _describe(self) -> None:
        super()._describe()
        self.correlations_ = self._model.training_correlations()
        self.held_out_correlations_ = self._model.held_out_correlations()


class KernelICA(Transformer):
    """Bach and Jordan's kernel ICA, with ``FastICA``'s attributes.

    ``contrast`` is "kgv" or "kcca". ``kernel``, on single numbers, and ``kappa`` default to values
    that suit the number of samples.
    """

    _algorithm = "ica"

    def __init__(
        self,
        n_components: int | None = None,
        *,
        contrast: str = "kgv",
        kernel: KernelLike | None = None,
        kappa: float | None = None,
        n_init: int = 3,
        max_iter: int = 200,
        tol: float = 1e-3,
        random_state: RandomState = None,
        threads: int | None = None,
        memory: Memory = None,
        device: str = "cpu",
    ) -> None:
        self._store(locals())

    def inverse_transform(self, X: Any) -> Array:
        """Mixes sources again."""
        return self._model.mix(self._scores(X))

    def _kernels(self, view: _core.View) -> list[Kernel]:
        return [] if self.kernel is None else super()._kernels(view)

    def _options(self, x: _core.Samples) -> dict[str, Any]:
        return {
            "components": self.n_components,
            "kappa": self.kappa,
            "restarts": self.n_init,
            "tolerance": self.tol,
            "max-iterations": self.max_iter,
            "contrast": self.contrast,
        }

    def _describe(self) -> None:
        super()._describe()
        unmixing = _inputs.contents(self._model.basis(0))
        self.components_ = unmixing.toarray() if hasattr(unmixing, "toarray") else unmixing
        self.mixing_ = self._model.mixing()
        self.mean_ = self._model.mean()
        self.n_iter_ = max(self.summary_.iterations, 1)
