"""The truncated model M~, in the one form that every method solves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError
from lpsolve.mdp import MDP
from lpsolve.types import EPS, Floats, Ints, Mask, Sparse, sum_by

STOP = -1  # in a policy: take the state's `stop` value


@dataclass(frozen=True, eq=False)
class Model:
    """v(s) = max(stop[s], max over the rows of s of reward + discount * transitions @ v).

    Rows are sorted by state, and missing mass ends the episode. A policy is one row per state, or STOP.
    """

    discount: float
    offsets: Ints  # (S + 1,) state s owns rows offsets[s]:offsets[s + 1]
    reward: Floats  # (R,)
    transitions: Sparse  # (R, S)
    stop: Floats  # (S,) 0 if terminal, the floor if the data can be left from here, else -inf
    leaks: Mask | None = None  # (R,) rows with missing mass; None if there is none
    reward_error: float = 0.0  # rounding in `reward` beyond its own last digits
    summands: int = 0  # how many products were added to make one probability, where rows are mixtures

    @property
    def n_states(self) -> int:
        return len(self.stop)

    @cached_property
    def row_state(self) -> Ints:
        return np.repeat(np.arange(self.n_states, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def live(self) -> Mask:
        """The states that have rows."""
        return self.offsets[1:] > self.offsets[:-1]

    @cached_property
    def endless(self) -> bool:
        """Whether no episode can ever end, so that a constant passes through a backup unchanged."""
        return self.leaks is None and not np.isfinite(self.stop).any()

    @cached_property
    def roundings(self) -> int:
        """How many roundings can pile up in one q."""
        return int(np.diff(self.transitions.indptr).max(initial=0)) + self.summands + 4

    @cached_property
    def largest_reward(self) -> float:
        return largest(self.reward)

    def chain(self, policy: Ints) -> tuple[Sparse, Floats]:
        """A policy's S x S transition matrix and its S rewards."""
        acts = policy != STOP
        rows, reward = self.transitions[policy[acts]], self.stop.copy()
        reward[acts] = self.reward[policy[acts]]
        indptr = rows.indptr[np.concatenate([[0], np.cumsum(acts)])]
        return sparse.csr_array((rows.data, rows.indices, indptr), shape=(self.n_states,) * 2), reward

    def restricted(self, rows: Ints, reward: Floats, stop: Floats) -> "Model":
        """The same states with only some rows, given in rising order, and other payoffs."""
        leaks = None if self.leaks is None else self.leaks[rows]
        offsets = offsets_of(self.row_state[rows], self.n_states)
        return Model(self.discount, offsets, reward, self.transitions[rows], stop, leaks)


@dataclass(frozen=True, eq=False)
class Truncation:
    """M~ as rewards to maximise, with the way back to the pairs of its MDP."""

    mdp: MDP
    model: Model
    selection: Ints | slice  # the pair behind each row: `mdp.mu[selection]` is per row
    blank: Ints  # (S,) each state's first pair without data, or -1

    def choice(self, policy: Ints) -> Ints:
        """A policy as one pair per state, -1 where there is nothing to choose."""
        pairs = self.blank.copy()
        rows = policy[policy != STOP]
        pairs[policy != STOP] = rows if isinstance(self.selection, slice) else self.selection[rows]
        return pairs

    def per_pair(self, per_row: Floats, fill: float = 0.0) -> Floats:
        spread = np.full(self.mdp.n_pairs, fill)
        spread[self.selection] = per_row
        return spread


def largest(values: Floats) -> float:
    """The largest magnitude, or NaN if there is one."""
    return float(np.maximum(values.max(initial=0.0), -values.min(initial=0.0))) + 0.0


def offsets_of(row_state: Ints, n_states: int) -> Ints:
    """From the state of each row, in rising order."""
    if len(row_state) > 16 * n_states:
        return np.searchsorted(row_state, np.arange(n_states + 1, dtype=row_state.dtype)).astype(np.int32)
    offsets = np.zeros(n_states + 1, np.int32)
    np.cumsum(np.bincount(row_state, minlength=n_states), out=offsets[1:])
    return offsets


def truncate(mdp: MDP) -> Truncation:
    """Keep the pairs that have data; every other choice is worth the floor (Thm 4.1)."""
    state, kept = mdp.pair_state, mdp.has_data
    blank = np.full(mdp.n_states, -1, np.int32)
    if mdp.data is not None:
        unknown = np.flatnonzero(~kept)[::-1]
        blank[state[unknown]] = unknown
    if mdp.terminal.any():
        kept = kept & ~mdp.terminal[state]
        blank[mdp.terminal] = -1
    in_order = bool(np.all(state[1:] >= state[:-1]))
    selection: Ints | slice = slice(None)
    transitions = mdp.transitions
    if not (in_order and kept.all()):
        selection = np.flatnonzero(kept).astype(np.int32)
        selection = selection if in_order else selection[np.argsort(state[selection], kind="stable")]
        transitions = transitions[selection]
    offsets = offsets_of(state[selection], mdp.n_states)
    stop = np.where(mdp.terminal, 0.0, -np.inf)
    exposed = ((blank >= 0) | (offsets[1:] == offsets[:-1])) & ~mdp.terminal
    if exposed.any():
        stop[exposed] = mdp.sign * required_floor(mdp, int(np.argmax(exposed)))
    reward = -mdp.reward[selection] if mdp.minimize else mdp.reward[selection]
    leaks = None if mdp.ending is None else mdp.ending[selection] > 0
    model = Model(mdp.discount, offsets, reward, transitions, stop, leaks, cancellation_error(mdp))
    return Truncation(mdp, model, selection, blank)


def required_floor(mdp: MDP, state: int) -> float:
    """The floor in the user's sign, for a model whose data can be left at `state`."""
    if mdp.worst_value is None:
        raise InputError(
            f"state {mdp.states[state]!r} lacks data, and at discount 1 a step can lose without limit, so "
            "there is no default floor. State the worst possible return with --floor (floor= in the library)"
            + (", or use --dead-ends terminal if the episode ends there." if mdp.dead_ends[state] else ".")
        )
    return mdp.worst_value


def cancellation_error(mdp: MDP) -> float:
    """An expected reward that is a small difference of large outcomes has lost digits."""
    given, (lowest, highest) = mdp.source_outcomes, mdp.reward_range
    if given is None or lowest == 0 or highest == 0:
        return 0.0
    totals = sum_by(given.pair, given.mass, mdp.n_pairs)
    size = sum_by(given.pair, given.mass * np.abs(given.reward), mdp.n_pairs)
    excess = size / np.where(totals > 0, totals, 1.0) - np.abs(mdp.reward)
    return largest(EPS * (np.diff(mdp.transitions.indptr) + 4) * excess)
