"""Gaussian processes with neighbours, on classes and counts, and a point at a time."""

import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import gaussian_process as theirs
from sklearn.base import is_classifier
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel
from sklearn.model_selection import cross_val_score

import mercer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(240, 2))
SIGNAL = np.sin(2 * X[:, 0]) + X[:, 1] / 2
Y = SIGNAL + 0.3 * RANDOM.normal(size=240)
WORDS = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.5, 0.5])]
COUNTS = RANDOM.poisson(np.exp(SIGNAL))


def command(folder, *arguments):
    done = subprocess.run(
        ["mercer", *map(str, arguments), "--json"], cwd=folder, capture_output=True, check=False
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("y", [Y > 0, WORDS])
@pytest.mark.parametrize(
    "kernel",
    [None, 9.0 * RBF([0.7, 2.0]), 300.0 * Matern(2.0) + WhiteKernel(0.5), DotProduct() ** 2],
)
def test_the_classifier_is_scikit_learns_at_fixed_parameters(kernel, y):
    ours, peer = (
        module.GaussianProcessClassifier(kernel, optimizer=None).fit(X[:120], y[:120])
        for module in (mercer, theirs)
    )
    assert_allclose(ours.log_marginal_likelihood(), peer.log_marginal_likelihood(), rtol=1e-6)
    assert_allclose(ours.predict_proba(X[120:]), peer.predict_proba(X[120:]), atol=1e-5)
    assert_array_equal(ours.predict(X[120:]), peer.predict(X[120:]))
    if kernel is not None:
        theta, with_gradient = kernel.theta - 0.3, y.dtype == bool
        found, expected = (
            own.log_marginal_likelihood(theta, with_gradient) for own in (ours, peer)
        )
        assert_allclose(
            np.hstack([*found] if with_gradient else [found]),
            np.hstack([*expected] if with_gradient else [expected]),
            atol=1e-4,
        )


@pytest.mark.parametrize("strategy", ["one_vs_rest", "one_vs_one"])
def test_the_classifier_learns_what_scikit_learn_does(strategy):
    ours, peer = (
        module.GaussianProcessClassifier(1.0 * RBF([1.0, 1.0]), multi_class=strategy).fit(X, WORDS)
        for module in (mercer, theirs)
    )
    assert ours.log_marginal_likelihood_value_ > peer.log_marginal_likelihood_value_ - 0.01
    assert np.mean(pickle.loads(pickle.dumps(ours)).predict(X) == peer.predict(X)) > 0.98


@pytest.mark.parametrize(
    ("y", "options", "flags"),
    [
        (Y, {"neighbours": 10}, ["--neighbours", 10]),
        (COUNTS, {"likelihood": "poisson"}, ["--likelihood", "poisson"]),
        (WORDS, {}, []),
        (WORDS, {"rank": 20}, ["--rank", 20]),
        ((Y > 0).astype(int), {"likelihood": "bernoulli"}, []),
    ],
)
def test_the_command_gives_the_same_model(tmp_path, y, options, flags):
    frame = pd.DataFrame(X, columns=["a", "b"])
    frame.assign(y=y).to_csv(tmp_path / "d.csv", index=False)
    report = command(tmp_path, "train", "d.csv", "-o", "m", "--algorithm", "gp", *flags)
    fitted = mercer.GaussianProcess(**options).fit(frame, y)
    mercer.save(fitted, tmp_path / "saved")
    assert report["converged"]
    assert is_classifier(fitted) == (report["task"] == "classes")
    call = "predict_proba" if is_classifier(fitted) else "predict"
    copies = (
        mercer.load(tmp_path / "m"),
        mercer.load(tmp_path / "saved"),
        pickle.loads(pickle.dumps(fitted)),
    )
    for own in copies:
        assert_allclose(
            getattr(own, call)(frame), getattr(fitted, call)(frame), rtol=1e-4, atol=1e-4
        )
        assert own.score(frame, y) > 0.4
    command(tmp_path, "plot", "m", "d.csv", "-o", "f.svg")
    assert ("deviation of a new" in (tmp_path / "f.svg").read_text()) != is_classifier(fitted)


def test_the_command_leaves_out_deviations_and_names_a_bad_count(tmp_path):
    table = pd.DataFrame({"a": X[:, 0], "y": COUNTS})
    table.to_csv(tmp_path / "d.csv", index=False)
    flags = ["train", "d.csv", "-o", "m", "--algorithm", "gp"]
    assert command(tmp_path, *flags)["likelihood"] == "gaussian"
    whole, quick = (command(tmp_path, "predict", "m", "d.csv", *own) for own in ([], ["--no-sd"]))
    assert whole["prediction"] == quick["prediction"]
    assert whole.keys() - quick.keys() == {"sd", "nll", "coverage", "variance_seconds"}
    table.loc[6, "y"] = -2
    table.to_csv(tmp_path / "d.csv", index=False)
    assert "row 7 is -2" in command(tmp_path, *flags, "--likelihood", "poisson")["error"]


def test_counts_have_intervals_and_gradients():
    model = mercer.GaussianProcess(likelihood="poisson").fit(X, COUNTS)
    lower, upper = model.predict_interval(X, 0.9)
    assert lower.min() == 0 and np.mean((lower <= COUNTS) & (upper >= COUNTS)) > 0.9
    step = np.array([1e-5, 0])
    slopes = (model.predict(X + step) - model.predict(X - step)) / 2e-5
    assert_allclose(model.predict_gradient(X)[:, 0], slopes, atol=1e-5)


def test_a_classifier_is_scored_and_tuned_as_one():
    estimator = mercer.GaussianProcess(likelihood="bernoulli")
    assert cross_val_score(estimator, X, Y > 0, cv=3, scoring="neg_log_loss").mean() > -0.4
    assert mercer.tune(estimator, X, Y > 0, folds=3).best_score > 0.8


def test_partial_fit_is_a_refit_at_the_same_parameters():
    model = mercer.GaussianProcess().partial_fit(X[:100], Y[:100])
    for row in range(100, 240, 7):
        model.partial_fit(X[row : row + 7], Y[row : row + 7])
    refit = mercer.GaussianProcess(model.kernel_, noise=model.noise_, fixed="all").fit(X, Y)
    assert_allclose(model.predict(X, return_std=True), refit.predict(X, return_std=True), atol=1e-8)


def test_an_older_file_says_that_it_lacks_its_targets():
    model = mercer.load(Path(__file__).parents[1] / "io/format1/gp.mercer")
    samples = model._model.basis(0)
    with pytest.raises(ValueError, match="older file"):
        model._process.updated(samples, np.zeros((samples.size, 1)), [], model._control())
