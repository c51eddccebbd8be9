"""Export to ONNX. The core gives a model's tensors, and this adds each estimator's conventions."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _core, _inputs
from ._base import Estimator, refuse_foreign
from ._core import Tensor
from ._decomposition import Transformer
from ._gaussian_classifier import ERF_SLOPES, ERF_WEIGHTS, GaussianProcessClassifier
from ._gaussian_process import GaussianProcessRegressor
from ._inputs import Array
from ._namesake_process import NamesakeProcess
from ._onnx_file import Output, model_message, require_onnx
from ._svm import PairClassifier

__all__ = ["to_onnx"]

_Outputs = dict[str, Output]
_DOUBLE, _BOOL = 11, 9  # ONNX's codes for those types


def _call(operator: str, *operands: Any, **attributes: int) -> Tensor:
    """An operand that is not a tensor is numbers, and becomes a matrix."""
    tensors = [
        own if isinstance(own, Tensor) else Tensor.of(np.array(own, np.float64, order="C", ndmin=2))
        for own in operands
    ]
    return Tensor.call(operator, tensors, attributes)


def _columns(tensor: Tensor, count: int, is_flat: bool) -> Output:
    if is_flat:
        return Output(_call("Squeeze", tensor, Tensor.of_integers([1])))
    return Output(tensor, (count,))


def _highest(scores: Tensor) -> Tensor:
    return _call("ArgMax", scores, axis=1, keepdims=0)


def _labels(classes: Array, positions: Tensor) -> Output:
    values = classes.tolist()
    if all(isinstance(own, int) and abs(own) < 2**63 for own in values):
        chosen = _call("Gather", Tensor.of_integers(list(map(int, values))), positions)
        if isinstance(values[0], bool):
            return Output(_call("Cast", chosen, to=_BOOL), dtype=bool)
        return Output(chosen, dtype=np.int64)
    if all(isinstance(own, int | float) for own in values):
        return _columns(_call("Gather", np.c_[values], positions), 1, True)
    return Output(_call("Gather", Tensor.of_texts(list(map(str, values))), positions), dtype=object)


def _against_rest(values: Tensor, confidences: Tensor, classes: int) -> Tensor:
    """scikit-learn's scores from those of the pairs: votes, and ties broken by confidence."""
    first, second = np.triu_indices(classes, 1)
    signs = np.eye(classes)[second] - np.eye(classes)[first]
    for_second = _call("Cast", _call("Greater", values, 0), to=_DOUBLE)
    votes = _call("Add", _call("MatMul", for_second, signs), np.arange(classes)[::-1])
    sums = _call("MatMul", confidences, signs)
    return _call(
        "Add", votes, _call("Div", sums, _call("Mul", _call("Add", _call("Abs", sums), 1), 3))
    )


def _of_labels(model: Estimator, found: _core.TensorOutputs, positions: Tensor) -> _Outputs:
    classes = np.asarray(getattr(model, "classes_", model._model.classes))
    decisions, count = found.values, len(model._model.offsets())
    if isinstance(model, PairClassifier) and len(classes) > 2:
        if model.decision_function_shape == "ovo":
            decisions = _call("Neg", decisions)
        else:
            decisions, count = _against_rest(decisions, decisions, len(classes)), len(classes)
            positions = _highest(decisions) if model.break_ties else positions
    outputs = {"prediction": _labels(classes, positions)}
    if found.probabilities:
        outputs["probabilities"] = Output(found.probabilities, (len(classes),))
    if hasattr(model, "decision_function") and count > 0:
        outputs["decision_values"] = _columns(decisions, count, count == 1)
    return outputs


def _of_estimator(model: Estimator, found: list[_core.TensorOutputs]) -> _Outputs:
    """`found` has several entries if each target has a model of its own."""
    first, count = found[0], len(model._model.offsets()) * len(found)
    if first.positions:
        return _of_labels(model, first, first.positions)
    if isinstance(model, Transformer):  # it may drop components, or add some that are 0
        width = model._n_features_out
        kept = (
            first.values if width == count else _call("MatMul", first.values, np.eye(count, width))
        )
        return {"components": Output(kept, (width,))}
    parts = {"prediction": [own.predictions for own in found]}
    if first.deviations:
        parts["deviation"] = [own.deviations for own in found]
    return {
        name: _columns(_call("Concat", *own, axis=1), count, model._is_flat)
        for name, own in parts.items()
    }


def _variances(process: NamesakeProcess, found: _core.TensorOutputs) -> Tensor:
    """With what ``WhiteKernel`` adds."""
    white = process._white(process.X_train_)
    if np.ptp(white) > 1e-12 * white.max():
        raise ValueError(
            f"in the kernel {process.kernel_}, the WhiteKernel's noise differs between samples, "
            "which an ONNX model cannot express"
        )
    return _call("Add", found.variances, white[0])


