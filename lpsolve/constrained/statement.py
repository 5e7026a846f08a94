"""From a model and named limits to the problem in numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lpsolve.coercion import as_number
from lpsolve.constrained.choices import list_choices
from lpsolve.constrained.costs import DENSITY, LEAVE, cost_model, is_built_in, why_boundless
from lpsolve.constrained.problem import Problem
from lpsolve.errors import InputError, notice
from lpsolve.limits import check_size
from lpsolve.mdp import MDP
from lpsolve.truncation import cancellation_error

MAX_LIMITS = 12


@dataclass(frozen=True)
class Statement:
    problem: Problem
    costs: Mapping[str, MDP]  # the name and model of each of the problem's costs
    boundless: str | None  # a cost that has no worst case. If there is one, the first limit is leave=0


def state_problem(mdp: MDP, limits: Mapping[str, float]) -> Statement:
    if not isinstance(limits, Mapping) or not limits:
        raise InputError(f"limits is {limits!r}. Give a bound for each name, such as {{'leave': 0.05}}.")
    check_size(len(limits), MAX_LIMITS, "limits")
    bounds = {name: as_number(bound, f"the limit on {name!r}") for name, bound in limits.items()}
    cap = bounds.pop(DENSITY, None) if is_built_in(mdp, DENSITY, DENSITY) else None
    costs = {name: cost_model(mdp, name) for name in bounds}
    choices = list_choices(mdp, [cost.reward for cost in costs.values()])
    boundless = [name for name, cost in costs.items() if cost.worst_value is None and choices.leaves.any()]
    if boundless:
        if LEAVE in mdp.costs:
            raise InputError(f"{why_boundless(boundless[0])}. Use a discount below 1.")
        notice(f"{why_boundless(boundless[0])}, so {LEAVE!r} is limited to 0.")
        costs = {LEAVE: cost_model(mdp, LEAVE)} | costs | {name: costs[name].replace(floor=0.0) for name in boundless}
        bounds[LEAVE] = min(bounds.get(LEAVE, 0.0), 0.0)
    problem = Problem(
        choices,
        reward=choices.model.reward,
        costs=np.reshape([choices.charges(cost) for cost in costs.values()], (len(costs), len(choices.pair))),
        bounds=np.array([bounds[name] for name in costs]),
        cap=cap,
        reward_error=choices.model.reward_error,
        cost_errors=np.array([cancellation_error(cost) for cost in costs.values()]),
    )
    return Statement(problem, costs, boundless[0] if boundless else None)
