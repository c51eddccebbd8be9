import json
import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_score

import mercer
from mercer import kernels


def orders(seed, size):
    """An id, dates, codes, free text, flags and gaps, with a noise of 0.3."""
    random = np.random.default_rng(seed)
    day, code = random.integers(0, 730, size), random.integers(0, 8, size)
    is_urgent, is_gift = random.random((2, size)) < 0.3
    weight = np.where(random.random(size) < 0.15, np.nan, random.uniform(0, 10, size).round(2))
    fillers = random.choice(["box", "door", "call", "left", "today", "thanks", "soon"], (size, 4))
    X = pd.DataFrame(
        {
            "id": 1000 * seed + np.arange(size),
            "placed": np.datetime64("2022-01-01", "s") + day * np.timedelta64(1, "D"),
            "zip": [f"{2100 + own:05}" for own in code],
            "note": [
                " ".join(["urgent" if own else "usual", *words])
                for own, words in zip(is_urgent, fillers, strict=True)
            ],
            "gift": is_gift,
            "weight": weight,
        }
    )
    y = np.sin(2 * np.pi * day / 365.25) + code * 5 % 4 + 2 * is_urgent + is_gift
    return X, (y + np.nan_to_num(weight / 4, nan=-1) + random.normal(0, 0.3, size)).round(3)


@pytest.fixture(scope="module")
def fitted():
    return mercer.AutoRegressor().fit(*orders(1, 400))


def test_a_raw_frame_comes_near_its_noise(fitted):
    X, y = orders(2, 1000)
    means, sd = fitted.predict(X, return_std=True)
    lower, upper = fitted.predict_interval(X, 0.9)
    assert np.sqrt(np.mean((means - y) ** 2)) < 0.35
    assert abs(np.mean((lower <= y) & (y <= upper)) - 0.9) < 0.05
    assert 0.27 < sd.mean() < 0.38
    assert 0.27 < fitted.held_out_["rmse"] < 0.4
    assert list(fitted.roles_.values()) == ["id", "date", "category", "text", "category", "number"]


def test_rows_in_any_form_get_the_same_prediction(fitted, tmp_path):
    X = orders(3, 20)[0]
    expected = fitted.predict(X)
    records = X.to_dict("records")
    as_lists = {name: [None if pd.isna(c) else c for c in X[name].tolist()] for name in X}
    for other in (
        X[X.columns[::-1]].drop(columns="id"),
        X.assign(placed=X.placed.astype("datetime64[ns]"), zip=X.zip.astype(int)),
        X.assign(placed=X.placed.dt.strftime("%d %b %Y"), zip=X.zip.astype("category")),
        X.assign(placed=X.placed.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        X.convert_dtypes(),
        pl.DataFrame(as_lists),
        X.to_numpy(),
        as_lists,
        records,
    ):
        assert_allclose(fitted.predict(other), expected, rtol=1e-9)
    for i in range(20):
        for row in (records[i], X.iloc[[i]], pl.DataFrame(as_lists)[i]):
            assert_allclose(fitted.predict(row), expected[[i]], rtol=1e-9)
    mercer.save(fitted, tmp_path / "model")
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert isinstance(copy, mercer.AutoRegressor) and copy.held_out_ == fitted.held_out_
        assert_allclose(copy.predict_interval(X), fitted.predict_interval(X))
    with pytest.raises(ValueError, match="lacks columns that the model reads: 'zip'"):
        fitted.predict(X.drop(columns="zip"))
    with pytest.warns(UserWarning, match="never saw"):
        fitted.predict(records[0] | {"zip": "99999"})


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (mercer.AutoRegressor(), []),
        (mercer.AutoClassifier(), []),
        (mercer.GaussianProcess(), ["--algorithm", "gp"]),
        (mercer.KernelLogisticRegression(), ["--algorithm", "logistic"]),
    ],
)
def test_the_command_gives_the_same_model(estimator, flags, tmp_path):
    if not shutil.which("mercer"):
        pytest.skip("the command is not built")
    X, y = orders(4, 120)
    is_classifier = hasattr(estimator, "predict_proba")
    y = np.where(y > 3, "high", "low") if is_classifier else y
    data, model = tmp_path / "orders.csv", tmp_path / "model"
    X.assign(y=y).to_csv(data, index=False)
    subprocess.run(["mercer", "train", data, "-o", model, "--quiet", *flags], check=True)
    printed = subprocess.run(["mercer", "predict", model, data, "--json"], capture_output=True)
    expected = json.loads(printed.stdout)["probability_low" if is_classifier else "prediction"]
    polars = pl.read_csv(data, try_parse_dates=True, schema_overrides={"zip": pl.String})
    for own in (mercer.load(model), estimator.fit(X, y), estimator.fit(polars.drop("y"), y)):
        found = own.predict_proba(X)[:, 1] if is_classifier else own.predict(X)
        assert_allclose(found, expected, rtol=1e-6, atol=1e-9)


