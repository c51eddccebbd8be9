"""Python's time series, as the core takes them."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from . import _core


def series(X: Any, kept: _core.Samples | None = None) -> _core.Samples:
    """A series of one axis has one channel. New samples come with those that a model has kept."""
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
        items.append(values[:, None] if values.ndim == 1 else values)
    if all(len(item) == 1 for item in items):
        # These are (1, time), as aeon has them, unless a model's series have several channels.
        if kept is None or np.shape(kept.contents()[0])[1:] in ((), (1,)):
            items = [item.T for item in items]
    elif kept is None and all(len(item) == len(items[0]) < item.shape[1] for item in items):
        steps, channels = items[0].shape
        message = (
            f"the series are read as {steps} steps of {channels} channels; if they are "
            "(channel, time), transpose each"
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    return _core.Samples.series([np.ascontiguousarray(item) for item in items])
