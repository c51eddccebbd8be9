"""Python's graphs, as the core takes them."""

from __future__ import annotations

import functools
import hashlib
import numbers
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _core
from ._sparse import compressed_rows

# The nodes' labels, and then the edges' starts, ends and labels.
_Lists = tuple[list[int], ...]


def _plain(value: Any) -> Any:
    """The same for all equal labels, whatever their types: (1, 2) for an array of 1.0 and 2.0."""
    if issubclass(type(value), numbers.Real | np.bool_):
        if abs(value) < 2**63 and value == int(value):
            return int(value)
        return float(str(value)) if isinstance(value, np.floating) else value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Set | Mapping):
        members = value.items() if isinstance(value, Mapping) else value
        return sorted(map(_plain, members), key=repr)
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        array = np.asarray(value)
        return tuple(map(_plain, array)) if array.ndim > 0 else _plain(array[()])
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _symmetric(adjacency: Any) -> Any:
    """As a CSR matrix, less any asymmetry that comes from rounding."""
    given = scipy.sparse.csr_matrix(adjacency)
    precision = np.finfo(given.dtype if given.dtype.kind == "f" else np.float64)
    matrix = given.astype(np.float64, copy=True)
    rounding = 100 * float(precision.eps) * np.abs(matrix.data).max(initial=0)
    asymmetry = np.abs((matrix - matrix.T).data).max(initial=0) if np.isfinite(rounding) else np.nan
    if not asymmetry <= rounding:
        raise ValueError("its adjacency matrix must be finite and symmetric")
    if asymmetry > 0:
        matrix = (matrix + matrix.T) / 2
        digits = precision.precision - 2
        matrix.data[:] = [float(f"{v:.{digits}g}") if abs(v) > rounding else 0 for v in matrix.data]
    return matrix


def _with_edges(adjacency: Any, nodes: list[int]) -> tuple[_core.Graph, bool] | None:
    """A graph and whether its edges differ, if the core can read the matrix: it is far quicker."""
    if not isinstance(adjacency, np.ndarray):
        if not scipy.sparse.issparse(adjacency) or len(nodes) > 256:
            return None
        adjacency = adjacency.toarray()
    if adjacency.dtype.kind not in "biuf":
        return None
    return _core.Graph.of_matrix(np.ascontiguousarray(adjacency, np.float64), nodes)


class _KeptGraph(tuple[Any, NDArray[Any]]):
    """An (adjacency, labels) pair that also holds the edge labels that a matrix cannot, as 0."""

    lists: _Lists


