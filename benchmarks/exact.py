"""Ridge, PCA, k-means, logistic regression, SVR and a grid search, each beside its peer."""

from __future__ import annotations

import json

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

import datasets
from harness import Report, Setup, print_comparisons, print_table
from svm import PEERS

Comparison = tuple[str, Report, Report, str]


def _fit(setup: Setup, name: str, algorithm: str, gamma: float, *flags: object) -> Report:
    """The fit's report, with the prediction's on the test part (or, for k-means, the same rows)."""
    train, test = datasets.libsvm_files(setup.data, name, setup.scratch)
    report = setup.train(train, algorithm, gamma, *flags)
    return report | {"test": setup.predict(train if algorithm == "kmeans" else test)}


def ridge(setup: Setup) -> Comparison:
    ours = _fit(setup, "housing", "ridge", 0.5, "--lambda", 0.1, "--no-intercept")
    peer = setup.peer("ridge", setup.data)
    setup.expect(abs(ours["test"]["rmse"] - peer["rmse"]) < 1e-5, "ridge: the RMSEs differ")
    return "Ridge, `housing`", ours, peer, f"RMSE {ours['test']['rmse']:.5f}"


def normal_ridge(setup: Setup) -> Comparison:
    (x, y), (x_test, y_test) = (datasets.normal(setup.scratch, rows, 7) for rows in (13_000, 5000))
    ours = setup.train(x, "ridge", 0.15, "--lambda", 0.1, "--no-intercept", "--targets", y)
    rmse = setup.predict(x_test, "--targets", y_test)["rmse"]
    peer = setup.peer("normal_ridge", setup.scratch)
    setup.expect(abs(rmse - peer["rmse"]) < 1e-5, "ridge: the RMSEs differ")
    return "Ridge, 13,000 × 7", ours, peer, f"RMSE {rmse:.5f}"


def pca(setup: Setup) -> Comparison:
    return _pca(setup, "`letter`", _fit(setup, "letter", "pca", 1, "--components", 10), "letter", 1)


def normal_pca(setup: Setup) -> Comparison:
    x, _ = datasets.normal(setup.scratch, 13_000, 7)
    return _pca(setup, "13,000 × 7", setup.train(x, "pca", 0.15, "--components", 10), x, 0.15)


def _pca(setup: Setup, title: str, ours: Report, data: object, gamma: float) -> Comparison:
    peers = [setup.peer("pca", setup.data, data, gamma, own) for own in ("arpack", "randomized")]
    error = np.abs(np.divide(ours["eigenvalues"], peers[0]["eigenvalues"]) - 1).max()
    setup.expect(error < 1e-6, "pca: the eigenvalues differ")
    return (
        f"PCA, {title}",
        ours,
        min(peers, key=lambda peer: peer["seconds"]),
        f"eigenvalues within {error:.0e}",
    )


def kmeans(setup: Setup) -> Comparison:
    ours = _fit(setup, "satimage", "kmeans", 1, "--clusters", 6, "--restarts", 10)
    peer = setup.peer("kmeans", setup.data)
    k = rbf_kernel(datasets.load(setup.data, "satimage").x, gamma=1)
    mine, theirs = (
        np.trace(k)
        - sum(
            k[np.ix_(labels == c, labels == c)].sum() / np.sum(labels == c)
            for c in np.unique(labels)
        )
        for labels in map(np.array, (ours["test"]["prediction"], peer["labels"]))
    )
    setup.expect(mine <= 1.01 * theirs, "k-means: the objective is worse")
    return "k-means, `satimage`", ours, peer, f"objective {mine:.1f}, against {theirs:.1f}"


def logistic(setup: Setup) -> Comparison:
    ours = _fit(setup, "satimage", "logistic", 1, "--c", 10)
    peer = setup.peer("logistic", setup.data, "satimage", 1, ours["samples"])
    setup.expect(ours["objective"] <= peer["objective"], "logistic: the objective is worse")
    return (
        "Logistic, `satimage`",
        ours,
        peer,
        f"objective {ours['objective']:.1f}, against {peer['objective']:.1f}",
    )


def svr(setup: Setup) -> Comparison:
    ours = _fit(setup, "housing", "svr", 0.5, "--c", 10, "--memory", "2000M")
    peer = min(
        (setup.peer("svr", setup.data, name) for name in PEERS), key=lambda own: own["seconds"]
    )
    setup.expect(abs(ours["test"]["rmse"] - peer["rmse"]) < 5e-4, "svr: the RMSEs differ")
    return "SVR, `housing`", ours, peer, f"RMSE {ours['test']['rmse']:.4f}"


def grid(setup: Setup) -> Comparison:
    train, _ = datasets.libsvm_files(setup.data, "satimage", setup.scratch)
    axes = "c=2^-1:2^7:5 gamma=2^-5:2^3:5"
    ours = setup.mercer("fit_seconds", "tune", train, "-o", setup.scratch / "model", "--grid", axes)
    homes = setup.scratch / "folds.json"
    homes.write_text(json.dumps(setup.finish([setup.build / "bin/bench_folds", train])["homes"]))
    peer = setup.peer("grid", setup.data, homes, setup.threads)
    error = np.abs(np.subtract([row["score"] for row in ours["candidates"]], peer["scores"])).max()
    setup.expect(error <= 2e-3, "the grid's scores differ")
    return "5 × 5 grid, `satimage`", ours, peer, f"scores within {100 * error:.2f} point"


def compare(setup: Setup) -> None:
    jobs = (ridge, normal_ridge, pca, normal_pca, kmeans, logistic, svr, grid)
    print_comparisons("Other algorithms", [job(setup) for job in jobs if setup.wants(job.__name__)])


def large_ridge(setup: Setup) -> None:
    """All of Fashion-MNIST, whose matrix would take 29 GB, with one target per class."""
    data = datasets.load(setup.data, "fashion")
    paths = [setup.scratch / f"fashion-{name}.npy" for name in ("x", "targets", "test")]
    for path, array in zip(
        paths, (data.x, np.eye(10)[data.y.astype(int)], data.x_test), strict=True
    ):
        np.save(path, array)
    report = setup.train(
        paths[0], "ridge", 0.01, "--targets", paths[1], "--lambda", 0.1, "--memory", "4G"
    )
    values = setup.predict(paths[2])
    accuracy = np.mean(
        np.argmax([values[f"prediction_{k}"] for k in range(1, 11)], axis=0) == data.y_test
    )
    row = [
        f"{report['fit_seconds']:.0f}",
        f"{report['peak_mb']:.0f}",
        str(report["iterations"]),
        f"{report['gap']:.1e}",
        f"{accuracy:.4f}",
    ]
    print_table(
        "Exact ridge on Fashion-MNIST, --memory 4G",
        ["Seconds", "Peak MB", "Products", "Residual", "Accuracy"],
        [row],
    )
