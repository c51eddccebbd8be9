"""The type of the sparse results."""

from __future__ import annotations

from typing import Any

import scipy.sparse
import sklearn


def compressed_rows(values: Any, shape: tuple[int, ...] | None = None) -> Any:
    """A CSR array or matrix, as scikit-learn's setting ``sparse_interface`` says."""
    wants_arrays = sklearn.get_config().get("sparse_interface") == "sparray"
    return (scipy.sparse.csr_array if wants_arrays else scipy.sparse.csr_matrix)(values, shape)
