"""The mid-sized sets in the forms in which users store data."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import datasets
from datasets import Array, Data

FORMS = ("sparse", "rounded", "standardised", "table")

# The one-hot columns come last. These are the numbers of levels of their categories.
LEVELS = {
    "a9a8k": [5, 8, 5, 16, 5, 7, 14, 6, 5, 2, 2, 2, 5, 41],
    "splice": [4] * 60,
    "table": [10] * 40,
}


@dataclass(frozen=True)
class Stored:
    """The command's arguments for the training and the test part."""

    train: list[object]
    test: list[object]


def _standardised(x: Array, like: Array) -> Array:
    deviations = like.std(axis=0)
    result: Array = (x - like.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    return result


def _frame(x: Array, levels: list[int]) -> pd.DataFrame:
    """The numbers, and then a column of words for each category."""
    first = x.shape[1] - sum(levels)
    columns = {f"number_{j}": x[:, j] for j in range(first)}
    for count in levels:
        block = x[:, first : first + count]
        words = np.char.add("level_", block.argmax(axis=1).astype(str))
        columns[f"category_{first}"] = np.where(block.any(axis=1), words, "other")
        first += count
    return pd.DataFrame(columns)


def matrices(folder: Path, name: str, form: str) -> Data:
    """What the kernel sees of a set in that form, for a peer."""
    data = datasets.load(folder, name)
    x, x_test = data.x, data.x_test
    if form == "rounded":
        x, x_test = x.round(4), x_test.round(4)
    elif form == "standardised":
        x, x_test = _standardised(x, x), _standardised(x_test, x)
    elif form == "table":
        frame = _frame(np.vstack([x, x_test]), LEVELS.get(name, []))
        encoded = pd.get_dummies(frame, dtype=float)
        both = encoded.to_numpy(copy=True)
        are_numbers = encoded.columns.isin(frame.columns)
        both[:, are_numbers] = _standardised(both[:, are_numbers], both[: len(x), are_numbers])
        x, x_test = np.split(np.ascontiguousarray(both), [len(x)])
    return Data(x, data.y, x_test, data.y_test)


def files(folder: Path, name: str, form: str, scratch: Path) -> Stored:
    """Writes a set in that form: LIBSVM's, a CSV file of numbers, an array, or a raw table."""
    if form == "sparse":
        train, test = datasets.libsvm_files(folder, name, scratch)
        return Stored([train, "--scale", "none"], [test])
    suffix = "npy" if form == "standardised" else "csv"
    train, test, labels = (scratch / f"{name}-{form}-{part}.{suffix}" for part in ("x", "t", "y"))
    if not test.exists():
        data = datasets.load(folder, name) if form == "table" else matrices(folder, name, form)
        for path, x, y in ((train, data.x, data.y), (test, data.x_test, data.y_test)):
            if form == "standardised":
                np.save(labels, data.y)
                np.save(path, x)
            else:
                frame = _frame(x, LEVELS.get(name, []) if form == "table" else [])
                frame.assign(label=y.astype(int)).to_csv(path, index=False)
    flags = ["--scale", "standard" if form == "table" else "none"]
    return Stored([train, *flags, *(["--targets", labels] if suffix == "npy" else [])], [test])
