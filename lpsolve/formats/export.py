"""Write a model or a log as a table that `load` reads back."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats.cells import as_labels
from lpsolve.formats.output import write_table
from lpsolve.formats.roles import LOG_ROLES, MODEL_ROLES, USUAL_NAMES, plain
from lpsolve.labels import labels_at
from lpsolve.log import UNRECORDED, Log
from lpsolve.mdp import MDP
from lpsolve.types import ENDED, Floats, Labels


def write(source: MDP | Log, path: Path) -> None:
    is_model = isinstance(source, MDP)
    columns, costs, lost = _model_columns(source) if isinstance(source, MDP) else _log_columns(source)
    roles = (*MODEL_ROLES, "episode") if is_model else (*LOG_ROLES, "probability")
    # A cost whose name is a role's would be read back in that role.
    clashes = [name for name in costs if any(plain(name) in USUAL_NAMES[role] for role in roles)]
    lost += [f"the cost {name!r}" for name in clashes]
    if any(_changes_type(labels, path) for labels in (source.states, source.actions)):
        lost.append("which labels are integers and which are text")
    write_table(columns | {name: cost for name, cost in costs.items() if name not in clashes}, path)
    if lost:
        notice(f"the table leaves out {'; '.join(lost)}.{' JSON and .npz hold everything.' if is_model else ''}")


def _model_columns(mdp: MDP) -> tuple[dict[str, np.ndarray], Mapping[str, Floats], list[str]]:
    """`terminated` marks the rows that end the episode, and a pair without dynamics has one row of probability 0."""
    given = mdp.outcomes
    total = np.bincount(given.pair, given.mass, mdp.n_pairs)
    unknown = np.flatnonzero(total == 0)
    pair = np.concatenate([given.pair, unknown])
    rows = np.flatnonzero(~mdp.terminal[mdp.pair_state[pair]])
    if not len(rows):
        raise InputError("the model has no transitions to put in a table. Write .json or .npz.")
    rows = rows[np.argsort(pair[rows], kind="stable")]
    pair = pair[rows]

    def per_row(values: Floats) -> Floats:
        return np.pad(values, (0, len(unknown)))[rows]

    target = np.concatenate([given.next_state, mdp.pair_state[unknown]])[rows]
    # Dividing by a total that is 1 to rounding would turn 0.1 into 0.10000000000000002.
    scale = np.where((total == 0) | (np.abs(total - 1) < 1e-12), 1.0, total)
    columns = {
        "state": labels_at(mdp.states, mdp.pair_state[pair]),
        "action": labels_at(mdp.actions, mdp.pair_action[pair]),
        "next_state": labels_at(mdp.states, target),
        "probability": per_row(given.mass) / scale[pair],
        "reward": per_row(given.reward),
    }
    if (ends := (target == ENDED) | mdp.terminal[target]).any():
        columns["terminated"] = ends
    if mdp.data is not None:
        columns["weight"] = mdp.data[pair]
    costs = {
        name: per_row(given.costs[name]) if name in given.costs else cost[pair] for name, cost in mdp.costs.items()
    }
    mentioned = np.union1d(mdp.pair_state[pair], target[target != ENDED])
    return columns, costs, _left_out(mdp, mdp.n_states - len(mentioned))


def _left_out(mdp: MDP, n_isolated: int) -> list[str]:
    parts = {
        f"the discount (read it with --discount {mdp.discount!r})": True,
        "the start (--start)": mdp.start is not None,
        f"the floor (--floor {mdp.worst_value!r})": mdp.floor is not None or _hides_worst_reward(mdp),
        "that the rewards are costs (--minimize)": mdp.minimize,
        f"the states that no row mentions ({n_isolated:,})": n_isolated,
        "the pairs of terminal states": mdp.terminal[mdp.pair_state].any(),
        "that it was estimated from a log": mdp.empirical,
        "that unlisted pairs have no data": mdp.unlisted_no_data,
        "the coordinates": mdp.coordinates is not None,
        "exact fractions": len(mdp.fractions),
    }
    return [part for part, present in parts.items() if present]


def _hides_worst_reward(mdp: MDP) -> bool:
    return mdp.empirical and mdp.replace(seen_rewards=(0.0, 0.0)).worst_value != mdp.worst_value


def _log_columns(log: Log) -> tuple[dict[str, np.ndarray], Mapping[str, Floats], list[str]]:
    target, ends = log.next_state.clip(min=ENDED), log.next_state == ENDED
    columns = {
        "state": labels_at(log.states, log.state),
        "action": labels_at(log.actions, log.action),
        "reward": log.reward,
        "next_state": labels_at(log.states, target),
        "terminated": ends | (log.terminal[target] & (target != ENDED)),
        "truncated": log.next_state == UNRECORDED,
    }
    if log.episode_offsets is not None:
        lengths, lasts = np.diff(log.episode_offsets), log.episode_offsets[1:] - 1
        columns["truncated"][lasts] = ~columns["terminated"][lasts]
        columns = {"episode": np.repeat(np.arange(len(lengths)), lengths), **columns}
    if log.count is not None:
        columns["count"] = log.count
    return columns, log.costs, []


def _changes_type(labels: Labels, path: Path) -> bool:
    """A column has one type, and CSV does not state it."""
    if isinstance(labels, range):
        return False
    kinds = set(map(type, labels))
    if kinds != {str} or path.suffix.lower() != ".csv":
        return len(kinds) > 1
    read_back = as_labels([str(label) for label in labels])
    if len(set(read_back)) < len(labels):
        raise InputError("CSV cannot tell labels such as '1' and '1.0' apart. Write .parquet instead.")
    return type(read_back[0]) is int
