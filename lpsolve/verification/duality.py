"""How far an f is from the dual side of a saddle point."""

import numpy as np

from lpsolve.bellman import action_values
from lpsolve.certificate import backup_rounding
from lpsolve.lagrangian import data_weights, lowest_value, origin
from lpsolve.solution import Solution
from lpsolve.truncation import Truncation, largest
from lpsolve.types import EPS, Floats, sum_by
from lpsolve.undiscounted import reduce

SUM_ROUNDINGS = 64  # more than a pairwise sum of any length makes


def lowest_values(truncation: Truncation) -> Floats:
    """The Lagrangians' constraint v >= 0 in the model's own units, raised to what stopping is worth."""
    model = truncation.model
    if model.discount < 1:
        return np.maximum(model.stop, origin(truncation))
    reduction = reduce(model, truncation.mdp.states)
    return np.maximum(reduction.per_state(reduction.model.stop), lowest_value(model))


def duality_gap(optimum: Solution, f: Floats, regularized: bool = False) -> tuple[Floats, float]:
    """Each state's share of J~* - min_v L(v, f), and a bound on what rounding may add to their sum.

    With x = mu f and the flow that is not passed on, y = (1-g) p0 - A'x,

        J~* - L(v, f) = x.(Ev* - q*) + y.(v* - v).

    The minimum is over v from `lowest_values` up to v* + reach. For a feasible f the gap is the ordinary one,
    between the optimum and the dual objective; an infeasible one pays `reach` per unit of flow from nowhere.
    For K, the flow starts from (1-g) mu_S + c mu_bar v* instead of (1-g) p0.
    """
    truncation, mdp, error = optimum.truncation, optimum.mdp, optimum.certificate.value_error
    model, values = truncation.model, mdp.sign * optimum.values
    source, source_error = _source(optimum, regularized)
    signed = (mdp.mu * f)[truncation.selection]
    if not np.isfinite(signed).all():
        return np.where(sum_by(model.row_state, 1.0 * ~np.isfinite(signed), mdp.n_states) > 0, np.inf, 0.0), 0.0
    x = np.maximum(signed, 0.0)
    reach = 2 * largest(values) or model.largest_reward or 1.0
    lowest = lowest_values(truncation)
    depth = np.where(np.isfinite(lowest), np.maximum(values - lowest, 0.0), reach) * ~mdp.terminal

    regret = np.maximum(values[model.row_state] - action_values(model, values), 0.0)
    outflow = sum_by(model.row_state, x, mdp.n_states)
    inflow = source + model.discount * (x @ model.transitions)
    lost, invented = np.maximum(inflow - outflow, 0.0), np.maximum(outflow - inflow, 0.0)
    shares = sum_by(model.row_state, x * regret + (x - signed) * reach, mdp.n_states) + lost * depth + invented * reach

    roundings = model.roundings + SUM_ROUNDINGS
    terms = np.bincount(model.transitions.indices, minlength=mdp.n_states) + np.diff(model.offsets) + roundings
    flow_error = EPS * terms * (inflow + outflow) + source_error
    margin = (
        x.sum() * (2 * error + backup_rounding(model, values, values))
        + lost.sum() * error
        + flow_error @ (np.maximum(depth, reach) + error)
        + EPS * (roundings + terms.max()) * shares.sum()
    )
    return shares, float(margin)


def _source(optimum: Solution, regularized: bool) -> tuple[Floats, Floats | float]:
    """Where the flow starts, and how much of that the error in v* leaves open."""
    mdp = optimum.mdp
    rate = 1 - mdp.discount
    if not regularized:
        return (rate or 1.0) * mdp.p0, EPS * mdp.p0  # the discount's own rounding is not small beside 1 - g
    height = np.maximum(mdp.sign * optimum.values - origin(optimum.truncation), 0.0)
    mu_state, mu_bar = data_weights(optimum.truncation)
    source = rate * mu_state + rate**2 * mu_bar * height
    return source, rate**2 * mu_bar * optimum.certificate.value_error + 4 * EPS * source / rate
