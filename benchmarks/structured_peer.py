"""A peer's whole Gram matrix for structured.py. Usage: structured_peer.py JOB PATH"""

from __future__ import annotations

import functools
import gzip
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness import best_time


def _graphs(folder: Path) -> list[list[Any]]:
    def column(part: str) -> Any:
        return np.loadtxt(next(folder.glob(f"*_{part}.txt*")), dtype=int, delimiter=",").tolist()

    owners = column("graph_indicator")
    graphs: list[list[Any]] = [[set(), {}] for _ in range(max(owners))]
    for node, (owner, label) in enumerate(zip(owners, column("node_labels"), strict=True), 1):
        graphs[owner - 1][1][node] = label
    for a, b in column("A"):
        graphs[owners[a - 1] - 1][0].add((a, b))
    return graphs


def _on_graphs(job: str, folder: Path) -> Callable[[], Any]:
    import grakel

    graphs = _graphs(folder)
    make = {
        "weisfeiler_lehman": functools.partial(grakel.WeisfeilerLehman, n_iter=3),
        "wl_assignment": functools.partial(grakel.WeisfeilerLehmanOptimalAssignment, n_iter=3),
        "shortest_path": grakel.ShortestPath,
    }[job]
    return lambda: make().fit_transform(graphs)


def _on_series(path: Path) -> Callable[[], Any]:
    from tslearn.metrics import cdist_gak

    series = np.loadtxt(path)[:, 1:]
    return lambda: cdist_gak(series, sigma=10, n_jobs=-1)


def _on_fingerprints(path: Path) -> Callable[[], Any]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        rows = [bytes.fromhex(line.split()[0]) for line in lines if not line.startswith("#")]
    bits = np.unpackbits(np.frombuffer(b"".join(rows), np.uint8)).reshape(len(rows), -1)
    x = bits.astype(np.float32)

    def tanimoto() -> Any:
        shared, ones = x @ x.T, x.sum(axis=1)
        return shared / (ones[:, None] + ones - shared)

    return tanimoto


if __name__ == "__main__":
    name, place = sys.argv[1], Path(sys.argv[2])
    others = {"global_alignment": _on_series, "tanimoto": _on_fingerprints}
    seconds, k = best_time(others[name](place) if name in others else _on_graphs(name, place))
    values = [float(k[0, 0]), float(k[0, 1]), float(k.sum(dtype=np.float64))]
    print(json.dumps({"seconds": seconds, "values": values}))
