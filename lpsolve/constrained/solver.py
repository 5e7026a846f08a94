"""Solve under limits: state the LP, run Clarabel where that is quick, polish, certify and compare."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from lpsolve.api import checked_tolerance, compare
from lpsolve.constrained.costs import DENSITY
from lpsolve.constrained.crossover import purified, within_reach
from lpsolve.constrained.infeasible import explain
from lpsolve.constrained.occupancy_program import Program
from lpsolve.constrained.problem import DualBound, Point, Prices, Problem, dual_bound
from lpsolve.constrained.proof import Proof, prove
from lpsolve.constrained.search import require_reach, search
from lpsolve.constrained.solution import LimitedSolution, RawLimits
from lpsolve.constrained.statement import Statement, state_problem
from lpsolve.errors import NotCertifiedError
from lpsolve.mdp import MDP
from lpsolve.methods.choice import automatic_method
from lpsolve.types import Floats

ROUGH_ITERATIONS = 40  # by then Clarabel has converged or is crawling, and the polish finishes sooner


def solve_limited(
    mdp: MDP, limits: Mapping[str, float], *, tol: float | None = None, check: bool | float | None = None
) -> LimitedSolution:
    """The best worst-case policy from the start among those that keep every limit; see docs/constraints.md.

    limits: a bound for each name, which is one of `mdp.costs`, "leave" or "f".
    tol: the absolute error allowed in the values and the optimum; None solves to rounding.
    check: as in `lpsolve.solve`; value iteration runs on the reward penalised by the shadow prices.
    """
    tol = checked_tolerance(tol)
    statement = state_problem(mdp, limits)
    problem = statement.problem
    model, near, raw = problem.choices.model, None, None
    if problem.cap is not None:
        require_reach(model)
    if problem.cap is not None or automatic_method(model) == "lp":
        near, raw = _through_clarabel(problem, statement.costs)
    point = search(problem, near)
    if point.visits is None:
        raise explain(statement)
    dual = dual_bound(problem, point.prices)
    proof = _proven(statement, point, dual, tol)
    comparison = compare(dual.reduction, dual.best, None, check)
    in_order = {name: proof.limits[name] for name in (*limits, *statement.costs)}
    return LimitedSolution(proof.evaluation, "lp" if raw else "pi", in_order, proof.certificate, comparison, raw)


def _through_clarabel(problem: Problem, costs: Mapping[str, MDP]) -> tuple[Point | None, RawLimits]:
    program, mass = Program(problem.choices), problem.choices.mass
    constraints = [program.spending(cost) <= bound for cost, bound in zip(costs.values(), problem.bounds, strict=True)]
    if problem.cap is not None:
        constraints.append(program.limit(DENSITY, problem.cap))
    status, iterations = program.run(constraints, max_iter=ROUGH_ITERATIONS)
    if program.flow.value is None or not np.isfinite(program.flow.value).all():
        return None, RawLimits(np.nan, {}, status, iterations)
    duals = [np.maximum(constraint.dual_value, 0.0) for constraint in constraints]
    rows = 0.0 if problem.cap is None else mass * np.append(duals.pop(), 0.0)[problem.choices.pair]
    prices = Prices(np.array(duals, float), np.where(problem.choices.leaves, 0.0, rows))
    named = dict(zip(costs, prices.costs.tolist(), strict=True))
    if problem.cap is not None:
        named[DENSITY] = problem.density_price(prices)
    raw = RawLimits(float(program.expected_return.value), named, status, iterations)
    return Point(program.flow.value / mass, prices), raw


def _proven(statement: Statement, point: Point, dual: DualBound, tol: float | None) -> Proof:
    """Certify a vertex if one can be had, which mixes in no more states than there are limits; else the point."""
    problem, visits = statement.problem, point.visits
    choices = problem.choices
    assert visits is not None

    def attempt(visits: Floats) -> Proof:
        policy = choices.on_pairs(choices.shares(visits, dual.best.policy))
        return prove(statement, policy, point.prices, dual, tol)

    extra = np.count_nonzero(visits) - len(np.unique(choices.model.row_state[visits > 0]))
    if extra > len(problem.bounds) and not np.any(point.prices.rows) and within_reach(choices.model):
        with suppress(NotCertifiedError):
            if (pure := purified(problem, point)) is not None:
                return attempt(pure)
    try:
        return attempt(visits)
    except NotCertifiedError:
        if not visits[choices.rests].any():
            raise
        raise NotCertifiedError(
            "at discount 1, the optimum under these limits stays in a free loop for ever in only some episodes, "
            "and no policy that looks at the state alone was found to match it. Use a discount below 1."
        ) from None
