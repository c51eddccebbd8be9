"""Gaussian processes with neighbours, on classes, and a point at a time."""

from __future__ import annotations

import subprocess
from pathlib import Path

import numpy as np

from datasets import Array
from harness import Report, Setup, print_table
from learning import save_arrays


def _field(size: int) -> Array:
    """A Matérn 3/2 field of length 0.05 on the unit square, with a noise of 0.3, as a table."""
    random, side, length = np.random.default_rng(0), 4096, 0.05
    # On a torus of width 2, the spectrum of white noise is shaped by the root of the kernel's.
    steps = 2 / side * np.minimum(np.arange(side), side - np.arange(side))
    r = np.sqrt(3) / length * np.hypot.outer(steps, steps)
    roots = np.sqrt(np.fft.rfft2((1 + r) * np.exp(-r)).real.clip(0))
    grid = np.fft.irfft2(roots * np.fft.rfft2(random.normal(size=(side, side))))
    x = random.uniform(size=(size, 2))
    rows, columns = np.rint(x * side / 2).astype(int).T
    return np.column_stack([x, grid[rows, columns] + random.normal(0, 0.3, size)])


def _train(setup: Setup, x: Path, y: Path, *flags: object) -> Report:
    own = ("--targets", y, "-o", setup.scratch / "model", "--algorithm", "gp")
    return setup.mercer("fit_seconds", "train", x, *own, *flags)


def neighbours(setup: Setup) -> None:
    table = _field(1_010_000)
    x_test, y_test = save_arrays(setup, "test", table[-10_000:])
    flags = ("--kernel", "matern(nu=1.5)", "--neighbours", 20, "--memory", "1G")
    rows: list[list[str]] = []
    for size in (1_000_000, 100_000):
        x, y = save_arrays(setup, "field", table[:size])
        fit = _train(setup, x, y, *flags)
        test = setup.predict(x_test, "--targets", y_test)
        seconds = f"{fit['fit_seconds']:.3g}; {fit['first_seconds']:.3g}"
        scores = f"{test['rmse']:.4f}", f"{test['coverage']:.3f}"
        rows.insert(0, ["Mercer", f"{size:,}", seconds, *scores, f"{fit['peak_mb']:.0f}"])
    peer = setup.finish(setup.peer_command("process_peers.py", "gpboost", x, y, x_test, y_test))
    setup.expect(test["rmse"] < 1.005 * peer["rmse"], "neighbours: the RMSE is worse")
    scores = f"{peer['rmse']:.4f}", f"{peer['coverage']:.3f}"
    rows.append(
        ["GPBoost", f"{size:,}", f"{peer['seconds']:.3g}", *scores, f"{peer['peak_mb']:.0f}"]
    )
    header = ["Side", "Rows", "Seconds; the first run", "RMSE", "Coverage", "Peak MB"]
    print_table("20 neighbours", header, rows)


def _in_python(setup: Setup, *job: object) -> Report:
    command = setup.peer_command("process_peers.py", *job)
    return setup.finish(command, PYTHONPATH=str(setup.build / "python"))


def classes(setup: Setup) -> None:
    ours, peer = (_in_python(setup, "classify", side) for side in ("mercer", "sklearn"))
    setup.expect(
        ours["likelihood"] > peer["likelihood"] - 0.05, "the classifier's likelihood is lower"
    )
    row = [
        f"{ours['seconds']:.3g}",
        f"{peer['seconds']:.3g}",
        f"{peer['seconds'] / ours['seconds']:.1f}",
    ]
    row.append(f"{ours['likelihood']:.2f} / {peer['likelihood']:.2f}")
    header = ["Mercer, seconds", "scikit-learn", "Ratio", "Log likelihood, Mercer / peer"]
    print_table("`GaussianProcessClassifier` on 1,000 rows of 8 features", header, [row])


def updates(setup: Setup) -> None:
    found = _in_python(setup, "update")
    setup.expect(found["difference"] < 1e-8, "the updated model is not the refit")
    row = [f"{1e3 * found[key]:.3g}" for key in ("update", "first")]
    row += [
        f"{1e3 * found[key]:.0f}; {found[key] / found['update']:.0f}"
        for key in ("refit", "learning")
    ]
    row.append(f"{found['difference']:.0e}")
    header = [
        "An update, ms",
        "The first",
        "A refit, ms; ratio",
        "One that learns",
        "Difference after 500",
    ]
    print_table("Updates at 3,000 rows", header, [row])

    command = [str(setup.build / "bin/example_bayesian_optimisation"), str(setup.data)]
    runs = (
        subprocess.run([*command, str(seed)], capture_output=True, check=False)
        for seed in range(20)
    )
    least = np.array([float(run.stdout.split()[-1]) for run in runs])
    row = [f"{np.sum(least < -3.2)} of {len(least)}", f"{np.median(least):.3f}"]
    print_table("Hartmann-6 in 60 evaluations", ["Seeds under -3.2", "Median"], [row])
