"""A Gram matrix from Python's adjacency matrices, on both sides. Usage: adjacency.py KERNEL"""

from __future__ import annotations

import json
import sys
from typing import Any

import grakel
import numpy as np

import mercer
from harness import best_time


def _graphs(count: int) -> list[tuple[Any, Any]]:
    """Connected graphs of 10 to 30 nodes, with five labels and about three edges at a node."""
    random = np.random.default_rng(0)
    graphs = []
    for nodes in random.integers(10, 31, size=count):
        upper = np.triu(random.random((nodes, nodes)) < 1 / nodes, 1) | np.eye(
            nodes, k=1, dtype=bool
        )
        graphs.append((1 * (upper | upper.T), random.integers(5, size=nodes)))
    return graphs


if __name__ == "__main__":
    kernel = sys.argv[1]
    graphs = _graphs(1500)
    listed = [[matrix, dict(enumerate(labels.tolist()))] for matrix, labels in graphs]
    peer = (
        grakel.ShortestPath() if kernel == "shortest_path()" else grakel.WeisfeilerLehman(n_iter=3)
    )
    seconds, ours = best_time(lambda: mercer.Gram(kernel, graphs).matrix())
    peer_seconds, theirs = best_time(lambda: peer.fit_transform(listed))
    agrees = bool(np.allclose(ours, theirs, rtol=1e-9, atol=0))
    print(json.dumps({"seconds": seconds, "peer": peer_seconds, "agrees": agrees}))
