"""Fashion-MNIST, from Debian's package."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
Array = NDArray[np.float64]


def read(part: str, rows: int | None) -> tuple[Array, Array]:
    def part_of(kind: str, header: int) -> NDArray[np.uint8]:
        with gzip.open(FOLDER / f"{part}-{kind}-ubyte.gz") as stream:
            return np.frombuffer(stream.read(), np.uint8, offset=header)

    images = part_of("images-idx3", 16).reshape(-1, 784)[:rows]
    return images / 255.0, part_of("labels-idx1", 8)[:rows].astype(np.float64)
