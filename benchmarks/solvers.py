"""The public solvers beside the built-in algorithms, and `kci` beside causal-learn."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from causallearn.utils.KCI.KCI import KCI_CInd

from datasets import Array
from harness import Report, Setup, best_time, print_table

# Each gives x and y from z, its scaled sum u, two noises, and a strength that falls as 1/√n.
Law = Callable[[Array, Array, Array, Array, float], tuple[Array, Array]]
INDEPENDENT: dict[str, Law] = {
    "linear": lambda z, u, e, f, a: (u + e / 2, u + f / 2),
    "post-nonlinear": lambda z, u, e, f, a: (np.tanh(u + e), (u + f) ** 3),
    "waves": lambda z, u, e, f, a: (np.sin(2 * z[:, 0]) + e / 3, np.sin(2 * z[:, 0]) + f / 3),
}
DEPENDENT: dict[str, Law] = {
    "linear": lambda z, u, e, f, a: (u + e, u + f + 3.5 * a * e),
    "square": lambda z, u, e, f, a: (u + e, np.sin(u) + f + 4 * a * e**2),
    "variance": lambda z, u, e, f, a: (u + e, u + f * np.exp(4 * a * e)),
}


def compare(setup: Setup) -> None:
    rows = []
    for row in setup.finish([setup.build / "bin/bench_solvers", setup.threads])["rows"]:
        own, built_in = row["seconds"]
        setup.expect(math.isclose(*row["answers"], rel_tol=1e-4), f"{row['job']} disagree")
        rows.append([row["job"], str(row["features"]), f"{own:.3g}", f"{own / built_in:.2f}"])
    header = ["Call; algorithm", "Features", "Seconds", "Over the algorithm's"]
    print_table("Solvers on 10,000 rows", header, rows)


def _draw(law: Law, size: int, given: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    z, (e, f) = random.normal(size=(size, given)), random.normal(size=(2, size))
    return np.column_stack([*law(z, z.sum(axis=1) / given**0.5, e, f, size**-0.5), z])


def _ours(setup: Setup, table: Array, *flags: object) -> Report:
    np.savetxt(setup.scratch / "kci.csv", table, delimiter=",")
    given = ",".join(str(j + 1) for j in range(2, table.shape[1]))
    command = [setup.build / "bin/mercer", "kci", setup.scratch / "kci.csv", "--x", 1, "--y", 2]
    return setup.finish([*command, "--given", given, "--json", "--threads", setup.threads, *flags])


def _peer(table: Array) -> float:
    return float(KCI_CInd().compute_pvalue(table[:, :1], table[:, 1:2], table[:, 2:])[0])


def _rejections(setup: Setup, laws: dict[str, Law], size: int, given: int, draws: int) -> str:
    """The share of all the laws' draws that each side rejects at 5%."""
    tables = [_draw(law, size, given, seed) for law in laws.values() for seed in range(draws)]
    ours = np.mean([_ours(setup, table)["p_value"] < 0.05 for table in tables])
    return f"{ours:.3f} / {np.mean([_peer(table) < 0.05 for table in tables]):.3f}"


def conditional_independence(setup: Setup) -> None:
    rows = []
    for given in (1, 3, 5):
        table = _draw(INDEPENDENT["linear"], 2000, given, 0)
        ours, peer = _ours(setup, table)["test_seconds"], best_time(partial(_peer, table))[0]
        large = _ours(setup, _draw(INDEPENDENT["linear"], 100_000, given, 0), "--memory", "1G")
        shares = [_rejections(setup, laws, 400, given, 60) for laws in (INDEPENDENT, DEPENDENT)]
        times = [f"{ours:.3g}", f"{peer / ours:.0f}", f"{large['test_seconds']:.3g}"]
        rows.append([str(given), *shares, *times, f"{large['peak_mb']:.0f}"])
    header = ["Columns of z", "Level, Mercer / peer", "Power, Mercer / peer", "Seconds, 2,000 rows"]
    print_table("kci", [*header, "Ratio", "Seconds, 100,000 rows", "Peak MB"], rows)
