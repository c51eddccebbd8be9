"""Runs one peer's Gaussian process on arrays, and prints its time and likelihood as JSON."""

from __future__ import annotations

import json
import sys
import time
import warnings

import numpy as np
import scipy.linalg.lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import (
    RBF,
    ExpSineSquared,
    Matern,
    RationalQuadratic,
    WhiteKernel,
)

from datasets import Array
from harness import Report, best_time


def _standardised(a: Array) -> Array:
    spread = a.std(axis=0)
    return np.asarray((a - a.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _in_own_units(likelihood: float, y: Array) -> float:
    return float(likelihood - len(y) * np.log(y.std()))


def lapack(x: Array, y: Array) -> Report:
    """Cholesky's factor and the inverse, in place, without the time to copy the matrix."""
    matrix = np.asfortranarray(Matern(5, nu=2.5)(_standardised(x)) + 0.1 * np.eye(len(y)))
    times = []
    for _ in range(11):
        own = matrix.copy(order="F")
        start = time.perf_counter()
        factor, _ = scipy.linalg.lapack.dpotrf(own, overwrite_a=True, clean=False)
        scipy.linalg.lapack.dpotri(factor, overwrite_c=True)
        times.append(time.perf_counter() - start)
    return {"seconds": min(times)}


def sklearn(x: Array, y: Array) -> Report:
    kernel = 1.0 * Matern(np.full(x.shape[1], np.sqrt(x.shape[1])), nu=2.5) + WhiteKernel(0.1)
    seconds, model = best_time(
        lambda: GaussianProcessRegressor(kernel).fit(_standardised(x), _standardised(y))
    )
    return {
        "seconds": seconds,
        "likelihood": _in_own_units(model.log_marginal_likelihood_value_, y),
    }


def gpy(x: Array, y: Array) -> Report:
    import GPy

    def fit() -> float:
        kernel = GPy.kern.Matern52(
            x.shape[1], lengthscale=np.full(x.shape[1], np.sqrt(x.shape[1])), ARD=True
        )
        model = GPy.models.GPRegression(
            _standardised(x), _standardised(y)[:, None], kernel, noise_var=0.1
        )
        model.optimize()
        return float(model.log_likelihood())

    seconds, likelihood = best_time(fit)
    return {"seconds": seconds, "likelihood": _in_own_units(likelihood, y)}


def co2(x: Array, y: Array) -> Report:
    kernel = (
        50.0**2 * RBF(50.0)
        + 2.0**2 * RBF(100.0) * ExpSineSquared(1.0, 1.0, periodicity_bounds="fixed")
        + 0.5**2 * RationalQuadratic(1.0, 1.0)
        + 0.1**2 * RBF(0.1)
        + WhiteKernel(0.01)
    )
    seconds, model = best_time(lambda: GaussianProcessRegressor(kernel).fit(x, y))
    return {"seconds": seconds, "likelihood": model.log_marginal_likelihood_value_}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = next(job for job in (lapack, sklearn, gpy, co2) if job.__name__ == sys.argv[1])
    json.dump(job(np.load(sys.argv[2]), np.load(sys.argv[3])), sys.stdout)
