"""Runs one peer's job, other than a C-SVC, and prints its time and answer as JSON."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import (
    decomposition,
    kernel_approximation,
    kernel_ridge,
    linear_model,
    model_selection,
    pipeline,
    svm,
)
from sklearn.metrics.pairwise import rbf_kernel

import datasets
from datasets import Array, Data
from harness import Report, best_time


def regression(model: Any, data: Data) -> Report:
    seconds, _ = best_time(lambda: model.fit(data.x, data.y))
    return {
        "seconds": seconds,
        "rmse": float(np.sqrt(np.mean((model.predict(data.x_test) - data.y_test) ** 2))),
    }


def gram(folder: Path) -> Report:
    x = datasets.load(folder, "letter").x
    seconds, matrix = best_time(lambda: rbf_kernel(x, gamma=1))
    return {"seconds": seconds, "sum": float(matrix.sum())}


def ridge(folder: Path) -> Report:
    return regression(
        kernel_ridge.KernelRidge(0.1, kernel="rbf", gamma=0.5), datasets.load(folder, "housing")
    )


def normal_ridge(folder: Path) -> Report:
    arrays = [np.load(path) for rows in (13_000, 5000) for path in datasets.normal(folder, rows, 7)]
    return regression(kernel_ridge.KernelRidge(0.1, kernel="rbf", gamma=0.15), Data(*arrays))


def pca(folder: Path, name: str, gamma: str, solver: str) -> Report:
    """``name`` is a data set, or a .npy file."""
    x = np.load(name) if name.endswith(".npy") else datasets.load(folder, name).x
    model = decomposition.KernelPCA(
        10, kernel="rbf", gamma=float(gamma), eigen_solver=solver, random_state=0
    )
    return {
        "seconds": best_time(lambda: model.fit(x))[0],
        "eigenvalues": model.eigenvalues_.tolist(),
    }


def kmeans(folder: Path) -> Report:
    from tslearn.clustering import KernelKMeans

    x = datasets.load(folder, "satimage").x
    model = KernelKMeans(6, kernel="rbf", kernel_params={"gamma": 1}, n_init=10, random_state=0)
    return {"seconds": best_time(lambda: model.fit(x))[0], "labels": model.labels_.tolist()}


def logistic(folder: Path, name: str, gamma: str, rank: str) -> Report:
    """At scikit-learn's tolerance, with enough iterations to reach it."""
    data = datasets.load(folder, name)
    features = kernel_approximation.Nystroem(
        gamma=float(gamma), n_components=int(rank), random_state=0
    )
    model = pipeline.make_pipeline(features, linear_model.LogisticRegression(C=10, max_iter=5000))
    seconds, _ = best_time(lambda: model.fit(data.x, data.y))
    chances = model.predict_proba(data.x)[
        np.arange(len(data.y)), np.searchsorted(model.classes_, data.y)
    ]
    objective = -10 * np.log(chances).sum() + (model[-1].coef_ ** 2).sum() / 2
    return {
        "seconds": seconds,
        "objective": float(objective),
        "accuracy": model.score(data.x_test, data.y_test),
    }


def friedman(folder: Path) -> Report:
    features = kernel_approximation.Nystroem(gamma=0.2, n_components=1000, random_state=0)
    arrays: list[Array] = [
        np.load(path)
        for rows in (1_000_000, 100_000)
        for path in datasets.friedman(folder, rows)[:2]
    ]
    return regression(pipeline.make_pipeline(features, linear_model.Ridge(0.01)), Data(*arrays))


def normal(folder: Path) -> Report:
    features = kernel_approximation.Nystroem(gamma=0.15, n_components=800, random_state=0)
    arrays: list[Array] = [
        np.load(path) for rows in (200_000, 50_000) for path in datasets.normal(folder, rows)
    ]
    return regression(pipeline.make_pipeline(features, linear_model.Ridge(0.05)), Data(*arrays))


def svr(folder: Path, peer: str) -> Report:
    data = datasets.load(folder, "housing")
    if peer == "scikit-learn":
        return regression(svm.SVR(C=10, gamma=0.5, cache_size=2000), data)
    from sklearnex.svm import SVR

    dtype = np.float32 if peer == "onedal-float" else np.float64
    cast = Data(data.x.astype(dtype), data.y, data.x_test.astype(dtype), data.y_test)
    return regression(SVR(C=10, gamma=0.5, cache_size=2000), cast)


def grid(folder: Path, homes: str, jobs: str) -> Report:
    """``homes`` is a file that gives each row's fold."""
    data = datasets.load(folder, "satimage")
    values = {"C": 2.0 ** np.arange(-1, 8, 2), "gamma": 2.0 ** np.arange(-5, 4, 2)}
    folds = model_selection.PredefinedSplit(json.loads(Path(homes).read_text()))
    search = model_selection.GridSearchCV(svm.SVC(), values, cv=folds, n_jobs=int(jobs))
    seconds, _ = best_time(lambda: search.fit(data.x, data.y))
    return {"seconds": seconds, "scores": search.cv_results_["mean_test_score"].tolist()}


JOBS: list[Callable[..., Report]] = [
    normal_ridge,
    gram,
    ridge,
    pca,
    kmeans,
    logistic,
    friedman,
    normal,
    svr,
    grid,
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = next(job for job in JOBS if job.__name__ == sys.argv[1])
    json.dump(job(Path(sys.argv[2]), *sys.argv[3:]), sys.stdout)
