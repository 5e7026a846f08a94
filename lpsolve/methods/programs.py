"""The Lagrangians L and K as CVXPY programs. They are written in x = mu * f, so mu is in no constraint."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from lpsolve.lagrangian import data_weights, lowest_value, origin
from lpsolve.methods.clarabel import run_clarabel
from lpsolve.methods.standard_form import StandardForm, standard_form
from lpsolve.truncation import Model, Truncation
from lpsolve.types import Floats


@dataclass(frozen=True)
class SaddlePoint:
    """Clarabel's answer in the model's units; NaN if it gave none."""

    values: Floats  # per state
    occupancy: Floats  # per row
    objective: float
    status: str
    iterations: int


def solve_lp(model: Model, start: Floats) -> SaddlePoint:
    """The saddle point of L (eq. 5):  max r.x  s.t.  A'x <= (1-g) start,  x >= 0.  Its multiplier is v >= 0.

    `start` must weigh every state that has rows, since v is pinned only where some optimal policy goes.
    """
    base = lowest_value(model)
    form = standard_form(model, base)
    unit = float(start[form.states].mean())
    weight = start[form.states] / unit

    x = cp.Variable(len(form.reward), nonneg=True)
    outflow = form.matrix.T @ x
    # Without a known lower bound, which happens only at discount 1, v is free and the flow must balance.
    flow = outflow <= weight if np.isfinite(base) else outflow == weight
    problem = cp.Problem(cp.Maximize(form.reward @ x), [flow])

    status, iterations = run_clarabel(problem, model)
    mass = 1 - model.discount if model.discount < 1 else 1.0
    objective = mass * (form.scale * unit * _number(problem) + start @ form.anchor)
    return _restored(form, flow.dual_value, x.value, mass * unit, objective, status, iterations)


def solve_qp(truncation: Truncation) -> SaddlePoint:
    """The saddle point of K (eq. 7):  min (1-g) mu_S.v + (c/2) sum mu_bar v^2  s.t.  Av >= r,  v >= 0."""
    model, base = truncation.model, origin(truncation)
    form = standard_form(model, base)
    mu_state, mu_bar = data_weights(truncation)
    c = (1 - model.discount) ** 2
    linear, quadratic = (1 - model.discount) * mu_state[form.states], c * form.scale * mu_bar[form.states]
    unit = float(np.mean(linear + quadratic / (1 - model.discount)))

    v = cp.Variable(len(form.states), nonneg=True)
    bellman = form.matrix @ v >= form.reward
    objective = (linear / unit) @ v + (quadratic / unit / 2) @ cp.square(v)
    problem = cp.Problem(cp.Minimize(objective), [bellman])

    status, iterations = run_clarabel(problem, model)
    fixed = c / 2 * mu_bar @ (form.anchor - base) ** 2  # states without rows are not variables
    value = form.scale * unit * _number(problem) + fixed
    return _restored(form, v.value, bellman.dual_value, unit, value, status, iterations)


def _number(problem: cp.Problem) -> float:
    return np.nan if problem.value is None else float(problem.value)


def _restored(
    form: StandardForm, v: Floats | None, x: Floats | None, unit: float, objective: float, status: str, iterations: int
) -> SaddlePoint:
    if v is None or x is None:
        v, x, objective = np.full(len(form.states), np.nan), np.full(len(form.reward), np.nan), np.nan
    return SaddlePoint(form.values(v), unit * form.occupancy(x), float(objective), status, iterations)
