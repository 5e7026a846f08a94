"""The Lagrangians L and K as CVXPY programs. The multiplier is x = mu * f >= 0, so mu is in no constraint."""

from collections.abc import Callable
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from lpsolve.lagrangian import data_weights, lowest_value, occupancy_scale, origin
from lpsolve.methods.clarabel import before_a_polish, run_clarabel
from lpsolve.methods.standard_form import StandardForm, standard_form
from lpsolve.truncation import Model, Truncation
from lpsolve.types import Floats

OCCUPANCY_SIZE = 100.0  # of a typical state; see `standard_form.REWARD_SIZE`


@dataclass(frozen=True)
class SaddlePoint:
    """Clarabel's answer in the model's units; NaN if it gave none."""

    values: Floats  # per state
    occupancy: Floats  # per row
    objective: float
    status: str
    iterations: int


def solve_lp(model: Model, start: Floats) -> SaddlePoint:
    """The saddle point of L (eq. 5):  min (1-g) start.v  s.t.  Av >= r,  v >= 0.

    `start` must weigh every state that has rows, since v is pinned only where some optimal policy goes.
    """
    base = lowest_value(model)
    form = standard_form(model, base if np.isfinite(base) else 0.0)
    weight = occupancy_scale(model.discount) * start
    return _minimise(model, form, lambda v: form.per_variable(weight) @ v, float(weight @ form.anchor), start.mean())


def solve_qp(truncation: Truncation) -> SaddlePoint:
    """The saddle point of K (eq. 7):  min (1-g) mu_S.v + (c/2) sum mu_bar v^2  s.t.  Av >= r,  v >= 0."""
    model, base = truncation.model, origin(truncation)
    form = standard_form(model, base)
    mu_state, mu_bar = data_weights(truncation)
    c = (1 - model.discount) ** 2
    linear = form.per_variable((1 - model.discount) * mu_state)
    quadratic = form.per_variable(c / 2 * mu_bar * form.scale)
    fixed = float(c / 2 * mu_bar @ (form.anchor - base) ** 2)  # of the states that are not variables
    visits = (1 + (1 - model.discount) * form.scale * form.reward.max(initial=0.0)) / model.n_states
    return _minimise(model, form, lambda v: linear @ v + quadratic @ cp.square(v), fixed, visits)


def _minimise(
    model: Model, form: StandardForm, objective: Callable[[cp.Variable], cp.Expression], fixed: float, visits: float
) -> SaddlePoint:
    """`fixed + scale * objective(v)` is the Lagrangian's value, and `visits` a typical state's occupancy."""
    if not form.rows.size:
        values = np.where(model.live, model.stop, form.anchor)
        return SaddlePoint(values, np.zeros(len(model.reward)), fixed, "nothing to solve", 0)
    unit = visits / OCCUPANCY_SIZE

    v = cp.Variable(form.matrix.shape[1])
    bellman = form.matrix @ v >= form.reward
    nonnegative = [v[form.bounded] >= form.bound] if form.bounded.size else []
    problem = cp.Problem(cp.Minimize(objective(v) / unit), [bellman, *nonnegative])

    status, iterations = run_clarabel(problem, model, **before_a_polish(model))
    if v.value is None or bellman.dual_value is None:
        return SaddlePoint(
            np.full(model.n_states, np.nan), np.full(len(model.reward), np.nan), np.nan, status, iterations
        )
    value = fixed + form.scale * unit * problem.value
    return SaddlePoint(
        form.values(v.value), unit * form.occupancy(bellman.dual_value), float(value), status, iterations
    )
