"""Gradient boosting at its defaults, and polars's reader, each in a process of its own."""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import numpy as np
import pandas as pd


def read(path: str) -> Any:
    """Only an empty cell is missing."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def boost(library: str, training: str, test: str) -> dict[str, float]:
    train = read(training)
    size, table = len(train), pd.concat([train, read(test)], ignore_index=True)
    X, y = table.iloc[:, :-1].copy(), table.iloc[:, -1].to_numpy()
    words = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    is_classes = y.dtype == object
    X[words] = X[words].fillna("").astype(object if library == "catboost" else "category")
    if library == "catboost":
        import catboost

        if is_classes and len(set(y)) > 10:  # its own encoding then takes many minutes
            X, words = pd.get_dummies(X), []
        kind = catboost.CatBoostClassifier if is_classes else catboost.CatBoostRegressor
        model = kind(verbose=0, allow_writing_files=False, cat_features=words)
    else:
        import lightgbm

        model = (lightgbm.LGBMClassifier if is_classes else lightgbm.LGBMRegressor)(verbose=-1)
    start = time.perf_counter()
    model.fit(X[:size], y[:size])
    seconds = time.perf_counter() - start
    if not is_classes:
        return {"seconds": seconds, "loss": np.std(model.predict(X[size:]) - y[size:], mean=0)}
    of_truth = (model.predict_proba(X[size:]) * (y[size:, None] == model.classes_)).sum(axis=1)
    return {"seconds": seconds, "loss": -np.log(np.maximum(of_truth, 1e-6)).mean()}


def parse(path: str) -> dict[str, float]:
    import polars

    start = time.perf_counter()
    polars.read_csv(path)
    return {"seconds": time.perf_counter() - start}


if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    print(json.dumps(parse(*paths) if job == "polars" else boost(job, *paths)))
