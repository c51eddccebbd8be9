import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import gaussian_process as theirs
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    PairwiseKernel,
    RationalQuadratic,
    WhiteKernel,
)

import mercer
from mercer import kernels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def hills(size, features, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, features))
    return x, 2 + np.sin(2 * x[:, 0]) + 0.1 * random.normal(size=size)


class Renamed(Matern):
    """It changes nothing."""


class Doubled(Matern):
    def __call__(self, X, Y=None, eval_gradient=False):
        return 2 * super().__call__(X, Y)


def test_a_subclass_is_refused_only_if_it_computes_something_else():
    x, y = hills(40, 2)
    own = mercer.GaussianProcessRegressor(Renamed(), alpha=0.01).fit(x, y)
    peer = theirs.GaussianProcessRegressor(Renamed(), alpha=0.01).fit(x, y)
    assert_allclose(own.predict(x), peer.predict(x), atol=1e-4)
    assert isinstance(own.kernel_, Renamed)
    with pytest.raises((TypeError, ValueError), match="Doubled"):
        mercer.GaussianProcessRegressor(Doubled()).fit(x, y)


@pytest.mark.parametrize("kind", [RBF, Matern, RationalQuadratic])
def test_bounds_may_be_as_wide_as_a_double(kind):
    x, y = hills(40, 2)
    wide = (1e-300, 1e300)
    kernel = ConstantKernel(1, wide) * kind(length_scale_bounds=wide) + WhiteKernel(0.1, wide)
    own = mercer.GaussianProcessRegressor(kernel, n_restarts_optimizer=3, random_state=0).fit(x, y)
    peer = theirs.GaussianProcessRegressor(kernel).fit(x, y)
    assert own.log_marginal_likelihood_value_ > peer.log_marginal_likelihood_value_ - 1e-2


KERNELS = [
    (3, None),
    (3, 2.0 * RBF([1.0, 2.0, 3.0]) + WhiteKernel(0.1)),
    (3, Matern([1.0, 2.0, 3.0], nu=0.5) * Matern(2.0, nu=2.5) + Matern(nu=np.inf)),
    (3, Matern(1.0, "fixed") + ConstantKernel(0.5, "fixed") * RationalQuadratic(2.0, 0.7) + 3.0),
    (2, DotProduct(0.5) ** 2 + DotProduct(0, "fixed") * RBF([2.0, 1.0], "fixed")),
    (2, (RBF() + WhiteKernel(0.2)) ** 3 * DotProduct() + RBF(3.0) * WhiteKernel(0.3) + RBF(0.5)),
    (1, 3.0 * RBF([5.0]) * ExpSineSquared(1.2, 3.0) + ExpSineSquared(periodicity_bounds="fixed")),
    (1, 2.0 * WhiteKernel()),
]


@pytest.mark.parametrize(("features", "kernel"), KERNELS)
def test_likelihood_and_predictions_are_scikit_learns(features, kernel):
    x, y = hills(40, features)
    x[1] = x[0]
    new = np.vstack([hills(5, features, 1)[0], x[:2]])
    for targets, normalize in ((y, False), (np.column_stack([y, 100 * x[:, 0]]), True)):
        options = {"alpha": np.linspace(0.01, 0.1, 40), "normalize_y": normalize, "optimizer": None}
        ours = mercer.GaussianProcessRegressor(kernel, **options)
        peer = theirs.GaussianProcessRegressor(kernel, **options)
        assert_allclose(
            ours.predict(new, return_cov=True)[1], peer.predict(new, return_cov=True)[1]
        )
        ours = pickle.loads(pickle.dumps(ours.fit(x, targets)))
        peer.fit(x, targets)
        theta = peer.kernel_.theta + 0.1
        pairs = [
            (ours.log_marginal_likelihood(theta, True), peer.log_marginal_likelihood(theta, True)),
            (ours.predict(new, return_std=True), peer.predict(new, return_std=True)),
            (ours.predict(new, return_cov=True), peer.predict(new, return_cov=True)),
            ((ours.alpha_, ours.L_), (peer.alpha_, peer.L_)),
            ([ours.log_marginal_likelihood()], [peer.log_marginal_likelihood()]),
        ]
        for mine, expected in (pair for both in pairs for pair in zip(*both, strict=True)):
            assert np.shape(mine) == np.shape(expected)
            assert_allclose(mine, expected, rtol=1e-6, atol=1e-6)
        assert ours.sample_y(new, 3).shape == peer.sample_y(new, 3).shape


