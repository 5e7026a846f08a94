"""Av >= r over v >= 0, in numbers that an interior-point method can handle, and the way back."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lpsolve.bellman import action_values
from lpsolve.truncation import Model, largest
from lpsolve.types import Floats, Ints, Sparse


@dataclass(frozen=True)
class StandardForm:
    """The model's values are `anchor + scale * v` on `states`, and `anchor` elsewhere."""

    matrix: Sparse  # A = E - gP on `rows`, then one unit row for each stop value that v >= 0 does not imply
    reward: Floats
    states: Ints
    rows: Ints
    n_model_rows: int
    anchor: Floats
    scale: float

    def values(self, v: Floats) -> Floats:
        values = self.anchor.copy()
        values[self.states] += self.scale * v
        return values

    def occupancy(self, x: Floats) -> Floats:
        occupancy = np.zeros(self.n_model_rows)
        occupancy[self.rows] = x[: len(self.rows)]
        return occupancy


def standard_form(model: Model, base: float) -> StandardForm:
    """Measure values from `base`, a lower bound on them, and remove the states that have no rows.

    The shift is r' = r + gP anchor - anchor. Adding a constant to the rewards would be wrong once episodes end.
    """
    states = np.flatnonzero(model.live)
    anchor = np.where(model.live, base if np.isfinite(base) else 0.0, model.stop)
    shifted = action_values(model, anchor) - anchor[model.row_state]
    stops = np.flatnonzero(model.live & (model.stop > base))
    stop_reward = (model.stop - anchor)[stops]
    rows = np.arange(len(shifted))
    if model.discount < 1:
        # A row that cannot reach 0 even from the highest possible value binds nothing, and would spoil the scaling.
        highest = max(shifted.max(initial=0.0) / (1 - model.discount), stop_reward.max(initial=0.0))
        rows = np.flatnonzero(shifted + model.discount * highest >= -1e-9 * largest(anchor))
    owner = np.concatenate([model.row_state[rows], stops])
    shape = (len(owner), model.n_states)
    picks = sparse.csr_array((np.ones(len(owner)), owner, np.arange(len(owner) + 1)), shape=shape)
    moves = model.transitions[rows]
    moves.resize(shape)
    reward = np.concatenate([shifted[rows], stop_reward])
    scale = largest(reward) or 1.0
    matrix = (picks - model.discount * moves)[:, states]
    return StandardForm(matrix, reward / scale, states, rows, len(shifted), anchor, scale)
