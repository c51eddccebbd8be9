"""What programs written for scikit-learn rely on."""

import subprocess
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.pipeline
from sklearn import decomposition, kernel_approximation, kernel_ridge, svm
from sklearn.base import clone
from sklearn.metrics.pairwise import additive_chi2_kernel, rbf_kernel

import mercer

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(size=(60, 3))
Y = X @ [1, -2, 0.5] + RANDOM.normal(size=60) / 10
LABELS = np.digitize(Y, np.quantile(Y, [0.2, 0.5]))


@pytest.mark.parametrize(
    "module, name",
    [
        (svm, "SVC"),
        (svm, "NuSVC"),
        (svm, "SVR"),
        (svm, "NuSVR"),
        (svm, "OneClassSVM"),
        (kernel_ridge, "KernelRidge"),
        (decomposition, "KernelPCA"),
        (kernel_approximation, "Nystroem"),
    ],
)
def test_scikit_learns_own_parameters_are_taken(module, name):
    model = getattr(mercer, name)(**getattr(module, name)().get_params()).fit(X, LABELS % 2)
    assert model.summary_.converged and not hasattr(model, "predict_proba")


def test_a_subclass_may_have_other_parameters():
    class Wide(mercer.SVC):
        def __init__(self, width=2.0):
            super().__init__(gamma=1 / width, C=3)
            self.width = width

    class Smooth(mercer.KernelRidge):
        def __init__(self, degree=5):
            super().__init__([1, 2], kernel="matern()")

    expected = mercer.SVC(gamma=0.25, C=3).fit(X, LABELS).decision_function(X)
    np.testing.assert_array_equal(clone(Wide(4)).fit(X, LABELS).decision_function(X), expected)
    assert mercer.tune(Wide(), X, LABELS, {"C": [7]}).best_estimator.C == 7
    assert Smooth().fit(X, np.c_[Y, Y]).predict(X).shape == (60, 2)


def test_a_pipeline_is_refused_with_what_to_do_instead(tmp_path):
    pipeline = sklearn.pipeline.make_pipeline(mercer.SVC()).fit(X, LABELS)
    with pytest.raises(TypeError, match="GridSearchCV"):
        mercer.tune(pipeline, X, LABELS)
    with pytest.raises(ValueError, match="cannot hold a Pipeline: pickle"):
        mercer.save(pipeline, tmp_path / "m")


def test_a_callable_gets_a_frames_rows():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0.5})
    expected = mercer.SVC(kernel="linear").fit(frame.astype(float), LABELS).decision_function(frame)
    model = mercer.SVC(kernel=lambda a, b: a @ b.T).fit(frame, LABELS)
    np.testing.assert_allclose(model.decision_function(frame), expected, atol=1e-2)
    words = pd.DataFrame({"a": list("xyxy"), "b": list("ppqq")})
    ridge = mercer.KernelRidge(1e-9, kernel=lambda a, b: float((a == b).sum()))
    np.testing.assert_allclose(
        ridge.fit(words, [1, 2, 3, 4]).predict(words), [1, 2, 3, 4], atol=1e-4
    )


def test_a_table_model_reads_a_polars_frame(tmp_path):
    columns = {"size": [1, 2, None, 4], "site": ["a", None, "b", "b"], "y": [1.0, 2.0, 3.0, 5.0]}
    pd.DataFrame(columns).to_csv(tmp_path / "d.csv", index=False)
    subprocess.run(
        ["mercer", "train", "d.csv", "-o", "m", "--algorithm", "ridge"], cwd=tmp_path, check=True
    )
    model = mercer.load(tmp_path / "m")
    np.testing.assert_array_equal(
        model.predict(pl.DataFrame(columns)), model.predict(pd.DataFrame(columns))
    )


def test_kernel_params_are_used_or_warned_of():
    expected = kernel_ridge.KernelRidge(kernel="poly", degree=2).fit(X, Y).predict(X)
    model = mercer.KernelRidge(kernel="poly", kernel_params={"degree": 2})
    np.testing.assert_allclose(model.fit(X, Y).predict(X), expected, atol=1e-6)
    for changes in ({"kernel_params": {"degre": 2}}, {"degree": 4}, {"kernel": "rbf()"}):
        with pytest.warns(UserWarning, match="kernel_params"):
            clone(model).set_params(**changes).fit(X, Y)


def test_deviations_have_the_shape_of_the_predictions():
    for alpha, y in ((1, Y), (1, Y[:, None]), (1, np.c_[Y, -Y]), ([1, 1], np.c_[Y, -Y])):
        values, deviations = mercer.KernelRidge(alpha).fit(X, y).predict(X, return_std=True)
        assert values.shape == deviations.shape == y.shape


