"""Answer files: what `solve --output` writes, a table of state and value or action, or a CS747 solution."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats import json_document, read_policy
from lpsolve.formats.array_files import open_npz, refusing_damage
from lpsolve.formats.csv_layout import find_layout, text_lines
from lpsolve.formats.loader import blaming
from lpsolve.formats.roles import USUAL_NAMES, header_words, plain
from lpsolve.formats.sources import files_of, table_format
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.policies import PolicyRows
from lpsolve.types import Floats
from lpsolve.verification.given import labelled_values, state_values

VALUE_NAMES = ("value", "values", "v")
CS747_PRECISION = 1e-6  # six decimals
_CS747_LINE = re.compile(r"\s*([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)\s+(-1|\d{1,18})\s*", re.ASCII)
_RATIO = re.compile(r"\s*([-+]?\d+)\s*/\s*(0*[1-9]\d*)\s*", re.ASCII)


class AnswerFile:
    def __init__(self, path: Path) -> None:
        with blaming(path):
            self.path = files_of(path)[0]
            self._suffix = self.path.suffix.lower()
            self._root = json_document.Document(self.path).root if self._suffix == ".json" else None
            self._is_text = self._suffix not in (".json", ".npz", ".npy") and table_format(self.path) in ("csv", None)
            lines = filter(str.strip, text_lines(self.path)) if self._is_text else iter(())
            self._is_cs747 = bool(_CS747_LINE.fullmatch(next(lines, "")))
            stored = self._root.get("discount") if isinstance(self._root, dict) else None
            self.discount = None if stored is None else _number(stored)

    @property
    def precision(self) -> float:
        """The error that the format itself may cause."""
        return CS747_PRECISION if self._is_cs747 else 0.0

    def read(self, mdp: MDP) -> tuple[Floats | None, Any]:
        """The values and the policy; either may be None."""
        with blaming(self.path):
            if self._is_cs747:
                return _from_cs747(self.path, mdp)
            if self._suffix == ".json":
                values, has_policy = _from_json(self._root, mdp)
            elif self._suffix == ".npz":
                values, has_policy = _from_npz(self.path, mdp)
            elif self._suffix == ".npy" or (self._is_text and len(find_layout(self.path, header_words({})).names) == 1):
                values, has_policy = None, True
            else:
                values, has_policy = _from_table(self.path, mdp)
        return values, read_policy(self.path, mdp.states, mdp.actions) if has_policy else None


def _number(cell: Any, row: int | None = None) -> float:
    """A decimal or a ratio. An exact answer has more digits than `int` will read, so Decimal divides."""
    if isinstance(cell, str) and (ratio := _RATIO.fullmatch(cell)):
        return float(Decimal(ratio[1]) / Decimal(ratio[2]))
    try:
        return float(str(cell) if isinstance(cell, bool) else cell)
    except (TypeError, ValueError, OverflowError):
        shown = json_document.shown(cell) if cell is not None else "missing"
        raise InputError(f"a value is {shown}. Give a number, such as 0.25 or 1/3.", row) from None


def _from_cs747(path: Path, mdp: MDP) -> tuple[Floats, PolicyRows]:
    """A line of value and action for each state, in the order of their ids."""
    values, actions = [], []
    for number, line in enumerate(text_lines(path), 1):
        if match := _CS747_LINE.fullmatch(line):
            values.append(match[1])
            actions.append(None if match[2] == "-1" else int(match[2]))
        elif line.strip():
            raise InputError(f"line {number}: expected a value and an action, as in '0.125000 3'.")
    if len(values) != mdp.n_states:
        raise InputError(f"it has {len(values):,} lines for {mdp.n_states:,} states. Give one line per state.")
    if set(values) == set(map(str, mdp.states)):
        raise InputError("the first column could be states or values. Add the header state,action, or write decimals.")
    labels = labels_at(mdp.states)
    labels = labels if labels.dtype == object else np.sort(labels)
    return labelled_values(mdp, labels, values), PolicyRows(labels, actions)


def _from_json(root: Any, mdp: MDP) -> tuple[Floats | None, bool]:
    """A result, an object with `values` by state, or a list of rows. Anything else can only be a policy."""
    if isinstance(root, list) and root and isinstance(root[0], dict) and root[0].keys() >= {"state", "value"}:
        rows = json_document.records(root, '{"state": "home", "value": 1.5}')
        states, values = (json_document.column(rows, key) for key in ("state", "value"))
        has_policy = "action" in rows[0]
    elif isinstance(root, dict) and isinstance(root.get("values"), dict | list):
        values = root["values"]
        if "states" not in root and (isinstance(values, list) or "policy" in root):
            raise InputError("the key 'states' is missing. List the states in the order of the values and the policy.")
        states, values = (list(values), list(values.values())) if isinstance(values, dict) else (root["states"], values)
        has_policy = root.get("policy") is not None
    elif isinstance(root, dict) and "transitions" in root:
        raise InputError("this is a model, not an answer. Name the model first, and then the answer.")
    else:
        return None, True
    labels = json_document.labels(json_document.as_list(states, '["home", "done"]'), "a state")
    return labelled_values(mdp, labels, [_number(value) for value in values]), has_policy


def _from_npz(path: Path, mdp: MDP) -> tuple[Floats | None, bool]:
    with open_npz(path) as stored, refusing_damage("answer"):
        name = next((name for name in stored if name.lower() in VALUE_NAMES), None)
        if name is None:
            return None, True
        values, states = np.atleast_1d(stored[name]), np.atleast_1d(stored["state"]) if "state" in stored else None
        has_policy = "action" in stored or any("policy" in name.lower() for name in stored)
    numbers = [_number(text) for text in values.tolist()] if values.dtype.kind == "U" else values
    return state_values(mdp, numbers) if states is None else labelled_values(mdp, states, numbers), has_policy


def _from_table(path: Path, mdp: MDP) -> tuple[Floats | None, bool]:
    from lpsolve.formats.table import open_table  # imports DuckDB
    from lpsolve.formats.table_labels import spelt_labels
    from lpsolve.formats.table_numbers import check_decimal_marks, number_sql

    with open_table(path, {"value": list(VALUE_NAMES)}) as table:
        names = [plain(name) for name in table.names]
        state, action, value = (
            next((names.index(name) for name in spellings if name in names), None)
            for spellings in (USUAL_NAMES["state"], USUAL_NAMES["action"], VALUE_NAMES)
        )
        if state is None or (action is None and value is None):
            listed = ", ".join(repr(name[:40]) for name in table.names[:20])
            raise InputError(f"the columns are {listed}. An answer needs state, and value or action or both.")
        if value is None:
            if set(names) - {names[state], *USUAL_NAMES["action"], *USUAL_NAMES["probability"], ""}:
                notice(f"{path} has no column called value, so only its policy is checked.")
            return None, True
        held = table.hold(f"FROM {table.rows}")
        labels = spelt_labels(table, held, state, mdp.states)
        check_decimal_marks(table, [value])
        numbers = np.array(table.fetch({"value": number_sql(table, value)}, held)["value"])
        if (unread := np.flatnonzero(np.isnan(numbers))).size:
            cells = table.fetch({"cell": f"c{value}::VARCHAR"}, held)["cell"].tolist()
            numbers[unread] = [_number(cells[row], row) for row in unread.tolist()]
        return labelled_values(mdp, labels, numbers), action is not None
