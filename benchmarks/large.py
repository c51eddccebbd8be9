"""Low-rank fits on millions of rows, on one process and on two."""

from __future__ import annotations

import numpy as np

import datasets
from harness import Setup, print_comparisons, print_table

RIDGE = ("ridge", 0.2, "--lambda", 0.01, "--rank", 1000)


def compare(setup: Setup) -> None:
    rows = []
    if setup.wants("friedman"):
        x, y, _ = datasets.friedman(setup.scratch, 1_000_000)
        x_test, y_test, _ = datasets.friedman(setup.scratch, 100_000)
        peer = setup.peer("friedman", setup.scratch)
        for basis in ("pivoted", "uniform"):
            ours = setup.train(x, *RIDGE, "--targets", y, "--basis", basis)
            rmse = setup.predict(x_test, "--targets", y_test)["rmse"]
            setup.expect(rmse <= peer["rmse"] + 0.003, "low-rank ridge: the RMSE is worse")
            answer = f"RMSE {rmse:.4f}, against {peer['rmse']:.4f}"
            rows.append((f"Ridge, 1,000,000 rows, rank 1,000, {basis}", ours, peer, answer))
    if setup.wants("normal"):
        x, y = datasets.normal(setup.scratch, 200_000)
        x_test, y_test = datasets.normal(setup.scratch, 50_000)
        peer = setup.peer("normal", setup.scratch)
        ours = setup.train(x, "ridge", 0.15, "--lambda", 0.05, "--rank", 800, "--targets", y)
        rmse = setup.predict(x_test, "--targets", y_test)["rmse"]
        setup.expect(rmse <= peer["rmse"] + 0.003, "low-rank ridge: the RMSE is worse")
        answer = f"RMSE {rmse:.4f}, against {peer['rmse']:.4f}"
        rows.append(("Ridge, 200,000 × 6, rank 800", ours, peer, answer))
    if setup.wants("fashion"):
        train, test = datasets.libsvm_files(setup.data, "fashion", setup.scratch)
        ours = setup.train(train, "logistic", 0.01, "--c", 10, "--rank", 4000)
        accuracy = setup.predict(test)["accuracy"]
        peer = setup.peer("logistic", setup.data, "fashion", 0.01, 4000)
        setup.expect(
            accuracy >= peer["accuracy"] - 0.003, "low-rank logistic: the accuracy is worse"
        )
        rows.append(
            (
                "Logistic, `fashion`, rank 4,000",
                ours,
                peer,
                f"accuracy {accuracy:.4f}, against {peer['accuracy']:.4f}",
            )
        )
    print_comparisons("Low rank", rows)


def growth(setup: Setup) -> None:
    """The mapped file counts towards the peak, though the system may drop its pages at any time."""
    jobs: list[tuple[int, tuple[object, ...], int]] = [
        (size, RIDGE, 1) for size in (1_000_000, 10_000_000)
    ]
    for algorithm in ("ridge", "logistic", "svc", "pca", "kmeans"):
        jobs.append(
            (
                1_000_000,
                (algorithm, 0.2, "--memory", "1G", "--rank", 500),
                1 if algorithm == "ridge" else 2,
            )
        )
    rows = []
    for size, flags, targets in (job for job in jobs if setup.wants(str(job[1][0]))):
        files = datasets.friedman(setup.scratch, size)
        report = setup.train(files[0], *flags, "--targets", files[targets])
        data = (files[0].stat().st_size + files[targets].stat().st_size) / 2**20
        rows.append(
            [
                str(flags[0]),
                f"{size:,}",
                str(flags[-1]),
                f"{report['fit_seconds']:.3g}",
                f"{data:.0f}",
                f"{report['peak_mb'] - data:.0f}",
            ]
        )
    print_table(
        "Friedman #1",
        ["Algorithm", "Rows", "Rank", "Seconds", "Data MB", "Peak MB beyond the data"],
        rows,
    )


def processes(setup: Setup) -> None:
    """Two shards of a million rows, on single-threaded processes."""
    for part, path in zip("xyc", datasets.friedman(setup.scratch, 2_000_000), strict=True):
        for k, half in enumerate(np.split(np.load(path), 2)):
            np.save(setup.scratch / f"shard-{part}{k}.npy", half)
    rows = []
    for algorithm, targets in (("ridge", "y"), ("logistic", "c")):
        arguments = [
            "train",
            setup.scratch / "shard-x*.npy",
            "--targets",
            setup.scratch / f"shard-{targets}*.npy",
            "--algorithm",
            algorithm,
        ]
        arguments += [
            "--kernel",
            "rbf(gamma=0.2)",
            "--rank",
            "500",
            "--threads",
            "1",
            "-o",
            setup.scratch / "model",
            "--json",
        ]
        one, two = (
            setup.finish(
                [
                    "mpirun",
                    "--allow-run-as-root",
                    "-n",
                    count,
                    setup.build / "bin/mercer-mpi",
                    *arguments,
                ]
            )
            for count in (1, 2)
        )
        setup.expect(
            abs(one["objective"] / two["objective"] - 1) < 1e-6,
            f"{algorithm}: two processes differ from one",
        )
        times = (
            f"{one['fit_seconds']:.3g} / {two['fit_seconds']:.3g}",
            f"{one['fit_seconds'] / two['fit_seconds']:.2f}",
        )
        traffic = (
            str(two["iterations"]),
            str(two["messages"]),
            f"{two['message_bytes'] / 1e6:.1f}",
        )
        rows.append([algorithm, *times, f"{one['peak_mb']:.0f} / {two['peak_mb']:.0f}", *traffic])
    header = [
        "Algorithm",
        "Seconds, 1 / 2 processes",
        "Ratio",
        "Peak MB of a process",
        "Iterations",
        "Messages",
        "MB sent",
    ]
    print_table("2,000,000 rows at rank 500, on MPI", header, rows)
