"""How much faster each kind of job is on all the threads than on one."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import datasets
from harness import Setup, print_table


def _jobs(setup: Setup) -> dict[str, Callable[[Setup], float]]:
    def fit(name: str, *arguments: object) -> Callable[[Setup], float]:
        train, _ = datasets.libsvm_files(setup.data, name, setup.scratch)
        return lambda own: float(own.train(train, *arguments)["fit_seconds"])

    def low_rank(own: Setup) -> float:
        x, y = datasets.normal(own.scratch, 200_000)
        flags = ("--lambda", 0.05, "--rank", 800, "--targets", y)
        return float(own.train(x, "ridge", 0.15, *flags)["fit_seconds"])

    def grid(own: Setup) -> float:
        train, _ = datasets.libsvm_files(own.data, "satimage", own.scratch)
        flags = ("-o", own.scratch / "model", "--grid", "c=2^-1:2^7:5 gamma=2^-5:2^3:5")
        return float(own.mercer("fit_seconds", "tune", train, *flags)["fit_seconds"])

    def predict(own: Setup) -> float:
        _, test = datasets.libsvm_files(own.data, "ijcnn1", own.scratch)
        return float(own.predict(test)["predict_seconds"])

    return {
        "Two-class SVC, `ijcnn1`": fit("ijcnn1", "svc", 2, "--c", 32),
        "Its prediction": predict,
        "Two-class SVC, `a9a`": fit("a9a", "svc", 0.05),
        "SVR, `housing`": fit("housing", "svr", 0.5, "--c", 10),
        "26-class SVC, `letter`": fit("letter", "svc", 1, "--c", 16),
        "Ridge, `housing`": fit("housing", "ridge", 0.5, "--lambda", 0.1),
        "PCA, `letter`": fit("letter", "pca", 1, "--components", 10),
        "Logistic, `satimage`": fit("satimage", "logistic", 1, "--c", 10),
        "Low-rank ridge, 200,000 × 6": low_rank,
        "5 × 5 grid, `satimage`": grid,
    }


def _side_by_side(setup: Setup, job: Callable[[Setup], float]) -> float:
    """The mean seconds of one-thread copies of a job, with one on each core."""
    with ThreadPoolExecutor(setup.threads) as pool:
        return statistics.mean(pool.map(job, [replace(setup, threads=1)] * setup.threads))


def compare(setup: Setup) -> None:
    """One thread, then four times as many in turn, up to all.

    Cores share caches, memory and power, so the last column is the most that the machine gives:
    how much more work they do than one when each runs its own copy.
    """
    counts = sorted({min(4**k, setup.threads) for k in range(8)})
    rows = []
    for name, job in _jobs(setup).items():
        times = [job(replace(setup, threads=count)) for count in counts]
        times.append(_side_by_side(setup, job) / setup.threads)
        rows.append([name, f"{times[0]:.3g}", *(f"{times[0] / own:.2f}" for own in times[1:])])
    header = ["Job", "Seconds on one thread", *(f"Speed-up on {count}" for count in counts[1:])]
    print_table("Threads", [*header, "Separate copies"], rows)
