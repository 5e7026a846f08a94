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
    model: Arrays, values: Floats, rise: float, ceiling: Floats, policy: Ints, gain: Floats, first: int, last: int
) -> tuple[float, float, int]:
    """Make `policy` greedy and set gain = Bv - v. Returns the least and greatest gain, and the number of switches.

    Empty `values` stand for zeros. Unless it is empty, `ceiling + rise` is at least each row's q, and a row is
    skipped where that is below the q of the present choice.
    """
    offsets, rows, reward, stop, discount = model
    low, high, switches = np.inf, -np.inf, 0
    for state in range(unsigned(first), unsigned(last)):
        present, own, bar = policy[state], 0.0, -np.inf
        if len(ceiling) and present != STOP:
            fetch_picked(rows, policy, state + ROWS_AHEAD)
            own = reward[unsigned(present)] + discount * row_dot(rows, present, values)
            bar = own - 8 * TIE * (abs(own) + abs(rise)) - rise
        best, needed, choice = -np.inf, -np.inf, STOP
        for row in range(unsigned(offsets[state]), unsigned(offsets[state + ONE])):
            if len(ceiling) and ceiling[row] < bar:
                continue
            if not len(values):
                q = reward[row]
            elif len(ceiling) and signed(row) == present:
                q = own
            else:
                q = reward[row] + discount * row_dot(rows, row, values)
            if len(ceiling):
                ceiling[row] = q - rise
            if q > needed:
                best, needed, choice = q, q + TIE * abs(q), signed(row)
        if stop[state] > needed:
            best, choice = stop[state], STOP
        switches += choice != present
        policy[state] = choice
        gain[state] = change = best - (values[state] if len(values) else 0.0)
        low, high = min(low, change), max(high, change)
    return low, high, switches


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
