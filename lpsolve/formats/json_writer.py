"""Write the JSON model, one transition to a line."""

import json
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from lpsolve.errors import InputError, TooLargeError
from lpsolve.formats.model_text import MAX_TEXT_BYTES
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP, Outcomes
from lpsolve.types import ENDED, Floats, Labels, sum_by
from lpsolve.validation import ROW_SUM_TOLERANCE

VERSION = 1
FLAGS = ("minimize", "empirical", "unlisted_no_data")
TRANSITION_KEYS = ("state", "action", "next_state", "probability", "reward")
CHUNK = 100_000
SHORTEST_LINE = 80


def write(mdp: MDP, path: Path) -> None:
    _check_length(mdp.transitions.nnz * SHORTEST_LINE)
    if clash := mdp.costs.keys() & set(TRANSITION_KEYS):
        raise InputError(f"JSON cannot hold a cost named {clash.pop()!r}. Rename it, or write .npz.")
    states, actions = _spelt_labels(mdp.states), _spelt_labels(mdp.actions)
    state, action = states[mdp.pair_state], actions[mdp.pair_action]
    outcomes, fractions = _outcomes(mdp), dict(mdp.fractions)
    totals = sum_by(outcomes.pair, outcomes.mass, mdp.n_pairs)
    counted = bool(np.any((totals > 0) & (np.abs(totals - 1) > 2 * ROW_SUM_TOLERANCE)))

    def transitions() -> Iterator[dict[str, list[str]]]:
        for part in _chunks(len(outcomes.pair)):
            pair, mass = outcomes.pair[part], outcomes.mass[part]
            yield {
                "state": state[pair].tolist(),
                "action": action[pair].tolist(),
                "next_state": states[outcomes.next_state[part]].tolist(),
                "probability": _ratios(mass, totals[pair]) if counted else _spelt(mass, fractions),
                "reward": _spelt(outcomes.reward[part], fractions),
            } | {name: _spelt(cost[part], fractions) for name, cost in outcomes.costs.items()}

    def data(weight: Floats) -> Iterator[dict[str, list[str]]]:
        for part in _chunks(mdp.n_pairs):
            yield {"state": state[part].tolist(), "action": action[part].tolist(),
                   "weight": _spelt(weight[part], fractions)}  # fmt: skip

    with Path(path).open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write("{\n" + ",\n".join(f'  "{key}": {text}' for key, text in _header(mdp, states, actions).items()))
        file.writelines(_array("transitions", transitions()))
        if mdp.data is not None:
            file.writelines(_array("data", data(mdp.data)))
        file.write("\n}\n")
        _check_length(file.tell())


def _check_length(length: int) -> None:
    if length > MAX_TEXT_BYTES:
        raise TooLargeError(f"as JSON this model passes the limit of {MAX_TEXT_BYTES:,} bytes. Write .npz instead.")


def _chunks(length: int) -> Iterator[slice]:
    return (slice(first, first + CHUNK) for first in range(0, length, CHUNK))


def _header(mdp: MDP, states: np.ndarray, actions: np.ndarray) -> dict[str, str]:
    header = {"version": str(VERSION)}
    if mdp.name is not None:
        header["name"] = json.dumps(mdp.name, ensure_ascii=False)
    for key, number in (("discount", mdp.discount), ("floor", mdp.floor)):
        if number is not None:
            header[key] = _spelt(np.array([number]), mdp.fractions)[0]
    header |= {flag: "true" for flag in FLAGS if getattr(mdp, flag)}
    if any(seen := _seen_rewards(mdp)):
        header["seen_rewards"] = f"[{', '.join(_spelt(np.array(seen), mdp.fractions))}]"
    header |= {"states": f"[{', '.join(states[:-1])}]", "actions": f"[{', '.join(actions[:-1])}]"}
    if mdp.coordinates is not None:
        header["coordinates"] = json.dumps(mdp.coordinates.tolist())
    if mdp.start is not None:
        header["start"] = _start(mdp, mdp.start)
    if mdp.terminal.any():
        header["terminal"] = f"[{', '.join(states[:-1][mdp.terminal])}]"
    return header


