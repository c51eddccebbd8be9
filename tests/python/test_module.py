"""What scikit-learn has no counterpart of."""

import json
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel

import mercer
from mercer import kernels

ROOT = Path(__file__).parents[2]
X = np.random.default_rng(0).normal(size=(80, 3))
Y = np.where(X[:, 0] * X[:, 1] > 0, "same", "other")
WORDS = ["banana", "bandana", "cabana", "savanna", "kiwi", "kiwis", "wiki", "tiki"]
KINDS = [0, 0, 0, 0, 1, 1, 1, 1]


def overlap(a, b):
    return len(a & b)


def command(*arguments):
    return json.loads(subprocess.check_output(["mercer", *map(str, arguments), "--json"]))


def test_the_algebra():
    kernel = np.float64(2) * kernels.rbf(0.5) + (
        kernels.linear() + kernels.constant()
    ) ** 2 * kernels.on(kernels.rbf(1), [0])
    assert_allclose(
        kernel(X), 2 * rbf_kernel(X, gamma=0.5) + (X @ X.T + 1) ** 2 * rbf_kernel(X[:, :1], gamma=1)
    )
    assert kernel.is_valid_by_construction and kernels.Kernel(kernel.text) == kernel
    assert kernel.set_params(rbf2__gamma=3).get_params()["rbf2__gamma"] == 3
    mine = kernels.conformal(kernels.mapped(kernels.custom(np.dot), np.tanh), np.sum)
    assert_allclose(mine(X), np.outer(X.sum(1), X.sum(1)) * (np.tanh(X) @ np.tanh(X).T))
    with pytest.raises(ValueError, match="own name"):
        kernels.custom(lambda a, b: 1) + kernels.custom(lambda a, b: 2)


def test_strings_and_objects_pickle_and_save(tmp_path):
    for kernel, x in (
        (kernels.spectrum(2), pd.Series(WORDS)),
        ("weighted_degree()", WORDS),
        (overlap, [set(w) for w in WORDS]),
    ):
        model = mercer.SVC(kernel=kernel, C=10).fit(x, KINDS)
        assert model.predict(x).tolist() == KINDS
        mercer.save(model, tmp_path / "m")
        loaded = mercer.load(tmp_path / "m", kernels=[kernel], allow_pickle=True)
        for copy in (loaded, pickle.loads(pickle.dumps(model))):
            assert_array_equal(copy.decision_function(x), model.decision_function(x))
    with pytest.raises(ValueError, match="allow_pickle"):
        mercer.load(tmp_path / "m", kernels=[overlap])
    cca = mercer.KernelCCA(1, kernel="spectrum(length=2)", kernel2=overlap).fit(WORDS, x)
    assert pickle.loads(pickle.dumps(cca)).score(WORDS, x) > 0.9


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (mercer.SVC(probability=True), Y),
        (mercer.NuSVC(rank=20), Y == "same"),
        (mercer.SVR(), X[:, 0]),
        (mercer.NuSVR(), X[:, 0]),
        (mercer.OneClassSVM(), None),
        (mercer.KernelRidge(), X[:, :2]),
        (mercer.KernelLogisticRegression(), 0.5 + (Y == "same")),
        (mercer.KernelPCA(), None),
        (mercer.KernelKMeans(), None),
        (mercer.KernelCCA(), X**2),
        (mercer.KernelICA(), None),
    ],
)
def test_files_pass_to_the_command_and_back(estimator, y, tmp_path):
    method = "predict" if hasattr(estimator, "predict") else "transform"
    expected = getattr(estimator.fit(X, y), method)(X)
    mercer.save(estimator, tmp_path / "m")
    assert_array_equal(getattr(mercer.load(tmp_path / "m"), method)(X), expected, strict=True)
    np.save(tmp_path / "x.npy", X)
    report = command("predict", tmp_path / "m", tmp_path / "x.npy")
    first = next(
        report[key] for key in ("prediction", "prediction_1", "component_1") if key in report
    )
    assert [str(value) for value in first] == [
        str(value) for value in expected.reshape(80, -1)[:, 0].tolist()
    ]


