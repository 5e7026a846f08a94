"""The truncated model M~ in integers, from the numbers as they were written."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from lpsolve.exact.lifting import Matrix
from lpsolve.mdp import MDP
from lpsolve.truncation import STOP, Model, Truncation
from lpsolve.types import ENDED, Floats, Ints
from lpsolve.undiscounted import Reduction


class Row(NamedTuple):
    """scale * q = reward + weights . v[successors]. The discount is inside the weights."""

    scale: int
    reward: int
    successors: Sequence[int] = ()
    weights: Sequence[int] = ()

    def backup(self, numerators: Sequence[fmpz], denominator: fmpz) -> fmpz:
        """scale * q * denominator"""
        return sum(map(mul, map(numerators.__getitem__, self.successors), self.weights), denominator * self.reward)


@dataclass(frozen=True)
class RationalModel:
    """Rewards to maximise, multiplied by `unit` so that they are whole."""

    outline: Model  # for graph searches; its rewards are only the signs of the exact ones
    rows: Sequence[Row]
    floor: int
    unit: int

    def choices(self, state: int) -> list[int]:
        """The state's rows, then STOP if it may stop: the order of preference at a tie."""
        rows = list(range(self.outline.offsets[state], self.outline.offsets[state + 1]))
        return [*rows, STOP] if math.isfinite(self.outline.stop[state]) else rows

    def row(self, state: int, choice: int) -> Row:
        return self.rows[choice] if choice != STOP else Row(1, self.floor if self.outline.stop[state] else 0)

    def chain(self, policy: Ints) -> list[Row]:
        return [self.row(state, choice) for state, choice in enumerate(policy.tolist())]

    def reduced(self, reduction: Reduction) -> "RationalModel":
        """The same collapse of free loops that `reduction` made of the outline."""
        if reduction.merger is None:
            return self
        group = reduction.merger.group.tolist()
        kept = (self.rows[row] for row in reduction.merger.rows)
        rows = [row._replace(successors=[group[state] for state in row.successors]) for row in kept]
        return replace(self, outline=reduction.model, rows=rows)


def chain_matrix(rows: Sequence[Row]) -> Matrix:
    """diag(scale) (I - g P), for one row per state."""
    states = np.arange(len(rows))
    row = np.concatenate([states, np.repeat(states, [len(row.weights) for row in rows])])
    column = np.array([*states, *chain.from_iterable(row.successors for row in rows)])
    entries = [row.scale for row in rows] + [-weight for row in rows for weight in row.weights]
    return Matrix(len(rows), row, column, np.array(entries, dtype=object))


def written(mdp: MDP, number: float) -> fmpq:
    return fmpq(*mdp.rational(number).as_integer_ratio())


def distribution(mdp: MDP, weights: Floats | None, support: np.ndarray) -> list[fmpq]:
    """The weights as written, or equal ones, on `support`, scaled to sum to 1."""
    given = [fmpq(1)] * len(support) if weights is None else [written(mdp, weight) for weight in weights.tolist()]
    kept = [weight if inside else fmpq(0) for weight, inside in zip(given, support, strict=True)]
    total = sum(kept, fmpq(0)) or fmpq(1)
    return [weight / total for weight in kept]


def exact_floor(mdp: MDP) -> fmpq | None:
    """`MDP.worst_value`, exactly."""
    if mdp.worst_value is None:
        return None
    if mdp.floor is not None or mdp.worst_value == 0:
        return written(mdp, mdp.worst_value)
    return written(mdp, mdp.reward_range[mdp.minimize]) / (1 - written(mdp, mdp.discount))


def rational_model(truncation: Truncation) -> RationalModel:
    mdp, outcomes = truncation.mdp, truncation.mdp.outcomes
    n_rows = len(truncation.model.reward)
    row_of_pair = truncation.per_pair(np.arange(n_rows, dtype=float), -1).astype(np.int64)
    kept = np.flatnonzero((row_of_pair[outcomes.pair] >= 0) & (outcomes.mass > 0))
    kept = kept[np.lexsort((outcomes.next_state[kept], row_of_pair[outcomes.pair[kept]]))]
    row, successor = row_of_pair[outcomes.pair[kept]], outcomes.next_state[kept]
    starts = np.searchsorted(row, np.arange(n_rows))

    mass, below = _ratios(mdp, outcomes.mass[kept])
    mass *= np.lcm.reduceat(below, starts)[row] // below
    mass //= np.gcd.reduceat(mass, starts)[row]

    floor = exact_floor(mdp) or fmpq(0)
    reward, below = _ratios(mdp, outcomes.reward[kept])
    unit, sign = math.lcm(int(floor.q), *set(below)), int(mdp.sign)
    discount = mdp.rational(mdp.discount)
    rewards = np.add.reduceat(mass * reward * (unit // below), starts) * (sign * discount.denominator)
    scales = np.add.reduceat(mass, starts) * discount.denominator

    distinct = np.flatnonzero(np.diff(row, prepend=-1) | np.diff(successor, prepend=0))
    moves = successor[distinct] != ENDED
    weights = (np.add.reduceat(mass, distinct)[moves] * discount.numerator).tolist()
    successors = successor[distinct][moves].tolist()
    spans = pairwise(np.searchsorted(row[distinct][moves], np.arange(n_rows + 1)).tolist())
    rows = [
        Row(scale, reward, successors[begin:end], weights[begin:end])
        for scale, reward, (begin, end) in zip(scales, rewards, spans, strict=True)
    ]
    outline = replace(truncation.model, reward=np.sign(rewards).astype(float))
    return RationalModel(outline, rows, sign * int((floor * unit).p), unit)


def _ratios(mdp: MDP, numbers: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Numerators and denominators, as Python integers."""
    distinct, place = np.unique(numbers, return_inverse=True)
    ratios = np.array([mdp.rational(number).as_integer_ratio() for number in distinct.tolist()], dtype=object)
    numerators, denominators = ratios.reshape(-1, 2).T
    return numerators[place], denominators[place]
