"""The model: one frozen table of state-action pairs."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lpsolve.coercion import pair_arrays
from lpsolve.errors import InputError
from lpsolve.text import shortest
from lpsolve.types import ENDED, Floats, Ints, Label, Labels, Mask, Sparse
from lpsolve.validation import checked_fields


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Transitions one by one, as their source gave them: repeats kept, nothing renormalised.

    An outcome's probability is its `mass` over the total mass of its pair, so a log's counts fit too.
    """

    pair: Ints
    next_state: Ints  # ENDED where the outcome ends the episode
    mass: Floats
    reward: Floats
    costs: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDP:
    """S states and L state-action pairs, in the order given, with rewards in the user's own sign.

    A state in `terminal` is worth 0. A pair that is not listed is unavailable. A pair whose `data` weight
    is 0, and a state that has no pairs and is not terminal, have no data and are worth the floor.
    Build one with `from_pairs`, `from_arrays`, `from_gymnasium` or `lpsolve.load`.
    """

    states: Labels
    actions: Labels
    pair_state: Ints  # (L,) positions in `states`
    pair_action: Ints  # (L,) positions in `actions`
    reward: Floats  # (L,) expected
    transitions: Sparse  # (L, S); with `ending`, a row sums to 1, or to 0 if its dynamics are unknown
    discount: float
    terminal: Mask  # (S,)
    ending: Floats | None = None  # (L,) chance that the episode ends without entering any state
    start: Floats | None = None  # (S,) in any scale; None: uniform over the non-terminal states
    data: Floats | None = None  # (L,) in any scale; None: equal weights
    floor: float | None = None  # as stated; see `worst_value`
    minimize: bool = False
    costs: Mapping[str, Floats] = field(default_factory=dict)  # (L,) each, expected
    unlisted_no_data: bool = False  # as in a log: a pair that is not listed can be chosen, and has no data
    empirical: bool = False  # estimated from a log, so its values are in-sample
    seen_rewards: tuple[float, float] = (0.0, 0.0)  # the extremes of a log, which its mean rewards hide
    name: str | None = None
    coordinates: Ints | None = None  # (S, 2) row and column, for pictures
    source_outcomes: Outcomes | None = None  # see `outcomes`
    fractions: Mapping[float, Fraction] = field(default_factory=dict)  # see `rational`

    def __post_init__(self) -> None:
        for name, value in checked_fields(self).items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_pairs(
        cls,
        state: ArrayLike,
        action: ArrayLike,
        reward: ArrayLike,
        transitions: Any,
        discount: float = 0.99,
        start: ArrayLike | None = None,
        data: ArrayLike | None = None,
        *,
        terminal: ArrayLike = (),
        **fields: Any,
    ) -> MDP:
        """Build a model from integer arrays of length L, L rewards and an L x S matrix.

        `start` is S weights or one state, `data` is L weights with 0 for no data, and `terminal` is a list
        of states or a mask. Other keywords set the fields of the same name. An empty row that has data ends
        the episode. Past a million transitions the arrays are shared, not copied: leave them unchanged.
        """
        _check_names(fields)
        return cls(discount=discount, **pair_arrays(state, action, reward, transitions, start, data, terminal, fields))

    @staticmethod
    def from_arrays(transitions: Any, reward: Any, discount: float | None = None, **options: Any) -> MDP:
        """Build a model from the arrays of pymdptoolbox, MATLAB's MDPtoolbox or QuantEcon."""
        return import_module("lpsolve.formats.arrays").from_arrays(transitions, reward, discount, **options)

    @staticmethod
    def from_gymnasium(env: Any, discount: float = 0.99, **options: Any) -> MDP:
        """Build a model from a toy-text environment or its id."""
        return import_module("lpsolve.formats.gym").from_gymnasium(env, discount, **options)

    def replace(self, **changes: Any) -> MDP:
        """A copy with some fields changed, such as `discount`, `floor` or `data`."""
        _check_names(changes)
        if changes.keys() & {"reward", "transitions", "ending", "costs"}:
            changes.setdefault("source_outcomes", None)
        return dataclasses.replace(self, **changes)

    def __repr__(self) -> str:
        return (
            f"<MDP {f'{self.name!r}: ' if self.name else ''}{self.n_states:,} states, {self.n_pairs:,} pairs "
            f"({int(self.has_data.sum()):,} with data), discount {shortest(self.discount)}>"
        )

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_pairs(self) -> int:
        return len(self.pair_state)

    @property
    def sign(self) -> float:
        """Turns the user's numbers into rewards to maximise, and back."""
        return -1.0 if self.minimize else 1.0

    @cached_property
    def p0(self) -> Floats:
        """The start distribution."""
        weight = ~self.terminal if self.start is None else self.start
        return weight / weight.sum()

    def start_value(self, values: Floats) -> float:
        """p0.v, summed in extended precision so that the bound on each value holds for the mean too."""
        weight = (~self.terminal if self.start is None else self.start).astype(np.longdouble)
        return float((weight * values).sum() / weight.sum())

    @cached_property
    def has_data(self) -> Mask:
        return np.ones(self.n_pairs, bool) if self.data is None else self.data > 0

    @cached_property
    def mu(self) -> Floats:
        """The data distribution over pairs. Nothing is chosen in a terminal state, so its pairs get 0."""
        weight = (self.has_data if self.data is None else self.data) * ~self.terminal[self.pair_state]
        return weight / (weight.sum() or 1.0)

    @cached_property
    def known(self) -> Mask:
        """The pairs whose true dynamics are given, whether or not they have data."""
        moves = np.diff(self.transitions.indptr) > 0
        return moves if self.ending is None else moves | (self.ending > 0)

    @cached_property
    def dead_ends(self) -> Mask:
        """The states that have no pairs and are not terminal."""
        dead = ~self.terminal
        dead[self.pair_state] = False
        return dead

    @property
    def fully_known(self) -> bool:
        """Whether the true value J of any policy can be computed, beside its worst case J~."""
        return not self.empirical and bool(self.known.all()) and not self.dead_ends.any()

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The smallest and largest reward in the input, each widened to include 0."""
        given = self.source_outcomes
        rewards = self.reward if given is None else given.reward[given.mass > 0]
        lowest, highest = min(0.0, *self.seen_rewards), max(0.0, *self.seen_rewards)
        return float(rewards.min(initial=lowest)), float(rewards.max(initial=highest))

    @property
    def worst_value(self) -> float | None:
        """The floor F in the user's sign: as stated, or the worst reward for ever. None if that is infinite."""
        if self.floor is not None:
            return self.floor
        worst = self.reward_range[self.minimize]
        if worst == 0:
            return 0.0
        return worst / (1 - self.discount) if self.discount < 1 else None

    @property
    def outcomes(self) -> Outcomes:
        """The transitions one by one. Where only expected rewards were given, every outcome pays its pair's."""
        if self.source_outcomes is not None:
            return self.source_outcomes
        matrix = self.transitions
        pair = np.repeat(np.arange(self.n_pairs, dtype=np.int32), np.diff(matrix.indptr))
        next_state, mass = matrix.indices, matrix.data
        if self.ending is not None:
            ends = np.flatnonzero(self.ending)
            places = matrix.indptr[ends + 1]
            pair, next_state = np.insert(pair, places, ends), np.insert(next_state, places, ENDED)
            mass = np.insert(mass, places, self.ending[ends])
        costs = {name: cost[pair] for name, cost in self.costs.items()}
        return Outcomes(pair, next_state, mass, self.reward[pair], costs)

    def rational(self, number: float) -> Fraction:
        """A number of this model as it was written: the fraction in `fractions`, else its shortest decimal."""
        written = self.fractions.get(number)
        return Fraction(repr(float(number))) if written is None else written

    def find_pairs(self, state: Ints, action: Ints) -> Ints:
        """The position of each (state, action), both given as positions; -1 where it is not listed."""
        if not self.n_pairs:
            return np.full(len(state), -1)
        keys = self.pair_state.astype(np.int64) * len(self.actions) + self.pair_action
        wanted = state.astype(np.int64) * len(self.actions) + action
        order = np.argsort(keys, kind="stable")
        found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
        return np.where((keys[found] == wanted) & (action >= 0), found, -1)

    def pair_labels(self, pair: int) -> tuple[Label, Label]:
        return self.states[self.pair_state[pair]], self.actions[self.pair_action[pair]]

    def name_pair(self, pair: int) -> str:
        return "state {!r}, action {!r}".format(*self.pair_labels(pair))


def _check_names(keywords: Mapping[str, Any]) -> None:
    if unknown := keywords.keys() - MDP.__dataclass_fields__.keys():
        raise InputError(f"a model has no {min(unknown)!r}. It has discount, start, data, floor, minimize and costs.")
