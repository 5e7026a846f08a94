"""Models from Gymnasium's toy-text table: P[s][a] = [(probability, next state, reward, terminated), ...]."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from lpsolve.assembly import from_outcomes
from lpsolve.errors import InputError, notice, require
from lpsolve.formats.layouts import per_pair
from lpsolve.formats.model_text import chosen_discount
from lpsolve.labels import positions
from lpsolve.mdp import MDP
from lpsolve.types import ENDED, Floats, Ints, Labels

DISCOUNT = 0.99
FIELDS = ("floor", "minimize", "name", "coordinates")
OUTCOME = "(probability, next state, reward, terminated)"


def from_gymnasium(
    env: Any, discount: float | None = DISCOUNT, *, start: Any = None, data: Any = None, **options: Any
) -> MDP:
    """Build a model from an environment, its id, or its table P.

    `start` is a state or S weights, and `data` an S x A mask or weights. `floor`, `minimize`, `name` and
    `coordinates` set those fields; with an id, other keywords go to `gymnasium.make`.
    """
    fields = {name: options.pop(name) for name in FIELDS if name in options}
    if isinstance(env, str):
        env = _make(env, options)
    elif options:
        raise InputError(f"unknown option {min(options)!r}. Give it to gymnasium.make, or pass the environment's id.")
    core = getattr(env, "unwrapped", env)
    table = core if isinstance(core, Mapping | list) else getattr(core, "P", None)
    if not isinstance(table, Mapping | list):
        raise InputError(
            "this environment has no table P. Use a toy-text one, such as FrozenLake-v1, or log its steps."
        )
    if getattr(core, "fickle_passenger", False):
        raise InputError("the table P leaves out the fickle passenger. Make the environment without one.")
    fields.setdefault("name", getattr(getattr(env, "spec", None), "id", None))
    fields.setdefault("coordinates", _grid(core, len(table)))
    if start is None:
        start = getattr(core, "initial_state_distrib", getattr(core, "isd", None))
    if discount is None:
        notice(f"an environment has no discount, so it is {DISCOUNT}. For the plain total reward, give --discount 1.")
    mdp = _from_table(table, DISCOUNT if discount is None else discount, start, fields)
    if data is None:
        return mdp
    return mdp.replace(data=per_pair(data, "data", (mdp.n_states, len(mdp.actions)), mdp.pair_state, mdp.pair_action))


def is_saved_table(root: Any) -> bool:
    """Whether parsed JSON is P, alone or under the key "P"."""
    table = root.get("P", root) if isinstance(root, dict) and "transitions" not in root else None
    return isinstance(table, dict) and len(table) > 0 and all(key.isdigit() for key in table)


def from_saved_table(root: dict[str, Any], discount: float | None) -> MDP:
    if "P" not in root:
        root = {"P": root}
    if unknown := root.keys() - {"P", "initial_state_distrib", "discount"}:
        raise InputError(f"unknown key {min(unknown)[:60]!r} beside 'P'. Keep only initial_state_distrib and discount.")
    discount = chosen_discount(discount, root.get("discount"))
    return from_gymnasium(root["P"], discount, start=root.get("initial_state_distrib"))


def _make(name: str, options: dict[str, Any]) -> Any:
    gymnasium = require("gymnasium", "gymnasium")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return gymnasium.make(name, **options)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError) as error:
        raise InputError(f"Gymnasium cannot make {name!r}: {error}") from None


def _grid(env: Any, n_states: int) -> Ints | None:
    shape = (env.nrow, env.ncol) if hasattr(env, "nrow") and hasattr(env, "ncol") else getattr(env, "shape", None)
    if isinstance(shape, tuple | list) and len(shape) == 2 and shape[0] * shape[1] == n_states:
        return np.stack(np.divmod(np.arange(n_states), shape[1]), axis=1)
    return None


def _numbered(entries: Any, what: str) -> Iterable[tuple[int, Any]]:
    """A list, or a mapping whose keys are whole numbers, which JSON turns into strings."""
    if isinstance(entries, list | tuple):
        return enumerate(entries)
    if not (isinstance(entries, Mapping) and all(str(key).isdecimal() and len(str(key)) < 10 for key in entries)):
        raise InputError(f"{what} must be indexed by whole numbers from 0. Give P[state][action] = [{OUTCOME}, ...].")
    return zip(map(int, entries), entries.values(), strict=True)


def _from_table(table: Any, discount: float, start: Any, fields: dict[str, Any]) -> MDP:
    by_state = dict(_numbered(table, "P"))
    pairs = [(s, a, listed) for s, row in by_state.items() for a, listed in _numbered(row, f"P[{s}]")]
    if not pairs:
        raise InputError("the table P has no transitions. Add them.")
    state, action, lists = zip(*pairs, strict=True)
    outcomes = _as_outcomes(lists)
    if outcomes is None:
        s, a, _ = next(pair for pair in pairs if _as_outcomes([pair[2]]) is None)
        raise InputError(f"P[{s}][{a}] is not a list of outcomes. Give one or more of {OUTCOME}.")
    mass, target, reward, terminated = outcomes.T
    pair = np.repeat(np.arange(len(pairs)), list(map(len, lists)))
    states, actions = _labels(by_state), _labels(set(action))
    next_state = np.where(terminated == 1, ENDED, positions(states, target.astype(np.int64)))
    if (lost := np.flatnonzero((next_state < 0) & (terminated == 0))).size:
        s, a, _ = pairs[pair[lost[0]]]
        raise InputError(
            f"P[{s}][{a}] leads to state {target[lost[0]]:.0f}, which P lacks. Add it, or terminate there."
        )
    return from_outcomes(
        states, actions, positions(states, np.array(state))[pair], positions(actions, np.array(action))[pair],
        next_state, mass.copy(), reward.copy(), discount=discount, start=_start(start, states), **fields,
    )  # fmt: skip


def _as_outcomes(lists: Any) -> Floats | None:
    """One row of four numbers per outcome, or None if any is malformed."""
    try:
        rows = np.array(list(chain.from_iterable(lists)), float)
        if rows.shape[1:] != (4,) or not all(map(len, lists)):
            return None
    except (TypeError, ValueError, OverflowError):
        return None
    target = rows[:, 1]
    return rows if np.all((target == target.round()) & (np.abs(target) < 2**53) & np.isin(rows[:, 3], (0, 1))) else None


def _labels(numbers: Iterable[int]) -> Labels:
    ordered = sorted(numbers)
    return range(len(ordered)) if ordered[-1] == len(ordered) - 1 else ordered


def _start(start: Any, states: Labels) -> Any:
    if not np.isscalar(start):
        return start
    if (place := positions(states, [start])[0]) < 0:
        raise InputError(f"there is no state {start!r} to start in. Give one from {states[0]} to {states[-1]}.")
    return np.arange(len(states)) == place
