"""Plain value iteration on M~, the ground truth. It starts cold and uses nothing from the other methods."""

import numpy as np

from lpsolve.bellman import TIE, backup, greedy
from lpsolve.errors import progress
from lpsolve.methods import Candidate
from lpsolve.truncation import Model, largest
from lpsolve.types import EPS

MAX_SWEEPS = 2_000_000
STRIDE = 8  # sweeps between two looks at the residual
WIDEST_TIE = 1e-13


def sweep_seconds(model: Model) -> float:
    """A rough prediction, so that what counts as cheap does not depend on the clock."""
    return 1e-5 + 1e-9 * model.transitions.nnz + 1.5e-8 * model.n_states


class OverBudgetError(Exception):
    """Value iteration would take more sweeps than it was given."""


def value_iteration(model: Model, residual: float, budget: int | None = None) -> Candidate:
    """Repeat v <- Bv from 0 until |Bv - v| <= `residual`, or down to rounding.

    With a `budget` of sweeps, raises `OverBudgetError` as soon as that will clearly not be enough.
    """
    values = np.zeros(model.n_states)
    history: list[float] = []
    settled_at = None
    for sweep in range(STRIDE, MAX_SWEEPS, STRIDE):
        for _ in range(STRIDE):
            previous, values = values, backup(model, values).best
        change = values - previous
        # Where no episode ends, the limit lies between v + g/(1-g) min(change) and the same with max (MacQueen).
        drift = (change.max() + change.min()) / 2 if model.endless and model.discount < 1 else 0.0
        lift = drift * model.discount / (1 - model.discount) if drift else 0.0
        error, size = largest(change - drift), largest(values) + abs(lift)
        history.append(error)
        progress(f"value iteration, sweep {sweep:,}: residual {error:.1e}")
        if error <= residual:
            break
        stalled = error <= model.roundings * EPS * size and error >= history[len(history) * 7 // 8 - 1]
        if error <= EPS * size or stalled:
            # Values far below the largest may still be on their way; give them as long again.
            settled_at = settled_at or sweep
            if np.all(np.abs(change - drift) <= 4 * EPS * np.abs(values + lift)) or sweep >= 2 * settled_at + min(
                model.n_states, 1000
            ):
                break
        if budget is not None and (sweep > budget or _hopeless(history, max(residual, EPS * size), budget, model)):
            if settled_at is None:
                raise OverBudgetError
            break
    values = values + lift
    # Rounding stalls the iteration short of its limit, so true ties are blurred by more than one backup's error.
    return Candidate(values, greedy(model, values, tie=min(TIE * sweep, WIDEST_TIE)))


def _hopeless(history: list[float], goal: float, budget: int, model: Model) -> bool:
    """Extrapolate the recent rate, once news has had time to cross the model."""
    sweeps = len(history) * STRIDE
    if sweeps < max(256, 2 * model.n_states):
        return False
    rate = np.log(history[len(history) // 2] / history[-1]) / (sweeps / 2)
    return bool(rate * 2 * (budget - sweeps) < np.log(history[-1] / goal))