@pytest.mark.parametrize("size", [5, 30, 600])
def test_a_rounded_gram_has_its_true_rank(size):
    x = np.random.default_rng(size).normal(size=(size, 2))
    narrow = x.astype(np.float32)
    for gram in (narrow @ narrow.T, (x @ x.T).round(6) if size > 5 else x @ x.T):
        assert mercer.KernelPCA(kernel="precomputed").fit_transform(gram).shape == (size, 2)
    assert mercer.KernelPCA(kernel="precomputed").fit_transform(np.eye(size)).shape[1] == size - 1


def test_fitted_attributes():
    for class_weight in (None, "balanced", {0: 3}):
        ours = mercer.SVC(class_weight=class_weight).fit(X, LABELS)
        theirs = svm.SVC(class_weight=class_weight).fit(X, LABELS)
        np.testing.assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert ours.shape_fit_ == theirs.shape_fit_ and ours.probA_.size == ours.probB_.size == 0
    model = mercer.SVC(probability=True).fit(X, LABELS > 0)
    first = 1 / (1 + np.exp(-model.probA_ * model.decision_function(X) + model.probB_))
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], first, atol=1e-6)
    pca = mercer.KernelPCA(2, kernel="rbf").fit(X)
    assert pca.gamma_ == 1 / 3 and np.array_equal(pca.X_fit_, X)
    features = mercer.Nystroem(n_components=9).fit(X)
    np.testing.assert_array_equal(X[features.component_indices_], features.components_)


def test_additive_chi2():
    np.testing.assert_allclose(
        mercer.kernels.additive_chi2()(X), additive_chi2_kernel(X), atol=1e-12
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it is indefinite until it is centred
        ours = mercer.KernelPCA(2, kernel="additive_chi2").fit(X)
    theirs = decomposition.KernelPCA(2, kernel="precomputed").fit(additive_chi2_kernel(X))
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_)


@pytest.mark.parametrize("kernel", ["poly", "chi2"])
def test_tuning_takes_gamma_from_each_fold_and_varies_it(kernel):
    x = X[:12] * np.geomspace(1, 9, 12)[:, None]
    ridge = mercer.KernelRidge(kernel=kernel, gamma="scale")
    left_out = [
        clone(ridge).fit(np.delete(x, i, 0), np.delete(Y[:12], i)).predict(x[[i]])[0]
        for i in range(12)
    ]
    result = mercer.tune(ridge, x, Y[:12], {"alpha": [1]}, folds=12)
    assert result.best_score == pytest.approx(np.sqrt(np.mean((left_out - Y[:12]) ** 2)))
    assert len({c.params["gamma"] for c in mercer.tune(ridge, X, Y).candidates}) > 1


def test_rows_of_weight_zero_play_no_part():
    x, y = np.array([[0.0], [1], [2], [3], [1000]]), np.array([0, 0, 1, 1, 1])
    weights = [1, 1, 1, 1, 0]
    values = mercer.SVC().fit(x, y, weights).decision_function(x[:4])
    np.testing.assert_allclose(values, [-1, -0.79249, 0.79249, 1], atol=1e-3)
    for model in (
        mercer.SVR(kernel="poly"),
        mercer.KernelRidge(kernel="rbf", gamma="scale", rank=2),
        mercer.KernelKMeans(2),
    ):
        expected = clone(model).fit(x[:4], y[:4]).predict(x[:4])
        np.testing.assert_allclose(model.fit(x, y, weights).predict(x[:4]), expected, atol=1e-3)


def test_a_file_notices_another_function(tmp_path):
    def kernel(gamma):
        return mercer.kernels.custom(
            lambda a, b: rbf_kernel(a, b, gamma=gamma), name="k", blocks=True
        )

    mercer.save(mercer.SVC(kernel=kernel(1)).fit(X, LABELS), tmp_path / "m")
    assert mercer.load(tmp_path / "m", kernels=[kernel(1)]).score(X, LABELS) > 0.7
    with pytest.raises(ValueError, match="other values"):
        mercer.load(tmp_path / "m", kernels=[kernel(2)])


def test_a_number_may_be_given_as_text():
    x, y = np.arange(8.0)[:, None], np.arange(8.0) ** 2
    as_text, as_number = mercer.SVR(C="10", tol="1e-3"), mercer.SVR(C=10, tol=1e-3)
    assert as_text.fit(x, y).predict(x).tolist() == as_number.fit(x, y).predict(x).tolist()
