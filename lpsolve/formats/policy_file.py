"""Policy files: whatever `--output` writes, a table of state, action and probability, or one action per line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats import json_document
from lpsolve.formats.array_files import open_npz, refusing_damage
from lpsolve.formats.cells import resolve, restore
from lpsolve.formats.csv_layout import find_layout, text_lines
from lpsolve.formats.output import MISSING_SUFFIX
from lpsolve.formats.roles import USUAL_NAMES, Choices, header_words, plain
from lpsolve.formats.sources import files_of, is_path, table_format
from lpsolve.labels import labels_at
from lpsolve.policies import PolicyRows
from lpsolve.types import Labels

T = TypeVar("T")


def read(source: Any, states: Labels, actions: Labels, use: Callable[[Any], T], choices: Choices) -> T:
    """Hand `use` the policy in a form that `policy_matrix` takes. An error of its own gains the row's line."""
    if is_path(source):
        path = files_of(source)[0]
        if reader := {".json": _from_json, ".npz": _from_npz, ".npy": _from_npy}.get(path.suffix.lower()):
            return use(reader(path))
        if table_format(path) in ("csv", None) and len(find_layout(path, header_words({})).names) == 1:
            return _use_lines(path, states, actions, use)
    from lpsolve.formats.pair_tables import read_policy

    return read_policy(source, states, actions, use, choices)


def _from_json(path: Path) -> Any:
    """A result, an object of choices by state, a list of choices, or a list of rows."""
    document = json_document.Document(path)

    def choices(given: list[Any]) -> list[Any]:
        single = json_document.labels([None if type(c) in (dict, list) else c for c in given], "an action", True)
        for row, choice in enumerate(given):
            if type(choice) is dict:
                single[row] = dict(zip(choice, document.numbers(list(choice.values()), "a probability"), strict=True))
            elif type(choice) is list:
                single[row] = document.numbers(choice, "a probability").tolist()
        return single

    root = document.root
    if isinstance(root, dict) and isinstance(root.get("policy"), list) and isinstance(root.get("states"), list):
        labels = json_document.labels(root["states"], "a state")
        if not len(set(labels)) == len(labels) == len(root["policy"]):
            raise InputError("'states' and 'policy' do not match. Give each state once, with one choice.")
        return dict(zip(labels, choices(root["policy"]), strict=True))
    if isinstance(root, dict) and list(root) == ["policy"] and isinstance(root["policy"], dict | list):
        root = root["policy"]
    if isinstance(root, dict):
        return dict(zip(root, choices(list(root.values())), strict=True))
    rows = json_document.as_list(root, '["wait", "try"]')
    if not (rows and isinstance(rows[0], dict) and "state" in rows[0]):
        return choices(rows)
    rows = json_document.records(rows, '{"state": "home", "action": "wait"}')
    return PolicyRows(
        json_document.labels(json_document.column(rows, "state"), "a state"),
        json_document.labels(json_document.column(rows, "action"), "an action", nullable=True),
        document.numbers(json_document.column(rows, "probability", 1), "a probability"),
    )


def _from_npz(path: Path) -> Any:
    with open_npz(path) as stored, refusing_damage("policy"):
        if "state" not in stored or "action" not in stored:
            names = [name for name in stored if "policy" in name.lower()] or list(stored)
            if len(names) != 1:
                raise InputError("a policy needs the arrays 'state' and 'action', or one called 'policy'.")
            return stored[names[0]]
        state, action = stored["state"], stored["action"]
        if "action" + MISSING_SUFFIX in stored:
            action = np.where(stored["action" + MISSING_SUFFIX], np.array(None), action)
        probability = stored["probability"].astype(float) if "probability" in stored else np.ones(len(state))
        if not state.shape == action.shape == probability.shape == (len(state),):
            raise InputError("'state', 'action' and 'probability' differ in shape. Give flat arrays of one length.")
    return PolicyRows(state, action, probability)


def _from_npy(path: Path) -> np.ndarray:
    with refusing_damage(".npy"):
        return np.array(np.load(path, mmap_mode="r", allow_pickle=False))


def _use_lines(path: Path, states: Labels, actions: Labels, use: Callable[[Any], T]) -> T:
    """Line by line in the order of the states; integer states by size."""
    cells = {number: restore(line.rstrip("\r\n")) for number, line in enumerate(text_lines(path), 1)}
    lines = np.array([number for number, cell in cells.items() if cell is not None])
    chosen = resolve(actions, [cells[number] for number in lines.tolist()])
    if len(lines) and chosen[0] not in actions and plain(cells[lines[0]] or "") in USUAL_NAMES["action"]:
        lines, chosen = lines[1:], chosen[1:]
    labels = labels_at(states)
    labels = labels if labels.dtype == object else np.sort(labels)
    if len(lines) != len(states):
        # As in Stanford's AA228: a line for every id, whether or not the log shows that state.
        first = 0 if labels[0] == 0 else 1
        gapped = labels.dtype != object and labels[0] >= 0 and labels[-1] - first >= len(states)
        if not (gapped and labels[-1] - first < len(lines) == lines[-1] - lines[0] + 1):
            raise InputError(
                f"it has {len(lines):,} actions for {len(states):,} states. Give one line per state, "
                "or a table with the header state,action."
            )
        notice(f"the policy file has more lines than there are states; its first is taken for state {first}.")
        lines, chosen = lines[labels - first], chosen[labels - first]
    try:
        return use(PolicyRows(labels, chosen))
    except InputError as error:
        raise error if error.row is None else InputError(f"line {lines[error.row]}: {error}") from None
