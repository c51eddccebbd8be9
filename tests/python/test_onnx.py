"""Exported models in onnxruntime, against the estimators' own answers."""

import inspect
import pathlib
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import BaseEstimator, clone
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel
from sklearn.pipeline import make_pipeline

import mercer

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(120, 4))
NEW = np.r_[X[:10], 1.5 * RANDOM.normal(size=(60, 4))]
Y = np.sin(X[:, 0]) * X[:, 1] + X[:, 2] + 0.2 * RANDOM.normal(size=120)
TARGETS = np.c_[Y, 50 * X[:, 3] + 9 * Y]
CLASSES = np.array(["d", "a", "c", "b"])[np.digitize(Y, [-0.7, 0, 0.7])]
FIXTURES = pathlib.Path(__file__).parents[1] / "io/format1"


def run(model, rows, **options):
    message = mercer.to_onnx(model, **options)
    onnx.checker.check_model(message, full_check=True)
    session = onnxruntime.InferenceSession(message.SerializeToString())
    given = rows if isinstance(rows, dict) else {"X": np.asarray(rows, dtype=np.float64)}
    return dict(
        zip((own.name for own in session.get_outputs()), session.run(None, given), strict=True)
    )


def check(model, rows, given=None, tolerance=1e-8, **options):
    """Returns the names of the outputs."""
    found = run(model, rows if given is None else given, **options)
    methods = {
        "prediction": "predict",
        "components": "transform",
        "probabilities": "predict_proba",
        "decision_values": "decision_function",
    }
    for name, values in found.items():
        expected = (
            model.predict(rows, return_std=True)[1]
            if name == "deviation"
            else getattr(model, methods[name])(rows)
        )
        assert values.shape == expected.shape
        if expected.dtype.kind == "f":
            limit = tolerance * max(abs(expected).max(), 1)
            np.testing.assert_allclose(values, expected, rtol=0, atol=limit, equal_nan=False)
        else:
            assert values.tolist() == expected.tolist()
    return list(found)


P, PD = ["prediction"], ["prediction", "deviation"]
PV, PP = ["prediction", "decision_values"], ["prediction", "probabilities"]
PPV, C = ["prediction", "probabilities", "decision_values"], ["components"]
WITH_NOISE = 2 * Matern([1.0] * 4) + WhiteKernel(0.1)
ESTIMATORS = [
    (mercer.SVC(), Y > 0, PV),
    (mercer.SVC(probability=True), np.where(Y > 0, 7, -3), PPV),
    (mercer.SVC(probability=True, kernel="linear"), CLASSES, PPV),
    (mercer.SVC(C=30, break_ties=True, rank=20), CLASSES, PV),
    (mercer.NuSVC(nu=0.3, decision_function_shape="ovo"), CLASSES, PV),
    (mercer.SVR(kernel="poly"), Y, P),
    (mercer.SVR(epsilon=100), Y, P),
    (mercer.NuSVR(kernel="sigmoid"), Y, P),
    (mercer.OneClassSVM(), None, PV),
    (mercer.KernelRidge(kernel="rbf", fit_intercept=True), TARGETS, P),
    (mercer.KernelRidge([0.1, 3], kernel="laplacian"), TARGETS, P),
    (mercer.KernelLogisticRegression(), np.where(Y > 0, 0.5, 2.5), PPV),
    (mercer.KernelLogisticRegression(rank=30), CLASSES, PPV),
    (mercer.GaussianProcess(), Y, PD),
    (mercer.GaussianProcess(fit_intercept=False), TARGETS, PD),
    (mercer.GaussianProcess(rank=25), Y, PD),
    (mercer.GaussianProcess("matern() + laplacian(on=[1])", neighbours=6), TARGETS, PD),
    (mercer.GaussianProcess(likelihood="poisson"), np.round(np.exp(Y)), PD),
    (mercer.GaussianProcess(), Y > 0, PP),
    (mercer.GaussianProcess("40 * rbf()", fixed="all"), CLASSES, PP),
    (mercer.GaussianProcessRegressor(WITH_NOISE, normalize_y=True), TARGETS, PD),
    (mercer.GaussianProcessRegressor(DotProduct() ** 2 + RBF(), alpha=0.1), Y, PD),
    (mercer.GaussianProcessClassifier(WITH_NOISE, optimizer=None), Y > 0, PP),
    (mercer.GaussianProcessClassifier(), CLASSES, PP),
    (mercer.GaussianProcessClassifier(multi_class="one_vs_one"), CLASSES, P),
    (mercer.AutoRegressor(), Y, PD),
    (mercer.AutoRegressor(), np.exp(2 * Y), PD),
    (mercer.AutoRegressor(), (Y + 4) ** 2, PD),
    (mercer.AutoClassifier(), CLASSES, PPV),
    (mercer.KernelPCA(3, kernel="rbf"), None, C),
    (mercer.KernelPCA(6, remove_zero_eig=True), None, C),
    (mercer.KernelCCA(), TARGETS, C),
    (mercer.KernelICA(3), None, C),
    (mercer.KernelKMeans(4), None, P),
    (mercer.KernelSpectralClustering(3), None, P),
    (mercer.Nystroem("linear", n_components=7), None, C),
    (mercer.RandomFourierFeatures(), None, C),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "y", "outputs"), ESTIMATORS)