def _of_regressor(model: GaussianProcessRegressor, found: _core.TensorOutputs) -> _Outputs:
    scales, count = model._y_train_std, len(model._y_train_std)
    means = _call("Add", _call("Mul", found.values, scales), model._y_train_mean)
    outputs = {"prediction": _columns(means, count, count == 1)}
    if found.variances:
        deviations = _call("Mul", _call("Sqrt", _variances(model, found)), scales)
        outputs["deviation"] = _columns(deviations, count, count == 1)
    return outputs


def _second_class_probability(process: NamesakeProcess, found: _core.TensorOutputs) -> Tensor:
    widths = _call("Sqrt", _call("Add", _variances(process, found), 0.5 / ERF_SLOPES**2))
    mixture = _call("MatMul", _call("Div", found.values, widths).normal_cdf(), ERF_WEIGHTS[:, None])
    return _call("Min", _call("Max", mixture, 0), 1)


def _of_classifier(model: GaussianProcessClassifier, found: list[_core.TensorOutputs]) -> _Outputs:
    count = model.n_classes_
    chances = _call("Concat", *map(_second_class_probability, model._processes, found), axis=1)
    if count == 2:
        assert found[0].positions
        return {
            "prediction": _labels(model.classes_, found[0].positions),
            "probabilities": Output(
                _call("Concat", _call("Sub", 1, chances), chances, axis=1), (2,)
            ),
        }
    if model.multi_class == "one_vs_one":
        values = _call("Concat", *(own.values for own in found), axis=1)
        return {
            "prediction": _labels(model.classes_, _highest(_against_rest(values, chances, count)))
        }
    totals = _call("ReduceSum", chances, Tensor.of_integers([1]))
    return {
        "prediction": _labels(model.classes_, _highest(chances)),
        "probabilities": Output(_call("Div", chances, totals), (count,)),
    }


def _ticks_in_input(unit: str) -> float:
    """How many of a column's own ticks make a day of dates, or a second of durations."""
    if not unit:
        return 1
    name, count = np.datetime_data(unit)
    if name in ("Y", "M"):
        raise ValueError(f"a column was {unit}, which an ONNX model cannot count in days")
    whole = np.timedelta64(1, "D" if np.dtype(unit).kind == "M" else "s")
    return float(whole / np.ones((), f"timedelta64[{count}{name}]"))


def _core_models(model: Any) -> list[_core.Model]:
    if isinstance(model, GaussianProcessClassifier):
        check_is_fitted(model, "base_estimator_")
        return [own._fitted.model for own in model._processes]
    if isinstance(model, GaussianProcessRegressor):
        if not hasattr(model, "_fitted"):
            raise ValueError("the process is not fitted, so there is nothing to export")
        return [model._fitted.model]
    if not isinstance(model, Estimator):
        refuse_foreign(model)
    return [own._model for own in getattr(model, "_by_target", None) or [model]]


def to_onnx(model: Any, *, deviation: bool | None = None) -> Any:
    """A fitted estimator on vectors or a table, as an ``onnx.ModelProto`` that needs no Mercer.

    Its input is ``X``, a matrix of float64. If the model was trained on a table that is not all
    numbers, it has an input for each column that it reads instead: strings for a category, and
    otherwise float64, with dates as days since 1970. A gap is NaN, or an empty string.

    The first output is ``prediction``, or a transformer's ``components``. Then come those of
    ``probabilities``, ``decision_values`` and ``deviation`` that the estimator gives. ``deviation``
    says whether to include the last, whose size is the square of the samples'. By default it is
    there for the automatic model, and for a Gaussian process on up to 5,000 samples.
    """
    require_onnx()
    models = _core_models(model)
    inputs = _core.TensorInputs(models[0])
    if units := getattr(model, "_time_units", None):
        inputs.features = _call("Mul", inputs.features, list(map(_ticks_in_input, units)))
    control = _inputs.control(model.threads, model.memory, None, "cpu")
    wanted = None if deviation is None else bool(deviation)
    found = [inputs.outputs(own, wanted, control) for own in models]
    if isinstance(model, GaussianProcessClassifier):
        outputs = _of_classifier(model, found)
    elif isinstance(model, GaussianProcessRegressor):
        outputs = _of_regressor(model, found[0])
    else:
        outputs = _of_estimator(model, found)
    message = model_message(type(model).__name__, inputs.given, outputs)
    if hasattr(model, "feature_names_in_"):
        message.metadata_props.add(key="columns", value=json.dumps(list(model.feature_names_in_)))
    return message
