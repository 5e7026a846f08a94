"""A model as a table of transitions: ours, CRAAM's or mdplib's."""

from typing import Any

import numpy as np

from lpsolve.assembly import from_outcomes, number_by_appearance
from lpsolve.errors import InputError, notice
from lpsolve.formats.log_table import ending_states
from lpsolve.formats.roles import MODEL_ROLES, USUAL_NAMES, Choices, Roles, assign, plain
from lpsolve.formats.table import Table
from lpsolve.formats.table_labels import BLANK, read_labels, require_labels
from lpsolve.formats.table_numbers import (
    as_written,
    check_decimal_marks,
    check_flags,
    check_numbers,
    flag_sql,
    number_sql,
)
from lpsolve.labels import name_some, positions
from lpsolve.mdp import MDP
from lpsolve.types import ENDED, Floats, Ints, Label

# By the convention of the tools that write these headers, a state that is only a target is terminal.
_TARGETS_END = ("idstateto", "sn1")


def read(table: Table, choices: Choices, discount: float, outcome: Any, dead_ends: str | None) -> MDP:
    roles = _roles(table, choices)
    held = table.hold(f"FROM {table.rows}")
    numbers, costs = _numbers(table, roles, held)
    fractions = as_written(table, held, numbers)
    states, (state, target) = read_labels(table, held, roles["state"], roles["next_state"])
    actions, (action,) = read_labels(table, held, roles["action"])
    ends = np.zeros(len(state), bool)
    for column in roles["terminated"]:
        ends = check_flags(table, column, table.fetch({"ends": flag_sql(table, column)}, held)["ends"])
    require_labels(table, roles["state"], state)
    require_labels(table, roles["action"], action)
    require_labels(table, roles["next_state"], target, excused=ends)

    rows = _chosen_rows(table, roles, held, outcome, len(state))
    states, (state, target) = _in_use(states, state[rows], target[rows])
    actions, (action,) = _in_use(actions, action[rows])
    numbers, ends = {column: values[rows] for column, values in numbers.items()}, ends[rows]
    targets_end = dead_ends is None and plain(table.names[roles["next_state"][0]]) in _TARGETS_END
    terminal = ending_states(len(states), state, target, ends | targets_end)
    try:
        return from_outcomes(
            states, actions, state, action, np.where(ends & ~np.append(terminal, False)[target], ENDED, target),
            numbers[roles["probability"][0]], numbers[roles["reward"][0]] if "reward" in roles else np.zeros(len(rows)),
            costs={table.names[column]: numbers[column] for column in costs},
            data=_pair_weights(state, action, numbers[roles["weight"][0]]) if "weight" in roles else None,
            discount=discount, terminal=terminal, fractions=fractions,
        )  # fmt: skip
    except InputError as error:
        error.row = None if error.row is None else int(rows[error.row])
        raise


def _roles(table: Table, choices: Choices) -> Roles:
    episodic = "episode" in choices or any(plain(name) in USUAL_NAMES["episode"] for name in table.names)
    if episodic and "probability" not in choices:
        raise InputError(
            "the table has episodes like a log, and probabilities like a model. For a log, leave those out with "
            "--columns probability= and for a model, name them with --columns probability=NAME."
        )
    roles = assign(table.names, choices, MODEL_ROLES, required=("state", "action", "next_state", "probability"))
    names = [table.names[column] for column in roles.others]
    if repeated := [name for name in set(names) if names.count(name) > 1]:
        raise InputError(f"two columns are called {repeated[0]!r}. Rename or remove one.")
    if names and "reward" not in roles and "reward" not in choices:
        raise InputError(
            f"there is no reward column. If it is {names[0]!r} or another, say so with --columns reward=NAME; "
            "if every reward is 0, say so with --columns reward="
        )
    return roles


def _numbers(table: Table, roles: Roles, held: str) -> tuple[dict[int, Floats], list[int]]:
    """Every column of numbers by position, and which of them are named costs."""
    stated = roles["probability"] + roles["reward"] + roles["weight"]
    arrays = table.fetch({str(column): number_sql(table, column) for column in stated + roles.others}, held)
    numbers = {int(column): values for column, values in arrays.items()}
    if not len(numbers[stated[0]]):
        raise InputError("the table has a header but no rows. Add the transitions.")
    costs = [column for column in roles.others if not np.isnan(numbers[column]).all()]
    if ignored := [repr(table.names[column]) for column in roles.others if column not in costs]:
        notice(f"ignored the columns that hold no numbers: {', '.join(ignored)}.")
    check_decimal_marks(table, stated + costs)
    for column in roles["probability"] + roles["weight"]:
        check_numbers(table, column, numbers[column], lowest=0)
    return {column: check_numbers(table, column, numbers[column]) for column in stated + costs}, costs


def _chosen_rows(table: Table, roles: Roles, held: str, outcome: Any, n_rows: int) -> Ints:
    """The rows of one of the alternative models that an idoutcome column tells apart."""
    if "outcome" not in roles:
        if outcome is not None:
            raise InputError("--outcome applies only to a table with an idoutcome column. Leave it out.")
        return np.arange(n_rows)
    labels, (model,) = read_labels(table, held, roles["outcome"])
    require_labels(table, roles["outcome"], model)
    if outcome is None and len(labels) == 1:
        return np.arange(n_rows)
    if (chosen := positions(labels, [outcome])[0]) < 0:
        known = name_some(labels, np.arange(len(labels)))
        raise InputError(f"the table holds a model for each idoutcome: {known}. Say which to take with --outcome ID.")
    return np.flatnonzero(model == chosen)


def _in_use(labels: list[Label], *columns: Ints) -> tuple[list[Label], list[Ints]]:
    """The labels that occur, and the columns renumbered: integers by size, texts in order of appearance."""
    codes = np.concatenate(columns)
    codes = codes[codes != BLANK]
    used = np.flatnonzero(np.bincount(codes)) if isinstance(labels[0], int) else codes[number_by_appearance(codes)[0]]
    renumbered = np.full(len(labels) + 1, BLANK, np.int32)
    renumbered[used] = np.arange(len(used))
    return [labels[code] for code in used.tolist()], [renumbered[column] for column in columns]


def _pair_weights(state: Ints, action: Ints, weight: Floats) -> Floats:
    first_row, pair = number_by_appearance(state.astype(np.int64) * (int(action.max()) + 1) + action)
    if (differs := weight != weight[first_row][pair]).any():
        raise InputError(
            "the data weight differs from an earlier row's of the same pair. Give all rows of a pair its weight.",
            int(np.argmax(differs)),
        )
    return weight[first_row]