def test_learning_ends_where_scikit_learns_does():
    x, y = hills(80, 2)
    kernel = 1.0 * RBF([1.0, 1.0], (0.1, 50)) + WhiteKernel()
    options = {"normalize_y": True, "n_restarts_optimizer": 2, "random_state": 1}
    with pytest.warns(UserWarning, match="upper bound"):
        ours = mercer.GaussianProcessRegressor(kernel, **options).fit(x, y)
    peer = theirs.GaussianProcessRegressor(kernel, **options).fit(x, y)
    assert_allclose(ours.kernel_.theta, peer.kernel_.theta, atol=1e-3)
    assert_allclose(ours.sample_y(x[:3], 2), peer.sample_y(x[:3], 2), atol=1e-3)
    assert kernel.theta.tolist() == [0, 0, 0, 0]

    def halfway(objective, theta, bounds):
        return theta + 0.5, objective(theta + 0.5, eval_gradient=False)

    assert_allclose(
        mercer.GaussianProcessRegressor(kernel, optimizer=halfway).fit(x, y).kernel_.theta, 0.5
    )


def test_normalised_targets_by_hand():
    def predict(y, x=((0,), (1,), (3,)), at=((1,), (2,), (100,))):
        model = mercer.GaussianProcessRegressor(RBF(1, "fixed"), alpha=0.1, normalize_y=True)
        return model.fit(x, y).predict(at, return_std=True)

    means, deviations = predict([6000, 7000, 5000])
    assert_allclose(means, [6851.080, 6136.043, 6000], rtol=1e-6)
    assert_allclose(deviations, [240.3796, 494.9042, 816.4966], rtol=1e-6)
    both = predict([[1, 6000], [2, 7000], [0, 5000]])[1]
    assert both.shape == (3, 2)
    assert_allclose(both[:, 1], 1000 * both[:, 0])
    means, deviations = predict([0.1] * 3)
    assert_allclose([means[2], deviations[2]], [0.1, 1])


def test_noise_joins_only_the_diagonal():
    model = mercer.GaussianProcessRegressor(RBF() + WhiteKernel(0.1), alpha=0, optimizer=None)
    covariance = model.fit([[0], [1], [3]], [1, 2, 0]).predict([[2], [2]], return_cov=True)[1]
    assert_allclose(covariance, 0.3673953 + 0.1 * np.eye(2), rtol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (Matern(nu=1.0), "nu must be"),
        (ExpSineSquared(), "indefinite on 3 features"),
        (RBF([1.0, 2.0]), "2 length scales"),
        (RBF() ** 0.5, "whole number"),
        (PairwiseKernel(), "cannot be run"),
        (kernels.rbf(), "mercer.GaussianProcess takes"),
    ],
)
def test_a_kernel_that_cannot_be_run_is_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        mercer.GaussianProcessRegressor(kernel).fit(*hills(10, 3))


def test_mercers_own_process_agrees_with_scikit_learn_at_what_it_learned(tmp_path):
    x, y = hills(150, 3)
    new = hills(6, 3, 1)[0]
    ours = mercer.GaussianProcess(fit_intercept=False).fit(x, y)
    scales = x.std(axis=0) / ours.relevance_
    kernel = ours.kernel_.get_params()["factor"] * Matern(scales, nu=2.5) + WhiteKernel(ours.noise_)
    peer = theirs.GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    assert ours.log_marginal_likelihood_value_ == pytest.approx(peer.log_marginal_likelihood())
    assert np.abs(peer.log_marginal_likelihood(kernel.theta, True)[1]).max() < 0.05
    mercer.save(ours, tmp_path / "model")
    for model in (ours, mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(ours))):
        assert_allclose(
            model.predict(new, return_std=True), peer.predict(new, return_std=True), rtol=1e-6
        )
        assert_allclose(
            model.predict(new, return_cov=True)[1], peer.predict(new, return_cov=True)[1], atol=1e-8
        )
    assert ours.sample_y(new, 4).shape == (6, 4)
    assert ours.leave_one_out_residuals().std() == pytest.approx(0.11, abs=0.02)
    held = mercer.GaussianProcess(
        kernels.rbf(2.0), fixed="rbf__gamma", bounds={"noise": (0.5, 1)}
    ).fit(x, y)
    assert (held.kernel_.get_params()["gamma"], held.noise_) == pytest.approx((2, 0.5))
    assert mercer.tune(mercer.GaussianProcess(), x, y, folds=5).best_score < 0.15


def test_a_learned_kernel_serves_any_estimator():
    x, y = hills(200, 12)
    new, truth = hills(300, 12, 1)
    start = kernels.length_scales(kernels.rbf())
    for estimator, of in (
        (mercer.SVR, lambda v: v),
        (mercer.SVC, lambda v: np.where(v > 2, "a", "b")),
    ):
        learned = mercer.learn_kernel(start, x, of(y))
        assert estimator().fit(x, of(y)).score(new, of(truth)) < 0.85
        assert estimator(kernel=learned).fit(x, of(y)).score(new, of(truth)) > 0.9
