"""Estimators that each release pickled, with what they gave then. Never rewrite those files."""

import copy
import pathlib
import pickle
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import mercer


def saved_cases():
    for path in sorted(pathlib.Path(__file__).with_name("saved").glob("*.pickle")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            cases = pickle.loads(path.read_bytes())
        for case in cases:
            yield pytest.param(case, id=f"{path.stem}-{type(case['estimator']).__name__}")


def assert_predicts_as_it_did(estimator, case):
    assert case["expected"]
    for method, expected in case["expected"].items():
        found = (
            estimator.predict(case["X"], return_std=True)[1]
            if method == "deviation"
            else getattr(estimator, method)(case["X"])
        )
        assert found.shape == expected.shape
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8, err_msg=method)
        else:
            assert found.tolist() == expected.tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", list(saved_cases()))
def test_a_pickle_predicts_as_it_did_and_can_be_fitted_again(case):
    estimator = case["estimator"]
    assert_predicts_as_it_did(estimator, case)
    assert_predicts_as_it_did(copy.deepcopy(estimator), case)
    refitted = clone(estimator).fit(case["X"], case["y"])
    assert all(hasattr(estimator, name) for name in vars(refitted))


def test_a_pickle_keeps_the_settings_that_it_had_no_parameters_for():
    fresh = mercer.GaussianProcess()
    for name in ("device", "scale", "priors", "neighbours", "likelihood"):
        delattr(fresh, name)
    settings = pickle.loads(pickle.dumps(fresh)).get_params()
    assert (settings["device"], settings["scale"], settings["priors"]) == ("cpu", "none", False)