def test_every_estimator_gives_its_own_answers(model, y, outputs):
    assert check(clone(model).fit(X, y), NEW, tolerance=1e-7) == outputs


def test_no_estimator_is_left_out():
    classes = {own for own in vars(mercer).values() if inspect.isclass(own)}
    fitted = {own for own in classes if issubclass(own, BaseEstimator)}
    assert fitted == {type(model) for model, _, _ in ESTIMATORS}


@pytest.mark.parametrize(
    "kernel",
    [
        "matern(nu=0.5) + matern(nu=2.5) * rational_quadratic",
        "periodic(period=1.7) + 2 * exp(0.1 * linear) + constant",
        "chi2() + additive_chi2 + histogram_intersection + ruzicka + tanimoto",
        "standardize(cosine) + minmax(length_scales(laplacian(on=[3, 0])))",
        "normalize(polynomial(coef0=1) + histogram_intersection)",
        "bilinear(matrix=[[2, 1], [1, 2]], on=[1, 2])",
        "projected(matern(nu=0.5), matrix=[[1, 0, 1], [2, 1, 0], [0, 3, 1], [1, 1, 1]])",
        "warped(linear, columns=[0, 2], knots=[[0.2, 1, 1, 2], [0, 0.5, 0.6, 1]], "
        "values=[[0, 2, 3, 7], [1, 0, 1, 2]])",
        "formula('acos(dot / sqrt(xx * zz + 1e-9)) + asin(exp(-d2)) + atan(dot) + d^1.5')",
        "formula('prod(max(0, 1 - abs(x - z) / 3)) + sum(min(x, z^2)) + xx')",
        "formula('log(1 + l1) * cos(dot) + sin(zz) / (2 + tanh(d)) + sqrt(xx * zz - dot^2)')",
        "formula('xx')",
        "constant(value=2)",
    ],
)
def test_kernels_and_formulas_keep_doubles_precision(kernel):
    basis, rows = (abs(own) * (own > -1) + [0, 0, 0, 0.01] for own in (X, NEW))
    model = mercer.Gram(kernel, basis).expand(RANDOM.normal(size=(120, 2)))
    assert check(model, rows, tolerance=1e-10) == P


@pytest.mark.parametrize("features", [1, 6])
def test_near_samples_far_from_their_mean_keep_their_distances(features):
    times = np.outer(1.7e9 + np.repeat(np.arange(40) * 1e5, 3) + X[:, 0], np.ones(features))
    model = mercer.KernelRidge(0.1, kernel="matern(nu=0.5)").fit(times, Y)
    check(model, times + 0.01 * X[:, 1:2], tolerance=1e-9)


def test_a_model_of_sparse_rows_takes_them_written_out():
    rows = scipy.sparse.random_array((120, 300), density=0.03, random_state=0, format="csr")
    for kernel in ("rbf", "length_scales(laplacian())"):
        check(mercer.SVR(kernel=kernel).fit(rows, Y), rows, rows.toarray())


def test_a_deviation_is_included_or_left_out_on_request():
    ridge = mercer.KernelRidge(kernel="rbf", fit_intercept=True)
    assert check(ridge.fit(X, TARGETS, sample_weight=1 + abs(Y)), NEW, deviation=True) == PD
    assert check(mercer.GaussianProcess().fit(X, Y), NEW, deviation=False) == P
    with pytest.raises(ValueError, match="svr has none"):
        mercer.to_onnx(mercer.SVR().fit(X, Y), deviation=True)


def table(count, seed):
    random = np.random.default_rng(seed)
    start = pd.Timestamp("2020-01-01")
    return pd.DataFrame(
        {
            "size": np.where(random.random(count) < 0.2, np.nan, random.normal(size=count)),
            "town": random.choice(["Köln", "Große Straße", " padded", "New York", ""], count),
            "prediction": random.choice(["m", "M", "f"], count),
            "code": pd.Categorical(random.choice(["007", "12", "300"], count)),
            "day": start + pd.to_timedelta(random.integers(0, 20_000, count), "h"),
            "whole": random.normal(size=count),
        }
    )


