"""Gram matrices, sums of kernels, strings and a user's own kernel."""

from __future__ import annotations

import datasets
from harness import Setup, print_table


def compare(setup: Setup) -> None:
    gram, own = (
        [setup.build / f"bin/bench_{name}", setup.threads] for name in ("gram", "own_kernels")
    )
    letter, _ = datasets.libsvm_files(setup.data, "letter", setup.scratch)
    ours = setup.finish([*gram, letter, 1])
    peer = setup.peer("gram", setup.data)
    setup.expect(abs(ours["sum"] / peer["sum"] - 1) < 1e-9, "the Gram matrices differ")

    sums = setup.finish(gram)
    splice = setup.finish([*own, setup.data / "splice.data"])
    mine = setup.finish(own)
    agrees = abs(mine["objective"] / mine["built_in"] - 1) < 1e-4
    setup.expect(mine["converged"] and agrees, "a user's kernel misses the optimum")

    rows = [
        [
            "Whole RBF Gram matrix of `letter`",
            f"{ours['seconds']:.3g}",
            f"{peer['seconds'] / ours['seconds']:.1f} times as fast as `rbf_kernel`",
        ],
        [
            "`rbf + 0.1*polynomial` times a vector, 8,000 x 100",
            f"{sums['sum']:.3g}",
            f"{sums['sum'] / sums['rbf']:.2f} times the cost of `rbf`",
        ],
        [
            "5-fold SVM on `splice.data`, weighted degree 8",
            f"{splice['seconds']:.3g}",
            f"{splice['accuracy']:.1%} normalised, {splice['unnormalized']:.1%} not",
        ],
        [
            "SVM on 50,000 samples, a lambda as kernel, 160 MB budget",
            f"{mine['seconds']:.3g}",
            f"peak {mine['peak_mb']:.0f} MB",
        ],
    ]
    print_table("Kernels", ["Job", "Seconds", "Result"], rows)
    formulas(setup)


def narrow(setup: Setup) -> None:
    """Each ratio is to the same product under a wide kernel, which needs every entry."""
    report = setup.finish([setup.build / "bin/bench_narrow", setup.threads])
    rows = [
        [features, f"{wide:.3g}", *(f"{wide / own:.1f}" for own in others)]
        for features, (wide, *others) in report["rows"].items()
    ]
    header = ["Features", "Every entry, seconds", "1% over 1e-12", "0.1%", "0.01%"]
    print_table("Products under a narrow kernel", header, rows)


def formulas(setup: Setup) -> None:
    """Formulas beside built-in kernels and lambdas, and gradients beside predictions."""
    rows = []
    for row in setup.finish([setup.build / "bin/bench_formulas", setup.threads])["rows"]:
        ours, theirs = row["seconds"]
        result = (
            f"{theirs / ours:.1f} times as fast as a lambda"
            if row["peer"] == "a lambda"
            else f"{ours / theirs:.2f} times the cost of {row['peer']}"
        )
        rows.append([row["job"], str(row["features"]), f"{ours:.3g}", result])
    print_table("Formulas", ["Job", "Features", "Seconds", "Result"], rows)
