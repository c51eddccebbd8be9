"""Python's graphs, series and fingerprints, as the core takes them."""

from __future__ import annotations

import hashlib
import numbers
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _core

# The nodes' labels, and then the edges' starts, ends and labels.
_Lists = tuple[list[int], ...]


def _label(value: Any) -> int:
    """A whole number is itself. Anything else gets a number that is the same in every process."""
    is_number = issubclass(type(value), numbers.Real | np.bool_)
    if is_number and abs(value) < 2**63 and value == int(value):
        return int(value)
    return int.from_bytes(hashlib.blake2b(str(value).encode(), digest_size=8).digest(), signed=True)


def _labels_in(attributes: list[Mapping[str, Any]], what: str) -> list[int]:
    known = [_label(own["label"]) for own in attributes if "label" in own]
    if 0 < len(known) < len(attributes):
        raise ValueError(f"some {what} have the attribute 'label', but all or none must")
    return known or [0] * len(attributes)


def _from_networkx(graph: Any) -> _Lists:
    if graph.is_directed():
        raise ValueError("it is directed, but must not be: use its to_undirected()")
    nodes = [own for _, own in graph.nodes(data=True)]
    if nodes and nodes[0] and "label" not in nodes[0]:
        message = f"nodes are told apart by their attribute 'label', not by {sorted(nodes[0])}"
        warnings.warn(message, UserWarning, stacklevel=2)
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = ([places[edge[side]] for edge in edges] for side in (0, 1))
    return _labels_in(nodes, "nodes"), *ends, _labels_in([edge[2] for edge in edges], "edges")


def _from_adjacency(adjacency: Any, labels: Any = None) -> _Lists:
    shape = np.shape(adjacency)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            "it must be a NetworkX graph, a square adjacency matrix, or a pair of such a matrix "
            "and the nodes' labels"
        )
    matrix = scipy.sparse.csr_matrix(adjacency, dtype=np.float64, copy=True)
    if not np.isfinite(matrix.data).all() or (matrix != matrix.T).nnz:
        raise ValueError("its adjacency matrix must be finite and symmetric")
    if isinstance(labels, Mapping):
        labels = [labels[node] for node in range(shape[0]) if node in labels]
    nodes = [0] * shape[0] if labels is None else [_label(label) for label in labels]
    if len(nodes) != shape[0]:
        raise ValueError(f"there are {len(nodes)} labels for {shape[0]} nodes")
    starts, ends, values = scipy.sparse.find(matrix)
    return nodes, starts.tolist(), ends.tolist(), [_label(value) for value in values.tolist()]


class _KeptGraph(tuple[Any, NDArray[Any]]):
    """An (adjacency, labels) pair that also holds the edge labels that a matrix cannot, as 0."""

    lists: _Lists


def _graph(item: Any) -> _Lists:
    if isinstance(item, _KeptGraph):
        return item.lists
    if hasattr(item, "is_directed"):
        return _from_networkx(item)
    is_pair = not hasattr(item, "shape") or item.shape == (2,)
    if is_pair and hasattr(item, "__len__") and len(item) == 2 and np.ndim(item[0]) == 2:
        return _from_adjacency(*item)
    return _from_adjacency(item)


def graphs(X: Any) -> _core.Samples:
    if hasattr(X, "is_directed"):
        raise ValueError("X is one graph, but must be a list of them")
    items: list[_Lists] = []
    for item in X:
        try:
            items.append(_graph(item))
        except ValueError as error:
            raise ValueError(f"graph {len(items)} (numbered from 0): {error}") from None
    return _core.Samples.graphs(items)


def graph_contents(kept: _core.Samples) -> list[tuple[Any, NDArray[Any]]]:
    """(adjacency, labels) pairs. An edge holds its label, or 1 if any in its graph is 0."""
    pairs: list[tuple[Any, NDArray[Any]]] = []
    for values, neighbours, starts, labels in kept.contents():
        parts = (values if values.all() else np.ones_like(values), neighbours, starts)
        pair = _KeptGraph((scipy.sparse.csr_matrix(parts, shape=(len(labels),) * 2), labels))
        nodes = np.repeat(np.arange(len(labels)), np.diff(starts))
        pair.lists = tuple(own.tolist() for own in (labels, nodes, neighbours, values))
        pairs.append(pair)
    return pairs


def series(X: Any) -> _core.Samples:
    """A series of one axis has one channel."""
    items: list[Any] = []
    for item in np.asarray(X) if hasattr(X, "columns") else X:
        if hasattr(item, "is_directed"):
            raise ValueError("the samples are graphs, but the kernel takes series")
        values = np.asarray(item, dtype=np.float64)
        if values.ndim not in (1, 2):
            raise ValueError(
                f"series {len(items)} (numbered from 0) has shape {values.shape}, but must be "
                "(time,) or (time, channel)"
            )
        items.append(np.ascontiguousarray(values[:, None] if values.ndim == 1 else values))
    return _core.Samples.series(items)


def small_integers(X: NDArray[Any]) -> _core.Samples:
    """Rows of bool or uint8: as bits if they are all 0 or 1, and otherwise as floats."""
    if X.size == 0 or X.max() > 1:
        return _core.Samples.floats(X.astype(np.float32))
    packed = np.packbits(X, axis=1, bitorder="little")
    words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8")
    return _core.Samples.bits(words, X.shape[1])
