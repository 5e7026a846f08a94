"""The ingredients of the Lagrangians L and K that both their programs and their closed forms need."""

import numpy as np

from lpsolve.bellman import best_values
from lpsolve.errors import InputError
from lpsolve.truncation import Model, Truncation
from lpsolve.types import Floats, sum_by


def lowest_value(model: Model) -> float:
    """A number, at most 0, that no optimal value is below; -inf if the rewards alone show none."""
    if model.discount == 1:
        return 0.0 if best_values(model, model.reward).min() >= 0 else -np.inf
    return min(0.0, float(best_values(model, model.reward / (1 - model.discount)).min()))


def origin(truncation: Truncation) -> float:
    """What K measures values from, so that v >= 0: the floor, unless a stated floor is above some value."""
    mdp = truncation.mdp
    if mdp.discount == 1 or mdp.worst_value is None:
        raise InputError("the regularised Lagrangian K needs a discount below 1. Use --method lp, pi or vi.")
    return min(mdp.sign * mdp.worst_value, lowest_value(truncation.model))


def data_weights(truncation: Truncation) -> tuple[Floats, Floats]:
    """mu_S = E'mu and mu_bar = mu_S + g P'mu (eq. 7), one per state. Terminal states get 0."""
    model, mu = truncation.model, truncation.mdp.mu[truncation.selection]
    mu_state = sum_by(model.row_state, mu, model.n_states)
    return mu_state, (mu_state + model.discount * (mu @ model.transitions)) * ~truncation.mdp.terminal


def occupancy_scale(discount: float) -> float:
    """x is this times the discounted visits: 1-g, or 1 at discount 1, where x counts the visits themselves."""
    return 1 - discount or 1.0
