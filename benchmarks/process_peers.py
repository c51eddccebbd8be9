"""The jobs of processes.py that run in Python, each in a process of its own."""

from __future__ import annotations

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import RBF

from harness import Report


def _timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - start, result


def gpboost(*paths: str) -> Report:
    from gpboost import GPModel

    x, y, x_test, y_test = map(np.load, paths)

    def fit() -> Any:
        options = {"cov_function": "matern", "cov_fct_shape": 1.5, "num_neighbors": 20}
        model = GPModel(gp_coords=x, gp_approx="vecchia", **options)
        model.fit(y=y, X=np.ones((len(y), 1)))
        return model

    seconds, model = _timed(fit)
    found = model.predict(gp_coords_pred=x_test, X_pred=np.ones((len(y_test), 1)), predict_var=True)
    errors = found["mu"] - y_test
    coverage = np.mean(np.abs(errors) < 1.959964 * np.sqrt(found["var"]))
    return {"seconds": seconds, "rmse": np.sqrt(np.mean(errors**2)), "coverage": coverage}


def classify(side: str) -> Report:
    module = importlib.import_module("mercer" if side == "mercer" else "sklearn.gaussian_process")
    random = np.random.default_rng(0)
    x = random.normal(size=(1000, 8))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] / 2 + random.logistic(0, 0.3, 1000) > 0
    seconds, model = _timed(module.GaussianProcessClassifier(1.0 * RBF(np.ones(8))).fit, x, y)
    return {"seconds": seconds, "likelihood": model.log_marginal_likelihood_value_}


def update() -> Report:
    """The refit has the same fixed parameters, and as many rows as the middle update."""
    process = importlib.import_module("mercer").GaussianProcess
    random = np.random.default_rng(0)
    x = random.uniform(size=(3350, 6))
    y = np.sin(3 * x.sum(axis=1)) + random.normal(0, 0.1, len(x))

    def fit(size: int) -> Any:
        return process("matern(nu=2.5)", noise=0.01, fixed="all", scale="none").fit(
            x[:size], y[:size]
        )

    model = fit(2750)
    times = [_timed(model.partial_fit, x[i : i + 1], y[i : i + 1])[0] for i in range(2750, 3250)]
    ours, expected = (own.predict(x[3250:], return_std=True) for own in (model, fit(3250)))
    return {
        "update": np.median(times),
        "first": times[0],
        "refit": np.median([_timed(fit, 3000)[0] for _ in range(7)]),
        "learning": _timed(process("matern(nu=2.5)").fit, x[:3000], y[:3000])[0],
        "difference": np.abs(np.subtract(ours, expected)).max(),
    }


if __name__ == "__main__":
    jobs: dict[str, Callable[..., Report]] = {
        "gpboost": gpboost,
        "classify": classify,
        "update": update,
    }
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
