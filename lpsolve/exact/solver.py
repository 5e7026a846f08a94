"""Guess a policy in floating point, prove or improve it in integers, and restore the user's units."""

from dataclasses import replace

import numpy as np
from flint import fmpq

from lpsolve.api import compare, solve_mdp
from lpsolve.bellman import greedy
from lpsolve.certificate import Certificate
from lpsolve.errors import NoSolutionError, NotCertifiedError
from lpsolve.exact.model import rational_model
from lpsolve.exact.pivoting import EndlessError, optimal_vertex
from lpsolve.exact.rationals import Vector, fractions
from lpsolve.exact.solution import ExactSolution
from lpsolve.mdp import MDP
from lpsolve.methods.polish import polish
from lpsolve.optimum import Optimum
from lpsolve.solution import Check
from lpsolve.truncation import STOP, Model, largest, truncate
from lpsolve.types import EPS, Ints
from lpsolve.undiscounted import Reduction, collapse, reduce

SAFE_DISCOUNT = 1 - 1e-9  # near enough to 1 for a good guess, and far enough for double precision


def exact_solution(mdp: MDP, method: str, check: bool | float | None) -> ExactSolution:
    truncation = truncate(mdp)
    try:
        rounded = solve_mdp(mdp, method, check=False)
    except (NotCertifiedError, NoSolutionError):  # rounding can cause either
        rounded = None
    model = rational_model(truncation)
    reduction = collapse(model.outline) if mdp.discount == 1 else Reduction(model.outline, model.outline)
    group = reduction.per_state(np.arange(reduction.model.n_states))
    guess = rounded.rows if rounded else _short_sighted_policy(truncation.model)
    try:
        vertex = optimal_vertex(model.reduced(reduction), _reduced_policy(reduction, guess))
    except EndlessError as endless:
        raise reduction.no_value(mdp.states, endless.state, str(endless)) from None
    optimum = Vector([vertex.values.numerators[state] for state in group], vertex.values.denominator)
    unit = int(mdp.sign) * model.unit * optimum.denominator
    solution = ExactSolution(
        truncation=truncation,
        method=rounded.method if rounded else "pi",
        values=fractions(fmpq(numerator, unit) for numerator in optimum.numerators),
        rows=reduction.policy(vertex.policy),
        certificate=Certificate(0.0, 0.0, 0.0, 0.0),
        check=None,
        raw=rounded.raw if rounded else None,
        model=model,
        optimum=optimum,
    )
    # At discount 1, a reward that rounds to 0 can make a loop free, and so change the values.
    same_loops = mdp.discount < 1 or np.array_equal(model.outline.reward, np.sign(truncation.model.reward))
    if rounded and same_loops:
        return replace(solution, check=_against_value_iteration(solution, check))
    if check is True:
        raise NotCertifiedError("this model is beyond double precision, and so beyond value iteration. Drop --check.")
    return solution


def _short_sighted_policy(model: Model) -> Ints:
    tamed = replace(model, discount=min(model.discount, SAFE_DISCOUNT))
    return polish(tamed, greedy(tamed, np.zeros(model.n_states))).policy


def _reduced_policy(reduction: Reduction, policy: Ints) -> Ints:
    """A collapsed loop takes a way out that one of its states takes, or else stops."""
    if reduction.merger is None:
        return policy
    taken = np.flatnonzero(np.isin(reduction.merger.rows, policy))
    reduced = np.full(reduction.model.n_states, STOP, np.int32)
    reduced[reduction.model.row_state[taken]] = taken
    return reduced


def _against_value_iteration(solution: ExactSolution, check: bool | float | None) -> Check | None:
    mdp = solution.mdp
    values = mdp.sign * solution.rounded_values
    rounded = Optimum(values, solution.rows, replace(solution.certificate, value_error=EPS * largest(values)))
    return compare(reduce(solution.truncation.model, mdp.states), rounded, None, check)
