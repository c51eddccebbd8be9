"""Gaussian processes beside scikit-learn, GPy and LAPACK, and learned kernels in an SVM."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from datasets import Array
from harness import Report, Setup, print_table

CO2_KERNEL = (
    "2500*rbf(sigma=50) + 4*rbf(sigma=100)*periodic(period=1, length_scale=1)"
    " + 0.25*rational_quadratic(alpha=1, length_scale=1) + 0.01*rbf(sigma=0.1)"
)


def _table(setup: Setup, name: str) -> Path:
    return next(setup.data.glob(f"{name}.csv*"))


def _rows(setup: Setup, name: str, count: int | None = None) -> Array:
    table = np.loadtxt(_table(setup, name), delimiter=",", skiprows=1)
    return table if count is None else np.random.default_rng(0).permutation(table)[:count]


def save_arrays(setup: Setup, name: str, table: Array) -> tuple[Path, Path]:
    """Saves the features, and the last column as the targets."""
    x, y = (setup.scratch / f"{name}-{part}.npy" for part in "xy")
    np.save(x, np.ascontiguousarray(table[:, :-1]))
    np.save(y, np.ascontiguousarray(table[:, -1]))
    return x, y


def _fit(setup: Setup, data: Path, *flags: object) -> Report:
    return setup.mercer(
        "fit_seconds", "train", data, "-o", setup.scratch / "model", "--algorithm", "gp", *flags
    )


def _peer(setup: Setup, job: str, x: Path, y: Path) -> Report:
    return setup.finish(setup.peer_command("learning_peer.py", job, x, y))


def step(setup: Setup) -> None:
    x, y = save_arrays(setup, "pol", _rows(setup, "pol", 2000))
    ours = setup.finish([setup.build / "bin/bench_likelihood", setup.threads, x, y])
    peer = _peer(setup, "lapack", x, y)
    row = [
        f"{ours['seconds']:.3g}",
        f"{peer['seconds']:.3g}",
        f"{ours['seconds'] / peer['seconds']:.2f}",
        f"{ours['peak_mb']:.0f}",
    ]
    print_table(
        "One step on 2,000 rows of `pol`",
        ["Mercer, seconds", "LAPACK", "Mercer over LAPACK", "Peak MB"],
        [row],
    )


def compare(setup: Setup) -> None:
    """Whole fits. Each side's likelihood is in the target's own units."""
    rows = []
    for name, count in (("co2", None), ("concrete", None), ("pol", 2000)):
        if not setup.wants(name):
            continue
        table = _rows(setup, name, count)
        flags: tuple[object, ...] = ()
        if name == "co2":
            table[:, -1] -= table[:, -1].mean()
            flags = ("--kernel", CO2_KERNEL, "--fix", "period", "--noise", 0.01, "--no-intercept")
        x, y = save_arrays(setup, name, table)
        ours = _fit(setup, x, "--targets", y, *flags)
        mine = ours["log_marginal_likelihood"]
        peers = (
            {"scikit-learn": "co2"} if name == "co2" else {"scikit-learn": "sklearn", "GPy": "gpy"}
        )
        for title, job in peers.items():
            peer = _peer(setup, job, x, y)
            setup.expect(
                mine >= peer["likelihood"] - 0.04, f"{name}: the likelihood is under {title}'s"
            )
            rows.append(
                [
                    f"`{name}`",
                    title,
                    f"{ours['first_seconds']:.3g}",
                    f"{peer['seconds']:.3g}",
                    f"{peer['seconds'] / ours['first_seconds']:.1f}",
                    f"{mine:.2f} / {peer['likelihood']:.2f}",
                    f"{ours['peak_mb']:.0f} / {peer['peak_mb']:.0f}",
                ]
            )
    header = [
        "Set",
        "Peer",
        "Mercer, seconds",
        "Peer, seconds",
        "Ratio",
        "Log likelihood, Mercer / peer",
        "Peak MB, Mercer / peer",
    ]
    print_table("Gaussian processes", header, rows)


def _scored(setup: Setup, title: str, fit: Report, *test: object) -> tuple[Report, list[str]]:
    model = setup.scratch / "model"
    command = [setup.build / "bin/mercer", "predict", model, *test, "--memory", "2G", "--json"]
    scores = setup.finish([*command, "--threads", setup.threads, "--quiet"])
    error = f" ± {fit['likelihood_error']:.1f}" if "likelihood_error" in fit else ""
    return scores, [
        title,
        f"{fit['fit_seconds']:.3g}",
        f"{fit['peak_mb']:.0f}",
        f"{fit['log_marginal_likelihood']:.1f}{error}",
        f"{scores['rmse']:.4g}",
        f"{scores['nll']:.3f}",
        f"{scores['coverage']:.3f}",
        f"{scores['predict_seconds'] + scores['variance_seconds']:.3g}",
    ]


def large(setup: Setup) -> None:
    """The routes past one n × n matrix, scored on each set's test part."""
    rows = []
    subset = ("--learn-on", "2000")
    for name, route in (("pol", subset), ("elevators", subset), ("kin40k", ("--neighbours", "60"))):
        if not setup.wants(name):
            continue
        fit = _fit(setup, _table(setup, name), *route, "--memory", "2G")
        title = f"`{name}`, `{' '.join(route)}`"
        scores, row = _scored(setup, title, fit, _table(setup, f"{name}.t"))
        setup.expect(0.92 <= scores["coverage"] <= 0.98, f"{name}: the intervals are miscalibrated")
        rows.append(row)
    if setup.wants("routes"):
        x, y = save_arrays(setup, "pol", _rows(setup, "pol", 5000))
        x_test, y_test = save_arrays(setup, "pol-test", _rows(setup, "pol.t"))
        found = []
        for flags in (("--memory", "2G"), ("--memory", "50M"), ("--rank", "500")):
            fit = _fit(setup, x, "--targets", y, *flags)
            scores, row = _scored(
                setup, f"5,000 of `pol`, `{' '.join(flags)}`", fit, x_test, "--targets", y_test
            )
            found.append(fit | scores)
            rows.append(row)
        exact, iterated, _ = found
        distance = abs(iterated["log_marginal_likelihood"] - exact["log_marginal_likelihood"])
        setup.expect(iterated["rmse"] <= 1.01 * exact["rmse"], "iteration: the RMSE is worse")
        setup.expect(
            distance <= 3 * iterated["likelihood_error"], "iteration: the likelihood is off"
        )
    header = [
        "Job",
        "Seconds",
        "Peak MB",
        "Log likelihood",
        "RMSE",
        "nll",
        "Coverage",
        "Seconds to predict",
    ]
    print_table("Large Gaussian processes", header, rows)