def _seen_rewards(mdp: MDP) -> tuple[float, float]:
    """The default floor may also rest on the reward of a pair that has no transitions to carry it."""
    hidden = mdp.source_outcomes is None and not np.isin(mdp.reward_range, np.append(mdp.reward[mdp.known], 0)).all()
    return mdp.reward_range if hidden else mdp.seen_rewards


def _start(mdp: MDP, start: Floats) -> str:
    chosen = np.flatnonzero(start)
    named, weights = labels_at(mdp.states, chosen).tolist(), _spelt(start[chosen], mdp.fractions)
    # Keys are strings, so they cannot tell 1 from "1".
    distinct = isinstance(mdp.states, range) or len(set(map(str, mdp.states))) == mdp.n_states
    keys = _spelt_labels(list(map(str, named)) if distinct else named)[:-1]
    entry, whole = ("%s: %s", "{%s}") if distinct else ('{"state": %s, "weight": %s}', "[%s]")
    return whole % ", ".join(map(entry.__mod__, zip(keys, weights, strict=True)))


def _outcomes(mdp: MDP) -> Outcomes:
    """The outcomes, in an order from which reading gives the pairs in theirs.

    Pairs without transitions come back last, from "data". Any other holds its place with probability 0.
    """
    given = mdp.outcomes
    listed = np.bincount(given.pair, minlength=mdp.n_pairs) > 0
    described = np.logical_or.reduce([listed, mdp.reward, *mdp.costs.values()])
    blank = np.flatnonzero(~listed[: np.flatnonzero(described).max(initial=-1) + 1])
    if not blank.size and np.diff(np.maximum.accumulate(given.pair), prepend=-1).max(initial=0) <= 1:
        return given
    pair = np.concatenate([given.pair, blank])
    order = np.argsort(pair, kind="stable")

    def padded(values: Any, fillers: Any) -> Any:
        return np.concatenate([values, np.broadcast_to(fillers, blank.shape)])[order]

    costs = {name: padded(cost, mdp.costs[name][blank]) for name, cost in given.costs.items()}
    reward = padded(given.reward, mdp.reward[blank])
    return Outcomes(pair[order], padded(given.next_state, ENDED), padded(given.mass, 0), reward, costs)


def _spelt_labels(labels: Labels) -> np.ndarray:
    """Each label as JSON, and null at ENDED."""
    quoted = json.JSONEncoder(ensure_ascii=False).encode
    return np.array([*(str(label) if type(label) is int else quoted(label) for label in labels), "null"], object)


def _spelt(numbers: Floats, fractions: Mapping[float, Fraction]) -> list[str]:
    distinct, place = np.unique(numbers, return_inverse=True)
    texts = np.array(list(map(repr, distinct.tolist())), object)
    whole = (distinct == distinct.round()) & (np.abs(distinct) < 2**53)
    texts[whole] = list(map(str, distinct[whole].astype(np.int64).tolist()))
    if fractions:
        for row, number in enumerate(distinct.tolist()):
            if number in fractions:
                texts[row] = f'"{fractions[number]}"'
    return texts[place].tolist()


def _ratios(counts: Floats, totals: Floats) -> list[str]:
    """A log's probabilities, as exact fractions where its counts are whole."""
    totals = np.where(totals > 0, totals, 1.0)
    if np.any(counts != counts.round()) or totals.max() >= 2**53:
        return _spelt(counts / totals, {})
    return list(map('"{:.0f}/{:.0f}"'.format, counts.tolist(), totals.tolist()))


def _array(key: str, chunks: Iterator[dict[str, list[str]]]) -> Iterator[str]:
    yield f',\n  "{key}": ['
    for number, columns in enumerate(chunks):
        names = (json.dumps(name, ensure_ascii=False).replace("%", "%%") for name in columns)
        line = "\n    {" + ", ".join(f"{name}: %s" for name in names) + "}"
        yield "," * (number > 0) + ",".join(map(line.__mod__, zip(*columns.values(), strict=True)))
    yield "\n  ]"
