"""device= reaches the core from every estimator and function."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.kernel_ridge import KernelRidge

import mercer

X = np.random.default_rng(0).normal(size=(60, 3))
Y = (X[:, 0] * X[:, 1] > 0).astype(float)
ESTIMATORS = [
    own for _, own in inspect.getmembers(mercer, inspect.isclass) if issubclass(own, BaseEstimator)
]
needs_opencl = pytest.mark.skipif(
    not any(device.name == "opencl:0" for device in mercer.devices()), reason="no OpenCL device"
)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_estimator_passes_its_device_on(estimator):
    with pytest.raises(ValueError, match="the device is 'abacus'"):
        estimator(device="abacus").fit(X, Y)


def test_every_function_passes_its_device_on():
    for call in (
        lambda: mercer.hsic(X, Y, device="abacus"),
        lambda: mercer.mmd(X, X + 1, device="abacus"),
        lambda: mercer.check_mercer("rbf", X, device="abacus"),
        lambda: mercer.learn_kernel(mercer.kernels.rbf(), X, Y, device="abacus"),
        lambda: mercer.tune(mercer.SVC(device="abacus"), X, Y),
    ):
        with pytest.raises(ValueError, match="the device is 'abacus'"):
            call()


@needs_opencl
def test_a_fit_on_a_device_is_right_and_its_file_names_none(tmp_path):
    model = mercer.KernelRidge(kernel="rbf", gamma=0.5, device="opencl").fit(X, Y)
    expected = KernelRidge(kernel="rbf", gamma=0.5).fit(X, Y).predict(X)
    assert_allclose(model.predict(X), expected, atol=1e-6)
    assert "opencl:0" in model.summary_.method
    mercer.save(model, tmp_path / "model")
    assert mercer.load(tmp_path / "model").device == "cpu"


def test_the_cpu_is_listed_first():
    assert mercer.devices()[0].name == "cpu"
