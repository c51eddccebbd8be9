"""C-SVC beside scikit-learn and oneDAL, with the same cache size."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np

import datasets
import stored
from harness import REPEATS, Report, Setup, print_table

CACHE_MB = 2000
PEERS = ("scikit-learn", "onedal-double", "onedal-float")


@dataclass(frozen=True)
class Problem:
    """An RBF problem, with LIBSVM's objective and test accuracy where they are on record."""

    name: str
    c: float
    gamma: float
    objective: float | None = None
    accuracy: float | None = None


PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem("satimage", 16, 1, -4621.57, 0.9130),
        Problem("letter", 16, 1, -29228.46, 0.9764),
        Problem("shuttle", 100, 1, -38315.20, 0.9982),
        Problem("ijcnn1", 32, 2, -33139.94, 0.9870),
        Problem("a9a", 1, 0.05, -10725.85, 0.8509),
        Problem("reuters", 10, 1, -626.186, 0.9715),
        Problem("fashion10k", 10, 0.01, -20244.11, 0.8669),
        Problem("fashion", 10, 0.01, -118153.7, 0.900),
    )
}


MID_SIZED = (
    Problem("zip", 10, 0.008),
    Problem("fashion5k", 10, 0.01),
    Problem("a9a8k", 1, 0.05),
    Problem("splice", 4, 0.02),
    Problem("table", 1, 0.008),
)


def fit(setup: Setup, problem: Problem, memory_mb: int, **variables: str) -> Report:
    """Trains with the command, and checks the objective."""
    train, _ = datasets.libsvm_files(setup.data, problem.name, setup.scratch)
    flags = ["--c", problem.c, "--kernel", f"rbf(gamma={problem.gamma})"]
    flags += ["--memory", f"{memory_mb}M", "-o", setup.scratch / "model"]
    report = setup.mercer("fit_seconds", "train", train, *flags, **variables)
    if problem.objective is not None:
        error = abs(report["objective"] / problem.objective - 1)
        setup.expect(error <= 1e-4, f"{problem.name}: the objective is off by {error:.1e}")
    return report


def predict(setup: Setup, problem: Problem) -> Report:
    """Applies the last model, and checks its accuracy."""
    _, test = datasets.libsvm_files(setup.data, problem.name, setup.scratch)
    report = setup.predict(test)
    if problem.accuracy is not None:
        error = abs(report["accuracy"] - problem.accuracy)
        setup.expect(error <= 1e-3, f"{problem.name}: the accuracy is off by {error:.4f}")
    return report


def run_peers(
    setup: Setup, problem: Problem, labels: list[str], form: str = "sparse", repeats: int = REPEATS
) -> dict[str, Report]:
    """The peers that finish in time, each checked against Mercer's labels."""
    reports = {}
    for peer in PEERS:
        arguments = (problem.name, form, problem.c, problem.gamma, CACHE_MB, setup.threads, repeats)
        command = setup.peer_command("svm_peer.py", peer, setup.data, *arguments)
        if report := setup.run(command, None if "onedal" in peer else setup.peer_limit):
            same = np.mean(np.array(labels, dtype=float) == report["labels"])
            least = 0.99 if "float" in peer else 0.998  # it checks nothing in double
            setup.expect(same >= least, f"{problem.name}: {peer} agrees on only {same:.2%}")
            reports[peer] = report
    return reports


def compare(setup: Setup) -> None:
    """Mercer's first fit and prediction beside the peers' best, and peak memory."""
    fits, predictions, ratios = [], [], []
    for problem in (problem for problem in PROBLEMS.values() if setup.wants(problem.name)):
        fitted = fit(setup, problem, CACHE_MB)
        applied = predict(setup, problem)
        peers = run_peers(setup, problem, applied["prediction"])
        fastest = min(peers.values(), key=lambda report: report["fit"])
        in_double = min(report["predict"] for peer, report in peers.items() if "float" not in peer)
        ratios.append(
            (fastest["fit"] / fitted["first_seconds"], in_double / applied["first_seconds"])
        )
        fit_times, predict_times = (
            [f"{peers[peer][key]:.3g}" if peer in peers else "stopped" for peer in PEERS]
            for key in ("fit", "predict")
        )
        memory = f"{fitted['peak_mb']:.0f} / {fastest['peak_mb']:.0f}"
        ours = [problem.name, f"{fitted['objective']:.7g}", f"{fitted['first_seconds']:.3g}"]
        reading = f"{fitted['read_seconds']:.2g}"
        fits.append([*ours, *fit_times, f"{ratios[-1][0]:.1f}", memory, reading])
        ours = [problem.name, f"{applied['accuracy']:.4f}", f"{applied['first_seconds']:.3g}"]
        predictions.append([*ours, *predict_times, f"{ratios[-1][1]:.1f}"])
    if not ratios:
        return
    fit_mean, predict_mean = (
        f"{geometric_mean(column):.1f}" for column in zip(*ratios, strict=True)
    )
    print_table(
        "C-SVC: seconds to fit",
        [
            "Set",
            "Objective",
            "Mercer",
            *PEERS,
            "Ratio",
            "Peak MB, Mercer / fastest peer",
            "Reading",
        ],
        [*fits, ["geometric mean", *[""] * 5, fit_mean, "", ""]],
    )
    print_table(
        "C-SVC: seconds to predict",
        ["Set", "Accuracy", "Mercer", *PEERS, "Ratio in double"],
        [*predictions, ["geometric mean", *[""] * 5, predict_mean]],
    )


