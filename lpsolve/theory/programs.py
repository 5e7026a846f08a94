"""WMRL and its inner problem as CVXPY programs.

They are written in x = mu * f and mu_S * u, in units that make a typical flow and the largest reward 1.
"""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from lpsolve.errors import NoSolutionError, NotCertifiedError
from lpsolve.methods.clarabel import run_clarabel
from lpsolve.theory.features import Features
from lpsolve.theory.setting import Setting, diagonal
from lpsolve.types import Floats, Sparse

TOLERANCES = (1e-11, 1e-8)  # the second is for a program on which Clarabel stalls short of the first


def minimise_losses(setting: Setting, features: Features, test_bound: float) -> tuple[Floats, Floats, float]:
    """min L_SP + L_PX (eq. 19), with the inner minimum over v replaced by its dual. Returns x, mu_S u and the minimum.

    min   -r.x + |z|^2/2 + highest.above - lowest.below + B |Xi'(x - mu_S u)|_1
    s.t.  Phi'(sqrt(c mu_bar) z + above - below - y) = 0,   sum_a u >= 1-g,   x, u, above, below >= 0
    """
    mdp, scale, unit = setting.mdp, setting.scale, _typical_flow(setting)
    acting, live = np.flatnonzero(~mdp.terminal), np.flatnonzero(setting.mu_state)
    x, x_rules = _member(features.density, mdp.mu, mdp.mu > 0)
    u, u_rules = _member(features.policy, setting.mu_state[mdp.pair_state], setting.useful)
    exits = setting.exits[:, setting.exits.sum(axis=0) > 0]
    if exits.nnz:
        x += exits @ cp.Variable(exits.shape[1], nonneg=True)
    z, below = cp.Variable(len(acting)), cp.Variable(len(acting), nonneg=True)

    source = setting.rate * setting.mu_state / unit
    y = setting.matrix[:, acting].T @ x - source[acting]
    imbalance = cp.multiply(np.sqrt(setting.c * scale / unit * setting.mu_bar[acting]), z) - below - y
    saddle = -(setting.reward / scale) @ x + cp.sum_squares(z) / 2 - (setting.lowest[acting] / scale) @ below
    if features.value is not None:
        above = cp.Variable(len(acting), nonneg=True)
        imbalance = _unit_columns(features.value[acting]).T @ (imbalance + above)
        saddle += cp.sum(above) / setting.rate
        x_rules.append(cp.sum(x) <= _most_flow(setting) / unit)
    extraction = test_bound / scale * cp.norm1(x - u if features.test is None else features.test.T @ (x - u))
    clipping = setting.picks[:, live].T @ u >= source[live]

    problem = cp.Problem(cp.Minimize(saddle + extraction), [imbalance == 0, clipping, *x_rules, *u_rules])
    solve_program(problem, setting, "Add a constant column to the value and policy features.")
    return unit * np.maximum(x.value, 0.0), unit * np.maximum(u.value, 0.0), scale * unit * float(problem.value)


def best_linear_response(setting: Setting, x: Floats, features: Sparse) -> Floats:
    """argmin K(v, f) over v = Phi a with lowest <= v <= highest."""
    acting, scale = ~setting.mdp.terminal, setting.scale
    linear, quadratic = -setting.surplus(x), setting.c * scale * setting.mu_bar
    unit = _typical_flow(setting) + float(np.abs(linear).mean())

    v = _unit_columns(diagonal(acting) @ features) @ cp.Variable(features.shape[1])
    objective = (linear / unit) @ v + (quadratic / unit / 2) @ cp.square(v)
    problem = cp.Problem(cp.Minimize(objective), [v >= setting.lowest / scale, v <= 1 / setting.rate])

    solve_program(problem, setting, "Add a constant column to the value features.")
    return scale * v.value


def solve_program(problem: cp.Problem, setting: Setting, remedy: str | None = None) -> None:
    """Run Clarabel or raise. `remedy` is for a program that the user's classes can leave without a solution."""
    for tol in TOLERANCES:
        status, _ = run_clarabel(problem, setting.truncation.model, tol_gap_abs=tol, tol_gap_rel=tol, tol_feas=tol)
        if status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            return
    if remedy and status in (cp.INFEASIBLE, cp.UNBOUNDED):
        raise NoSolutionError(f"the program is {status}: a function class has no admissible member. {remedy}")
    raise NotCertifiedError(f"Clarabel did not solve the program ({status}). Lower the discount, or use `solve`.")


def _member(features: Sparse | None, weight: Floats, support: np.ndarray) -> tuple[Any, list[Any]]:
    """`weight` times a function of the pairs that is not negative: any on `support`, or a linear one."""
    if features is None:
        return diagonal(support)[:, support] @ cp.Variable(np.count_nonzero(support), nonneg=True), []
    member = _unit_columns(diagonal(weight) @ features) @ cp.Variable(features.shape[1])
    return member, [member[np.flatnonzero(weight)] >= 0]


def _unit_columns(matrix: Sparse) -> Sparse:
    """The same span, with each column's largest entry 1."""
    sizes = abs(sparse.csc_array(matrix)).max(axis=0).toarray().ravel()
    return sparse.csr_array(matrix @ diagonal(1 / np.where(sizes > 0, sizes, 1.0)))


def _most_flow(setting: Setting) -> float:
    """Bounds sum x at the saddle point. Without such a box, a poor value class leaves the loss unbounded."""
    return 1 + setting.c * setting.highest * float(setting.mu_bar.sum()) / setting.rate


def _typical_flow(setting: Setting) -> float:
    return _most_flow(setting) / max(1, int(np.count_nonzero(setting.mu_state)))
