"""The one place that brings an estimator from an earlier release's pickle up to date."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator

# Each parameter that an estimator has gained, with the value that behaves as it did without it.
_ADDED_PARAMETERS = {
    "device": "cpu",
    "scale": "none",
    "priors": False,
    "neighbours": None,
    "likelihood": None,
}


def own_parameters(estimator: BaseEstimator) -> Mapping[str, inspect.Parameter]:
    """Those of Mercer's constructor, whatever a user's subclass takes."""
    classes = type(estimator).__mro__
    own = next(each for each in classes if each.__module__.startswith(f"{__package__}."))
    return inspect.signature(own).parameters


class MigratedEstimator(BaseEstimator):
    """Unpickling gives it what the release that pickled it did not have."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = own_parameters(self)
        added = {name: value for name, value in _ADDED_PARAMETERS.items() if name in parameters}
        if "_takes" in state:  # it is fitted
            added["_time_units"] = []
        super().__setstate__(added | state)