NEEDLES: dict[str, Callable[[Array], Array]] = {
    "Σ xⱼ²": lambda x: np.sum(x[:, :5] ** 2, axis=1),
    "sin 2x₁ + x₂x₃ + (x₄² − x₅)/2": lambda x: (
        np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + (x[:, 3] ** 2 - x[:, 4]) / 2
    ),
    "sin 2x₁ + x₂x₃ + x₄²/2 − abs x₅": lambda x: (
        np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] ** 2 / 2 - np.abs(x[:, 4])
    ),
}


def needles(setup: Setup) -> None:
    """Three equal classes, cut from a function of 5 of 40 normal features, with 1,000 rows."""
    x = np.random.default_rng(0).normal(size=(4000, 40))
    jobs = ((40, "tune"), (40, "train --learn"), (40, "tune --learn"), (5, "tune"))
    rows = []
    for title, rule in NEEDLES.items():
        labels = np.digitize(rule(x), np.quantile(rule(x), [1 / 3, 2 / 3]))
        row = [title]
        for features, job in jobs:
            table = np.column_stack([x[:, :features], labels])
            train, test = (
                save_arrays(setup, "train", table[:1000]),
                save_arrays(setup, "test", table[1000:]),
            )
            flags = (train[0], "--targets", train[1], "-o", setup.scratch / "model")
            setup.mercer("fit_seconds", *job.split(), *flags)
            row.append(f"{setup.predict(test[0], '--targets', test[1])['accuracy']:.3f}")
        rows.append(row)
    header = ["Classes cut from", *(f"`{job}` on {features}" for features, job in jobs)]
    print_table("An SVM's accuracy when 5 of 40 features matter", header, rows)
