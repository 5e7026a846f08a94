"""Read the JSON model: one object per transition."""

import json
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lpsolve.assembly import from_outcomes, number_by_appearance, with_data
from lpsolve.errors import InputError, notice
from lpsolve.formats import gym
from lpsolve.formats.json_document import Document, as_list, column, is_number, labels, records, shown
from lpsolve.formats.json_labels import check_strays, collect, find
from lpsolve.formats.json_writer import FLAGS, TRANSITION_KEYS, VERSION, write
from lpsolve.formats.model_text import chosen_discount, suggestion
from lpsolve.limits import MAX_MAGNITUDE
from lpsolve.mdp import MDP
from lpsolve.types import Floats, Ints, Label, Labels, sum_by

__all__ = ["read", "write"]

KEYS = ("version", "name", "discount", "floor", *FLAGS, "states", "actions", "coordinates", "start", "terminal",
        "seen_rewards", "transitions", "data")  # fmt: skip
TRANSITION = '{"state": "a", "action": "go", "next_state": "b", "probability": 1, "reward": 0}'
DATUM = '{"state": "a", "action": "go", "weight": 1}'


@dataclass
class Rows:
    """The columns of "transitions" or of "data"."""

    state: list[Label]
    action: list[Label]
    next_state: list[Label | None]
    numbers: dict[str, Floats]


def read(path: Path, discount: float | None = None) -> MDP:
    document = Document(path)
    if gym.is_saved_table(document.root):
        return gym.from_saved_table(json.loads(document.text), discount)
    _check_keys(document)
    root = document.root
    fields = _settings(document, discount)
    with document.inside("transitions"):
        rows = _transitions(document, root.pop("transitions"))
    with document.inside("data"):
        data = _data(document, root.get("data"))
    with document.inside("terminal"):
        terminal = labels(as_list(_optional(root, "terminal", []), '["done"]'), "a terminal state")
    states = collect(document, "states", [rows.state, rows.next_state], [data.state, terminal])
    actions = collect(document, "actions", [rows.action], [data.action])
    with document.inside("terminal"):
        fields["terminal"] = np.bincount(find(states, terminal, "state"), minlength=len(states)) > 0
    with document.inside("start"):
        fields["start"] = _start(document, states)
    with document.inside("coordinates"):
        fields["coordinates"] = _coordinates(root.get("coordinates"), len(states))
    fields["fractions"] = document.spellings.fractions()
    with document.inside("transitions"):
        mdp = _assemble(rows, states, actions, root.get("data") is not None, fields)
    if root.get("states") is None:
        check_strays(mdp)
    if root.get("data") is None:
        return mdp
    with document.inside("data"):
        state, action = find(states, data.state, "state"), find(actions, data.action, "action")
        return with_data(mdp, state, action, data.numbers["weight"])


def _optional(root: dict[str, Any], key: str, default: Any) -> Any:
    return default if root.get(key) is None else root[key]


def _check_keys(document: Document) -> None:
    root = document.root
    if not isinstance(root, dict):
        raise InputError(f'the file holds {shown(root)}. Give an object: {{"discount": 0.9, "transitions": [...]}}.')
    with document.inside("version"):
        if _optional(root, "version", VERSION) not in (VERSION, str(VERSION), b"%.1f" % VERSION):
            raise InputError(f"this is version {shown(root['version'])}, not {VERSION}. Upgrade lpsolve to read it.")
    for key in root:
        if key not in KEYS:
            with document.inside(key):
                advice = suggestion("discount" if key == "gamma" else key, KEYS) or f" Use {', '.join(KEYS)}."
                raise InputError(f"unknown key {key[:60]!r}.{advice}")
    if "transitions" not in root:
        raise InputError(f'the key "transitions" is missing. Add a list of objects such as {TRANSITION}.')


def _settings(document: Document, discount: float | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"floor": document.number("floor")}
    stored = document.number("discount")
    if discount is None and stored is not None and not 0 <= stored <= 1:
        with document.inside("discount"):
            raise InputError(f"the discount is {stored:.15g}. Give a number from 0 to 1.")
    fields["discount"] = chosen_discount(discount, stored)
    for key in FLAGS:
        fields[key] = _optional(document.root, key, False)
        if not isinstance(fields[key], bool):
            with document.inside(key):
                raise InputError(f"this is {shown(fields[key])}. Give true or false, without quotes.")
    with document.inside("seen_rewards"):
        seen = document.numbers(as_list(_optional(document.root, "seen_rewards", [0, 0]), "[-1, 5]"), "a reward")
        if len(seen) != 2 or np.abs(seen).max() > MAX_MAGNITUDE:
            raise InputError("give the smallest and the largest reward, such as [-1, 5].")
    fields["seen_rewards"] = tuple(seen.tolist())
    fields["name"] = document.root.get("name")
    if not isinstance(fields["name"], str | None):
        with document.inside("name"):
            raise InputError(f"the name is {shown(fields['name'])}. Give a string in quotes.")
    return fields


