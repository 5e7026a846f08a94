"""A model as the paper sees it: rewards to maximise, and values measured so that none is negative."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_floats
from lpsolve.errors import InputError
from lpsolve.lagrangian import data_weights, origin
from lpsolve.library import checked_model
from lpsolve.mdp import MDP
from lpsolve.truncation import Truncation, largest, truncate
from lpsolve.types import EPS, Floats, Mask, Sparse

Regularizer: TypeAlias = Literal["paper", "poster"]
POWERS = {"paper": 2, "poster": 1}  # of 1 - g, in c


@dataclass(frozen=True, eq=False)
class Setting:
    """The symbols of the paper, with one row per pair and one column per state, in the model's order.

    A value is held as its height h = v - base. Terminal states have height 0 and empty columns.
    """

    truncation: Truncation
    base: float
    matrix: Sparse  # A = E - gP in M~
    reward: Floats  # r in M~, shifted so that r - Ah is the Bellman error
    lowest: Floats  # the paper's v >= 0 is h >= lowest, which is 0 unless a stated floor is above `base`
    mu_state: Floats
    mu_bar: Floats
    c: float

    @property
    def mdp(self) -> MDP:
        return self.truncation.mdp

    @property
    def rate(self) -> float:
        """1 - g"""
        return 1 - self.mdp.discount

    @property
    def scale(self) -> float:
        """What takes the place of the paper's largest reward, 1."""
        return max(largest(self.reward[self.mdp.mu > 0]), self.rate * largest(self.lowest)) or 1.0

    @property
    def highest(self) -> float:
        """No optimal height is above this."""
        return self.scale / self.rate

    @property
    def picks(self) -> Sparse:
        """E"""
        return indicators(self.mdp.pair_state, self.mdp.n_states)

    @property
    def exits(self) -> Sparse:
        """L x S: a pair by which a state with data can leave them, where a stated floor may make that pay."""
        losing = (self.reward[self.mdp.mu > 0] < 0).any()
        states = np.flatnonzero(((self.lowest > 0) | losing) & (self.truncation.blank >= 0) & (self.mu_state > 0))
        return sparse.csr_array((np.ones(len(states)), (self.truncation.blank[states], states)), self.matrix.shape)

    @property
    def useful(self) -> Mask:
        """The pairs that an optimal policy needs: those with data (Lemma 4.1), and the exits."""
        return (self.mdp.mu > 0) | (self.exits.sum(axis=1) > 0)

    def heights(self, values: Floats) -> Floats:
        return (self.mdp.sign * values - self.base) * ~self.mdp.terminal

    def surplus(self, x: Floats) -> Floats:
        """y = A'x - (1-g) mu_S, of an array or a CVXPY expression."""
        return self.matrix.T @ x - self.rate * self.mu_state

    def proportional(self, weight: Floats) -> Floats:
        """The policy pi = weight / sum_a weight, per pair. A state without weight follows the data."""
        mdp = self.mdp
        first_blank = np.isin(np.arange(mdp.n_pairs), self.truncation.blank)
        for fallback in (mdp.mu, first_blank):
            weight = np.where(self.per_state(weight)[mdp.pair_state] > 0, weight, fallback)
        total = self.per_state(weight)[mdp.pair_state]
        return np.divide(weight, total, out=np.zeros(mdp.n_pairs), where=total > 0)

    def per_state(self, per_pair: Floats) -> Floats:
        """E' times a vector."""
        return np.bincount(self.mdp.pair_state, per_pair, self.mdp.n_states).astype(float)


def setting_of(mdp: MDP, regularizer: Regularizer = "paper") -> Setting:
    """Truncate and shift, as the QP of `lpsolve.solve` does."""
    if regularizer not in POWERS:
        raise InputError(f"there is no regularizer {regularizer!r}. Choose from {', '.join(POWERS)}.")
    truncation = truncate(discounted(mdp))
    base, acting, known = origin(truncation), ~mdp.terminal, mdp.mu > 0
    stop = truncation.model.stop
    flow = indicators(mdp.pair_state, mdp.n_states) - mdp.discount * diagonal(known) @ mdp.transitions
    matrix = sparse.csr_array(flow @ diagonal(acting))
    reward = np.where(known, mdp.sign * mdp.reward, stop[mdp.pair_state]) - base * matrix.sum(axis=1)
    # The worst reward shifts to 0. Its rounding must not pass for the scale of a model whose rewards are all equal.
    reward[np.abs(reward) <= truncation.model.roundings * EPS * abs(base)] = 0.0
    lowest = np.maximum(stop - base, 0.0) * acting
    c = (1 - mdp.discount) ** POWERS[regularizer]
    return Setting(truncation, base, matrix, reward, lowest, *data_weights(truncation), c)


def discounted(mdp: MDP) -> MDP:
    if checked_model(mdp).discount == 1:
        raise InputError(
            "the paper's Lagrangians, losses and algorithm need a discount below 1. "
            "Lower it with --discount (discount= in the library), or use `solve`, which takes discount 1."
        )
    return mdp


def finite(value: object, what: str, size: int) -> Floats:
    array = as_floats(value, what, size)
    if not np.isfinite(array).all():
        raise InputError(f"{what} contains {array[~np.isfinite(array)][0]}. Give finite numbers.")
    return array


def indicators(column: np.ndarray, n_columns: int) -> Sparse:
    """A matrix with a single 1 in each row."""
    return sparse.csr_array((np.ones(len(column)), column, np.arange(len(column) + 1)), (len(column), n_columns))


def diagonal(entries: np.ndarray) -> Sparse:
    return sparse.diags_array(entries.astype(float), format="csr")


def policy_table(mdp: MDP, probability: Floats) -> Sparse:
    """A policy given per pair, as the S x A matrix that `lpsolve.evaluate` takes."""
    taken = probability > 0
    places = mdp.pair_state[taken], mdp.pair_action[taken]
    return sparse.csr_array((probability[taken], places), shape=(mdp.n_states, len(mdp.actions)))
