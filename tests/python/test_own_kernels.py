"""Formulas, declared parameters, projections, and gradients in the samples."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV

import mercer
from mercer import kernels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
Y = np.sin(X[:, 0] + X[:, 1]) + 0.05 * RANDOM.normal(size=120)
CLASSES = np.digitize(Y, [-0.5, 0, 0.5])


def gaussian(a, b, width):
    return np.exp(-cdist(a, b, "sqeuclidean") / width**2)


def test_a_formula_is_evaluated_searched_and_stored(tmp_path):
    kernel = kernels.formula("exp(-g * d^q)", g=0.5, q=1.5)
    assert_allclose(kernel(X, X[:7]), np.exp(-0.5 * cdist(X, X[:7]) ** 1.5))
    grid = {"kernel__g": [0.1, 100]}
    model = GridSearchCV(mercer.SVR(kernel=kernel), grid).fit(X, Y).best_estimator_
    assert model.kernel.get_params() == {"g": 0.1, "q": 1.5}
    assert mercer.tune(mercer.SVR(kernel=kernel), X, Y, grid).best_params == {"kernel__g": 0.1}
    mercer.save(model, tmp_path / "model")
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X), model.predict(X))
    with pytest.raises(ValueError, match="'h' is unknown"):
        kernels.formula("exp(-h * d2)", g=1)


def test_a_functions_parameters_are_learned_and_stored(tmp_path):
    kernel = kernels.custom(gaussian, blocks=True, width=0.05)
    model = mercer.GaussianProcess(kernel=kernel).fit(X, Y)
    expected = mercer.GaussianProcess(kernel="rbf()", scale="none").fit(X, Y)
    gamma = expected.kernel_.get_params()["gamma"]
    assert model.kernel_.get_params()["width"] == pytest.approx(gamma**-0.5, rel=1e-2)
    mercer.save(model, tmp_path / "model")
    for copy in (
        mercer.load(tmp_path / "model", kernels=[kernel]),
        pickle.loads(pickle.dumps(model)),
    ):
        assert_array_equal(copy.predict(X), model.predict(X))


def test_a_projection_is_learned():
    start = kernels.projected(kernels.rbf(), np.ones((3, 1)))
    learned = mercer.learn_kernel(start, X, Y).matrix()[:, 0]
    assert_allclose(learned / learned[0], [1, 1, 0], atol=0.03)
    assert_array_equal(start.set_params(matrix=np.eye(3)).matrix(), np.eye(3))


@pytest.mark.parametrize("kernel", [kernels.rbf(), kernels.standardize(kernels.linear())])
def test_two_sets_of_samples_need_a_resolved_kernel(kernel):
    with pytest.raises(ValueError, match="resolved"):
        kernel(X[:2], X)
    resolved = kernel.resolved(X)
    assert_allclose(resolved(X[:2], X), resolved(X, X[:2]).T)
    assert_allclose(resolved(X[:2], X), kernel(X, X.copy())[:2])


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (mercer.SVC(), CLASSES, "decision_function"),
        (mercer.SVC(decision_function_shape="ovo"), CLASSES, "decision_function"),
        (mercer.NuSVC(), Y > 0, "decision_function"),
        (mercer.KernelLogisticRegression(), CLASSES, "decision_function"),
        (mercer.OneClassSVM(), None, "decision_function"),
        (mercer.SVR(kernel=kernels.custom(gaussian, blocks=True, width=2)), Y, "predict"),
        (mercer.KernelRidge(kernel="rbf", rank=20), np.c_[Y, X[:, 2]], "predict"),
        (mercer.KernelRidge([0.1, 1], kernel="poly"), np.c_[Y, X[:, 2]], "predict"),
        (mercer.GaussianProcess(), Y, "predict"),
        (mercer.GaussianProcess(), Y, "variance"),
        (mercer.GaussianProcessRegressor(alpha=0.01, normalize_y=True), 10 * Y, "predict"),
        (mercer.KernelPCA(2, kernel="rbf"), None, "transform"),
    ],
)
def test_gradients_match_central_differences(estimator, y, method):
    model = estimator.fit(X, y)
    at, f = np.random.default_rng(1).normal(size=(5, 3)), getattr(model, method)
    expected = np.stack([(f(at + step) - f(at - step)) / 2e-4 for step in 1e-4 * np.eye(3)], axis=1)
    found = model.variance_gradient(at) if method == "variance" else model.predict_gradient(at)
    assert found.shape == expected.shape
    assert_allclose(found, expected, atol=1e-4 * abs(expected).max())