def _transitions(document: Document, value: Any) -> Rows:
    rows = records(value, TRANSITION)
    state, action = (labels(column(rows, key), f"the {key}") for key in ("state", "action"))
    next_state = labels(column(rows, "next_state"), "the next state", nullable=True)
    numbers = {"probability": document.numbers(column(rows, "probability"), "the probability")}
    keys = dict.fromkeys(chain.from_iterable(rows))
    for key in ["reward", *(key for key in keys if key not in TRANSITION_KEYS)]:
        if key == "reward" or _is_cost(rows, key):
            numbers[key] = document.numbers(column(rows, key, 0), f"the {key[:60]}")
    if "reward" not in keys and len(numbers) > 2:
        notice(f'no transition has a "reward", so all rewards are 0; {shown(list(numbers)[2])} is a named cost.')
    return Rows(state, action, next_state, numbers)


def _is_cost(rows: list[dict[str, Any]], key: str) -> bool:
    """Whether a further key holds numbers rather than remarks. A misspelt reward must not pass for either."""
    word = key.strip().lower()
    if word in ("r", "rew") or get_close_matches(word, ["reward"], cutoff=0.75):
        for row, entry in enumerate(rows):
            if key in entry and "reward" not in entry:
                raise InputError(f"unknown key {key!r}. Did you mean 'reward'? For a cost, add a reward too.", row)
    if word in ("terminated", "terminal", "done"):
        row = next(row for row, entry in enumerate(rows) if key in entry)
        raise InputError(f'a transition has no flag {key!r}. End the episode with "next_state": null instead.', row)
    if all(type(entry[key]) is str and not is_number(entry[key]) for entry in rows if key in entry):
        notice(f"ignored the text under {shown(key)} in the transitions.")
        return False
    return True


def _data(document: Document, value: Any) -> Rows:
    rows = records([] if value is None else value, DATUM)
    known = ("state", "action", "weight")
    for key in dict.fromkeys(chain.from_iterable(rows)):
        if key not in known:
            row = next(row for row, entry in enumerate(rows) if key in entry)
            raise InputError(
                f"unknown key {key[:60]!r}.{suggestion(key, known) or f' Give entries like {DATUM}.'}", row
            )
    state, action = (labels(column(rows, key), f"the {key}") for key in ("state", "action"))
    return Rows(state, action, [], {"weight": document.numbers(column(rows, "weight", 1), "the weight")})


def _start(document: Document, states: Labels) -> Floats | None:
    """One label, {label: weight}, or objects with "state" and "weight", which keep 1 and "1" apart."""
    value = document.root.get("start")
    if value is None:
        return None
    if isinstance(value, list):
        rows = records(value, '{"state": "home", "weight": 1}')
        named, weights = column(rows, "state"), column(rows, "weight")
    else:
        named, weights = (list(value), list(value.values())) if isinstance(value, dict) else ([value], [1])
    weight = document.numbers(weights, "a start weight")
    if not (weight.min(initial=0) >= 0 and weight.any()):
        raise InputError("start weights must not be negative, nor all 0. Give some state a positive weight.")
    return sum_by(find(states, labels(named, "the start"), "state"), weight, len(states))


def _coordinates(value: Any, n_states: int) -> Ints | None:
    if value is None:
        return None
    cells = as_list(value, "[[0, 0], [0, 1]]")
    pairs = len(cells) == n_states and all(type(cell) is list and len(cell) == 2 for cell in cells)
    if not (pairs and all(type(place) is int and abs(place) < 2**31 for place in chain.from_iterable(cells))):
        raise InputError(f"give a whole [row, column] for each of the {n_states:,} states.")
    return np.array(cells)


def _assemble(rows: Rows, states: Labels, actions: Labels, has_data: bool, fields: dict[str, Any]) -> MDP:
    state, action = find(states, rows.state, "state"), find(actions, rows.action, "action")
    costs = dict(rows.numbers)
    mass, reward = costs.pop("probability"), costs.pop("reward")
    if has_data and not mass.all():
        # A pair may hold its place with probability 0, if "data" then gives it no weight.
        _, pair = number_by_appearance(state.astype(np.int64) * len(actions) + action)
        fields["data"] = np.bincount(pair, mass > 0)
    next_state = find(states, rows.next_state, "state")
    return from_outcomes(states, actions, state, action, next_state, mass, reward, costs=costs, **fields)
