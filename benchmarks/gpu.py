"""The jobs for a GPU. It needs only NumPy, and runs each peer and data set that is there."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fashion
from fashion import Array
from harness import Report, Setup, print_table
from suites import run_suites

LIMIT = 60.0  # seconds for one side of one job
Row = tuple[str, float | None, str, float | None, str]


def _saved(setup: Setup, name: str, array: Array) -> Path:
    path = setup.scratch / f"gpu-{name}.npy"
    np.save(path, np.ascontiguousarray(array))
    return path


def _peer(setup: Setup, package: str, job: str, *arguments: object) -> Report:
    """Empty if the peer is not installed, or passes the limit."""
    if importlib.util.find_spec(package) is None:
        return {}
    device = setup.device if setup.device.startswith("cuda") else "cpu"
    return setup.run(setup.peer_command("gpu_peer.py", job, device, *arguments), LIMIT) or {}


def _mercer(setup: Setup, *arguments: object) -> Report:
    """One run in a new process, so its time includes compiling. Empty if it passes the limit."""
    flags = ("--device", setup.device, "--json", "--quiet")
    return setup.run([setup.build / "bin/mercer", *arguments, *flags], LIMIT) or {}


def _train(setup: Setup, x: Path, y: Path, algorithm: str, *flags: object) -> Report:
    model = setup.scratch / "model"
    return _mercer(setup, "train", x, "--targets", y, "-o", model, "--algorithm", algorithm, *flags)


def _products(setup: Setup) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for size, features, vectors in ((1_000_000, 3, 1), (500_000, 10, 1), (60_000, 784, 10)):
        rows = size // setup.shrink
        x = _saved(setup, "x", random.normal(size=(rows, features)))
        v = _saved(setup, "v", random.normal(size=(rows, vectors)))
        gamma = 1 / features
        ours = (
            setup.run([setup.build / "bin/bench_product", setup.device, x, v, gamma], LIMIT) or {}
        )
        name, package, job = (
            ("KeOps", "pykeops", "keops") if vectors == 1 else ("PyTorch", "torch", "blocked")
        )
        peer = _peer(setup, package, job, x, v, gamma)
        error = ours.get("error", np.nan)
        setup.expect(
            error < 1e-5, f"a product on {features} features has no answer, or a wrong one"
        )
        title = f"K·V, {rows:,} × {features}, V of width {vectors}"
        yield title, ours.get("seconds"), name, peer.get("seconds"), f"error {error:.1e}"


def _fit_row(setup: Setup, title: str, fit: Report) -> Row:
    setup.expect(fit.get("converged", False), f"{title} did not converge in time")
    answer = f"objective {fit['objective']:.7g}, {fit['iterations']} iterations" if fit else ""
    return title, fit.get("fit_seconds"), "", None, answer


def _images(setup: Setup) -> Iterator[Row]:
    if not fashion.FOLDER.exists():
        print(f"There is no {fashion.FOLDER}, so Fashion-MNIST is left out.")
        return
    images, classes = fashion.read("train", 60_000 // setup.shrink)
    x, kernel = _saved(setup, "x", images), ("--kernel", "rbf(gamma=0.01)")
    fit = _train(setup, x, _saved(setup, "y", classes), "svc", *kernel, "--c", 10)
    yield _fit_row(setup, f"SVC, {len(classes):,} of Fashion-MNIST", fit)
    y = _saved(setup, "y", np.eye(10)[classes.astype(int)])
    yield _fit_row(
        setup, "Exact ridge on them", _train(setup, x, y, "ridge", *kernel, "--lambda", 0.1)
    )


def _low_rank(setup: Setup) -> Iterator[Row]:
    rows, rank = 10_000_000 // setup.shrink, max(5000 // setup.shrink, 100)
    random = np.random.default_rng(1)
    x = random.random(size=(rows, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 10 * x[:, 2] + random.normal(size=rows)
    flags = ("--kernel", "rbf(gamma=0.5)", "--lambda", 0.1, "--rank", rank)
    fit = _train(setup, _saved(setup, "x", x), _saved(setup, "y", y), "ridge", *flags)
    yield _fit_row(setup, f"Ridge, {rows:,} rows, rank {rank:,}", fit)


def _process(setup: Setup) -> Iterator[Row]:
    files = []
    for part in ("kin40k", "kin40k.t"):
        path = next(setup.data.glob(f"{part}.csv*"), None)
        if path is None:
            print(f"{setup.data} has no {part}.csv, so the Gaussian process is left out.")
            return
        table = np.loadtxt(path, delimiter=",", skiprows=1)[:: setup.shrink]
        files += [_saved(setup, part, table[:, :-1]), _saved(setup, f"{part}-y", table[:, -1])]
    # A small budget for the host keeps the solves on the device.
    fit = _train(setup, files[0], files[1], "gp", "--learn-on", 2000, "--memory", "2G")
    ours = fit and _mercer(
        setup, "predict", setup.scratch / "model", files[2], "--targets", files[3]
    )
    setup.expect(bool(ours), "the Gaussian process did not end in time")
    peer = _peer(setup, "gpytorch", "process", *files)
    answers = [f"RMSE {own['rmse']:.4f}, nll {own['nll']:.3f}" for own in (ours, peer) if own]
    seconds = (
        fit["fit_seconds"] + ours["predict_seconds"] + ours["variance_seconds"] if ours else None
    )
    title = "Gaussian process on `kin40k`, with predictions"
    yield title, seconds, "GPyTorch", peer.get("seconds"), ", against ".join(answers)


def compare(setup: Setup) -> None:
    """Each row is printed as it comes, since a GPU's time may run out."""
    if setup.device == "cpu":
        print("\nThe suite gpu needs --device.")
        return
    header = ["Job", "Mercer, seconds", "Peer", "Peer, seconds", "Ratio", "Answer"]
    print_table(f"On {setup.device}", header, [])
    for jobs in (_products, _images, _low_rank, _process):
        for title, ours, name, theirs, answer in jobs(setup):
            times = [f"{own:.3g}" if own else "none" for own in (ours, theirs)]
            ratio = f"{theirs / ours:.1f}" if ours and theirs else ""
            print(
                f"| {title} | {times[0]} | {name} | {times[1]} | {ratio} | {answer} |", flush=True
            )


if __name__ == "__main__":
    sys.exit(run_suites({"gpu": compare}))