def as_inputs(frame):
    days = (frame["day"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return {
        name: own.to_numpy() if own.dtype.kind == "f" else own.to_numpy(dtype=object)
        for name, own in frame.assign(day=days).items()
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [mercer.AutoRegressor(), mercer.GaussianProcess("rbf")])
def test_a_table_has_an_input_for_each_column(model, tmp_path):
    training, rows = table(200, 0), table(60, 1)
    y = training["size"].fillna(2) + np.sin(training["day"].dt.hour) + training["town"].str.len()
    y += (training["prediction"] == "M") + training["code"].cat.codes + training["whole"]
    mercer.save(model.fit(training, y), tmp_path / "model")
    rows.loc[:5, "town"] = ["NEW YORK", "kölN", "N/A", "Paris", "  new york ", "padded"]
    rows["code"] = ["7", "12.0", "99", *rows["code"][3:]]
    rows.loc[7, ["whole", "day"]] = [np.nan, pd.NaT]

    found = run(mercer.load(tmp_path / "model"), as_inputs(rows))
    means, deviations = model.predict(rows, return_std=True)
    assert list(found) == ["_prediction", "deviation"]
    np.testing.assert_allclose(found["_prediction"], means, rtol=1e-7)
    np.testing.assert_allclose(found["deviation"], deviations, rtol=1e-6)
    blank = {name: own[:1] for name, own in as_inputs(rows.assign(town="")).items()}
    np.testing.assert_allclose(
        run(model, blank)["_prediction"], model.predict(rows[:1].assign(town="")), rtol=1e-7
    )


def test_gaps_in_a_matrix_are_filled():
    gappy = np.where(RANDOM.random(X.shape) < [0.2, 0, 0.1, 0], np.nan, X)
    check(mercer.AutoClassifier().fit(gappy, Y > 0), np.where(NEW > 1.5, np.nan, NEW))


def test_an_automatic_model_on_neighbours_is_exported():
    places = RANDOM.uniform(size=(30_000, 2))
    heights = np.sin(150 * places).prod(axis=1) + 0.05 * RANDOM.normal(size=len(places))
    model = mercer.AutoRegressor().fit(places, heights)
    assert "Vecchia" in model.summary_.method
    assert check(model, RANDOM.uniform(size=(50, 2)), tolerance=1e-7) == PD


@pytest.mark.parametrize(
    "name", ["svc.imported", "ridge.fourier", "given-classifier", "gp.landmarks"]
)
def test_models_from_files_are_exported(name):
    model = mercer.load(FIXTURES / f"{name}.mercer")
    check(model, RANDOM.normal(size=(40, model.n_features_in_)))


def test_a_libsvm_model_of_outliers_keeps_its_probabilities(tmp_path):
    lines = ["1 " + " ".join(f"{j + 1}:{value}" for j, value in enumerate(row)) for row in X]
    (tmp_path / "d").write_text("\n".join(lines))
    for command in (
        "mercer-svm-train -q -s 2 -b 1 d libsvm",
        "mercer import libsvm -o m --quiet",
        "mercer predict m d -o p --quiet",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    found = run(mercer.load(tmp_path / "m"), X)["probabilities"]
    expected = pd.read_csv(tmp_path / "p").filter(like="probability_").to_numpy()
    assert np.mean(abs(found - expected) < 1e-12) > 0.9  # a value may lie on a mark


def test_what_cannot_be_exported_is_named():
    notes = pd.DataFrame({"a": Y, "note": np.where(Y > 0, "very good day", "a bad one")})
    with pytest.raises(ValueError, match="column 'note' is free text"):
        mercer.to_onnx(mercer.AutoRegressor(roles={"note": "text"}).fit(notes, Y))
    with pytest.raises(ValueError, match="samples are strings"):
        mercer.to_onnx(mercer.SVC(kernel="spectrum()").fit(list(notes["note"]), Y > 0))
    with pytest.raises(ValueError, match="function of your own"):
        mercer.to_onnx(mercer.SVR(kernel=lambda a, b: a @ b.T).fit(X, Y))
    with pytest.raises(ValueError, match="precomputed"):
        mercer.to_onnx(mercer.SVR(kernel="precomputed").fit(X @ X.T, Y))
    with pytest.raises(TypeError, match="last step"):
        mercer.to_onnx(make_pipeline(mercer.SVR()).fit(X, Y))
    with pytest.raises(ValueError, match="not fitted"):
        mercer.to_onnx(mercer.SVR())


def test_a_low_rank_process_of_great_amplitude_keeps_its_deviations():
    kernel = "1e7 * rbf(gamma=1e-3)"
    model = mercer.GaussianProcess(kernel, noise=0.01, fixed="all", rank=30).fit(X, Y)
    expected = model.predict(NEW, return_std=True)[1]
    np.testing.assert_allclose(run(model, NEW)["deviation"], expected, rtol=1e-3)


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_times_that_were_taken_as_numbers_go_in_as_days_and_seconds(unit):
    days, seconds = 18_000 + np.arange(120.0), np.round(900 * X[:, 0])
    frame = pd.DataFrame(
        {
            "when": days.astype(int).astype("datetime64[D]").astype(f"datetime64[{unit}]"),
            "wait": seconds.astype(int).astype("timedelta64[s]").astype(f"timedelta64[{unit}]"),
        }
    )
    model = mercer.SVR(kernel="standardize(rbf())").fit(frame[["when"]], Y)
    check(model, frame[["when"]], np.c_[days])
    model.fit(frame[["wait"]], Y)
    check(model, frame[["wait"]], np.c_[seconds])
    assert mercer.to_onnx(model).metadata_props[0].value == '["wait"]'
