"""From a rough answer, or none, to the optimum of a limited problem or its refutation."""

import numpy as np

from lpsolve.constrained.crossover import MAX_ROWS, best_vertex, smallest_cap, within_reach
from lpsolve.constrained.generation import generate
from lpsolve.constrained.problem import Point, Problem, refutes
from lpsolve.errors import NotCertifiedError, TooLargeError
from lpsolve.truncation import Model
from lpsolve.types import EPS, Floats

SPREAD = 1e-4  # wider than the error in Clarabel's prices, so that the guesses surround the true ones


def require_reach(model: Model) -> None:
    if not within_reach(model):
        raise TooLargeError(
            f"a cap on f needs the whole LP factored, which is limited to {MAX_ROWS:,} pairs, and to a few thousand "
            "states where any can lead to any other. Limit 'leave' instead, or use a smaller model."
        )


def search(problem: Problem, near: Point | None = None) -> Point:
    """A candidate for the optimum; without visits only if the limits are proven infeasible."""
    point = generate(problem, [] if near is None or problem.cap is not None else _around(near.prices.costs))
    if point.visits is None or (point.visits <= problem.ceilings * (1 + 4 * EPS)).all():
        return point
    found = best_vertex(problem, near)
    if found is not None and _fits(problem, found):
        return found
    least = smallest_cap(problem)
    if least is not None and refutes(problem, least[1]):
        return Point(None, least[1])
    if found is None:
        raise NotCertifiedError("the cap on f could be neither met nor refuted. Raise it a little.")
    return found


def _fits(problem: Problem, point: Point) -> bool:
    """Whether the flow balances, as it does not when the simplex method's tolerance hid an infeasibility."""
    choices = problem.choices
    missing = choices.balance @ point.visits - choices.mdp.p0[choices.model.live]
    return bool(np.abs(missing).sum() <= 64 * EPS * np.sum(point.visits))


def _around(prices: Floats) -> list[Floats]:
    steps = SPREAD * np.eye(len(prices))
    return [prices * (1 + step) for step in (*steps, *-steps)]
