"""A user's own algorithm, as a search sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _core
from ._given import GivenClassifier, GivenRegressor
from ._gram import Gram
from ._inputs import Array

Learner = Callable[[Gram, Array, Mapping[str, float]], Any]

_METRICS_OF_QUANTITIES = ("rmse", "mae", "r2")
_MOST_CLASSES = 20


class _Point(Mapping[str, float]):
    """The grid's values for the learner, which remembers the names that it is asked for."""

    def __init__(self, values: dict[str, float]) -> None:
        self._values = values
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> float:
        self.read.add(name)
        if name not in self._values:
            raise KeyError(f"the grid gives the learner {list(self._values)}, and no {name!r}")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


def _has_classes(y: Any, metric: str | None) -> bool:
    if metric is not None:
        return metric not in _METRICS_OF_QUANTITIES
    values = np.asarray(y)
    most = {"f": 2, "i": _MOST_CLASSES, "u": _MOST_CLASSES}.get(values.dtype.kind)
    return most is None or len(np.unique(values)) <= most


def stand_in(y: Any, metric: str | None, **settings: Any) -> GivenClassifier | GivenRegressor:
    """An estimator that reads the samples and the targets for a learner."""
    return (GivenClassifier if _has_classes(y, metric) else GivenRegressor)(**settings)


def for_core(learner: Learner, reader: Any) -> Callable[..., tuple[_core.Model, list[str]]]:
    """The core calls this with its own labels, and gets a model and the axes that were read."""

    def fit(
        gram: _core.Gram, targets: Array, values: dict[str, float], control: _core.Control
    ) -> tuple[_core.Model, list[str]]:
        has_classes = isinstance(reader, GivenClassifier)
        y = reader._seen[np.searchsorted(reader._labels, targets)] if has_classes else targets
        point = _Point(values)
        model = learner(Gram._of_fold(gram, control, reader), y, point)
        if not isinstance(model, GivenClassifier | GivenRegressor):
            raise TypeError(
                f"the learner gave a {type(model).__name__}, but must give what Gram.expand does"
            )
        if isinstance(model, GivenClassifier) != has_classes:
            raise TypeError(
                "y was taken for classes, but the learner's model has none: give expand its "
                "classes, or tune a metric such as 'rmse'"
                if has_classes
                else "y was taken for quantities, but the learner's model has classes: give tune "
                "a metric such as 'accuracy'"
            )
        return model._model, sorted(point.read)

    return fit
