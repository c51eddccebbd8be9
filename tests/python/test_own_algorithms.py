"""Grams, the solvers, users' learners and their models."""

import json
import pickle
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse.linalg
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import mercer

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = np.sin(X[:, 0]) + 0.1 * RNG.normal(size=120)
K = rbf_kernel(X, gamma=0.5)


def command(*arguments):
    if not shutil.which("mercer"):
        pytest.skip("the command is not built")
    done = subprocess.run(
        ["mercer", *map(str, arguments)], capture_output=True, text=True, check=True
    )
    assert "converge" not in done.stderr
    return done.stdout


def ridge(gram, y, point):
    return gram.expand(mercer.factorize(gram, point["alpha"]).solve(y))


def test_a_gram_acts_as_its_matrix():
    gram, other = mercer.Gram("rbf(gamma=0.5)", X), mercer.Gram("laplacian(gamma=1)", X)
    L, H = laplacian_kernel(X, gamma=1), np.eye(120) - 1 / 120
    assert_allclose(gram @ Y, K @ Y)
    assert_allclose(X.T @ gram, X.T @ K)
    assert_allclose(gram.block([0, -1], Y > 0), K[[0, -1]][:, Y > 0])
    assert_allclose([gram[2, 3], *gram[4]], [K[2, 3], *K[4]])
    assert_allclose((np.float64(2) * gram + other / 2).matrix(), 2 * K + L / 2)
    assert_allclose(mercer.hadamard(gram.centred(), other).matrix(), H @ K @ H * L, atol=1e-14)
    assert_allclose(sum([gram, other]).scaled(Y).subset([3, 1]).diagonal(), 2 * Y[[3, 1]] ** 2)
    assert_allclose(gram.gradient(Y, Y), [Y @ (K * np.log(K) / 0.5) @ Y])
    assert_allclose(scipy.sparse.linalg.eigsh(gram, 3)[0], np.linalg.eigvalsh(K)[-3:])
    with pytest.raises(ValueError, match="119 rows"):
        gram @ Y[1:]


def test_the_solvers_agree_with_scipy():
    gram, A = mercer.Gram("rbf(gamma=0.5)", X), K + 0.1 * np.eye(120)
    factor = mercer.factorize(gram, 0.1)
    assert_allclose(factor.solve(Y), np.linalg.solve(A, Y))
    assert_allclose(factor.log_determinant(), np.linalg.slogdet(A)[1])
    assert_allclose(factor.inverse_diagonal(), np.diag(np.linalg.inv(A)))
    assert_allclose(mercer.eigenpairs(gram, 4).values, np.linalg.eigvalsh(K)[:-5:-1])
    low = mercer.pivoted_cholesky(gram, error=0.01)
    assert_allclose(low.error, 1 - np.sum(low.factor**2) / 120)

    fit = mercer.solve_qp(gram, linear=-Y, lower=0, upper=np.full(120, 2), tolerance=1e-8)
    peer = scipy.optimize.minimize(
        lambda b: (b @ K @ b / 2 - b @ Y, K @ b - Y),
        np.zeros(120),
        jac=True,
        bounds=[(0, 2)] * 120,
        tol=1e-14,
    )
    assert_allclose(fit.summary.objective, peer.fun, rtol=1e-7)
    with pytest.raises(ValueError, match="no solution is feasible"):
        mercer.solve_qp(gram, lower=0, upper=1, sum=-1)
    with pytest.raises(TypeError, match="precomputed"):
        mercer.factorize(K, 1)


