"""The automatic model beside gradient boosting, on raw tables and with no flags."""

from __future__ import annotations

from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from harness import Report, Setup, print_table
from table_peers import read

CLASSES = ["adult", "credit_german", "churn_telco", "sick", "phoneme", "diabetes_pima"]
CLASSES += ["eucalyptus", "soybean", "vehicle"]
QUANTITIES = ["california_housing", "ames", "diamonds", "wages_cps1988", "concrete", "abalone"]


def _command(setup: Setup, *arguments: object) -> Report:
    """One run, in a new process."""
    flags = ("--json", "--quiet", "--threads", setup.threads)
    return setup.finish([setup.build / "bin/mercer", *arguments, *flags])


def _peer(setup: Setup, *arguments: object) -> Report:
    return setup.finish(setup.peer_command("table_peers.py", *arguments))


def _split(setup: Setup, table: pd.DataFrame, size: int) -> tuple[Path, Path]:
    paths = setup.scratch / "train.csv", setup.scratch / "test.csv"
    table[:size].to_csv(paths[0], index=False)
    table[size:].to_csv(paths[1], index=False)
    return paths


def _files(setup: Setup, name: str, seed: int | None) -> tuple[Path, Path]:
    """The set's own two parts, or with a seed, its rows dealt out anew in the same numbers."""
    train, test = (next(setup.data.glob(f"tables/{name}{part}.csv*")) for part in ("", ".t"))
    if seed is None:
        return train, test
    parts = read(str(train)), read(str(test))
    return _split(setup, pd.concat(parts).sample(frac=1, random_state=seed), len(parts[0]))


def _ours(setup: Setup, train: Path, test: Path, *flags: object) -> Report:
    model = setup.scratch / "model"
    fit = _command(setup, "train", train, "-o", model, *flags)
    metric = "log_loss" if fit["task"] == "classes" else "rmse"
    scores = _command(setup, "predict", model, test, "--metric", metric)
    held_out = fit["held_out"][metric] / scores[metric]
    return fit | {"loss": scores[metric], "coverage": scores.get("coverage"), "held": held_out}


def _least_coverage(setup: Setup, test: Path) -> float:
    """Of the 90% intervals of the last model, over the fifths of the rows by their prediction."""
    found = _command(setup, "predict", setup.scratch / "model", test, "--interval", 0.9)
    truth = read(str(test)).iloc[:, -1].to_numpy()
    is_held = (truth >= found["lower"]) & (truth <= found["upper"])
    fifths = np.array_split(np.argsort(found["prediction"]), 5)
    return float(min(is_held[rows].mean() for rows in fifths))


def compare(setup: Setup, seed: int | None = None) -> None:
    rows, ratios = [], {}
    for name in filter(setup.wants, CLASSES + QUANTITIES):
        train, test = _files(setup, name, seed)
        ours = _ours(setup, train, test)
        setup.expect(ours["converged"], f"{name}: the fit did not converge")
        peer, light = (_peer(setup, library, train, test) for library in ("catboost", "lightgbm"))
        own = ours["loss"] / peer["loss"], light["loss"] / peer["loss"]
        ratios[name] = (*own, ours["fit_seconds"] / peer["seconds"], ours["held"])
        coverages = ""
        if ours["coverage"]:
            coverages = f"{ours['coverage']:.3f}; {_least_coverage(setup, test):.2f}"
        figures = [f"{ratio:.2f}" for ratio in ratios[name]]
        rows.append([f"`{name}`", f"{peer['loss']:.5g}", *figures, f"{peer['seconds']:.1f}"])
        rows[-1].append(coverages)
    for title, names in (("classes", CLASSES), ("quantities", QUANTITIES), ("all", list(ratios))):
        if chosen := [ratios[name] for name in names if name in ratios]:
            means = [f"{geometric_mean(column):.3f}" for column in zip(*chosen, strict=True)]
            rows.append([f"Geometric mean, {title}", "", *means, "", ""])
    header = ["Set", "CatBoost's loss", "Mercer's over it", "LightGBM's", "Mercer's time over it"]
    header += ["`held_out` over the test loss", "CatBoost's seconds", "Coverage"]
    print_table("Tables", header, rows)


def reshuffled(setup: Setup) -> None:
    compare(setup, seed=2027)


def _generated(size: int) -> pd.DataFrame:
    """17 columns, of which five matter, and a noise of 0.3."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"x{j}": random.normal(0, 10 ** (j % 3), size) for j in range(12)})
    table = table.round(3).assign(
        count=random.integers(0, 1000, size),
        region=random.choice(["north", "south", "east", "west"], size),
        kind=random.choice([f"kind{k}" for k in range(8)], size),
        flag=random.choice(["yes", "no"], size),
    )
    signal = np.sin(table.x0) * table.x3 + (table.region == "north") + table.x1.abs() / 10
    return table.assign(y=(signal + table["count"] / 1000 + random.normal(0, 0.3, size)).round(4))


def large(setup: Setup) -> None:
    diamonds = read(str(next(setup.data.glob("tables/diamonds.all.csv*"))))
    jobs = {
        "`diamonds.all`": (diamonds.sample(frac=1, random_state=0), 45_000, ()),
        "Generated, `--memory 2G`": (_generated(1_010_000), 1_000_000, ("--memory", "2G")),
    }
    rows = []
    for name, (table, size, flags) in jobs.items():
        train, test = _split(setup, table, size)
        ours, peer = _ours(setup, train, test, *flags), _peer(setup, "catboost", train, test)
        rows.append([name, f"{size:,}", f"{ours['fit_seconds']:.3g} / {peer['seconds']:.3g}"])
        rows[-1] += [f"{ours['loss']:.4g} / {peer['loss']:.4g}", f"{ours['coverage']:.3f}"]
        rows[-1].append(f"{ours['peak_mb']:.0f}")
    header = ["Set", "Rows", "Seconds, Mercer / CatBoost", "RMSE", "Coverage", "Peak MB"]
    print_table("Large tables", header, rows)

    brief = ("--algorithm", "ridge", "--rank", 2, "-o", setup.scratch / "model")
    ours = setup.mercer("read_seconds", "train", train, *brief)
    polars = min(_peer(setup, "polars", train)["seconds"] for _ in range(3))
    figures = [ours["read_seconds"], polars, ours["read_seconds"] / polars]
    row = [*(f"{figure:.2f}" for figure in figures), f"{ours['peak_mb']:.0f}"]
    header = ["Seconds to read and encode", "polars, to read", "Mercer's over it", "Peak MB"]
    print_table(f"A CSV file of {train.stat().st_size / 2**20:.0f} MB", header, [row])
