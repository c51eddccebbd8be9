"""Quantile regression on Mercer's own solver: a share tau of the targets lies under the curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import mercer


def fit_quantile(gram: mercer.Gram, y: Any, point: Mapping[str, float]) -> Any:
    c, tau = point["C"], point.get("tau", 0.5)
    fit = mercer.solve_qp(gram, linear=-y, lower=c * (tau - 1), upper=c * tau, sum=0)
    return gram.expand(fit.beta, fit.offset, name="quantile", summary=fit.summary)


X = np.linspace(0, 6, 800)[:, None]
y = np.sin(X[:, 0]) + (0.1 + X[:, 0] / 10) * np.random.default_rng(0).normal(size=800)

# The absolute error is the median's own loss. Its best kernel and C serve other quantiles too.
grid: dict[str, list[float]] = {"gamma": [0.02, 0.1, 0.5, 2], "C": [0.1, 1, 10, 100]}
median = mercer.tune(fit_quantile, X, y, grid, kernel="rbf()", metric="mae")
gram = mercer.Gram(median.best_estimator.kernel, X)
upper = fit_quantile(gram, y, {"C": median.best_params["C"], "tau": 0.9})
mercer.save(upper, "quantile.mercer")

share = np.mean(y < mercer.load("quantile.mercer").predict(X))
print(f"{share:.3f} of the targets lie under the 90% curve")
raise SystemExit(0 if abs(share - 0.9) < 0.02 else 1)
