"""From a rough answer, or none, to the optimum of a limited problem or its refutation."""

from dataclasses import replace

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
            f"a cap on f needs the whole LP factored, which is limited to {MAX_ROWS:,} pairs, and to about 2,000 "
            "states where any can lead to any other. Limit 'leave' instead, or use a smaller model."
        )


def search(problem: Problem, near: Point | None = None) -> Point:
    """A candidate for the optimum; without visits only if the limits are proven infeasible."""
    point = generate(problem, [] if near is None or problem.cap is not None else _around(near.prices.costs))
    if point.visits is None or (point.visits <= problem.ceilings * (1 + 4 * EPS)).all():
        return point
    found, settled = best_vertex(problem, near)
    if found is not None and settled:
        return found
    least = smallest_cap(problem)
    if least is not None and refutes(problem, least[1]):
        return Point(None, least[1])
    # The limits can only just be met, and rounding has put them a hair out of reach.
    hair = 2 * EPS * (4 + float(np.sum(point.visits)))
    bounds, cap = problem.bounds + hair * np.abs(problem.bounds), (problem.cap or 0.0) * (1 + hair)
    found = best_vertex(replace(problem, bounds=bounds, cap=cap), near)[0] or found
    if found is None:
        raise NotCertifiedError("the cap on f could be neither met nor refuted. Raise it a little.")
    return found


def _around(prices: Floats) -> list[Floats]:
    steps = SPREAD * np.eye(len(prices))
    return [prices * (1 + step) for step in (*steps, *-steps)]
