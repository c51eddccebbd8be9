"""Kernel methods with scikit-learn's interface: any kernel, on any data, in a memory budget."""

import typing as _typing

from . import kernels as kernels
from ._approximation import *
from ._auto import *
from ._base import Summary as Summary
from ._cluster import *
from ._core import version as _version
from ._decomposition import *
from ._devices import *
from ._files import *
from ._gaussian_classifier import *
from ._gaussian_process import *
from ._gram import *
from ._learning import *
from ._linear import *
from ._onnx import *
from ._shapley import *
from ._solvers import *
from ._statistics import *
from ._svm import *
from ._tuning import *

__version__ = _version

if not _typing.TYPE_CHECKING:  # a type checker follows each module's own list
    __all__ = [name for name in dir() if not name.startswith("_")] + ["__version__"]
