"""Av >= r over v >= 0, in numbers that an interior-point method can handle, and the way back.

Everything that is left out or rewritten here provably changes neither the optimal v nor the optimal x.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lpsolve.assembly import number_by_appearance
from lpsolve.bellman import action_values, best_values
from lpsolve.truncation import Model, largest
from lpsolve.types import Floats, Ints, Sparse

REWARD_SIZE = 100.0  # Clarabel needs the fewest iterations when slacks and multipliers start well above 1
SMALL_STATES = 900  # a model of this size is left nearly as it is written
SCREENING_SWEEPS = 12
ROWS_LEFT = 2.5  # per state; screening stops there, since choosing the policy is the program's job


@dataclass(frozen=True)
class StandardForm:
    """The model's values are `anchor + scale * v` on `states`, and `anchor` elsewhere.

    The first rows of `matrix` are A = E - gP on `rows`, and its first columns are `states`. Any further ones
    define a variable for each transition row that several pairs share.
    """

    matrix: Sparse
    reward: Floats
    bounded: Ints  # the variables that need their lower bound stated; for the others, Av >= r implies v >= 0
    bound: Floats  # 0, unless a stated floor is above the lowest value
    states: Ints
    rows: Ints
    n_model_rows: int
    anchor: Floats
    scale: float

    def per_variable(self, per_state: Floats) -> Floats:
        return np.pad(per_state[self.states], (0, self.matrix.shape[1] - len(self.states)))

    def values(self, v: Floats) -> Floats:
        values = self.anchor.copy()
        values[self.states] += self.scale * v[: len(self.states)]
        return values

    def occupancy(self, x: Floats) -> Floats:
        occupancy = np.zeros(self.n_model_rows)
        occupancy[self.rows] = x[: len(self.rows)]
        return occupancy


def standard_form(model: Model, base: float) -> StandardForm:
    """Measure values from `base`, and remove the states that have no rows.

    The shift is r' = r + gP anchor - anchor. Adding a constant to the rewards would be wrong once episodes end.
    """
    states, large = np.flatnonzero(model.live), model.n_states > SMALL_STATES
    anchor = np.where(model.live, base, model.stop)
    rows = _possibly_optimal(model, anchor, SCREENING_SWEEPS if large else 1)
    owner = model.row_state[rows]
    reward = action_values(model, anchor)[rows] - anchor[owner]
    picks = sparse.csr_array((np.ones(len(rows)), owner, np.arange(len(rows) + 1)), (len(rows), model.n_states))
    moves = model.transitions[rows]
    if len(states) < model.n_states:
        picks, moves = picks[:, states], moves[:, states]
    matrix = _sharing_rows(picks, moves, model.discount) if large else picks - model.discount * moves
    bounded = np.flatnonzero(np.isfinite(model.stop[states]))
    bound = model.stop[states[bounded]] - base
    scale = (largest(reward) or largest(bound) or 1.0) / REWARD_SIZE
    reward = np.pad(reward / scale, (0, matrix.shape[0] - len(rows)))
    return StandardForm(matrix, reward, bounded, bound / scale, states, rows, len(model.reward), anchor, scale)


def _possibly_optimal(model: Model, values: Floats, sweeps: int) -> Ints:
    """MacQueen's test: a row that trails by more than g span(Bv - v) / (1 - g) is in no optimal policy.

    Even one sweep removes the huge penalties that stand for forbidden actions and would spoil the scaling.
    """
    if model.discount == 1:
        return np.arange(len(model.reward))
    for _ in range(sweeps):
        q = action_values(model, values)
        best = best_values(model, q)
        gain = best - values if model.endless else np.append(best - values, 0.0)
        margin = (model.discount * np.ptp(gain) + 1e-9 * largest(best)) / (1 - model.discount)
        rows, values = np.flatnonzero(q >= best[model.row_state] - margin), best
        if len(rows) <= ROWS_LEFT * model.n_states:
            break
    return rows


def _sharing_rows(picks: Sparse, moves: Sparse, discount: float) -> Sparse:
    """Where many pairs lead to one post-decision state, write v >= r + g w and w >= Pv, with each row of P once."""
    fingerprint = moves @ np.random.default_rng(0).random(moves.shape[1])
    first, kind = number_by_appearance(fingerprint.view(np.int64))
    shared = moves[first]
    if 2 * (shared.nnz + len(first) + len(kind)) > moves.nnz or (shared[kind] != moves).nnz:
        return picks - discount * moves
    leads = sparse.csr_array((np.full(len(kind), -discount), kind, np.arange(len(kind) + 1)))
    return sparse.block_array([[picks, leads], [-shared, sparse.eye_array(len(first))]], format="csr")
