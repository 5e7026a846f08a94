"""The best mixture of a few policies, by the simplex method in rational arithmetic.

Policies near the optimum have totals that agree to many digits, which no floating-point tolerance survives.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from lpsolve.types import Floats

OVERRUN_PENALTY = Fraction(2**1000)  # makes feasibility come first

Vector = Sequence[Fraction]


class Master:
    """max sum w return - M t   s.t.   sum w totals + slack - t scales = bounds,   sum w = 1,   w, slack, t >= 0.

    The columns are K slacks, then the overrun t, then the policies.
    """

    def __init__(self, bounds: Vector, scales: Floats, policies: Sequence[Floats]) -> None:
        """Each policy is its return followed by its K totals."""
        size = self.overrun_column = len(bounds)
        unit = [[Fraction(i == j) for j in range(size + 1)] for i in range(size + 1)]
        self.columns: list[Vector] = [*unit[:size], [*(-Fraction(scale) for scale in scales), Fraction(0)]]
        self.gains = [Fraction(0)] * size + [-OVERRUN_PENALTY]
        self.basis, self.inverse, self.rhs = list(range(size + 1)), unit, [*bounds, Fraction(1)]
        for policy in policies:
            self._append(policy)
        self._pivot(size, size + 1)
        slacks = self._solve(self.rhs)[:size]
        if min(slacks, default=0) < 0:
            self._pivot(min(range(size), key=lambda k: slacks[k] / -self.columns[size][k]), size)
        self._optimise()

    def add(self, policy: Floats) -> None:
        self._append(policy)
        self._optimise()

    @property
    def feasible(self) -> bool:
        return self.overrun_column not in self.basis

    @property
    def basic_policies(self) -> list[int]:
        return [j - self.overrun_column - 1 for j in self.basis if j > self.overrun_column]

    @property
    def prices(self) -> Floats:
        """The K multipliers: of the return if the mixture is feasible, else of the overrun."""
        duals = self._duals(self.gains if self.feasible else self._overrun_gains())
        return np.maximum([float(dual) for dual in duals[:-1]], 0.0)

    def weights(self, tighter: Floats | None = None) -> dict[int, float]:
        """The weight of each policy in use, after moving toward bounds that are `tighter` by a hair.

        A weight that would vanish within a second hair is made to vanish.
        """
        levels = self._solve(self.rhs)
        if tighter is not None:
            goal = self._solve([*map(Fraction, tighter), Fraction(1)])
            room = min((now / (now - then) for now, then in zip(levels, goal, strict=True) if then < now), default=3)
            step = room if room <= 2 else 1
            levels = [now + step * (then - now) for now, then in zip(levels, goal, strict=True)]
        first = self.overrun_column + 1
        return {j - first: float(level) for j, level in zip(self.basis, levels, strict=True) if j >= first and level}

    def _overrun_gains(self) -> Vector:
        return [-Fraction(j == self.overrun_column) for j in range(len(self.columns))]

    def _append(self, policy: Floats) -> None:
        self.gains.append(Fraction(policy[0]))
        self.columns.append([*map(Fraction, policy[1:]), Fraction(1)])

    def _solve(self, column: Vector) -> list[Fraction]:
        return [_dot(row, column) for row in self.inverse]

    def _duals(self, gains: Vector) -> list[Fraction]:
        basic = [gains[j] for j in self.basis]
        return [_dot(basic, column) for column in zip(*self.inverse, strict=True)]

    def _optimise(self) -> None:
        """Bland's rule, which cannot cycle, with the newest policies first."""
        while True:
            duals = self._duals(self.gains)
            newest_first = reversed(range(len(self.columns)))
            entering = next((j for j in newest_first if self.gains[j] > _dot(duals, self.columns[j])), None)
            if entering is None:
                return
            levels, direction = self._solve(self.rhs), self._solve(self.columns[entering])
            ratios = ((levels[i] / rate, -self.basis[i], i) for i, rate in enumerate(direction) if rate > 0)
            self._pivot(min(ratios)[2], entering)

    def _pivot(self, leaving: int, entering: int) -> None:
        direction = self._solve(self.columns[entering])
        pivot_row = [entry / direction[leaving] for entry in self.inverse[leaving]]
        self.inverse = [
            [entry - rate * pivot for entry, pivot in zip(row, pivot_row, strict=True)]
            for row, rate in zip(self.inverse, direction, strict=True)
        ]
        self.inverse[leaving], self.basis[leaving] = pivot_row, entering


def _dot(left: Vector, right: Vector) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True) if a and b), Fraction(0))
