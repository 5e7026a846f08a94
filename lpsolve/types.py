"""Type names and constants that every layer shares."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # scipy.sparse.csr_array
Label: TypeAlias = str | int
Labels: TypeAlias = Sequence[Label]

EPS = sys.float_info.epsilon
ENDED = -1  # as a next state: the episode is over
