"""Tables with a row per state-action pair of a model that is already read: its data, or a policy."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from lpsolve.assembly import with_data
from lpsolve.errors import InputError
from lpsolve.formats.roles import Choices, Roles, assign, plain
from lpsolve.formats.table import Table, open_table
from lpsolve.formats.table_labels import BLANK, find_labels, read_labels, require_labels, spelt_labels
from lpsolve.formats.table_numbers import check_decimal_marks, check_numbers, number_sql
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.policies import PolicyRows
from lpsolve.types import Floats, Labels

T = TypeVar("T")
_WEIGHTS = ("weight", "count", "probability")


def lay_over(mdp: MDP, source: Any) -> MDP:
    """Pairs that the table leaves out have no data. Repeated pairs add up, so a log will do."""
    with open_table(source, {}) as table:
        roles = assign(table.names, {}, ("state", "action", "next_state", "reward", *_WEIGHTS), ("state", "action"))
        held = _held(table)
        state = find_labels(table, held, roles["state"][0], mdp.states, "states")
        action = find_labels(table, held, roles["action"][0], mdp.actions, "actions")
        return with_data(mdp, state, action, _weights(table, roles, held, len(state)))


def read_policy(source: Any, states: Labels, actions: Labels, use: Callable[[PolicyRows], T], choices: Choices) -> T:
    """An empty action makes no choice. Further columns, such as a result's values, are ignored.

    The state and the action may stand under the names that `choices` gives them in the log or model.
    """
    with open_table(source, choices) as table:
        header = set(map(plain, table.names))
        named = {role: choices[role] for role in ("state", "action") if role in choices}
        own: Choices = {role: names for role, names in named.items() if header >= set(map(plain, names))}
        roles = assign(table.names, own, ("state", "action", "probability"), ("state", "action"))
        held = _held(table)
        state, action = _labels(table, held, roles["state"], states), _labels(table, held, roles["action"], actions)
        require_labels(table, roles["state"], np.where(np.equal(state, np.array(None)), BLANK, 0))
        if "probability" not in roles:
            return use(PolicyRows(state, action))
        chosen = np.not_equal(action, np.array(None))
        return use(PolicyRows(state, action, _numbers(table, roles["probability"][0], held, chosen)))


def _labels(table: Table, held: str, columns: Sequence[int], known: Labels) -> np.ndarray:
    if len(columns) == 1:
        return spelt_labels(table, held, columns[0], known)
    joined, (codes,) = read_labels(table, held, columns)
    return labels_at(joined, codes)


def _held(table: Table) -> str:
    held = table.hold(f"FROM {table.rows}")
    if not table.one(f"SELECT 1 FROM {held} LIMIT 1"):
        raise InputError("the table has a header but no rows. Add a row for each state and action.")
    return held


def _weights(table: Table, roles: Roles, held: str, n_rows: int) -> Floats:
    if columns := [column for role in _WEIGHTS for column in roles[role]]:
        return _numbers(table, columns[0], held)
    if roles.others and "reward" not in roles:
        raise InputError(
            f"the column {table.names[roles.others[0]]!r} has no meaning here. Call it weight, or remove it."
        )
    return np.ones(n_rows)


def _numbers(table: Table, column: int, held: str, needed: np.ndarray | bool = True) -> Floats:
    check_decimal_marks(table, [column])
    values = table.fetch({"values": number_sql(table, column)}, held)["values"]
    return check_numbers(table, column, np.where(needed, values, 0.0), lowest=0)
