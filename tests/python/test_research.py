"""Honest scores, median widths and clusters, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn import metrics, model_selection, svm
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.datasets import make_blobs, make_circles, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.kernel_ridge import KernelRidge

import mercer
from mercer import kernels

pytestmark = pytest.mark.filterwarnings("ignore:the best")

X, y = make_classification(240, 6, n_informative=4, weights=[0.7], flip_y=0.1, random_state=0)
GROUPS = np.arange(240) // 8
TIGHT = {"gamma": 0.2, "tol": 1e-9}


@pytest.mark.parametrize("metric", ["accuracy", "f1", "average_precision"])
@pytest.mark.parametrize(
    "cv",
    [
        model_selection.GroupKFold(4),
        model_selection.TimeSeriesSplit(3),
        model_selection.ShuffleSplit(3, test_size=0.3, random_state=0),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_gives_scikit_learns_fold_scores(cv, metric):
    found = mercer.tune(mercer.SVC(**TIGHT), X, y, {"C": [3]}, cv=cv, groups=GROUPS, metric=metric)
    expected = model_selection.cross_val_score(
        svm.SVC(C=3, **TIGHT), X, y, cv=cv, groups=GROUPS, scoring=metric
    )
    assert found.candidates[0].fold_scores == pytest.approx(expected, abs=1e-9)


def test_time_order_is_a_time_series_split_and_mae_is_the_mean_error():
    x, t = make_friedman1(203, random_state=0)
    found = mercer.tune(
        mercer.KernelRidge(kernel="rbf"), x, t, {"alpha": [0.1]}, time_order=True, metric="mae"
    )
    expected = model_selection.cross_val_score(
        KernelRidge(kernel="rbf", alpha=0.1),
        x,
        t,
        cv=model_selection.TimeSeriesSplit(5),
        scoring="neg_mean_absolute_error",
    )
    assert found.candidates[0].fold_scores == pytest.approx(-expected, rel=1e-4)
    blind = model_selection.cross_val_score(
        DummyRegressor(),
        x,
        t,
        cv=model_selection.TimeSeriesSplit(5),
        scoring="neg_mean_absolute_error",
    )
    assert found.baseline == pytest.approx(-blind.mean())


def test_out_of_fold_predictions_and_their_breakdown():
    names = np.array(["no", "yes"])[y]
    cv = model_selection.KFold(4, shuffle=True, random_state=1)
    found = mercer.tune(mercer.SVC(**TIGHT), X, names, {"C": [1e-3, 3]}, folds=cv)
    expected = model_selection.cross_val_predict(svm.SVC(C=3, **TIGHT), X, names, cv=cv)
    assert found.out_of_fold_rows.tolist() == list(range(240))
    assert found.out_of_fold_predictions.tolist() == expected.tolist()
    assert found.confusion_matrix.tolist() == metrics.confusion_matrix(names, expected).tolist()
    assert found.recalls == pytest.approx(metrics.recall_score(names, expected, average=None))
    assert found.baseline == pytest.approx(DummyClassifier().fit(X, names).score(X, names))


def test_copies_flatter_only_if_they_are_split():
    random = np.random.default_rng(0)
    x, noise = (
        np.tile(random.normal(size=(100, 3)), (3, 1)),
        np.tile(random.integers(2, size=100), 3),
    )
    arguments = (mercer.SVC(gamma=30), x, noise, {"C": [10]})
    with pytest.warns(UserWarning, match="200 of the 300 rows are duplicates"):
        assert mercer.tune(*arguments).best_score < 0.65
    with pytest.warns(UserWarning, match="may flatter"):
        assert mercer.tune(*arguments, group_duplicates=False).best_score > 0.9
    assert mercer.tune(*arguments, group_duplicates=True).best_score < 0.65
    assert mercer.tune(*arguments, groups=[f"g{i % 100}" for i in range(300)]).best_score < 0.65
    with pytest.raises(ValueError, match="groups"):
        mercer.tune(*arguments, groups=np.arange(300) % 3)


def test_a_search_compares_kernels():
    x, ring = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    grid = {"C": [1, 10], "gamma": [0.5, 2]}
    found = mercer.tune(mercer.SVC(), x, ring, grid, kernels=["linear", "rbf"])
    alone = mercer.tune(mercer.SVC(kernel="linear"), x, ring, {"C": [1, 10]})
    assert found.kernel_scores == [alone.best_score, 1]
    assert found.best_estimator.kernel == "rbf"
    assert found.best_estimator.score(x, ring) == 1


def test_median_widths():
    sigma, reach = np.median(pdist(X)), np.median(pdist(X, "cityblock"))
    assert kernels.rbf(sigma="median")(X) == pytest.approx(kernels.rbf(sigma=sigma)(X))
    assert kernels.rbf(3).set_params(sigma="median") == kernels.rbf(sigma="median")
    assert kernels.laplacian("median")(X) == pytest.approx(kernels.laplacian(1 / reach)(X))
    assert kernels.matern(2.5, "median")(X) == pytest.approx(kernels.matern(2.5, sigma)(X))


@pytest.mark.parametrize("rank", [None, 3])
def test_linear_k_means_has_ordinary_distances(rank):
    x, _ = make_blobs(150, 3, centers=3, random_state=1)
    own = mercer.KernelKMeans(3, kernel="linear", scale="none", rank=rank).fit(x)
    peer = KMeans(3, n_init=5, random_state=0).fit(x)
    assert np.sort(own.transform(x + 1)) == pytest.approx(np.sort(peer.transform(x + 1)), abs=1e-6)
    assert own.score(x + 1) == pytest.approx(peer.score(x + 1))


def test_spectral_clustering_agrees_and_predicts(tmp_path):
    x, ring = make_circles(600, noise=0.05, factor=0.4, random_state=0)
    own = mercer.KernelSpectralClustering(2, gamma=30).fit(x[:400])
    peer = SpectralClustering(2, gamma=30, random_state=0).fit(x[:400])
    assert metrics.adjusted_rand_score(own.labels_, peer.labels_) == 1
    mercer.save(own, tmp_path / "m")
    assert metrics.adjusted_rand_score(mercer.load(tmp_path / "m").predict(x), ring) == 1


def test_the_false_alarm_rate_is_near_that_on_new_samples():
    x = np.random.default_rng(0).normal(size=(3000, 20))
    model = mercer.OneClassSVM(nu=0.05, gamma=0.08).fit(x[:600])
    rate = np.mean(model.predict(x[600:]) < 0)
    assert rate > 0.15
    assert model.false_alarm_rate_ == pytest.approx(rate, abs=0.06)
