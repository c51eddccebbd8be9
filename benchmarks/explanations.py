"""Shapley values beside shap's KernelExplainer, and beside the cost of predicting."""

from __future__ import annotations

import json
import sys
import time

import numpy as np

from harness import Report, Setup, all_times, best_time, print_table
from table_peers import read

BACKGROUND = 50
PREDICTED_ROWS = 3000
TABLES = ["ames", "churn_telco", "concrete", "credit_german", "abalone"]


def _machine(library: str) -> Report:
    """One row of an SVR on 2,000 samples of 20 features."""
    random = np.random.default_rng(0)
    x = random.normal(size=(2001, 20))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3:].sum(axis=1) / 4
    row, x, y = x[:1], x[1:], y[1:]
    if library == "mercer":
        import mercer

        model = mercer.SVR().fit(x, y)
        times, found = all_times(lambda: mercer.shapley_values(model, row, x[:BACKGROUND]).values)
    else:
        import shap
        from sklearn.svm import SVR

        explainer = shap.KernelExplainer(SVR().fit(x, y).predict, x[:BACKGROUND])
        times, found = all_times(lambda: explainer.shap_values(row, silent=True, l1_reg=False), 1)
    return {"seconds": min(times), "first_seconds": times[0], "values": found[0].tolist()}


def _table(training: str, test: str) -> Report:
    """The median over some rows of the test file, for the automatic model."""
    import mercer

    train, rows = read(training), read(test).iloc[:, :-1]
    X, y = train.iloc[:, :-1], train.iloc[:, -1]
    model = (mercer.AutoRegressor if y.dtype.kind in "fi" else mercer.AutoClassifier)().fit(X, y)
    background = X.sample(BACKGROUND, random_state=0)
    times, errors = [], []
    for i in range(9):
        start = time.perf_counter()
        found = mercer.shapley_values(model, rows[i : i + 1], background)
        times.append(time.perf_counter() - start)
        errors.append(np.linalg.norm(found.error) / np.linalg.norm(found.values))
    many = X.sample(PREDICTED_ROWS, replace=True, random_state=0)
    return {
        "seconds": np.median(times),
        "first_seconds": times[0],
        "predict_seconds": best_time(lambda: model.predict(many))[0],
        "error": np.median(errors),
    }


def compare(setup: Setup) -> None:
    def job(*arguments: object) -> Report:
        command = setup.peer_command("explanations.py", *arguments)
        return setup.finish(command, PYTHONPATH=str(setup.build / "python"))

    ours, peer = job("mercer"), job("shap")
    difference = np.abs(np.subtract(ours["values"], peer["values"])).max()
    setup.expect(difference < 0.02, f"Shapley values differ from shap's by {difference}")
    figures = [f"{own:.3g}" for own in (ours["seconds"], ours["first_seconds"], peer["seconds"])]
    print_table(
        "Shapley values of one row of an SVR",
        ["Mercer, seconds", "First call", "KernelExplainer", "Ratio", "Largest difference"],
        [[*figures, f"{peer['seconds'] / ours['seconds']:.0f}", f"{difference:.2g}"]],
    )
    rows = []
    for name in filter(setup.wants, TABLES):
        found = job(*(next(setup.data.glob(f"tables/{name}{part}.csv*")) for part in ("", ".t")))
        times = [f"{found[key]:.3g}" for key in ("seconds", "first_seconds", "predict_seconds")]
        ratio = found["seconds"] / found["predict_seconds"]
        rows.append([name, *times, f"{ratio:.2f}", f"{found['error']:.1%}"])
    print_table(
        "Shapley values of one row of the automatic model",
        ["Set", "Seconds", "First call", f"Predicting {PREDICTED_ROWS:,} rows", "Ratio", "Error"],
        rows,
    )


if __name__ == "__main__":
    print(json.dumps(_machine(sys.argv[1]) if len(sys.argv) == 2 else _table(*sys.argv[1:])))