def test_a_learner_is_tuned_as_an_estimator_is():
    grid = {"gamma": [0.01, 0.1, 1], "alpha": [1e-4, 0.01, 1]}
    own = mercer.tune(ridge, X, Y, grid, kernel="rbf", outer_folds=3)
    built_in = mercer.tune(mercer.KernelRidge(kernel="rbf"), X, Y, grid, outer_folds=3)
    assert own.best_params == built_in.best_params
    assert_allclose(own.outer_scores, built_in.outer_scores, rtol=1e-6)
    assert_allclose(own.best_estimator.predict(X), built_in.best_estimator.predict(X), atol=1e-6)

    with pytest.raises(ValueError, match="gama"):
        mercer.tune(ridge, X, Y, {"alpha": [1], "gama": [1]})
    with pytest.raises(KeyError, match="alpha"):
        mercer.tune(ridge, X, Y)
    with pytest.raises(TypeError, match="taken for classes"):
        mercer.tune(ridge, X, (Y > 0).astype(int), {"alpha": [1]})
    with pytest.warns(UserWarning, match="could not be fitted"):
        assert mercer.tune(ridge, X, Y, {"alpha": [-1, 0.1, 100]}).best_params == {"alpha": 0.1}


def test_a_classifier_keeps_its_words_and_columns_in_a_file(tmp_path):
    frame, words = pd.DataFrame(X, columns=list("abc")), np.where(Y > 0, "up", "down")
    kept = []

    def least_squares(gram, y, point):
        kept.append(gram)
        alpha = mercer.factorize(gram, point["noise"]).solve(np.where(y == "up", 1, -1))
        return gram.expand(alpha, classes=y, name="least squares")

    result = mercer.tune(least_squares, frame, words, {"noise": [1e-9, 0.3, 1e9]}, metric="auc")
    assert result.best_score > 0.95
    assert kept[0].matrix().shape == (96, 96)  # it outlives the search
    mercer.save(result.best_estimator, tmp_path / "own.mercer")
    for model in (
        mercer.load(tmp_path / "own.mercer"),
        pickle.loads(pickle.dumps(result.best_estimator)),
    ):
        assert model.algorithm_ == "least squares"
        assert not model.summary_.converged
        assert list(model.feature_names_in_) == list("abc")
        assert model.score(frame, words) > 0.9
        assert np.array_equal(model.decision_function(frame) > 0, model.predict(frame) == "up")
    info = json.loads(command("info", tmp_path / "own.mercer", "--json"))
    assert (info["converged"], info["stop_reason"]) == (False, "unchecked")


@pytest.mark.parametrize(
    ("example", "name", "features"),
    [
        ("quantile_regression", "quantile", 1),
        ("data_description", "svdd", 2),
        ("fisher_discriminant", "fisher", 2),
    ],
)
def test_an_example_is_used_from_the_command_and_python(example, name, features, tmp_path):
    if not shutil.which(f"example_{example}"):
        pytest.skip("the examples are not built")
    subprocess.run([f"example_{example}"], cwd=tmp_path, check=True)
    path, rows = tmp_path / f"{name}.mercer", X[:, :features] / 2
    np.save(tmp_path / "rows.npy", rows)
    predictions = mercer.load(path).predict(rows)
    assert len(set(predictions)) > 1
    assert_allclose(
        np.array(command("predict", path, tmp_path / "rows.npy").split()[1:], float), predictions
    )
    assert json.loads(command("info", path, "--json"))["algorithm"] == name


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "examples/own/quantile_regression.py"))


def test_kci_is_the_same_from_the_command(tmp_path):
    frame = pd.DataFrame({"rain": X[:, 0], "umbrellas": X[:, 0] + X[:, 1] / 2, "puddles": 5 * Y})
    frame.loc[7, "rain"] = np.nan
    frame.to_csv(tmp_path / "days.csv", index=False)
    with pytest.warns(UserWarning, match="1 rows have a NaN"):
        result = mercer.kci(frame["umbrellas"], frame["puddles"], frame[["rain"]])
    assert result.p_value > 0.05 > 1e-6 > mercer.kci(frame["umbrellas"], frame["puddles"]).p_value
    flags = ["--x", "Umbrellas", "--y", "3", "--given", "rain", "--json"]
    report = json.loads(command("kci", tmp_path / "days.csv", *flags))
    assert report["samples"] == 119
    assert_allclose([report["statistic"], report["p_value"]], [result.statistic, result.p_value])
