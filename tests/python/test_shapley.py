"""Shapley values against their definition, for each kind of estimator."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.pipeline import make_pipeline

import mercer

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(80, 4))
Y = np.sin(X[:, 0]) * X[:, 1] + X[:, 2] + 0.1 * RANDOM.normal(size=80)
CLASSES = np.digitize(Y, [-0.5, 0.5])


def enumerated(predict, rows, background):
    """For frames. The result is by row and column, and then as `predict` gives."""
    count = rows.shape[1]
    values = []
    for i in range(len(rows)):
        payoffs = {
            subset: np.mean(predict(background.assign(**rows.iloc[i][list(subset)])), axis=0)
            for size in range(count + 1)
            for subset in itertools.combinations(rows.columns, size)
        }
        values.append(
            [
                sum(
                    (payoff - payoffs[tuple(other for other in subset if other != column)])
                    / (count * math.comb(count - 1, len(subset) - 1))
                    for subset, payoff in payoffs.items()
                    if column in subset
                )
                for column in rows.columns
            ]
        )
    return np.array(values)


@pytest.mark.parametrize(
    ("model", "y", "method"),
    [
        (mercer.SVR(), Y, "predict"),
        (mercer.SVC(), Y > 0, "decision_function"),
        (mercer.SVC(), CLASSES, "decision_function"),
        (mercer.NuSVC(decision_function_shape="ovo"), CLASSES, "decision_function"),
        (mercer.OneClassSVM(kernel="laplacian"), None, "decision_function"),
        (mercer.KernelRidge([0.1, 2], kernel="poly"), np.c_[Y, X[:, 3]], "predict"),
        (mercer.KernelLogisticRegression(), CLASSES, "decision_function"),
        (mercer.GaussianProcess(), Y, "predict"),
        (mercer.GaussianProcessRegressor(alpha=0.1, normalize_y=True), 5 + 3 * Y, "predict"),
        (mercer.AutoRegressor(), np.exp(Y), "predict"),
        (mercer.AutoClassifier(), CLASSES, "decision_function"),
        (mercer.KernelPCA(3, kernel="cosine"), None, "transform"),
        (mercer.KernelICA(2), None, "transform"),
        (mercer.Nystroem("linear", n_components=6), None, "transform"),
    ],
)
def test_values_equal_enumeration(model, y, method):
    frame = pd.DataFrame(X, columns=list("abcd"))
    predict = getattr(model.fit(frame, y), method)
    rows, background = frame[:2], frame[10:16]
    found = mercer.shapley_values(model, rows, background)
    np.testing.assert_allclose(found.values, enumerated(predict, rows, background), atol=1e-8)
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, predict(rows), atol=1e-8)
    assert found.error.shape == found.values.shape and not found.error.any()
    assert found.columns == list("abcd")


def test_a_process_for_classes_explains_its_log_odds():
    model = mercer.GaussianProcessClassifier().fit(X, Y > 0)
    found = mercer.shapley_values(model, X[:3], X[10:20])
    means = model.latent_mean_and_variance(X[:3])[0]
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, means, atol=1e-10)


def test_a_frame_gets_a_value_for_each_of_its_columns_in_its_own_order():
    frame = pd.DataFrame(
        {"size": np.where(X[:, 3] > 1, np.nan, X[:, 0]), "kind": np.array(list("xyz"))[CLASSES]}
    )
    model = mercer.AutoRegressor().fit(frame, Y)
    rows, background = (
        own.assign(extra=1)[["extra", "kind", "size"]] for own in (frame[:3], frame[5:25])
    )
    found = mercer.shapley_values(model, rows, frame[5:25])
    np.testing.assert_allclose(found.values, enumerated(model.predict, rows, background), atol=1e-9)
    assert found.columns == ["extra", "kind", "size"]


def test_sampled_values_follow_the_seed_and_lie_within_their_errors():
    wide = RANDOM.normal(size=(100, 11))
    model = mercer.KernelRidge(0.1, kernel="matern(nu=0.5)").fit(wide, wide[:, 0] * wide[:, 1])
    exact = mercer.shapley_values(model, wide[:4], wide[50:], permutations=10**4)
    first, again, other = (
        mercer.shapley_values(model, scipy.sparse.csr_array(wide[:4]), wide[50:], random_state=seed)
        for seed in (1, 1, 2)
    )
    assert not exact.error.any()
    assert np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    assert 0.6 < np.std((first.values - exact.values) / first.error) < 1.6


def test_what_cannot_be_explained_is_named():
    with pytest.raises(TypeError, match="last step"):
        mercer.shapley_values(make_pipeline(mercer.SVR()).fit(X, Y), X, X)
    with pytest.raises(ValueError, match="not fitted"):
        mercer.shapley_values(mercer.SVR(), X, X)
    words = ["abab", "baba", "aabb", "bbbb"]
    with pytest.raises(ValueError, match="strings, which have no columns"):
        mercer.shapley_values(
            mercer.SVC(kernel="spectrum()").fit(words, [0, 0, 1, 1]), words, words
        )


def test_a_rare_flag_gets_an_error_that_covers_it():
    random = np.random.default_rng(3)
    rows = np.c_[random.normal(size=(300, 6)), random.random((300, 8)) < 0.03]
    model = mercer.KernelRidge(0.1, kernel="matern(nu=0.5)").fit(rows, rows.sum(axis=1) ** 2)
    exact = mercer.shapley_values(model, rows[:6], rows[100:150], permutations=10**5).values
    misses = []
    for seed in range(10):
        found = mercer.shapley_values(model, rows[:6], rows[100:150], random_state=seed)
        misses.append((abs(found.values - exact) > 3 * found.error + 1e-9)[:, 6:])
    assert np.mean(misses) < 0.02


def test_an_array_of_a_tables_columns_is_read_as_its_frame_is():
    frame = pd.DataFrame({"id": np.arange(80), "a": X[:, 2], "b": X[:, 1]})
    frame.loc[::7, "b"] = np.nan  # so there are as many features as columns
    model = mercer.GaussianProcess().fit(frame, Y)
    whole = frame.dropna()
    np.testing.assert_allclose(model.predict(whole.to_numpy()), model.predict(whole))
    np.testing.assert_allclose(
        mercer.shapley_values(model, whole[:2].to_numpy(), whole.to_numpy()).values,
        mercer.shapley_values(model, whole[:2], whole).values,
    )


def test_one_component_keeps_its_axis():
    model = mercer.KernelPCA(1).fit(X)
    found = mercer.shapley_values(model, X[:2], X)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.transform(X[:2]))