class _Reader:
    """Turns graphs into the core's, and notes what they hold that no kernel will see."""

    def __init__(self, kept: _core.Samples | None, compares_edges: bool) -> None:
        self._kept = kept
        self._compares_edges = compares_edges
        self._known_labels: defaultdict[type, dict[Any, int]] = defaultdict(dict)
        self.left_out: set[str] = set()

    def read(self, item: Any) -> _core.Graph:
        if isinstance(item, _KeptGraph):
            return _core.Graph.of_lists(item.lists)
        if hasattr(item, "is_directed"):
            return _core.Graph.of_lists(self._from_networkx(item))
        is_pair = not hasattr(item, "shape") or item.shape == (2,)
        if is_pair and hasattr(item, "__len__") and len(item) == 2 and np.ndim(item[0]) == 2:
            return self._from_adjacency(*item)
        return self._from_adjacency(item)

    @functools.cached_property
    def _kept_labels(self) -> set[int]:
        graphs = self._kept.contents() if self._kept is not None else []
        return {int(label) for edges, _, _, nodes in graphs for label in (*edges, *nodes)}

    def _label(self, value: Any) -> int:
        """A whole number is itself. Anything else gets one that is the same in every process."""
        plain = _plain(value)
        if isinstance(plain, int) and abs(plain) < 2**63:
            return plain
        # A stored model may know the label by the way that it prints.
        if str(value) != str(plain) and _hashed(str(value)) in self._kept_labels:
            return _hashed(str(value))
        return _hashed(str(plain))

    def _labels(self, values: Iterable[Any]) -> list[int]:
        """Graphs repeat a few numbers or words, so each of those is worked out once."""
        if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == "i":
            return list(values.tolist())
        values = list(values)
        types = set(map(type, values))
        if len(types) != 1 or not issubclass(kind := types.pop(), (int, float, str, np.integer)):
            return [self._label(value) for value in values]
        known = self._known_labels[kind]
        for value in set(values).difference(known):
            known[value] = self._label(value)
        return list(map(known.__getitem__, values))

    def _labels_in(self, attributes: list[Mapping[str, Any]], what: str) -> list[int]:
        known = self._labels(own["label"] for own in attributes if "label" in own)
        if 0 < len(known) < len(attributes):
            raise ValueError(f"some {what}s have the attribute 'label', but all or none must")
        for name in {name for own in attributes for name in own} - {"label"}:
            if name != "weight" or len({_plain(own.get(name, 1)) for own in attributes}) > 1:
                self.left_out.add(f"the {what} attribute {name!r}")
        return known or [0] * len(attributes)

    def _from_networkx(self, graph: Any) -> _Lists:
        if graph.is_directed():
            raise ValueError("it is directed, but must not be: use its to_undirected()")
        nodes = self._labels_in([own for _, own in graph.nodes(data=True)], "node")
        places = {node: place for place, node in enumerate(graph)}
        edges = list(graph.edges(data=True))
        ends = ([places[edge[side]] for edge in edges] for side in (0, 1))
        return nodes, *ends, self._labels_in([edge[2] for edge in edges], "edge")

    def _from_adjacency(self, adjacency: Any, labels: Any = None) -> _core.Graph:
        shape = np.shape(adjacency)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(
                "it must be a NetworkX graph, a square adjacency matrix, or a pair of such a "
                "matrix and the nodes' labels"
            )
        if isinstance(labels, Mapping):
            labels = [labels[node] for node in range(shape[0]) if node in labels]
        nodes = [0] * shape[0] if labels is None else self._labels(labels)
        if len(nodes) != shape[0]:
            raise ValueError(f"there are {len(nodes)} labels for {shape[0]} nodes")
        graph, has_weights = _with_edges(adjacency, nodes) or self._with_any_edges(adjacency, nodes)
        if has_weights and not self._compares_edges:
            self.left_out.add("the weights in the adjacency matrices")
        return graph

    def _with_any_edges(self, adjacency: Any, nodes: list[int]) -> tuple[_core.Graph, bool]:
        starts, ends, values = (own.tolist() for own in scipy.sparse.find(_symmetric(adjacency)))
        return _core.Graph.of_lists((nodes, starts, ends, self._labels(values))), len(
            set(values)
        ) > 1


def graphs(X: Any, kept: _core.Samples | None = None, kernel: str = "") -> _core.Samples:
    """New samples come with the graphs that a model has ``kept``, and others with their kernel."""
    if hasattr(X, "is_directed"):
        raise ValueError("X is one graph, but must be a list of them")
    reader = _Reader(kept, compares_edges="edge_labels=1" in kernel)
    items: list[_core.Graph] = []
    for item in X:
        try:
            items.append(reader.read(item))
        except ValueError as error:
            raise ValueError(f"graph {len(items)} (numbered from 0): {error}") from None
    if reader.left_out and kept is None:
        message = (
            f"the kernel leaves out {', '.join(sorted(reader.left_out))}: it tells nodes apart by "
            "their attribute 'label', and edges too with edge_labels=1"
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    return _core.Samples.graphs(items)


def graph_contents(kept: _core.Samples) -> list[tuple[Any, NDArray[Any]]]:
    """(adjacency, labels) pairs. An edge holds its label, or 1 if any in its graph is 0."""
    pairs: list[tuple[Any, NDArray[Any]]] = []
    for values, neighbours, starts, labels in kept.contents():
        parts = (values if values.all() else np.ones_like(values), neighbours, starts)
        pair = _KeptGraph((compressed_rows(parts, shape=(len(labels),) * 2), labels))
        nodes = np.repeat(np.arange(len(labels)), np.diff(starts))
        pair.lists = tuple(own.tolist() for own in (labels, nodes, neighbours, values))
        pairs.append(pair)
    return pairs
