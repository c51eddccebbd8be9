import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition, kernel_ridge, linear_model, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mercer
from mercer import kernels

X, Y = make_classification(160, 6, n_informative=4, n_classes=3, random_state=0)
X[np.abs(X) < 0.4] = 0
TRAIN, TEST, LABELS = X[:120], X[120:], Y[:120]
TARGETS = np.sin(TRAIN[:, 0]) + LABELS
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 120)
FORMS = ["dense", "sparse", "weighted", "precomputed"]


def inputs(form):
    """The estimator's parameters, its training and test data, and the arguments of fit."""
    if form == "precomputed":
        return {"kernel": form}, laplacian_kernel(TRAIN), laplacian_kernel(TEST, TRAIN), {}
    if form == "sparse":
        return {"kernel": "poly"}, scipy.sparse.csr_matrix(TRAIN), scipy.sparse.csr_matrix(TEST), {}
    return {"kernel": "rbf"}, TRAIN, TEST, {"sample_weight": WEIGHTS} if form == "weighted" else {}


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "y"),
    [
        ("SVC", LABELS),
        ("SVC", LABELS > 0),
        ("NuSVC", LABELS),
        ("SVR", TARGETS),
        ("NuSVR", TARGETS),
        ("OneClassSVM", None),
    ],
)
def test_machines(name, y, form):
    params, train, test, extra = inputs(form)
    ours, theirs = (
        getattr(module, name)(tol=1e-8, **params).fit(train, y, **extra) for module in (mercer, svm)
    )
    method = "predict" if "SVR" in name else "decision_function"
    assert_allclose(
        getattr(ours, method)(test), getattr(theirs, method)(test), atol=1e-3, rtol=1e-3
    )
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(dense(ours.dual_coef_), dense(theirs.dual_coef_), atol=2e-3, rtol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    assert_array_equal(dense(ours.support_vectors_), dense(theirs.support_vectors_))


def test_more_of_svc():
    names = np.array(["b", "c", "a"])[LABELS]
    for params in (
        {"kernel": "linear", "class_weight": {"a": 3}, "decision_function_shape": "ovo"},
        {
            "kernel": "poly",
            "gamma": "auto",
            "coef0": 1,
            "class_weight": "balanced",
            "break_ties": True,
        },
        {"kernel": laplacian_kernel},
    ):
        ours, theirs = (
            module.SVC(tol=1e-8, **params).fit(TRAIN, names) for module in (mercer, svm)
        )
        assert_allclose(ours.decision_function(TEST), theirs.decision_function(TEST), atol=1e-3)
        assert_array_equal(ours.predict(TEST), theirs.predict(TEST))
        assert_allclose(getattr(ours, "coef_", 0), getattr(theirs, "coef_", 0), atol=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("alpha", "y"), [(0.1, TARGETS), (1, TRAIN[:, :2]), ([0.1, 3], TRAIN[:, :2])]
)
def test_ridge(form, alpha, y):
    params, train, test, extra = inputs(form)
    ours, theirs = (
        m.KernelRidge(alpha, **params).fit(train, y, **extra) for m in (mercer, kernel_ridge)
    )
    assert_allclose(ours.predict(test), theirs.predict(test), atol=1e-7)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-7)


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_pca(form):
    params, train, test, _ = inputs(form)
    params["fit_inverse_transform"] = form == "dense"
    ours, theirs = (m.KernelPCA(4, **params).fit(train) for m in (mercer, decomposition))
    assert_allclose(ours.transform(test), theirs.transform(test), atol=1e-7)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)
    assert_allclose(ours.eigenvectors_, theirs.eigenvectors_, atol=1e-8)
    if form == "dense":
        assert_allclose(
            *(m.inverse_transform(m.transform(test)) for m in (ours, theirs)), atol=1e-7
        )


@pytest.mark.parametrize("y", [LABELS, LABELS > 0])
def test_logistic_regression_with_a_linear_kernel(y):
    ours = mercer.KernelLogisticRegression(kernel="linear", scale="none", tol=1e-13)
    ours.fit(TRAIN, y, WEIGHTS)
    theirs = linear_model.LogisticRegression(tol=1e-10, max_iter=1000).fit(TRAIN, y, WEIGHTS)
    assert_allclose(ours.predict_proba(TEST), theirs.predict_proba(TEST), atol=1e-5)


def test_feature_maps():
    for estimator, error in (
        (mercer.Nystroem(n_components=120), 1e-8),
        (mercer.RandomFourierFeatures(n_components=20000), 0.05),
    ):
        features = estimator.set_params(gamma=0.1).fit_transform(TRAIN)
        assert_allclose(features @ features.T, rbf_kernel(TRAIN, gamma=0.1), atol=error)


def test_every_layout_gives_one_result():
    whole = np.round(3 * TRAIN)
    expected = mercer.SVC(tol=1e-9).fit(whole, LABELS).decision_function(whole)
    coo = scipy.sparse.coo_array(whole / 2)
    twice = scipy.sparse.coo_array((np.tile(coo.data, 2), np.tile(coo.coords, 2)), whole.shape)
    strided = np.repeat(whole, 2, axis=1)[:, ::2]
    for x in (
        np.asfortranarray(whole),
        strided,
        whole.astype(">f4"),
        whole.astype(np.int8),
        whole.tolist(),
        pd.DataFrame(whole),
        twice,
        scipy.sparse.csc_matrix(whole),
        scipy.sparse.lil_array(whole),
    ):
        assert_allclose(
            mercer.SVC(tol=1e-9).fit(x, LABELS).decision_function(x), expected, atol=1e-6
        )


def test_inside_other_estimators():
    grid = {"svc__C": [0.1, 10], "svc__gamma": [0.01, 0.3]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), m.SVC(tol=1e-7)), grid, n_jobs=2).fit(
            TRAIN, LABELS
        )
        for m in (mercer, svm)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    nested = GridSearchCV(
        make_pipeline(StandardScaler(), mercer.SVC(kernel=kernels.rbf(), tol=1e-7)),
        {"svc__C": [0.1, 10], "svc__kernel__gamma": [0.01, 0.3]},
        n_jobs=2,
    ).fit(TRAIN, LABELS)
    assert_allclose(nested.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    calibrated = (CalibratedClassifierCV(m.SVC(tol=1e-7)).fit(TRAIN, LABELS) for m in (mercer, svm))
    assert_allclose(*(c.predict_proba(TEST) for c in calibrated), atol=1e-4)
