"""Truncate, run a method, certify, compare with value iteration, and restore the user's units."""

from functools import partial

import numpy as np

from lpsolve.bellman import greedy
from lpsolve.coercion import as_number
from lpsolve.errors import InputError, NotCertifiedError, notice
from lpsolve.mdp import MDP
from lpsolve.methods.choice import automatic_method, polishing_solver
from lpsolve.methods.polish import polish
from lpsolve.methods.value_iteration import OverBudgetError, sweep_seconds, value_iteration
from lpsolve.occupancy import density
from lpsolve.optimum import Optimum, by_pivoting, optimum
from lpsolve.solution import Check, Raw, Solution
from lpsolve.truncation import Truncation, largest, truncate
from lpsolve.undiscounted import Reduction, reduce

METHODS = ("auto", "lp", "qp", "pi", "vi")
CHEAP_SECONDS = 0.25  # what the comparison may take by default, on a small model or beside a command's start-up
SMALL_STATES = 300
FEWEST_SWEEPS = 100


def solve_mdp(mdp: MDP, method: str = "auto", tol: float | None = None, check: bool | float | None = None) -> Solution:
    """The saddle point of the worst-case Lagrangian; see `lpsolve.solve`."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}. Choose from {', '.join(METHODS)}.")
    tol = checked_tolerance(tol)
    truncation = truncate(mdp)
    reduction = reduce(truncation.model, mdp.states)
    method, raw = automatic_method(reduction.model) if method == "auto" else method, None
    if method == "vi":
        best = optimum(reduction, value_iteration, tol, value_iteration)
    elif method == "pi":
        best = optimum(reduction, by_pivoting, tol)
    else:
        best, raw = _through_clarabel(truncation, reduction, method)
    best.require(tol)
    if method == "vi":
        comparison = _agreement(optimum(reduction), best) if check is True else None
    else:
        comparison = compare(reduction, best, tol, check)
    values = mdp.sign * best.values + 0.0
    return Solution(truncation, method, values, best.policy, best.certificate, comparison, raw)


def checked_tolerance(tol: float | None) -> float | None:
    if tol is not None and not (tol := as_number(tol, "tol")) > 0:
        raise InputError(f"tol is {tol}. Give a positive number, or leave it out to solve to rounding.")
    return tol


def _through_clarabel(truncation: Truncation, reduction: Reduction, method: str) -> tuple[Optimum, Raw]:
    from lpsolve.methods import clarabel, programs  # imports CVXPY

    clarabel.check_fits(reduction.model)
    mdp = truncation.mdp
    if method == "qp":
        point = programs.solve_qp(truncation)
        objective = point.objective
    else:
        uniform = ~mdp.terminal / np.count_nonzero(~mdp.terminal)
        point = programs.solve_lp(reduction.model, reduction.summed(uniform))
        objective = mdp.sign * point.objective
    guess = point.values
    if not np.isfinite(guess).all():
        notice(f"Clarabel gave no answer ({point.status}), so the polish started cold.")
        guess = np.zeros(len(guess))
    best = optimum(reduction, lambda model, _: polish(model, greedy(model, guess), guess, polishing_solver(model)))
    f = density(truncation.per_pair(reduction.per_row(point.occupancy)), mdp.mu)
    return best, Raw(mdp.sign * reduction.per_state(point.values), f, objective, point.status, point.iterations)


def compare(reduction: Reduction, best: Optimum, tol: float | None, check: bool | float | None) -> Check | None:
    """Run value iteration: always if `check` is True, else if it should take under `check` seconds."""
    if check is None:
        check = CHEAP_SECONDS if reduction.original.n_states <= SMALL_STATES else False
    budget = None if check is True else int(check / sweep_seconds(reduction.model))
    if budget is not None and budget < FEWEST_SWEEPS:
        return None
    sweeping = partial(value_iteration, budget=budget)
    try:
        truth = optimum(reduction, sweeping, tol, sweeping)
    except OverBudgetError:
        return None
    if not np.isfinite(truth.certificate.value_error):
        if check is not True:
            return None
        raise NotCertifiedError("value iteration did not converge, so there is nothing to compare. Drop --check.")
    return _agreement(best, truth)


def _agreement(best: Optimum, truth: Optimum) -> Check:
    difference, bound = largest(truth.values - best.values), truth.certificate.value_error
    if not difference <= bound + best.certificate.value_error:
        raise NotCertifiedError(
            f"value iteration differs by {difference:.2g}, more than the two error bounds allow "
            f"({bound:.2g} and {best.certificate.value_error:.2g}). This is a fault in lpsolve: please report it."
        )
    return Check(difference, bound)
