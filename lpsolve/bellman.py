"""The Bellman operator B of a model, and the greedy policy."""

from dataclasses import dataclass

import numpy as np

from lpsolve.parallel import map_ranges, row_block
from lpsolve.truncation import STOP, Model
from lpsolve.types import EPS, Floats, Ints

TIE = 8 * EPS  # relative to |r| + g P|v|, state by state: less lets ties cycle, and an absolute one loses small values


@dataclass(frozen=True)
class Backup:
    best: Floats  # Bv
    chosen: Floats  # B_pi v


def action_values(model: Model, values: Floats) -> Floats:
    """q = r + g P v, one per row."""
    return model.reward + model.discount * (model.transitions @ values)


def best_values(model: Model, q: Floats) -> Floats:
    """The largest q of each state, or its stop value if that is larger."""
    if not len(q):
        return model.stop.copy()
    if model.live.all():
        return np.maximum(np.maximum.reduceat(q, model.offsets[:-1]), model.stop)
    best = model.stop.copy()
    best[model.live] = np.maximum(np.maximum.reduceat(q, model.offsets[:-1][model.live]), best[model.live])
    return best


def backup(model: Model, values: Floats, policy: Ints | None = None) -> Backup:
    """Bv and B_pi v in one pass; without a policy, both are Bv."""
    best = np.empty(model.n_states)
    chosen = best if policy is None else np.empty(model.n_states)

    def fill(first: int, last: int) -> None:
        part = _states(model, first, last)
        q = action_values(part, values)
        best[first:last] = best_values(part, q)
        if policy is not None:
            rows = policy[first:last]
            picked = q.take(rows - model.offsets[first], mode="clip") if len(q) else 0.0
            chosen[first:last] = np.where(rows == STOP, part.stop, picked)

    map_ranges(fill, model.n_states, model.transitions.nnz)
    return Backup(best, chosen)


def greedy(model: Model, values: Floats, keep: Ints | None = None, tie: float = TIE, noise: float = 0.0) -> Ints:
    """A best choice per state. At a tie: the one in `keep`, else the first row, else STOP.

    Choices tie within `tie` times the size of the terms that make up q, plus `noise`.
    """
    policy = np.full(model.n_states, STOP, np.int32)
    magnitude = np.abs(values)
    one_sign = values.min() >= 0 or values.max() <= 0

    def fill(first: int, last: int) -> None:
        part = _states(model, first, last)
        if not len(part.reward):
            return
        future = part.transitions @ values
        size = np.abs(part.reward) + part.discount * (np.abs(future) if one_sign else part.transitions @ magnitude)
        q = part.reward + part.discount * future
        bar = best_values(part, q) - noise
        tied = q + tie * size >= bar[part.row_state]
        rows = np.flatnonzero(tied)[::-1]
        policy[first + part.row_state[rows]] = rows + model.offsets[first]
        if keep is not None:
            kept = keep[first:last]
            stop_ties = part.stop >= bar - tie * np.abs(bar)
            holds = np.where(kept == STOP, stop_ties, tied.take(kept - model.offsets[first], mode="clip"))
            policy[first:last][holds] = kept[holds]

    map_ranges(fill, model.n_states, model.transitions.nnz)
    return policy


def _states(model: Model, first: int, last: int) -> Model:
    """A view of the rows of some states. Its columns still span all states."""
    if last - first == model.n_states:
        return model
    begin, end = model.offsets[first], model.offsets[last]
    rows = row_block(model.transitions, begin, end)
    offsets = model.offsets[first : last + 1] - begin
    return Model(model.discount, offsets, model.reward[begin:end], rows, model.stop[first:last])
