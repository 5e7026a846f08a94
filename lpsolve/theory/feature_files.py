"""Function classes from a file: a table of groups, or an .npz of matrices."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.array_files import open_npz
from lpsolve.formats.loader import blaming
from lpsolve.formats.roles import assign, plain
from lpsolve.formats.table import open_table
from lpsolve.formats.table_labels import find_labels, read_labels, require_labels
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.theory.features import Features, aggregation


def read_features(path: Path, mdp: MDP) -> Features:
    with blaming(path):
        return _matrices(path).checked(mdp) if path.suffix.lower() == ".npz" else _groups(path, mdp)


def _matrices(path: Path) -> Features:
    names = [field.name for field in fields(Features)]
    with open_npz(path) as stored:
        if not stored or set(stored) - set(names):
            raise InputError(f"its arrays are {list(stored)[:8]}. Name each one of {', '.join(names)}.")
        return Features(**stored)


def _groups(path: Path, mdp: MDP) -> Features:
    with open_table(path, {}) as table:
        group_columns = [place for place, name in enumerate(table.names) if plain(name) == "group"]
        if len(group_columns) != 1:
            raise InputError("there must be one column called group. Give the table the header state,group.")
        (state_column,) = assign(table.names, {}, ("state",), ("state",))["state"]
        held = table.hold(f"FROM {table.rows}")
        state = find_labels(table, held, state_column, mdp.states, "states")
        _, (group,) = read_labels(table, held, group_columns)
        require_labels(table, group_columns, group)
        first = np.zeros(mdp.n_states, int)
        first[state[::-1]] = group[::-1]
        if (clashes := first[state] != group).any():
            raise table.fault(int(np.argmax(clashes)), group_columns[0], "each state one group")
    return aggregation(mdp, dict(zip(labels_at(mdp.states, state).tolist(), group.tolist(), strict=True)))
