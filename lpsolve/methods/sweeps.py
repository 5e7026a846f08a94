"""Compiled Bellman backups, each fused with its argmax."""

from typing import Any, TypeAlias

import numpy as np

from lpsolve.bellman import TIE
from lpsolve.linear.kernels import (
    AHEAD,
    ONE,
    ROWS_AHEAD,
    Rows,
    fetch,
    fetch_picked,
    forced,
    frozen,
    indices,
    kernel,
    row_dot,
    rows_of,
    signed,
    unsigned,
)
from lpsolve.truncation import STOP, Model
from lpsolve.types import Floats, Ints, Mask

Arrays: TypeAlias = tuple[Any, Rows, Floats, Floats, float]  # offsets, transitions, reward, stop, discount


def arrays_of(model: Model) -> Arrays:
    return indices(model.offsets), rows_of(model.transitions), frozen(model.reward), frozen(model.stop), model.discount


@kernel
def improve(
    model: Arrays,
    values: Floats | None,
    lags: Floats | None,
    window: float,
    policy: Ints,
    gain: Floats,
    first: int,
    last: int,
) -> tuple[float, float, int]:
    """Make `policy` greedy and set gain = Bv - v. Returns the least and greatest gain, and the number of switches.

    Values of None are zeros. If given, `lags` holds how far each row last trailed the choice of its time, and
    a row is skipped where that is more than `window`.
    """
    offsets, rows, _, stop, _ = model
    low, high, switches = np.inf, -np.inf, 0
    for state in range(unsigned(first), unsigned(last)):
        present, own = policy[state], stop[state]
        if lags is not None and present != STOP:
            fetch_picked(rows, policy, state + ROWS_AHEAD)
            own = _q(model, unsigned(present), values)
        best, needed, choice = -np.inf, -np.inf, STOP
        for row in range(unsigned(offsets[state]), unsigned(offsets[state + ONE])):
            if lags is not None and lags[row] > window:
                continue
            q = _q(model, row, values)
            if lags is not None:
                lags[row] = own - q
            # Without a branch, which the processor would mispredict about once per state.
            choice += (signed(row) - choice) * (q > needed)
            best, needed = max(best, q), max(needed, q + TIE * abs(q))
        choice += (STOP - choice) * (stop[state] > needed)
        switches += choice != present
        policy[state] = choice
        gain[state] = change = max(best, stop[state]) - (0.0 if values is None else values[state])
        low, high = min(low, change), max(high, change)
    return low, high, switches


@forced
def _q(model: Arrays, row: int, values: Floats | None) -> float:
    _, rows, reward, _, discount = model
    if values is None:
        return reward[row]
    return reward[row] + discount * row_dot(rows, row, values)


@kernel
def gauss_seidel(model: Arrays, values: Floats, backward: bool) -> None:
    """Back up the states in place, one after another. A self-loop is summed at once."""
    offsets, rows, reward, stop, discount = model
    pointers, columns, entries = rows
    for step in range(len(values)):
        state = unsigned(len(values) - 1 - step if backward else step)
        best = stop[state]
        for row in range(unsigned(offsets[state]), unsigned(offsets[state + ONE])):
            total = stay = 0.0
            fetch(rows, unsigned(pointers[row]) - AHEAD if backward else unsigned(pointers[row]) + AHEAD)
            for k in range(unsigned(pointers[row]), unsigned(pointers[row + ONE])):
                looping = columns[k] == state
                stay += entries[k] if looping else 0.0
                total += (0.0 if looping else entries[k]) * values[columns[k]]
            if discount * stay < 1:
                best = max(best, (reward[row] + discount * total) / (1 - discount * stay))
        values[state] = best


@kernel
def march(model: Arrays, values: Floats, order: Ints, pending: Mask) -> None:
    """Guess the values outward from a goal, counting a move to a state that comes later in `order` as staying put."""
    offsets, (pointers, columns, entries), reward, _, discount = model
    for state in order:
        pending[state] = True
    for state in order:
        for row in range(offsets[state], offsets[state + 1]):
            total = stay = onward = 0.0
            for k in range(unsigned(pointers[row]), unsigned(pointers[row + 1])):
                if pending[columns[k]]:
                    stay += entries[k]
                else:
                    onward += entries[k]
                    total += entries[k] * values[columns[k]]
            if onward > 0 and discount * stay < 1:
                values[state] = max(values[state], (reward[row] + discount * total) / (1 - discount * stay))
        pending[state] = False
