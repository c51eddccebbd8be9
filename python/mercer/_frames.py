"""Frames, dicts and arrays of mixed cells, as the core's tables."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._inputs import Array

# A frame of fewer rows is quicker to take apart by rows than by columns.
_FEW_ROWS = 16
# A wider frame of numbers holds pixels or the like, and is read as an array.
_WIDEST_JUDGED = 200


def is_records(X: Any) -> bool:
    """Whether X is a dict of cells or of columns, or a list of dicts of cells."""
    is_sparse = hasattr(X, "tocsr")  # one of SciPy's formats is a dict
    return (isinstance(X, Mapping) and not is_sparse) or (
        isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    )


def is_table(X: Any) -> bool:
    """Whether X has named columns, or cells that are not numbers."""
    if hasattr(X, "columns"):
        return len(X.columns) <= _WIDEST_JUDGED or not _is_all_finite(np.asarray(X))
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == object:
        return any(isinstance(cell, str | datetime.date) or cell is None for cell in X.flat)
    return is_records(X) or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "MmU")


def _is_all_finite(values: Array) -> bool:
    return values.dtype.kind in "biuf" and bool(np.isfinite(values).all())


def _text_of(cell: Any) -> str:
    """For a cell that is not a string, one of Python's own numbers, or None."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return str(_column(np.array([cell]))[0])
    if isinstance(cell, datetime.timedelta):
        return repr(cell.total_seconds())
    if isinstance(cell, np.generic):
        return str(cell.item()).removesuffix(".0")
    if isinstance(cell, numbers.Complex) and not isinstance(cell, numbers.Real):
        raise ValueError("Complex data not supported")
    text = str(cell)
    return "" if text == "NaT" else text


def _column(values: Array) -> Array | list[Any]:
    kind = values.dtype.kind
    if kind == "M":  # in any unit
        texts = np.datetime_as_string(values.astype("datetime64[us]"))
        return list(np.where(np.isnat(values), "", texts).tolist())
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if kind in "fi" or (kind == "u" and values.itemsize < 8):
        return np.ascontiguousarray(values, dtype=np.float64 if kind == "f" else np.int64)
    return list(values.tolist())


def _declared_role(dtype: Any) -> str:
    name = str(dtype).lower()
    return "category" if name.startswith(("categor", "enum")) else ""


def _record_columns(X: Any) -> dict[Any, list[Any]]:
    if not isinstance(X, Mapping):
        return {name: [row.get(name) for row in X] for name in {key: 0 for row in X for key in row}}
    first = next(iter(X.values()), "")
    if isinstance(first, str) or np.ndim(first) == 0:
        return {name: [cell] for name, cell in X.items()}
    return {name: list(cells) for name, cells in X.items()}


def _labels(frame: Any) -> list[Any]:
    labels = frame.columns
    return list(labels.tolist() if hasattr(labels, "tolist") else labels)


def _short_columns(frame: Any) -> list[list[Any]]:
    if hasattr(frame, "iter_rows"):  # polars
        return list(frame.to_dict(as_series=False).values())
    if len(frame) == 1 and (row := frame.iloc[0]).dtype == object:
        return [[cell] for cell in row.tolist()]
    return list(frame.to_numpy(dtype=object).T.tolist())


def column_names(X: Any) -> list[str] | None:
    """None unless each column is named by a string."""
    names = (
        _labels(X) if hasattr(X, "columns") else list(_record_columns(X) if is_records(X) else ())
    )
    return names if names and all(isinstance(name, str) for name in names) else None


def table(X: Any, *, is_for_training: bool = False, date_order: str | None = None) -> _core.Table:
    """The numbers of an array are taken as they are, and never as ids or codes."""
    declared: list[str] = []
    columns: Sequence[Array | list[Any]]
    if is_records(X):
        records = _record_columns(X)
        names, columns = list(records), list(records.values())
    elif not hasattr(X, "columns"):
        names, columns = [], [_column(cells) for cells in X.T]
        declared = ["number"] * len(columns) if X.dtype.kind in "fium" else []
    elif len(X) < _FEW_ROWS and not is_for_training:
        names, columns = _labels(X), _short_columns(X)
    else:
        names = _labels(X)
        series = X.get_columns() if hasattr(X, "get_columns") else [own for _, own in X.items()]
        columns = [_column(np.asarray(own)) for own in series]
        declared = [_declared_role(own.dtype) for own in series]
    size = len(columns[0]) if columns else 0
    if is_for_training and size == 0:
        raise ValueError("X has no rows or no columns, but a fit needs at least one of each")
    has_header = bool(names) and all(isinstance(name, str) for name in names)
    names = names if has_header else [str(j + 1) for j in range(len(columns))]
    return _core.Table.of(names, columns, size, has_header, declared, date_order, _text_of)


def time_units(X: Any) -> list[str]:
    """For an estimator that takes dates as bare numbers: each column's type, if any is of times."""
    types = list(X.dtypes) if hasattr(X, "dtypes") and hasattr(X, "columns") else []
    types = types or ([X.dtype] * X.shape[1] if isinstance(X, np.ndarray) and X.ndim == 2 else [])
    units = [str(own) if isinstance(own, np.dtype) and own.kind in "Mm" else "" for own in types]
    return units if any(units) else []


def in_time_units(X: Any, units: Sequence[str]) -> Any:
    """X with its times as numbers in the units that training had, whichever units they come in."""
    if len(time_units(X)) != len(units):
        return X
    columns = [np.asarray(own) for _, own in X.items()] if hasattr(X, "items") else list(X.T)
    for j, unit in enumerate(units):
        if unit and columns[j].dtype.kind in "Mm":
            zero, one = np.array([0, 1]).astype(unit)
            columns[j] = (columns[j] - zero) / (one - zero)
    values = np.column_stack(columns)
    return type(X)(values, columns=X.columns) if hasattr(X, "columns") else values
