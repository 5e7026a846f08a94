"""Solve (I - g P) x = b for a substochastic P or its transpose, to the last digit."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from lpsolve.errors import TOO_LONG, NotCertifiedError
from lpsolve.linear.fill import predict_fill
from lpsolve.parallel import map_ranges, row_block
from lpsolve.types import Floats, Sparse

Solver = Callable[[Floats], Floats]
Factory = Callable[[Sparse, float, bool], Solver]  # from P, g, and whether to solve with P's transpose

ALWAYS_SPARSE, ALWAYS_DIRECT, EVER_DIRECT = 300, 1500, 30_000  # states
DIRECT_FLOPS, DIRECT_ENTRIES = 1e8, 1_000_000
SPARSE_SLOWDOWN = 20  # per operation, against LAPACK
REFINEMENTS = 8
SETTLED = 1e-12  # the next correction would be smaller again by the solver's accuracy, so below the last digit


def sparse_lu(matrix: Sparse, discount: float, transposed: bool) -> Solver:
    """An M-matrix needs no pivoting, and without it even tiny entries of x keep their digits."""
    system = sparse.csc_array(sparse.eye_array(matrix.shape[0], format="csr") - discount * matrix)
    try:
        factor = splu(system, diag_pivot_thresh=0.0, relax=1, panel_size=4, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise NotCertifiedError(TOO_LONG) from error
    return lambda rhs: factor.solve(rhs, "T" if transposed else "N")


def dense_lu(matrix: Sparse, discount: float, transposed: bool) -> Solver:
    system = -discount * matrix.toarray()
    system[np.diag_indices_from(system)] += 1
    factors, pivots, _ = linalg.lapack.dgetrf(system.T, overwrite_a=True)
    return lambda rhs: linalg.lapack.dgetrs(factors, pivots, rhs, trans=not transposed)[0]


DIRECT = (sparse_lu, dense_lu)


def choose(matrix: Sparse) -> Factory:
    """The fastest way to solve systems with this pattern."""
    size = matrix.shape[0]
    if size <= ALWAYS_SPARSE:
        return sparse_lu
    if size <= ALWAYS_DIRECT:
        fills_in = matrix.nnz > size**2 / 10 or SPARSE_SLOWDOWN * predict_fill(matrix).flops > size**3 / 3
        return dense_lu if fills_in else sparse_lu
    if size <= EVER_DIRECT and matrix.nnz <= DIRECT_ENTRIES and predict_fill(matrix).flops <= DIRECT_FLOPS:
        return sparse_lu
    from lpsolve.linear.iterative import IterativeSolver  # starts Numba

    return IterativeSolver()


def residual(matrix: Sparse, discount: float, rhs: Floats, x: Floats) -> Floats:
    """b - (I - g P) x, summed in extended precision."""
    wide, result = x.astype(np.longdouble), np.empty(len(x))

    def fill(first: int, last: int) -> None:
        future = row_block(matrix, first, last) @ wide
        result[first:last] = rhs[first:last] + (discount * future - wide[first:last])

    map_ranges(fill, len(x), 3 * matrix.nnz)
    return result


@np.errstate(all="ignore")  # a system that is singular to rounding gives an x that the caller refuses
def solve(
    matrix: Sparse,
    discount: float,
    rhs: Floats,
    guess: Floats | None = None,
    factory: Factory | None = None,
    transposed: bool = False,
) -> Floats:
    """x = b + g P x, refined until a correction no longer shrinks or matters."""
    if not rhs.any():
        return np.zeros(len(rhs))  # refinement would approach this for ever
    factory = factory or choose(matrix)
    approximate = factory(matrix, discount, transposed)
    operator = sparse.csr_array(matrix.T) if transposed else matrix
    x = approximate(rhs) if guess is None or factory in DIRECT else guess
    previous = np.inf
    for _ in range(REFINEMENTS):
        correction = approximate(residual(operator, discount, rhs, x))
        x = x + correction
        size = np.abs(correction).max()
        if not SETTLED * np.abs(x).max() < size < previous / 2:
            break
        previous = size
    return x
