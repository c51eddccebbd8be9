"""Python's data and resources, as the core takes them."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array, check_random_state

from . import _core, _graphs, _series
from ._sparse import compressed_rows

Array = NDArray[Any]
Memory = int | str | None
RandomState = int | np.random.RandomState | None

# The core names the row and column of a value that is not finite.
VECTORS: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": (np.float64, np.float32),  # either is read where it is
    "order": "C",
    "ensure_all_finite": False,
}


def control(
    threads: int | None, memory: Memory, random_state: RandomState, device: str
) -> _core.Control:
    """joblib tells its workers their share of the cores through OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    if threads is None and share.isdigit() and int(share) > 0:
        threads = int(share)
    if isinstance(memory, str):
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt])i?b?", memory.lower())
        if not size:
            raise ValueError(f"memory is {memory!r}, but must be bytes, or a size such as '2G'")
        memory = int(float(size[1]) * 1024 ** " kmgt".index(size[2]))
    if random_state is not None and not isinstance(random_state, numbers.Integral):
        random_state = int(check_random_state(random_state).randint(2**31))
    size_in_bytes = None if memory is None else int(memory)
    return _core.Control(threads, size_in_bytes, int(random_state or 0), str(device))


def is_numeric(X: Any) -> bool:
    """Whether X is a matrix of numbers, as against a list of other things."""
    if scipy.sparse.issparse(X):
        return True
    try:
        array = np.asarray(X)
    except (ValueError, TypeError):
        return False
    if array.ndim == 2 and array.dtype == object and hasattr(X, "shape"):  # columns of mixed types
        return all(isinstance(cell, numbers.Real | np.bool_) for cell in array.flat)
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _small_integers(X: Array) -> _core.Samples:
    """Rows of bool or uint8: as bits if they are all 0 or 1, and otherwise as floats."""
    if X.size == 0 or X.max() > 1:
        return _core.Samples.floats(X.astype(np.float32))
    packed = np.packbits(X, axis=1, bitorder="little")
    words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8")
    return _core.Samples.bits(words, X.shape[1])


def samples(
    X: Any,
    takes: str,
    validate: Callable[..., Any] = check_array,
    *,
    kernel: object = None,
    kept: _core.Samples | None = None,
) -> _core.Samples:
    """`takes` is "vectors", "strings", "graphs", "series", "precomputed" or "anything".

    Samples come with the `kernel` that they are for, or with those that a fitted model has `kept`.
    """
    if takes == "graphs":
        return _graphs.graphs(X, kept, str(kernel))
    if takes == "series":
        return _series.series(X, kept)
    if takes == "strings" or (takes == "anything" and not is_numeric(X)):
        if isinstance(X, str):
            raise ValueError("X is one string, but must be a list of them")
        is_column = len(getattr(X, "shape", ())) == 2 and X.shape[1] == 1
        is_frame = hasattr(X, "columns")  # which would iterate over its columns
        items = list(np.asarray(X)[:, 0] if is_column else np.asarray(X) if is_frame else X)
        if all(isinstance(item, str) for item in items):
            return _core.Samples.strings([str(item) for item in items])
        if takes == "strings":
            raise ValueError("the kernel is on strings, so X must be a list or one column of them")
        return _core.Samples.objects(items)
    if isinstance(X, list | tuple) and X and hasattr(X[0], "is_directed"):
        raise ValueError("X holds graphs, so it needs a kernel on them: try 'weisfeiler_lehman()'")
    X = validate(X, **VECTORS | {"dtype": (*VECTORS["dtype"], np.bool_, np.uint8)})
    if takes != "precomputed" and not scipy.sparse.issparse(X):
        if X.dtype.kind != "f":
            return _small_integers(X)
        return _core.Samples.floats(X) if X.dtype == np.float32 else _core.Samples.dense(X)
    X = X.astype(np.float64, copy=False)
    if takes == "precomputed":
        return _core.Samples.precomputed(X.toarray(order="C") if scipy.sparse.issparse(X) else X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    starts = X.indptr.astype(np.int64, copy=False)
    return _core.Samples.sparse(starts, X.indices.astype(np.int32, copy=False), X.data, X.shape[1])


def contents(kept: _core.Samples) -> Any:
    """A model's samples, as an array, a CSR matrix or a list."""
    if kept.kind == "graphs":
        return _graphs.graph_contents(kept)
    values = kept.contents()
    if isinstance(values, tuple):
        return compressed_rows(values, (kept.size, kept.features))
    return values