def test_the_other_estimators_and_searches_read_frames():
    X, y = orders(5, 150)
    assert set(mercer.KernelKMeans(3).fit(X).predict(X)) == {0, 1, 2}
    assert set(mercer.KernelSpectralClustering(2).fit(X.drop(columns="note")).labels_) == {0, 1}
    assert mercer.KernelCCA(1).fit(X, y).score(X, y) > 0.9
    kernel = kernels.on(kernels.rbf(), ["weight", "zip", "gift"]) + kernels.on(
        kernels.words(), "note"
    )
    process = mercer.GaussianProcess(kernel).fit(X, y)
    assert_allclose(process.predict(X.assign(placed="2030-01-01")), process.predict(X))
    best = mercer.tune(mercer.KernelLogisticRegression(), X, y > 3, {"C": [1, 30]})
    assert best.best_score > 0.75 and best.best_estimator.score(X, y > 3) > 0.85
    with pytest.raises(ValueError, match="newest first"):
        mercer.tune(process, X.sort_values("placed", ascending=False), y, time_order=True)


def test_arrays_may_have_gaps_and_texts_may_stand_alone():
    X, y = make_friedman1(200, noise=0.5, random_state=0)
    assert cross_val_score(mercer.AutoRegressor(), X, y, cv=2).mean() > 0.8
    model = mercer.AutoRegressor().fit(X, y)
    filled, holed = X[:5].copy(), X[:5].copy()
    filled[:, 0], holed[:, 0] = np.median(X[:, 0]), np.nan
    assert_allclose(model.predict(holed), model.predict(filled))
    step = np.eye(10)[3] * 1e-7
    slopes = (model.predict(X[:5] + 1e-3 + step) - model.predict(X[:5] + 1e-3 - step)) / 2e-7
    assert_allclose(model.predict_gradient(X[:5] + 1e-3)[:, 3], slopes, rtol=1e-3)

    notes = orders(6, 100)[0].note.tolist()
    is_urgent = [note.startswith("urgent") for note in notes]
    assert mercer.AutoClassifier().fit(notes, is_urgent).predict(
        ["so URGENT!", "usual"]
    ).tolist() == [True, False]


def test_roles_and_doubtful_dates_can_be_settled():
    X = pd.DataFrame({"day": [f"01/{m:02}/2024" for m in range(1, 13)], "n": range(12)})
    with pytest.raises(ValueError, match="could be swapped"):
        mercer.AutoRegressor().fit(X, np.arange(12.0))
    model = mercer.AutoRegressor(date_order="dmy", roles={"n": "number"}).fit(X, np.arange(12.0))
    assert model.roles_ == {"day": "date", "n": "number"}
    with pytest.raises(ValueError, match="must be number, category"):
        mercer.AutoRegressor(roles={"n": "numeric"}).fit(X, np.arange(12.0))


@pytest.mark.parametrize(
    "estimator", [mercer.SVR(), mercer.GaussianProcess(), mercer.AutoRegressor()]
)
@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_the_unit_of_datetime64_does_not_matter(estimator, wrap, tmp_path):
    times = np.datetime64("2024-01-01", "s") + np.arange(40)[:, None] * np.timedelta64(5, "D")
    y = np.sin(np.arange(40) / 6)
    expected = estimator.fit(wrap(times), y).predict(wrap(times))
    assert np.corrcoef(expected, y)[0, 1] > 0.95
    mercer.save(estimator, tmp_path / "model")
    for unit in ("ns", "ms", "D"):
        for own in (estimator, mercer.load(tmp_path / "model")):
            assert_allclose(
                own.predict(wrap(times.astype(f"datetime64[{unit}]"))), expected, atol=1e-9
            )