def test_a_model_from_the_command_reads_a_frame(tmp_path):
    table = ROOT / "examples/data/parcels.csv"
    command("train", table, "-o", tmp_path / "m", "--ignore", "id")
    frame = pd.read_csv(table).iloc[:, ::-1]
    assert (
        mercer.load(tmp_path / "m").predict(frame).tolist()
        == command("predict", tmp_path / "m", table)["prediction"]
    )
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short"):
        mercer.load(tmp_path / "m")


def test_tune_and_the_statistics():
    for estimator in (
        mercer.SVC(),
        mercer.SVC(kernel="rbf() + linear()"),
        mercer.KernelLogisticRegression(kernel=kernels.matern()),
    ):
        result = mercer.tune(estimator, X, Y, folds=3)
        again = type(estimator)(**result.best_estimator.get_params(False)).fit(X, Y)
        assert_allclose(again.decision_function(X), result.best_estimator.decision_function(X))
        assert result.best_score == pytest.approx(max(c.score for c in result.candidates))
    result = mercer.tune(
        mercer.KernelRidge(kernel="rbf"),
        X,
        X[:, 0],
        {"alpha": [100, 0.01], "gamma": [0.1]},
        outer_folds=2,
    )
    assert result.best_params == {"alpha": 0.01, "gamma": 0.1} and len(result.outer_scores) == 2
    assert mercer.hsic(X[:, 0], X[:, 0] ** 2).p_value < 0.01 < mercer.hsic(X[:, 0], X[:, 1]).p_value
    assert mercer.mmd(X, X + 1).p_value < 0.01 < mercer.mmd(X[:40], X[40:]).p_value
    witness = mercer.check_mercer(kernels.sigmoid(1, -1), X).witness
    rows, a, value = witness.rows, witness.coefficients, witness.value
    assert a @ np.tanh(X[rows] @ X[rows].T - 1) @ a == pytest.approx(value) and value < 0


@pytest.mark.parametrize(
    ("estimator", "axis", "parameter", "value"),
    [
        (mercer.SVR(), "c", "C", 2),
        (mercer.KernelRidge(), "lambda", "alpha", 2),
        (mercer.SVR(), "kernel__gamma", "gamma", 2),
        (mercer.SVR(), "rbf.gamma", "gamma", 2),
        (mercer.SVR(), "sigma", "gamma", 0.125),
        (mercer.SVR(kernel="rbf()"), "gamma", "kernel__gamma", 2),
        (mercer.SVR(kernel="rbf() + laplacian()"), "rbf.gamma", "kernel__rbf__gamma", 2),
        (mercer.KernelRidge(kernel="rational_quadratic()"), "kernel__alpha", "kernel__alpha", 2),
        (mercer.KernelRidge(kernel="rational_quadratic()"), "alpha", "alpha", 2),
    ],
)
def test_an_axis_may_have_any_of_its_names(estimator, axis, parameter, value):
    result = mercer.tune(estimator, X, X[:, 0], {axis: [2]})
    assert result.best_params == {axis: 2}
    assert result.best_estimator.get_params()[parameter] == value
    again = clone(result.best_estimator).fit(X, X[:, 0])
    assert_allclose(again.predict(X), result.best_estimator.predict(X), atol=1e-2)


def test_a_warning_calls_an_axis_as_the_grid_does():
    with pytest.warns(UserWarning, match="the best alpha is 0.01"):
        mercer.tune(mercer.KernelRidge(), X, X[:, 0], {"alpha": [0.01, 100]})


def test_mmd_matches_frames_by_column_name():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] + 5})
    assert mercer.mmd(frame[:40], frame[40:][["b", "a"]]) == mercer.mmd(frame[:40], frame[40:])


def test_length_scales_can_be_read():
    assert_array_equal(kernels.length_scales(kernels.rbf(), range(1, 13)).scales, range(1, 13))
    assert kernels.rbf().scales.size == 0


def test_a_kernels_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        mercer.KernelRidge(kernel=lambda a, b: 1 / 0).fit(X, X[:, 0])
    with pytest.raises(ValueError, match="shape"):
        mercer.SVC(kernel=lambda a, b: np.ones(3)).fit(X, Y)


