"""Approximate solves of (I - gP) x = b that grow stronger when they see slow convergence.

Costs are counted in plain products with P.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from lpsolve.errors import TOO_LONG, NotCertifiedError
from lpsolve.linear import kernels, krylov
from lpsolve.linear.incomplete import Factor, factorise
from lpsolve.linear.krylov import Attempt, Pace
from lpsolve.linear.ordering import ONE_WAY, drift, elimination_order, expands, is_scattered
from lpsolve.truncation import largest
from lpsolve.types import Floats, Ints, Sparse


@dataclass(frozen=True)
class Rung:
    pace: Pace  # below which the next rung is cheaper
    drop: float = 0.0  # of the incomplete factor; 0 for none
    kept_mass: float = 0.0


SERIES = -1  # below the ladder, whose rungs run BiCGSTAB; the last one relaxes instead
UNAIDED, FACTORED = 0, 1
LADDER = (
    Rung(Pace(20, 30)),
    Rung(Pace(8, 8), 0.05),
    Rung(Pace(20, 15), 0.008, 0.97),
    Rung(Pace(20, 15), 0.001, 0.95),
    Rung(Pace(40, 30), 0.0001, 0.95),
    Rung(Pace(200, 200), 0.0001),
)
KRYLOV_FROM, FACTOR_FROM = 150, 400  # what the series must still need for each to pay
RANDOM_GRAPH = 10  # times the patience on a random graph, where a factor is dear and helps little
KRYLOV_STEP = 1.5  # the cost of a product inside BiCGSTAB
THIN = 3  # entries per row up to which a factor usually costs less than finding out that it is needed
MUCH_FILL = 16  # per state
LOOSEST_FACTORED = 1e-2  # where mixing is slow, a small residual hides a large error
TRUST = 2.5  # the first products often go astray, so a rung gets more grace if it has worked, or the next is dear
GOOD_ENOUGH = 1e-3  # not to climb for


@dataclass(frozen=True)
class Need:
    reduction: float = 1e-6  # of the residual, wanted now
    digits: float = 12  # still to gain in all, with this matrix or later ones
    terms: float = math.inf  # after which a part of the series will do
    reluctance: float = 1.0  # to leave the series: more while the matrices change too much to judge by


class IterativeSolver:
    """Stays on its rung from one matrix to the next, since successive policies are alike."""

    def __init__(self, stochastic: bool = False) -> None:
        """`stochastic` promises that every row sums to 1, with a discount below 1."""
        self.rung = self._proven = SERIES
        self.work = 0  # the last solve's cost, roughly in multiply-adds, if it used a factor
        self._stochastic, self._series_per_digit = stochastic, math.inf
        self._unaided_lost_to, self._random, self._filled_in = -1.0, False, False
        self._renumbering: tuple[Ints, Ints] | None = None
        self.use(None, 0.0)

    def __call__(self, matrix: Sparse, discount: float, transposed: bool) -> Callable[[Floats], Floats]:
        self.use(matrix, discount, transposed)
        return partial(self.solve, need=Need())

    @property
    def slow(self) -> bool:
        return self.rung >= FACTORED

    def expect_slow_mixing(self) -> None:
        self._go(max(self.rung, FACTORED))

    def use(self, matrix: Sparse, discount: float, transposed: bool = False) -> None:
        self._matrix, self._discount, self._transposed = matrix, discount, transposed
        if self._filled_in:
            self._renumbering, self._filled_in = None, False  # it was chosen for an earlier matrix
        self._prepared: tuple[Sparse, Factor | None] | None = None

    def solve(self, rhs: Floats, need: Need) -> Floats:
        """An x that meets the need. If all else fails, b itself: one Jacobi step."""
        scale, matrix, self.work = largest(rhs), self._matrix, 0
        if not 0 < scale < np.inf:
            return rhs
        if matrix.nnz <= len(rhs) and not self._transposed and np.diff(matrix.indptr).max() <= 1:
            x = np.empty(len(rhs))
            kernels.follow(kernels.rows_of(matrix), self._discount, rhs, x, np.empty(len(rhs), np.uint32))
            return x
        while True:
            rung, attempt = self.rung, self._attempt(rhs / scale, need)
            met = attempt.residual <= max(need.reduction, GOOD_ENOUGH)
            if not met or (rung == UNAIDED and self._series_was_cheaper(attempt)):
                self._go(self._next_rung(need))
            # A part of the series is progress, and the next policy is the better one to work on.
            if met or self.rung == rung or (rung == SERIES and need.terms < math.inf):
                break
        self._proven = rung
        if rung == SERIES or attempt.residual < 1:
            return np.multiply(attempt.x, scale, out=attempt.x)
        if self._discount == 1:
            raise NotCertifiedError(TOO_LONG)  # without a discount, Jacobi steps would never get there
        return rhs

    def _series_was_cheaper(self, attempt: Attempt) -> bool:
        return attempt.residual > 10 ** (-KRYLOV_STEP * attempt.products / self._series_per_digit)

    @property
    def _unaided_failed(self) -> bool:
        """It gets another chance once the series has become slower than the one that it lost to."""
        return self._series_per_digit <= 1.5 * self._unaided_lost_to

    @property
    def _patience(self) -> int:
        return RANDOM_GRAPH if self._random else 1

    @property
    def _series_budget(self) -> float:
        return FACTOR_FROM * self._patience if self._unaided_failed else KRYLOV_FROM

    def _next_rung(self, need: Need) -> int:
        """After a shortfall, the rung that should be cheapest."""
        if self.slow:
            return min(self.rung + 1, len(LADDER) - 1)
        matrix, left = self._matrix, self._series_per_digit * need.digits
        if self.rung == UNAIDED:
            self._unaided_lost_to = self._series_per_digit
        if not left > need.reluctance * self._series_budget:
            return SERIES
        self._random = self._random or (is_scattered(matrix) and expands(matrix))
        thin = matrix.nnz <= THIN * matrix.shape[0] and not self._random
        if self._unaided_failed or (thin and left > FACTOR_FROM) or abs(drift(matrix)) > ONE_WAY:
            return FACTORED
        return UNAIDED

    def _go(self, rung: int) -> None:
        if rung != self.rung and max(rung, self.rung) >= FACTORED:
            self._prepared = None
        self.rung = rung

    def _attempt(self, rhs: Floats, need: Need) -> Attempt:
        matrix, factor = self._prepared = self._prepared or self._prepare()
        if self.rung == SERIES:
            hopeless = need.reluctance * self._series_budget / need.digits
            stochastic = self._stochastic and not self._transposed
            attempt = krylov.sum_series(matrix, self._discount, rhs, need.reduction, need.terms, hopeless, stochastic)
            self._series_per_digit = attempt.per_digit or self._series_per_digit
            return attempt
        pace = LADDER[self.rung].pace
        if self._proven == self.rung or self._random or (factor and factor.entries > 2 * THIN * len(rhs)):
            pace = replace(pace, grace=TRUST * pace.grace)
        if factor is None:
            per_digit = min(self._series_per_digit / KRYLOV_STEP, pace.per_digit * self._patience)
            return krylov.bicgstab(matrix, self._discount, rhs, need.reduction, replace(pace, per_digit=per_digit))
        iteration = krylov.relax if self.rung == len(LADDER) - 1 else krylov.bicgstab
        order, number = self._renumbering or (slice(None), slice(None))
        attempt = iteration(matrix, self._discount, rhs[order], min(need.reduction, LOOSEST_FACTORED), pace, factor)
        self.work += attempt.products * (matrix.nnz + factor.entries + 11 * len(rhs))
        return replace(attempt, x=attempt.x[number])

    def _prepare(self) -> tuple[Sparse, Factor | None]:
        """The operator to iterate with, and its factor if this rung has one."""
        matrix, factor = self._matrix, None
        if self.slow:
            self._renumbering = self._renumbering or elimination_order(matrix)
            if self._renumbering:
                matrix = kernels.gather(matrix, *self._renumbering)
            factor = factorise(matrix, self._discount, LADDER[self.rung].drop, LADDER[self.rung].kept_mass)
            self._filled_in = factor.entries > matrix.nnz + MUCH_FILL * matrix.shape[0]
            self.work += 15 * factor.entries
        if self._transposed:
            return sparse.csr_array(matrix.T), factor and factor.transposed()
        return matrix, factor
