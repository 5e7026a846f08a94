"""The limited LP, in the expected discounted visits y to each row, and the bound that any prices put on it.

    max r.y   s.t.   A'y = p0,   Cy <= b,   y <= cap * room,   y >= 0

For any prices lam, nu >= 0 the optimum is at most  p0.v + lam.b + cap * nu.room,  where v is the ordinary
optimum of the penalised reward r - C'lam - nu.
"""

from dataclasses import dataclass, replace

import numpy as np

from lpsolve.bellman import action_values
from lpsolve.certificate import horizon
from lpsolve.constrained.choices import Choices
from lpsolve.optimum import Optimum, optimum
from lpsolve.truncation import Model
from lpsolve.types import EPS, Floats
from lpsolve.undiscounted import Reduction

SHARP = 1e-11  # a bound this close, relative to its terms, is not worth a second solve


@dataclass(frozen=True)
class Prices:
    costs: Floats  # lam, (K,)
    rows: Floats | float = 0.0  # nu, (R,)


@dataclass(frozen=True)
class Point:
    """A candidate. Without `visits`, the claim is that the prices show the limits to be infeasible."""

    visits: Floats | None
    prices: Prices


@dataclass(frozen=True, eq=False)
class Problem:
    choices: Choices
    reward: Floats  # (R,)
    costs: Floats  # (K, R)
    bounds: Floats  # (K,)
    cap: float | None  # on f
    reward_error: float  # as in `Model`
    cost_errors: Floats  # (K,) likewise

    @property
    def ceilings(self) -> Floats:
        """The most visits that each row may get."""
        leaves = self.choices.leaves
        return (
            np.full(len(leaves), np.inf) if self.cap is None else np.where(leaves, np.inf, self.cap * self.choices.room)
        )

    def without_reward(self) -> "Problem":
        return replace(self, reward=np.zeros(len(self.reward)), reward_error=0.0)

    def within(self, costs: slice) -> "Problem":
        """The problem with only some of its costs limited, and no cap."""
        return replace(
            self, costs=self.costs[costs], bounds=self.bounds[costs], cost_errors=self.cost_errors[costs], cap=None
        )

    def minimizing(self, cost: int) -> "Problem":
        """The problem of making one cost small within the other limits."""
        others = np.arange(len(self.bounds)) != cost
        return Problem(
            self.choices, -self.costs[cost], self.costs[others], self.bounds[others], self.cap,
            float(self.cost_errors[cost]), self.cost_errors[others],
        )  # fmt: skip

    def penalised(self, prices: Prices) -> Reduction:
        """The model of the penalised reward, rounded up so that its optimum remains an upper bound."""
        penalty_size = prices.costs @ np.abs(self.costs) + prices.rows
        rounding = (len(self.bounds) + 3) * EPS * (np.abs(self.reward) + penalty_size) * (penalty_size > 0)
        error = self.reward_error + float(prices.costs @ self.cost_errors)
        return self.choices.reduction(self.reward - prices.costs @ self.costs - prices.rows + rounding, error)

    def density_price(self, prices: Prices) -> float:
        return float(np.sum(prices.rows * self.choices.room.astype(np.longdouble)))


@dataclass(frozen=True)
class DualBound:
    """No policy within the limits earns more than `value + error`."""

    value: float
    error: float
    reduction: Reduction
    best: Optimum


def dual_bound(problem: Problem, prices: Prices) -> DualBound:
    """Certified from the model and the prices alone."""
    mdp, reduction = problem.choices.mdp, problem.penalised(prices)
    best = optimum(reduction)
    best.require(None)
    start, error = mdp.start_value(best.values), best.certificate.value_error
    terms = np.append(prices.costs * problem.bounds, (problem.cap or 0.0) * problem.density_price(prices))
    size = abs(start) + float(np.abs(terms).sum())
    if mdp.discount < 1 and error > SHARP * size:
        upper, spill = _upper_values(reduction.model, best.values)
        error = min(error, abs(mdp.start_value(upper) - start) + spill + 2 * EPS * mdp.start_value(np.abs(upper)))
    return DualBound(start + float(terms.sum()), error + (len(terms) + 4) * EPS * size, reduction, best)


def _upper_values(model: Model, values: Floats) -> tuple[Floats, float]:
    """Values u and a number e with v* <= u + e, where u allows for rounding state by state.

    A steep price makes some values huge, and one bound for all states would drown the start in their rounding.
    """

    def rounding(v: Floats) -> Floats:
        size = np.abs(model.reward) + model.transitions @ np.abs(v) + np.abs(v)[model.row_state]
        return model.roundings * EPS * size + model.reward_error

    raised = replace(model, reward=model.reward + 3 * rounding(values))
    upper = optimum(Reduction(raised, raised)).values
    gain = action_values(model, upper) + rounding(upper) - upper[model.row_state]
    return upper, float(max(gain.max(initial=0.0), (model.stop - upper).max())) * horizon(model)


def refutes(problem: Problem, prices: Prices) -> bool:
    """Whether every policy spends more, at these prices, than the limits together allow (Farkas)."""
    bound = dual_bound(problem.without_reward(), prices)
    return bound.value + bound.error < 0
