"""The limited LP as a whole, for what mixing a few policies cannot do: caps on f, and ties between vertices."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lpsolve.bellman import action_values
from lpsolve.constrained.choices import typical
from lpsolve.constrained.problem import Point, Prices, Problem
from lpsolve.constrained.simplex import RESOLUTION, Basis, vertex
from lpsolve.errors import progress
from lpsolve.graph import state_graph
from lpsolve.linear.fill import predict_fill
from lpsolve.optimum import optimum
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, Floats, Sparse

MAX_ROWS = 200_000
MAX_FLOPS = 4e9  # to factor the flow equations once
SMALLEST_CAP = 1e-12


def within_reach(model: Model) -> bool:
    return len(model.reward) <= MAX_ROWS and predict_fill(state_graph(model)).flops <= MAX_FLOPS


def best_vertex(problem: Problem, near: Point | None) -> tuple[Point | None, bool]:
    """The optimal vertex, reached from a point `near` it, and whether its refinement settled."""
    progress("crossing over to a vertex")
    matrix, rhs, scales = _equations(problem)
    unit = typical(problem.reward)
    gain, upper = np.pad(problem.reward / unit, (0, len(scales))), _with_slacks(problem.ceilings, scales)
    found = vertex(gain, matrix, rhs, upper, None if near is None else _basis(problem, near, unit, scales))
    if found is None:
        return (None, False) if near is None else best_vertex(problem, None)
    return Point(_cleaned(problem, found.levels), _prices(problem, unit * found.reduced, scales)), found.settled


def purified(problem: Problem, point: Point) -> Floats | None:
    """A vertex among the rows that an optimal point uses. It has the same totals wherever they have a price."""
    assert point.visits is not None
    matrix, rhs, scales = _equations(problem)
    used = np.append(point.visits > 0, point.prices.costs == 0)
    upper = _with_slacks(problem.ceilings, scales)[used]
    found = vertex(np.zeros(len(upper)), matrix[:, used], rhs, upper)
    if found is None:
        return None
    levels = np.zeros(len(used))
    levels[used] = found.levels
    return _cleaned(problem, levels)


def smallest_cap(problem: Problem) -> tuple[float, Prices] | None:
    """The smallest cap on f within the other limits, and prices that refute any smaller one.

    With y = cap * z, that is the largest share 1 / cap of the start whose flow z fits under f = 1.
    """
    matrix, rhs, scales = _equations(problem)
    upper = np.append(_with_slacks(replace(problem, cap=1.0).ceilings, scales), 1 / SMALLEST_CAP)
    gain = np.append(np.zeros(matrix.shape[1]), 1.0)
    found = vertex(gain, sparse.hstack([matrix, sparse.csr_array(-rhs[:, None])]), np.zeros(len(rhs)), upper)
    if found is None or not found.levels[-1]:
        return None
    share = float(found.levels[-1])
    return (1 / share if share < upper[-1] else 0.0), _prices(problem, found.reduced[:-1], scales)


def _equations(problem: Problem) -> tuple[Sparse, Floats, Floats]:
    """A'y = p0 and Cy + slack = b, with each cost divided by its scale."""
    choices, scales = problem.choices, np.array([largest(cost) or 1.0 for cost in problem.costs])
    costs = sparse.csr_array(problem.costs / scales[:, None])
    matrix = sparse.block_array([[choices.balance, None], [costs, sparse.eye_array(len(scales))]], format="csc")
    return matrix, np.append(choices.mdp.p0[choices.model.live], problem.bounds / scales), scales


def _with_slacks(upper: Floats, scales: Floats) -> Floats:
    return np.append(upper, np.full(len(scales), np.inf))


def _prices(problem: Problem, reduced: Floats, scales: Floats) -> Prices:
    clear: Floats = reduced * (np.abs(reduced) > RESOLUTION * largest(reduced))
    rows, slacks = clear[: len(problem.reward)], clear[len(problem.reward) :]
    per_row: Floats = np.where(problem.choices.leaves, 0.0, rows.clip(0))
    return Prices(np.where(slacks < 0, -slacks / scales, 0.0), per_row)


def _cleaned(problem: Problem, levels: Floats) -> Floats:
    """The visits, without those that are mere rounding in their state's."""
    state, visits = problem.choices.model.row_state, levels[: len(problem.reward)]
    return visits * (visits > EPS * np.minimum(np.bincount(state, visits)[state], problem.ceilings))


def _basis(problem: Problem, near: Point, unit: float, scales: Floats) -> Basis:
    """Of a level and its multiplier, an interior point drives one to 0: take the larger for the one that stays."""
    assert near.visits is not None
    model, visits = problem.choices.model, near.visits
    full = near.prices.rows / unit > problem.ceilings - visits
    reduction = problem.penalised(Prices(near.prices.costs, np.where(full, near.prices.rows, 0.0)))
    best = optimum(reduction)
    regret = best.values[model.row_state] - action_values(reduction.original, best.values)
    slack = (problem.bounds - problem.costs @ visits) / scales > near.prices.costs * scales / unit
    free = np.flatnonzero(~full & (visits > np.maximum(regret / unit, 1e-7 * visits.max())))
    free = free[np.argsort(np.minimum(visits, problem.ceilings - visits)[free])]
    # One row per state is a policy, whose equations are well conditioned. Each binding limit takes one more.
    policy, basic = best.policy.copy(), np.zeros(len(visits), bool)
    policy[model.row_state[free]] = free
    basic[policy[policy != STOP]] = True
    basic[free[~basic[free]][::-1][: np.count_nonzero(~slack)]] = True
    return Basis(np.append(basic, slack), np.pad(full, (0, len(scales))))
