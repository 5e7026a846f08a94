"""Approximate solves of (I - gP) x = b that grow stronger when they see slow convergence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from lpsolve.errors import NotCertifiedError
from lpsolve.linear import TOO_LONG, kernels, krylov
from lpsolve.linear.incomplete import Factor, factorise
from lpsolve.linear.krylov import Attempt, Pace
from lpsolve.linear.ordering import expands, is_scattered, local_order
from lpsolve.truncation import largest
from lpsolve.types import Floats, Ints, Sparse


@dataclass(frozen=True)
class Rung:
    iteration: str  # its name in `krylov`
    pace: Pace  # below which the next rung is cheaper
    drop: float = 0.0  # of the incomplete factor; 0 for none
    kept_mass: float = 0.0


LADDER = (
    Rung("sum_series", Pace(2, 8)),
    Rung("bicgstab", Pace(20, 30)),
    Rung("bicgstab", Pace(8, 8), 0.05),
    Rung("bicgstab", Pace(20, 15), 0.008, 0.97),
    Rung("bicgstab", Pace(20, 15), 0.001, 0.95),
    Rung("bicgstab", Pace(40, 30), 0.0001, 0.95),
    Rung("relax", Pace(200, 200), 0.0001),
)
SERIES, UNAIDED, FACTORED = range(3)
PATIENT = Pace(100, 100)  # on a random graph, where a factor is dear and helps little
THIN = 3  # entries per row up to which a factor usually costs less than finding out that it is needed
LOOSEST_FACTORED = 1e-2  # where mixing is slow, a small residual hides a large error
TRUST = 2.5
GOOD_ENOUGH = 1e-3  # not to climb for
REFINING = 1e-6


class IterativeSolver:
    """Stays on its rung from one matrix to the next, since successive policies are alike."""

    def __init__(self, stochastic: bool = False) -> None:
        """`stochastic` promises that every row sums to 1, with a discount below 1."""
        self.rung = SERIES if stochastic else UNAIDED
        self.slow = False  # whether mixing has proved slow
        self.work = 0  # the last solve's cost, roughly in multiply-adds
        self._proven, self._expands = -1, False
        self._renumbering: tuple[Ints, Ints] | None = None

    def __call__(self, matrix: Sparse, discount: float, transposed: bool) -> Callable[[Floats], Floats]:
        self.use(matrix, discount, transposed)
        return partial(self.solve, reduction=REFINING)

    def use(self, matrix: Sparse, discount: float, transposed: bool = False) -> None:
        self._matrix, self._discount, self._transposed = matrix, discount, transposed
        self._prepared: tuple[Sparse, Factor | None] | None = None

    def solve(self, rhs: Floats, reduction: float) -> Floats:
        """An x whose residual is `reduction` times b's size. If all else fails, b itself: one Jacobi step."""
        scale, matrix, self.work = largest(rhs), self._matrix, 0
        if not 0 < scale < np.inf:
            return rhs
        if matrix.nnz <= len(rhs) and not self._transposed and np.diff(matrix.indptr).max() <= 1:
            x, self.work = np.empty(len(rhs)), 10 * len(rhs)
            kernels.follow(kernels.rows_of(matrix), self._discount, rhs, x, np.empty(len(rhs), np.uint32))
            return x
        while True:
            attempt = self._attempt(rhs / scale, reduction)
            if attempt.residual <= max(reduction, GOOD_ENOUGH) or self.rung == len(LADDER) - 1:
                if self._discount == 1 and not attempt.residual < 1:
                    raise NotCertifiedError(TOO_LONG)  # without a discount, Jacobi steps would never get there
                self._proven = self.rung
                return np.multiply(attempt.x, scale, out=attempt.x) if attempt.residual < 1 else rhs
            self.rung, self._prepared = self.rung + 1, None

    def _attempt(self, rhs: Floats, goal: float) -> Attempt:
        matrix, factor = self._prepared = self._prepared or self._prepare()
        rung = LADDER[self.rung]
        # The first products often go astray, so a rung that has worked before is given longer.
        pace = replace(rung.pace, grace=TRUST * rung.pace.grace) if self._proven == self.rung != SERIES else rung.pace
        iterate = partial(getattr(krylov, rung.iteration), matrix, self._discount)
        if factor is None:
            attempt = iterate(rhs, goal, PATIENT if self._expands else pace)
        elif self._renumbering is None:
            attempt = iterate(rhs, min(goal, LOOSEST_FACTORED), pace, factor)
        else:
            order, number = self._renumbering
            attempt = iterate(rhs[order], min(goal, LOOSEST_FACTORED), pace, factor)
            attempt = replace(attempt, x=attempt.x[number])
        self.work += attempt.products * (matrix.nnz + 3 * len(rhs) + (factor.entries + 8 * len(rhs) if factor else 0))
        return attempt

    def _prepare(self) -> tuple[Sparse, Factor | None]:
        """The operator to iterate with, and its factor if this rung has one."""
        matrix, factor = self._matrix, None
        if self.rung == UNAIDED and not self._expands:
            self._expands = is_scattered(matrix) and expands(matrix)
            if not self._expands and matrix.nnz <= THIN * matrix.shape[0]:
                self.rung = FACTORED
        if self.rung >= FACTORED:
            self.slow = True
            if self._renumbering is None and is_scattered(matrix):
                self._renumbering = local_order(matrix + matrix.T)
            if self._renumbering is not None:
                matrix = kernels.gather(matrix, *self._renumbering)
            factor = factorise(matrix, self._discount, LADDER[self.rung].drop, LADDER[self.rung].kept_mass)
            self.work += 15 * factor.entries
        if self._transposed:
            return sparse.csr_array(matrix.T), factor and factor.transposed()
        return matrix, factor
