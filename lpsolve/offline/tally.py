"""What the fitting part says about each choice: a pair that it shows, or doing as the logger does in a state."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lpsolve.offline.split import Steps
from lpsolve.types import Floats, Ints, Sparse

BLOCKS = 24  # stretches of the log that are compared to see how much a count varies
CAP_DEVIATIONS = 1.25


@dataclass(frozen=True, eq=False)
class Tally:
    """C = L + S choices: L pairs, sorted by state and action, then the logger in each of S states.

    A policy is an S x C matrix of probabilities. What its rows miss of 1 leaves the data.
    """

    n_actions: int
    keys: Ints  # (L,) state * n_actions + action
    count: Floats  # (C,)
    root: Floats  # (C,) the square root of the count to expect in the held-out part; inf if no queue is needed
    root_error: Floats  # (C,) its standard deviation, which hardly depends on the count
    moves: Sparse  # (C, S + 1) frequencies of the targets
    paid: Sparse  # (C, S + 1) those frequencies times the mean reward
    square: Floats  # (C,) the mean squared reward

    @property
    def n_states(self) -> int:
        return self.moves.shape[1] - 1

    @property
    def n_pairs(self) -> int:
        return len(self.keys)

    @cached_property
    def state(self) -> Ints:
        return np.concatenate([self.keys // self.n_actions, np.arange(self.n_states)])

    @cached_property
    def reward(self) -> Floats:
        return self.paid.sum(axis=1)

    @cached_property
    def cap(self) -> Floats:
        """How many held-out steps a replay can typically count on."""
        return self.held_at_least(CAP_DEVIATIONS)

    def held_at_least(self, deviations: float) -> Floats:
        return np.floor(np.maximum(self.root - deviations * self.root_error, 0.0) ** 2)

    def with_roots(self, choices: Ints, root: float) -> "Tally":
        """Lift the caps of some choices with infinity, or close them with 0."""
        roots = self.root.copy()
        roots[choices] = root
        return replace(self, root=roots)

    def negated(self) -> "Tally":
        return replace(self, paid=-self.paid)

    def find(self, state: Ints, action: Ints) -> Ints:
        """The position of each pair, or -1."""
        wanted = state.astype(np.int64) * self.n_actions + action
        if self.n_states * self.n_actions <= 4 * len(wanted):
            table = np.full(self.n_states * self.n_actions, -1)
            table[self.keys] = np.arange(self.n_pairs)
            return table[wanted]
        place = np.searchsorted(self.keys, wanted)
        return np.where(np.append(self.keys, -1)[place] == wanted, place, -1)

    def moments(self, values: Floats, discount: float) -> tuple[Floats, Floats]:
        """The mean and variance of r + g v(s') for each choice; `values` has one entry per target."""
        future = discount * values
        mean = self.reward + self.moves @ future
        return mean, np.maximum(self.square + 2 * (self.paid @ future) + self.moves @ future**2 - mean**2, 0.0)

    def deterministic(self, choice: Ints) -> Sparse:
        """The policy that makes one choice in each state."""
        size = self.n_states
        return sparse.csr_array((np.ones(size), choice, np.arange(size + 1)), shape=(size, len(self.count)))

    def as_policy(self, table: Sparse) -> Sparse:
        """From S x A probabilities, in which an empty row follows the logger."""
        entries, silent = table.tocoo(), np.flatnonzero(np.diff(table.indptr) == 0)
        choice = np.concatenate([self.find(entries.row, entries.col), self.n_pairs + silent])
        chance, choice = np.append(entries.data, np.ones(len(silent)))[choice >= 0], choice[choice >= 0]
        return sparse.csr_array((chance, (self.state[choice], choice)), shape=(self.n_states, len(self.count)))

    def as_table(self, choice: Ints) -> Sparse:
        """One choice per state, as S x A probabilities."""
        keys = self.keys[choice[choice < self.n_pairs]]
        shape = (self.n_states, self.n_actions)
        return sparse.csr_array((np.ones(len(keys)), np.divmod(keys, self.n_actions)), shape=shape)

    @property
    def logger(self) -> Ints:
        return self.n_pairs + np.arange(self.n_states)


def tally(steps: Steps, n_states: int, n_actions: int, held_ratio: float) -> Tally:
    """Count the fitting part. The held-out part is `held_ratio` times as large."""
    keys, pair = _numbered(steps.state.astype(np.int64) * n_actions + steps.action, n_states * n_actions)
    size = len(keys)
    by_state = sparse.csr_array((np.ones(size), (keys // n_actions, np.arange(size))), shape=(n_states, size))
    choices = sparse.vstack([sparse.eye_array(size), by_state], format="csr")
    count = choices @ np.bincount(pair, minlength=size)
    mean_of = sparse.diags_array(1 / np.maximum(count, 1)) @ choices
    # As complex numbers, counts and rewards share one sort.
    sums = mean_of @ sparse.csr_array((1 + 1j * steps.reward, (pair, steps.target)), shape=(size, n_states + 1))
    moves, paid = (
        sparse.csr_array((part.copy(), sums.indices, sums.indptr), shape=sums.shape)
        for part in (sums.data.real, sums.data.imag)
    )
    variance = -(count**2) / BLOCKS
    for block in np.array_split(pair, BLOCKS):
        variance += (choices @ np.bincount(block, minlength=size)) ** 2
    root_error = np.sqrt((1 + held_ratio) * np.maximum(variance / np.maximum(count, 1), 1.0)) / 2
    square = mean_of @ np.bincount(pair, steps.reward**2, size)
    return Tally(n_actions, keys, count, np.sqrt(held_ratio * count), root_error, moves, paid, square)


def _numbered(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """As `np.unique` with the inverse, but with no sort where a table of all keys is small."""
    if limit > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys, minlength=limit) > 0
    return np.flatnonzero(present), (present.cumsum() - 1)[keys]
