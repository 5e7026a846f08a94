"""The array vocabulary that every layer shares."""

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


def sum_by(group: Ints, terms: NDArray[Any], size: int = 0) -> Floats:
    """The sum of the terms in each group. `bincount` alone gives integers when there are no terms."""
    return np.bincount(group, terms, size).astype(np.float64, copy=False)


def ranges(begin: Ints, end: Ints) -> Ints:
    """All of begin[0]:end[0], then all of begin[1]:end[1], and so on."""
    counts = end - begin
    return np.repeat(end - counts.cumsum(), counts) + np.arange(counts.sum())
