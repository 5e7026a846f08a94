"""Solve under limits: state the LP, run Clarabel where that is quick, polish, certify and compare."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from lpsolve.api import CHEAP_SECONDS, SMALL_STATES, compare
from lpsolve.constrained.choices import list_choices
from lpsolve.constrained.costs import DENSITY, LEAVE, cost_model, is_built_in
from lpsolve.constrained.crossover import purified, within_reach
from lpsolve.constrained.infeasible import explain
from lpsolve.constrained.occupancy_program import Program
from lpsolve.constrained.problem import DualBound, Point, Prices, Problem, dual_bound
from lpsolve.constrained.proof import Proof, prove
from lpsolve.constrained.search import require_reach, search
from lpsolve.constrained.solution import LimitedSolution, RawLimits
from lpsolve.errors import InputError, NotCertifiedError, notice
from lpsolve.limits import check_size
from lpsolve.mdp import MDP
from lpsolve.methods.choice import automatic_method
from lpsolve.truncation import cancellation_error
from lpsolve.types import Floats
from lpsolve.validation import as_number

MAX_LIMITS = 12


def solve_limited(
    mdp: MDP, limits: Mapping[str, float], *, tol: float | None = None, check: bool | float | None = None
) -> LimitedSolution:
    """The best worst-case policy from the start among those that keep every limit; see docs/constraints.md.

    limits: a bound for each name, which is one of `mdp.costs`, "leave" or "f".
    tol: the absolute error allowed in the values and the optimum; None solves to rounding.
    check: as in `lpsolve.solve`; value iteration runs on the reward penalised by the shadow prices.
    """
    if tol is not None and not (tol := as_number(tol, "tol")) > 0:
        raise InputError(f"tol is {tol}. Give a positive number, or leave it out to solve to rounding.")
    bounds = _checked(limits)
    problem, costs = _stated(mdp, bounds)
    model, near, raw = problem.choices.model, None, None
    if problem.cap is not None:
        require_reach(model)
    if problem.cap is not None or automatic_method(model) == "lp":
        near, raw = _through_clarabel(problem, costs)
    point = search(problem, near)
    if point.visits is None:
        raise explain(problem, list(costs))
    dual = dual_bound(problem, point.prices)
    proof = _proven(problem, costs, point, dual, tol)
    if check is None:
        check = CHEAP_SECONDS if mdp.n_states <= SMALL_STATES else False
    comparison = compare(dual.reduction, dual.best, None, check)
    in_order = {name: proof.limits[name] for name in (*bounds, *costs)}
    return LimitedSolution(proof.evaluation, "lp" if raw else "pi", in_order, proof.certificate, comparison, raw)


def _checked(limits: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(limits, Mapping) or not limits:
        raise InputError(f"limits is {limits!r}. Give a bound for each name, such as {{'leave': 0.05}}.")
    check_size(len(limits), MAX_LIMITS, "limits")
    return {name: as_number(bound, f"the limit on {name!r}") for name, bound in limits.items()}


def _stated(mdp: MDP, limits: Mapping[str, float]) -> tuple[Problem, dict[str, MDP]]:
    """The problem, and the model of each of its costs."""
    bounds = dict(limits)
    cap = bounds.pop(DENSITY) if DENSITY in bounds and is_built_in(mdp, DENSITY, DENSITY) else None
    costs = {name: cost_model(mdp, name) for name in bounds}
    choices = list_choices(mdp, [cost.reward for cost in costs.values()])
    boundless = [name for name, cost in costs.items() if cost.worst_value is None]
    if boundless and choices.leaves.any():
        if LEAVE in mdp.costs:
            raise InputError(
                f"at discount 1, leaving the data can cost any amount of {boundless[0]!r}. Use a discount below 1."
            )
        notice(f"at discount 1, leaving the data can cost any amount of {boundless[0]!r}, so 'leave' is limited to 0.")
        costs |= {name: costs[name].replace(floor=0.0) for name in boundless} | {LEAVE: cost_model(mdp, LEAVE)}
        bounds[LEAVE] = min(bounds.get(LEAVE, 0.0), 0.0)
    table = np.reshape([choices.charges(cost) for cost in costs.values()], (len(costs), len(choices.pair)))
    errors = np.array([cancellation_error(cost) for cost in costs.values()])
    model = choices.model
    return Problem(choices, model.reward, table, np.array([*bounds.values()]), cap, model.reward_error, errors), costs


def _through_clarabel(problem: Problem, costs: Mapping[str, MDP]) -> tuple[Point | None, RawLimits]:
    program, mass = Program(problem.choices), problem.choices.mass
    constraints = [program.spending(cost) <= bound for cost, bound in zip(costs.values(), problem.bounds, strict=True)]
    if problem.cap is not None:
        constraints.append(program.limit(DENSITY, problem.cap))
    status, iterations = program.run(constraints)
    if not status.startswith("optimal"):
        return None, RawLimits(np.nan, {}, status, iterations)
    duals = [np.maximum(constraint.dual_value, 0.0) for constraint in constraints]
    rows = 0.0 if problem.cap is None else mass * np.append(duals.pop(), 0.0)[problem.choices.pair]
    prices = Prices(np.array(duals, float), rows * ~problem.choices.leaves)
    named = dict(zip(costs, prices.costs.tolist(), strict=True))
    if problem.cap is not None:
        named[DENSITY] = problem.density_price(prices)
    raw = RawLimits(float(program.expected_return.value), named, status, iterations)
    return Point(program.flow.value / mass, prices), raw


def _proven(problem: Problem, costs: Mapping[str, MDP], point: Point, dual: DualBound, tol: float | None) -> Proof:
    """Certify a vertex if one can be had, which mixes in no more states than there are limits; else the point."""
    choices, visits = problem.choices, point.visits
    assert visits is not None

    def attempt(visits: Floats) -> Proof:
        policy = choices.on_pairs(choices.shares(visits, dual.best.policy))
        return prove(problem, costs, policy, point.prices, dual, tol)

    extra = np.count_nonzero(visits) - len(np.unique(choices.model.row_state[visits > 0]))
    if extra > len(costs) and not np.any(point.prices.rows) and within_reach(choices.model):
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
