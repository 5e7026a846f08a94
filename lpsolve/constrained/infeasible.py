"""Say what would have to change when the limits cannot be met."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from lpsolve.constrained.costs import DENSITY, why_boundless
from lpsolve.constrained.crossover import smallest_cap
from lpsolve.constrained.problem import Problem, dual_bound
from lpsolve.constrained.search import search
from lpsolve.constrained.statement import Statement
from lpsolve.errors import NoSolutionError
from lpsolve.types import EPS

DIGITS = 10
AGREEMENT = 1e-8  # relative, between a bound that is attained and the one proven out of reach

Range = tuple[float, float]  # nothing below the first is feasible, and the second is


class InfeasibleError(NoSolutionError):
    """`smallest` holds each limit that can be raised to make all feasible, with the smallest bound that does."""

    def __init__(self, message: str, smallest: Mapping[str, float] | None = None) -> None:
        super().__init__(message)
        self.smallest = dict(smallest or {})


def explain(statement: Statement) -> InfeasibleError:
    """For a problem that is proven infeasible."""
    problem, names, boundless = statement.problem, list(statement.costs), statement.boundless
    if boundless is not None and problem.bounds[0] == 0 and search(problem.within(slice(1))).visits is None:
        return InfeasibleError(
            f"no bound on {boundless!r} is feasible: {why_boundless(boundless)}, and no policy is sure to stay on "
            "them. Use a discount below 1."
        )
    bounds = dict(zip(names, problem.bounds.tolist(), strict=True))
    ranges = {name: _least_total(problem.minimizing(k)) for k, name in enumerate(names) if k or boundless is None}
    if problem.cap is not None:
        bounds[DENSITY], ranges[DENSITY] = problem.cap, _least_cap(problem)
    remedies = {name: found for name, found in ranges.items() if found is not None}
    asked = ", ".join(f"{name}={bound:.15g}" for name, bound in bounds.items())
    if len(bounds) == 1:
        message = f"no policy meets the limit {asked}."
        message += "".join(f" The smallest feasible bound is {_shown(found)}." for found in remedies.values())
    elif remedies:
        options = ", or ".join(f"{_shown(found)} for {name!r}" for name, found in remedies.items())
        message = (
            f"no policy meets the limits {asked} together. "
            f"With the others as they are, the smallest feasible bound is {options}."
        )
    else:
        message = (
            f"no policy meets the limits {asked} together, and raising only one does not help. "
            f"Taken in turn, the smallest feasible bounds are {_in_turn(problem, names)}."
        )
    return InfeasibleError(message, {name: found[1] for name, found in remedies.items()})


def _least_total(minimizing: Problem) -> Range | None:
    point = search(minimizing)
    if point.visits is None:
        return None
    bound = dual_bound(minimizing, point.prices)
    return -bound.value - bound.error, 0.0 - float(minimizing.reward @ point.visits.astype(np.longdouble))


def _least_cap(problem: Problem) -> Range | None:
    uncapped = replace(problem.without_reward(), cap=None)
    if search(uncapped).visits is None or (found := smallest_cap(problem)) is None:
        return None
    cap, prices = found
    bound, price = dual_bound(uncapped, prices), problem.density_price(prices)
    return ((-bound.value - bound.error) / price if price else 0.0), cap


def _in_turn(problem: Problem, names: Sequence[str]) -> str:
    """Bounds that are feasible together: each is raised only as far as those before it require."""
    bounds = problem.bounds.copy()
    for k in range(len(names)):
        found = _least_total(replace(problem, bounds=bounds).within(slice(k + 1)).minimizing(k))
        if found is not None and found[1] > bounds[k]:
            bounds[k] = float(_rounded_up(found[1]))
    parts = [f"{name}={bound:.15g}" for name, bound in zip(names, bounds, strict=True)]
    if problem.cap is not None and (found := _least_cap(replace(problem, bounds=bounds))) is not None:
        parts.append(f"{DENSITY}={_rounded_up(max(problem.cap, found[1]))}")
    return ", ".join(parts)


def _shown(found: Range) -> str:
    below, attained = found
    if attained - below <= AGREEMENT * abs(attained) or attained == 0:
        return _rounded_up(attained)
    return f"between {below:.{DIGITS}g} and {_rounded_up(attained)}"


def _rounded_up(bound: float) -> str:
    """So that the number, typed back in, is feasible. Mere rounding error does not turn 2 into 2.000000001."""
    ceiling = Context(DIGITS, ROUND_CEILING).create_decimal(bound - 4 * EPS * abs(bound))
    return f"{float(ceiling):.{DIGITS}g}"
