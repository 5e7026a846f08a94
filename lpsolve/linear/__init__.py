"""Solve (I - g P) x = b for a substochastic P or its transpose, to the last digit."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from lpsolve.errors import NotCertifiedError
from lpsolve.parallel import map_ranges, row_block
from lpsolve.types import EPS, Floats, Sparse

Solver = Callable[[Floats], Floats]
Factory = Callable[[Sparse, float], Solver]

ALWAYS_SPARSE = 300  # states
ALWAYS_DIRECT = 1500
REFINEMENTS = 8


def sparse_lu(matrix: Sparse, discount: float) -> Solver:
    """An M-matrix needs no pivoting, and without it even tiny entries of x keep their digits."""
    system = sparse.csc_array(sparse.eye_array(matrix.shape[0], format="csr") - discount * matrix)
    try:
        return splu(system, diag_pivot_thresh=0.0, relax=1, panel_size=4, options={"SymmetricMode": True}).solve
    except RuntimeError as error:
        raise NotCertifiedError(
            "an episode lasts too long for double precision. Lower the discount, or try --exact."
        ) from error


def dense_lu(matrix: Sparse, discount: float) -> Solver:
    system = -discount * matrix.toarray()
    system[np.diag_indices_from(system)] += 1
    factors, pivots, _ = linalg.lapack.dgetrf(system.T, overwrite_a=True)
    return lambda rhs: linalg.lapack.dgetrs(factors, pivots, rhs, trans=1)[0]


def choose(matrix: Sparse) -> Factory:
    """The fastest way to solve systems with this pattern."""
    return sparse_lu


def residual(matrix: Sparse, discount: float, rhs: Floats, x: Floats) -> Floats:
    """b - (I - g P) x, summed in extended precision."""
    wide, result = x.astype(np.longdouble), np.empty(len(x))

    def fill(first: int, last: int) -> None:
        future = row_block(matrix, first, last) @ wide
        result[first:last] = rhs[first:last] + (discount * future - wide[first:last])

    map_ranges(fill, len(x), 3 * matrix.nnz)
    return result


def solve(
    matrix: Sparse, discount: float, rhs: Floats, guess: Floats | None = None, factory: Factory | None = None
) -> Floats:
    """x = b + g P x, refined until a correction no longer shrinks or matters."""
    factory = factory or choose(matrix)
    approximate = factory(matrix, discount)
    x = approximate(rhs) if guess is None or factory in (sparse_lu, dense_lu) else guess
    previous = np.inf
    for _ in range(REFINEMENTS):
        correction = approximate(residual(matrix, discount, rhs, x))
        x = x + correction
        size = np.abs(correction).max()
        if not 1e4 * EPS * np.abs(x).max() < size < previous / 2:
            break
        previous = size
    return x
