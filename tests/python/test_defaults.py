"""Mercer's own estimators scale as the command does, and scikit-learn's namesakes do not."""

import json
import pickle
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import mercer

RANDOM = np.random.default_rng(0)
Y = np.arange(200) % 2
X = RANDOM.normal(size=(200, 2)) + np.outer(Y, [5, 0])
MOVED = X * [1e-3, 1e4] + [7, -1e6]  # the feature that matters is now the small one


def command(folder, name, first, second):
    for file, rows in (("a", first), ("b", second)):
        header = ",".join("uv"[: rows.shape[1]])
        np.savetxt(folder / file, rows, delimiter=",", header=header, comments="")
    line = ["mercer", name, "a", "b", "--json"]
    return json.loads(subprocess.run(line, cwd=folder, check=True, capture_output=True).stdout)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("mmd", MOVED[Y == 0], MOVED[Y == 1]), ("hsic", MOVED, 0.5 * Y[:, None] + 0.25)],
)
def test_the_tests_give_the_commands_result(name, first, second, tmp_path):
    found = getattr(mercer, name)(first, second)
    assert found.statistic == pytest.approx(command(tmp_path, name, first, second)["statistic"])
    assert found.p_value == 0.001
    assert getattr(mercer, name)(first, second, scale="none").p_value > 0.01


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_rounding_is_no_difference(scale):
    assert mercer.mmd(np.full(50, 0.3), np.full(50, 0.1 + 0.2), scale=scale).p_value > 0.5
    exact, rounded = (np.c_[X, np.full(200, zero)] for zero in (0, 0.1 + 0.2 - 0.3))
    assert mercer.mmd(exact, rounded, scale=scale).p_value > 0.5


def test_a_column_that_has_gone_half_blank_is_a_difference():
    gapped = X.copy()
    gapped[:100, 1] = np.nan
    assert mercer.mmd(X, gapped).p_value == 0.001
    assert mercer.mmd(gapped, gapped).p_value > 0.5
    assert mercer.hsic(gapped, Y).p_value == 0.001


def test_a_prediction_on_long_sequences_can_be_interrupted():
    model = mercer.SVC(kernel="normalize(subsequence(length=20))").fit(["a" * 30, "b" * 30], [0, 1])
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(["ab" * 50_000])  # which would take many minutes


@pytest.mark.parametrize(
    "estimator",
    [mercer.KernelKMeans(2), mercer.KernelSpectralClustering(2), mercer.KernelLogisticRegression()],
)
def test_own_estimators_do_not_depend_on_units_or_origin(estimator, tmp_path):
    plain = sklearn.clone(estimator).fit(X, Y).predict(X)
    model = sklearn.clone(estimator).fit(MOVED, Y)
    assert adjusted_rand_score(Y, plain) > 0.9
    mercer.save(model, tmp_path / "model")
    for copy in (model, pickle.loads(pickle.dumps(model)), mercer.load(tmp_path / "model")):
        assert adjusted_rand_score(copy.predict(MOVED), plain) == 1


def test_a_given_width_and_scikit_learns_namesakes_keep_the_features_units():
    assert mercer.KernelLogisticRegression(gamma=1e-8).fit(MOVED, Y).score(MOVED, Y) < 0.7
    assert_allclose(
        mercer.SVC(tol=1e-6).fit(MOVED, Y).decision_function(MOVED),
        svm.SVC(tol=1e-6).fit(MOVED, Y).decision_function(MOVED),
        atol=1e-2,
    )


def test_a_tuned_estimator_refits_to_the_same_model():
    best = mercer.tune(mercer.KernelLogisticRegression(), MOVED, Y, folds=3).best_estimator
    again = sklearn.clone(best).fit(MOVED, Y)
    assert best.score(MOVED, Y) > 0.95
    assert_allclose(again.predict_proba(MOVED), best.predict_proba(MOVED), atol=1e-3)


@pytest.mark.parametrize(
    "data",
    [
        make_moons(300, noise=0.05, random_state=0),
        make_circles(300, noise=0.05, factor=0.5, random_state=0),
    ],
)
def test_spectral_clustering_parts_moons_and_circles(data):
    rows, shapes = data
    assert adjusted_rand_score(shapes, mercer.KernelSpectralClustering(2).fit_predict(rows)) == 1


def test_ridges_intervals_take_their_size_from_the_targets():
    y = np.sin(X[:, 1]) + 0.1 * RANDOM.normal(size=200)
    deviations = [
        mercer.KernelRidge(alpha=0.03, kernel="rbf").fit(X, unit * y).predict(X, return_std=True)[1]
        for unit in (1, 1000)
    ]
    assert_allclose(deviations[1], 1000 * deviations[0], rtol=1e-4)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="a newer setting")
def test_sparse_results_follow_scikit_learns_setting():
    for interface, kind in (("sparray", scipy.sparse.sparray), ("spmatrix", scipy.sparse.spmatrix)):
        with sklearn.config_context(sparse_interface=interface):
            model = mercer.SVC(kernel="linear").fit(scipy.sparse.csr_array(X), Y)
            assert isinstance(model.support_vectors_, kind)
            assert isinstance(model.dual_coef_, kind) and isinstance(model.coef_, kind)


def test_more_threads_than_openblas_has_buffers_can_fit_at_once():
    rows = RANDOM.normal(size=(500, 3))

    def fit(_):
        return mercer.KernelPCA(100, kernel="rbf", threads=1).fit(rows).eigenvalues_

    with ThreadPoolExecutor(150) as pool:
        results = list(pool.map(fit, range(150)))
    assert_array_equal(results, [fit(0)] * 150)
