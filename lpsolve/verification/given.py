"""Anybody's numbers, in whatever form they come, in the model's order."""

from typing import Any

import numpy as np

from lpsolve.coercion import as_floats
from lpsolve.errors import InputError
from lpsolve.labels import name_some, positions
from lpsolve.mdp import MDP
from lpsolve.result import Result
from lpsolve.types import Floats


def state_values(mdp: MDP, values: Any) -> Floats:
    """From S numbers, or by label from a result, a dict or a pandas Series."""
    if isinstance(values, Result):
        if not hasattr(values, "values"):
            raise InputError(f"a {type(values).__name__} holds no values. Give one number per state.")
        return labelled_values(mdp, values.states, values.values)  # type: ignore[attr-defined]
    if hasattr(values, "keys"):
        labels = list(values.keys())
        return labelled_values(mdp, labels, [values[label] for label in labels])
    return as_floats(values, "values", mdp.n_states)


def labelled_values(mdp: MDP, labels: Any, values: Any) -> Floats:
    """Terminal states may be left out. A state may repeat with the same value, as in a mixed policy's table."""
    state, numbers = positions(mdp.states, labels), as_floats(values, "values", len(labels))
    if (state < 0).any():
        unknown = np.asarray(labels, dtype=object)[np.argmax(state < 0)]
        known = name_some(mdp.states, np.arange(mdp.n_states))
        raise InputError(f"there is a value for state {unknown!r}, but the states are {known}.")
    if (missing := np.flatnonzero((np.bincount(state, minlength=mdp.n_states) == 0) & ~mdp.terminal)).size:
        raise InputError(f"there is no value for {name_some(mdp.states, missing)}. Give each state one.")
    ordered = np.zeros(mdp.n_states)
    ordered[state] = numbers
    if (clash := state[(ordered[state] != numbers) & ~np.isnan(numbers)]).size:
        raise InputError(f"state {mdp.states[clash[0]]!r} has two different values. Keep one.")
    return ordered


def pair_density(mdp: MDP, f: Any) -> Floats:
    """From L numbers, an S x A array, or a result that has an `f`."""
    f = getattr(f, "f", f)
    if getattr(f, "shape", None) == (mdp.n_states, len(mdp.actions)):
        f = np.asarray(f)[mdp.pair_state, mdp.pair_action]
    return as_floats(f, "f", mdp.n_pairs)