def test_ctrl_c_interrupts():
    """The timer's thread can send the signal only because the fit releases the GIL."""
    noise = np.random.default_rng(0).random((200_000, 2))
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        mercer.SVC(C=1e4, gamma=1e3).fit(noise, np.arange(200_000) % 2)


def fit_and_count_threads(_=None):
    x = np.random.default_rng(0).random((4000, 5))
    before = len(os.listdir("/proc/self/task"))
    assert mercer.SVC().fit(x, x[:, 0] > 0.5).score(x, x[:, 0] > 0.5) > 0.9
    return len(os.listdir("/proc/self/task")) - before


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_worker_fits_within_its_share(monkeypatch):
    fit_and_count_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(fit_and_count_threads).get(60)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as joblib does
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(fit_and_count_threads).get(60) <= 0


def test_the_example_and_the_manual_run(tmp_path):
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/compare_algorithms.py", tmp_path / "f.svg"], text=True
    )
    assert (
        all(float(score) > 0.7 for score in re.findall(r": (\S+)", output))
        and (tmp_path / "f.svg").stat().st_size > 1000
    )
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        if code := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            subprocess.run([sys.executable, "-c", "\n".join(code)], cwd=tmp_path, check=True)


def test_a_file_keeps_parameters_and_column_names(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(90, 3)) * [1, 2, 3], columns=list("abc"))
    y = np.digitize(frame["a"], [-0.5, 0.5])
    fitted = mercer.NuSVC(nu=0.2, break_ties=True).fit(frame, y)
    mercer.save(fitted, tmp_path / "m")
    loaded = mercer.load(tmp_path / "m")
    assert (loaded.nu, loaded.break_ties) == (0.2, True)
    frame.assign(extra="x")[["c", "extra", "b", "a"]].to_csv(tmp_path / "d.csv", index=False)
    report = subprocess.check_output(["mercer", "predict", "m", "d.csv", "--json"], cwd=tmp_path)
    expected = fitted.set_params(break_ties=False).predict(frame)
    assert json.loads(report)["prediction"] == [str(label) for label in expected]
    with pytest.raises(ValueError, match="pickle"):
        mercer.save(mercer.KernelPCA(fit_inverse_transform=True).fit(frame), tmp_path / "m")
    with pytest.raises(FileNotFoundError):
        mercer.load(tmp_path / "none")


def test_a_model_of_a_table_has_numpys_order_and_whole_categories(tmp_path):
    (tmp_path / "d").write_text("x,year,y\n1,7,benign\n2,7,benign\n8,9,Malign\n9,9,Malign\n")
    subprocess.check_output(["mercer", "train", "d", "-o", "m", "--categories", "2"], cwd=tmp_path)
    model, frame = mercer.load(tmp_path / "m"), pd.read_csv(tmp_path / "d")
    assert_array_equal(model.classes_, np.unique(frame["y"]))
    floats = frame.astype({"year": float})
    assert_array_equal(model.decision_function(floats), model.decision_function(frame))


def test_parameters_are_never_ignored():
    x, y = np.arange(20.0).reshape(-1, 1), np.arange(20) // 10
    with pytest.raises(ValueError, match="kernel__gamma"):
        mercer.SVC(kernel="rbf()", gamma=5).fit(x, y)
    with pytest.raises(ValueError, match="alpha is -1"):
        mercer.KernelRidge(alpha=-1).fit(x, y)
    assert "gamma" in mercer.tune(mercer.KernelRidge(kernel="rbf"), x, y).best_params
    assert_allclose(mercer.SVC(kernel="linear", C=np.inf).fit(x, y).coef_, [[2]], rtol=1e-3)
    assert mercer.Nystroem("linear", n_components=5).fit_transform(x).shape == (20, 5)


def test_float32_is_read_where_it_is():
    x = np.random.default_rng(0).normal(size=(20_000, 50)).astype(np.float32)
    model = mercer.KernelRidge(kernel="rbf", rank=20)
    expected = model.fit(x.astype(float), x[:, 0]).predict(x[:9].astype(float))
    tracemalloc.start()
    values = model.fit(x, x[:, 0]).predict(x[:9])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 2 and np.array_equal(values, expected)