def _for_form(setup: Setup, problem: Problem, form: str) -> Problem:
    """Scaling changes the distances, so γ then follows their mean."""
    if form in ("sparse", "rounded"):
        return problem
    variance = stored.matrices(setup.data, problem.name, form).x.var(axis=0).sum()
    return replace(problem, gamma=float(f"{1 / variance:.2g}"))


def mid_sized(setup: Setup) -> None:
    """The first fit in a new process, as a user of the command meets it, in each stored form."""
    rows, ratios = [], []
    for given in (problem for problem in MID_SIZED if setup.wants(problem.name)):
        rows.append([f"`{given.name}`"])
        for form in stored.FORMS:
            problem = _for_form(setup, given, form)
            files = stored.files(setup.data, problem.name, form, setup.scratch)
            flags = (*files.train[1:], "--c", problem.c, "--memory", f"{CACHE_MB}M")
            ours = setup.train(files.train[0], "svc", problem.gamma, *flags)["first_seconds"]
            peers = run_peers(
                setup, problem, setup.predict(*files.test)["prediction"], form, repeats=0
            )
            ratios.append(min(peer["fit"] for peer in peers.values()) / ours)
            rows[-1].append(f"{ours:.3g} s, {ratios[-1]:.1f}")
    if ratios:
        print_table(
            "C-SVC on mid-sized sets: the first fit in a new process, and its ratio",
            ["Set", *stored.FORMS],
            rows,
        )
        print(f"\nThe geometric mean is {geometric_mean(ratios):.1f}, the least {min(ratios):.1f}.")


def thundersvm(setup: Setup) -> None:
    """ThunderSVM on the CPU is too slow to be any job's peer, so it runs only on the small sets."""
    rows = []
    for problem in (problem for problem in MID_SIZED[:4] if setup.wants(problem.name)):
        ours = fit(setup, problem, CACHE_MB)["first_seconds"]
        arguments = (problem.name, "sparse", problem.c, problem.gamma, CACHE_MB, setup.threads, 0)
        command = setup.peer_command("svm_peer.py", "thundersvm", setup.data, *arguments)
        peer = setup.run(command, setup.peer_limit)
        theirs = [f"{peer['fit']:.3g}", f"{peer['fit'] / ours:.0f}"] if peer else ["stopped", ""]
        rows.append([f"`{problem.name}`", f"{ours:.3g}", *theirs])
    print_table("C-SVC beside ThunderSVM", ["Set", "Mercer, seconds", "ThunderSVM", "Ratio"], rows)


def budget(setup: Setup) -> None:
    """The same optimum inside a small budget."""
    rows = []
    for name in filter(setup.wants, ("a9a", "reuters", "fashion10k")):
        report = fit(setup, PROBLEMS[name], 100)
        x = datasets.load(setup.data, name).x
        nonzeros = x.nnz if hasattr(x, "nnz") else np.count_nonzero(x)
        data = (12 * nonzeros + 16 * x.shape[0]) / 2**20
        figures = (f"{report['objective']:.7g}", f"{report['fit_seconds']:.3g}")
        rows.append([name, *figures, f"{data:.0f}", f"{report['peak_mb']:.0f}"])
    print_table(
        "C-SVC with --memory 100M", ["Set", "Objective", "Seconds", "Data MB", "Peak MB"], rows
    )


def tiles(setup: Setup) -> None:
    """Tiles against the FMA peak, and a whole fit, on each instruction set."""
    rows = []
    for result in setup.finish([setup.build / "bin/bench_tiles", setup.threads])["results"]:
        rates = [f"{result[key] / 1e9:.0f}" for key in ("tiles", "peak")]
        whole = ""
        if result["bits"] == 32:
            report = fit(setup, PROBLEMS["fashion10k"], CACHE_MB, MERCER_SIMD=result["target"])
            whole = f"{report['fit_seconds']:.3g}"
        precision = "float" if result["bits"] == 32 else "double"
        rows.append(
            [result["target"], precision, *rates, f"{result['tiles'] / result['peak']:.0%}", whole]
        )
    header = ["Target", "Precision", "Tiles", "FMA peak", "Share", "fashion10k fit, seconds"]
    print_table("RBF tiles at 784 features, GFLOP/s", header, rows)
