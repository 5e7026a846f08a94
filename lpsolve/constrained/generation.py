"""Column generation: mix deterministic policies, and ask the mixture's prices for a better one.

Each new policy is the ordinary optimum of a penalised reward, so this reaches any size that `solve` does.
It ignores a cap on f.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from lpsolve.bellman import greedy
from lpsolve.constrained.master import Master
from lpsolve.constrained.problem import Point, Prices, Problem, refutes
from lpsolve.errors import NotCertifiedError, progress
from lpsolve.methods import Candidate
from lpsolve.methods.polish import polish
from lpsolve.occupancy import row_occupancy
from lpsolve.optimum import by_size
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, Floats, Ints

MAX_POLICIES = 2000
NEAR = 0.3  # after a smaller relative change in the prices, the last values are a good start
HAIR = 1e-200  # leaves a bound of exactly 0 some interior


class Pool:
    """The policies found so far, each with its return and totals."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.table = problem, np.vstack([problem.reward, problem.costs])
        self.policies: list[Ints] = []
        self.totals: list[Floats] = []
        self.sizes: list[Floats] = []  # the totals of the absolute values
        self.steps = 1.0  # the most visits of any policy
        self._last: tuple[Problem, Floats, Floats] | None = None

    def visits(self, policy: Ints) -> Floats:
        return row_occupancy(self.problem.choices.model, policy, self.problem.choices.mdp.p0)

    def add_best(self, priced: Problem, prices: Floats) -> None:
        reduction = priced.penalised(Prices(prices))
        answer = self._solve(reduction.model, priced, prices)
        policy = reduction.policy(answer.policy)
        rows = policy[policy != STOP]
        visits, charges = self.visits(policy)[rows].astype(np.longdouble), self.table[:, rows]
        self._last = priced, prices, answer.values
        self.policies.append(policy)
        self.totals.append((charges @ visits).astype(float))
        self.sizes.append((np.abs(charges) @ visits).astype(float))
        self.steps = max(self.steps, float(visits.sum()))

    def _solve(self, model: Model, priced: Problem, prices: Floats) -> Candidate:
        if self._last is not None and model.discount < 1:
            last_priced, last_prices, values = self._last
            if last_priced is priced and largest(prices - last_prices) <= NEAR * largest(prices):
                return polish(model, greedy(model, values), values)
        return by_size(model, 0.0)

    def significant(self, master: Master) -> Floats:
        """The master's prices, less those that merely reflect the rounding in returns that tie."""
        if not master.feasible:
            return master.prices
        sizes = np.max([self.sizes[j] for j in master.basic_policies], axis=0)
        return master.prices * (master.prices * sizes[1:] > self.noise * sizes[0])

    @property
    def noise(self) -> float:
        """The relative rounding in a total."""
        return (4 + self.steps) * EPS

    def doubt(self) -> Floats:
        """How far rounding can move a total that is near its bound."""
        cancelling = np.max(np.subtract(self.sizes, np.abs(self.totals)), axis=0)[1:]
        return self.noise * (np.abs(self.problem.bounds) + cancelling.clip(0)) + HAIR


def generate(problem: Problem, guesses: Sequence[Floats] = ()) -> Point:
    """The optimum, or prices that are proven to refute the limits. `guesses` are prices to try first."""
    pool, scales = Pool(problem), np.array([largest(cost) or 1.0 for cost in problem.costs])
    for prices in guesses or [np.zeros(len(scales))]:
        pool.add_best(problem, prices)
    # Were the bounds taken literally, rounding would decide between policies that cost the same.
    bounds = [Fraction(bound) + Fraction(doubt) for bound, doubt in zip(problem.bounds, pool.doubt(), strict=True)]
    master = _converged(Master(bounds, scales, pool.totals), pool)
    if not master.feasible:
        if refutes(problem, Prices(master.prices)):
            return Point(None, Prices(master.prices))
        least = sum(weight * pool.totals[j][1:] for j, weight in master.weights().items())
        bounds = [Fraction(bound) for bound in np.maximum(problem.bounds, least) + 2 * pool.doubt()]
        master = _converged(Master(bounds, scales, pool.totals), pool)
    visits = sum(weight * pool.visits(pool.policies[j]) for j, weight in master.weights(problem.bounds).items())
    return Point(np.asarray(visits), Prices(pool.significant(master)))


def _converged(master: Master, pool: Pool) -> Master:
    """Add policies until none beats the mixture at its own prices."""
    costs_alone = pool.problem.without_reward()
    while len(pool.policies) < MAX_POLICIES:
        progress(f"pricing the limits, round {len(pool.policies)}")
        prices, used = pool.significant(master), master.basic_policies
        pool.add_best(pool.problem if master.feasible else costs_alone, prices)
        worth = np.append(float(master.feasible), -prices)
        gain = min(worth @ (pool.totals[-1] - pool.totals[j]) for j in used)
        tie = 2 * EPS if np.array_equal(prices, master.prices) else 2 * pool.noise
        if gain <= tie * np.abs(worth) @ np.max([pool.sizes[j] for j in [*used, -1]], axis=0):
            for found in (pool.policies, pool.totals, pool.sizes):
                found.pop()
            return master
        master.add(pool.totals[-1])
    raise NotCertifiedError(f"the limits' prices did not settle in {MAX_POLICIES:,} rounds. Use fewer limits.")
