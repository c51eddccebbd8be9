"""Fits and applies one peer's C-SVC on one set, and prints the times and labels as JSON."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np

import stored
from harness import all_times


def main(
    peer: str,
    folder: str,
    name: str,
    form: str,
    c: str,
    gamma: str,
    cache: str,
    threads: str,
    repeats: str,
) -> None:
    data = stored.matrices(Path(folder), name, form)
    dtype = np.float32 if peer == "onedal-float" else np.float64
    x, x_test = data.x.astype(dtype, copy=False), data.x_test.astype(dtype, copy=False)
    options = {"C": float(c), "gamma": float(gamma), "cache_size": float(cache), "tol": 1e-3}
    if peer == "scikit-learn":
        from sklearn.svm import SVC

        model = SVC(**options)
    elif peer == "thundersvm":
        from thundersvm import SVC as ThunderSvc

        options["max_mem_size"] = int(options.pop("cache_size"))
        model = ThunderSvc(**options, n_jobs=int(threads))
    else:
        from sklearnex.svm import SVC as OneDalSvc

        model = OneDalSvc(**options)
        model.n_jobs = int(threads)
    fits, _ = all_times(lambda: model.fit(x, data.y), int(repeats))
    predictions, labels = all_times(lambda: model.predict(x_test), int(repeats))
    report = {"fit": min(fits), "predict": min(predictions), "labels": labels.tolist()}
    json.dump(report | {"accuracy": float(np.mean(labels == data.y_test))}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
