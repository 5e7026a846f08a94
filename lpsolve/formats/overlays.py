"""What a user lays over a model of any format: settings, a start and a data distribution."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.assembly import with_data
from lpsolve.coercion import as_floats, as_number
from lpsolve.errors import InputError
from lpsolve.formats.sources import is_frame, is_path
from lpsolve.labels import name_some, positions
from lpsolve.mdp import MDP
from lpsolve.types import Floats


def with_settings(
    mdp: MDP, name: str | None, floor: float | None, minimize: bool | None, dead_ends: str | None, start: Any
) -> MDP:
    changes = {
        "floor": floor,
        "minimize": None if minimize is None else bool(minimize),
        "start": None if start is None else start_weights(mdp, start),
        "terminal": mdp.terminal | mdp.dead_ends if dead_ends == "terminal" else None,
        "name": None if mdp.name else name,
    }
    changes = {field: value for field, value in changes.items() if value is not None}
    return mdp.replace(**changes) if changes else mdp


def start_weights(mdp: MDP, start: Any) -> Floats:
    if not isinstance(start, Mapping | str | int | np.integer):
        return as_floats(start, "start", mdp.n_states)
    weights = start if isinstance(start, Mapping) else {start: 1}
    places = positions(mdp.states, weights)
    if (places < 0).any():
        known = name_some(mdp.states, np.arange(mdp.n_states))
        raise InputError(f"the start {list(weights)[np.argmin(places)]!r} is not a state. The states are {known}.")
    numbers = [as_number(weight, f"the start weight of {label!r}") for label, weight in weights.items()]
    return np.bincount(places, numbers, mdp.n_states).astype(float)


def with_data_from(mdp: MDP, data: Any) -> MDP:
    """Replace the data distribution by a table's, or by a mask or weights, per pair or S x A."""
    if is_path(data) or is_frame(data) or isinstance(data, Mapping):
        return import_module("lpsolve.formats.pair_tables").lay_over(mdp, data)
    try:
        weights = sparse.csr_array(data, dtype=float) if sparse.issparse(data) else np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"data must be a table, a mask or weights ({error}).") from error
    if weights.shape == (mdp.n_pairs,):
        return with_data(mdp, mdp.pair_state, mdp.pair_action, weights)
    if weights.shape != (mdp.n_states, len(mdp.actions)):
        raise InputError(
            f"data has shape {weights.shape}. Give {mdp.n_pairs:,} weights, one per pair, "
            f"or {mdp.n_states:,} x {len(mdp.actions):,}."
        )
    # A full table has cells for the unavailable pairs too, and they stay unavailable.
    return with_data(mdp, mdp.pair_state, mdp.pair_action, weights[mdp.pair_state, mdp.pair_action])
