"""Finds the benchmark's data sets and gives each side the form it reads."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_svmlight_files, make_friedman1

import fashion

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Data:
    """A data set in memory. The samples are arrays, or CSR matrices where they are wide."""

    x: Any
    y: Array
    x_test: Any
    y_test: Array


def _find(folder: Path, stem: str) -> Path:
    for suffix in ("", ".gz", ".bz2"):
        if (folder / (stem + suffix)).is_file():
            return folder / (stem + suffix)
    raise FileNotFoundError(f"no {stem}, {stem}.gz or {stem}.bz2 in {folder}")


def _split(x: Array, y: Array, rows: int) -> Data:
    """A seeded draw of `rows` to train on, and the others to test on."""
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [rows])
    return Data(x[train], y[train], x[test], y[test])


def _splice(folder: Path) -> Data:
    """A column for each base at each position. An ambiguous base sets none."""
    lines = _find(folder, "splice.data").read_text().splitlines()
    fields = [line.replace(" ", "").split(",") for line in lines if line]
    bases = np.array([list(sequence) for _, _, sequence in fields])
    x = (bases[:, :, None] == np.array(list("ACGT"))).reshape(len(fields), -1)
    y = np.unique([label for label, _, _ in fields], return_inverse=True)[1]
    return _split(x.astype(np.float64), y.astype(np.float64), 3000)


def _table() -> Data:
    """50 normal columns, and 40 categories of 10 levels each, which all bear on a noisy label."""
    random = np.random.default_rng(1)
    numbers = random.normal(size=(12_000, 50))
    levels = np.eye(10)[random.integers(10, size=(12_000, 40))].reshape(12_000, 400)
    x = np.hstack([numbers, levels])
    score = x @ random.normal(size=450) + 5 * numbers[:, 0] * numbers[:, 1]
    y = score + random.normal(scale=3, size=12_000) > np.median(score)
    return _split(x, y.astype(np.float64), 10_000)


FASHION_ROWS = {"fashion": None, "fashion10k": 10_000, "fashion5k": 5000}
CONVERTED = {*FASHION_ROWS, "zip", "a9a8k", "splice", "table"}


def load(folder: Path, name: str) -> Data:
    """Reads the training and test parts of a set."""
    if name in FASHION_ROWS:
        return Data(*fashion.read("train", FASHION_ROWS[name]), *fashion.read("t10k", None))
    if name == "a9a8k":
        whole = load(folder, "a9a")
        return Data(whole.x[:8000], whole.y[:8000], whole.x_test, whole.y_test)
    if name == "splice":
        return _splice(folder)
    if name == "table":
        return _table()
    if name == "zip":
        train, test = (np.loadtxt(_find(folder, f"zip.{part}")) for part in ("train", "test"))
        return Data(train[:, 1:].copy(), train[:, 0], test[:, 1:].copy(), test[:, 0])
    paths = [str(_find(folder, stem)) for stem in (name, name + ".t")]
    x, y, x_test, y_test = load_svmlight_files(paths)
    if x.shape[1] <= 1000:
        return Data(x.toarray(), y, x_test.toarray(), y_test)
    for part in (x, x_test):  # the peers refuse 64-bit indices
        part.indices, part.indptr = part.indices.astype(np.int32), part.indptr.astype(np.int32)
    return Data(x, y, x_test, y_test)


def write_libsvm(path: Path, x: Array, y: Array) -> None:
    """Writes every value with the digits that read back exactly."""
    partial = path.with_suffix(".partial")
    with partial.open("w") as stream:
        for label, row in zip(y.tolist(), x, strict=True):
            cells = (f"{j}:{value!r}" for j, value in enumerate(row.tolist(), 1) if value)
            print(label, *cells, file=stream)
    partial.rename(path)


def libsvm_files(folder: Path, name: str, scratch: Path) -> tuple[Path, Path]:
    """The training and test files in LIBSVM format, converted into `scratch` if need be."""
    if name not in CONVERTED:
        return _find(folder, name), _find(folder, name + ".t")
    train, test = scratch / name, scratch / f"{name}.t"
    if not test.exists():
        data = load(folder, name)
        write_libsvm(train, data.x, data.y)
        write_libsvm(test, data.x_test, data.y_test)
    return train, test


def friedman(scratch: Path, rows: int) -> tuple[Path, Path, Path]:
    """Friedman #1 with 10 features and noise 1: .npy files of samples, targets and two classes."""
    x, y, c = (scratch / f"friedman-{rows}-{part}.npy" for part in "xyc")
    if not c.exists():
        samples, targets = make_friedman1(rows, 10, noise=1, random_state=rows)
        for path, array in ((x, samples), (y, targets), (c, 1.0 * (targets > np.median(targets)))):
            np.save(path, array)
    return x, y, c


def normal(scratch: Path, rows: int, features: int = 6) -> tuple[Path, Path]:
    """Normal features and a smooth target with noise 0.3: .npy files of both."""
    x, y = (scratch / f"normal-{rows}-{features}-{part}.npy" for part in "xy")
    if not y.exists():
        random = np.random.default_rng(rows)
        samples = random.normal(size=(rows, features))
        smooth = np.sin(samples[:, 0]) + samples[:, 1] * samples[:, 2] + np.tanh(samples[:, 3])
        np.save(x, samples)
        np.save(y, smooth + random.normal(scale=0.3, size=rows))
    return x, y
