"""Logs held as arrays: a dict of columns, D4RL-style step arrays, and Minari's or d3rlpy's episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.roles import USUAL_NAMES, plain

_STEP_ARRAYS = ("observations", "actions", "rewards", "terminals", "timeouts", "next_observations")
_LABELLED = {*USUAL_NAMES["state"], *USUAL_NAMES["action"], *USUAL_NAMES["next_state"]}


def as_columns(source: Any) -> dict[str, np.ndarray]:
    """Flat arrays of one length, by name. Those packages are recognised by their attributes, never imported."""
    try:
        columns = {str(name): _flat(str(name), values) for name, values in _named_arrays(source).items()}
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot read this {type(source).__name__} ({error}). "
            "Give a file name, a data frame, a dict of columns, or a Minari or d3rlpy dataset."
        ) from error
    steps = {name: column for name, column in columns.items() if column is not None}
    lengths = {name: len(column) for name, column in steps.items()}
    if not steps:
        raise InputError("these arrays are not a log's steps. For a model, use MDP.from_arrays or the file's name.")
    if len(set(lengths.values())) != 1 or not all(lengths.values()):
        raise InputError(f"the arrays have lengths {lengths}. Give each of them one entry per step.")
    return steps


def _named_arrays(source: Any) -> Mapping[Any, Any]:
    if isinstance(source, Mapping):
        return source
    if hasattr(source, "terminals"):
        return {name: getattr(source, name) for name in _STEP_ARRAYS if getattr(source, name, None) is not None}
    if hasattr(source, "iterate_episodes"):
        source = source.iterate_episodes()
    parts = [source] if hasattr(source, "rewards") else list(getattr(source, "episodes", source))
    if not parts:
        raise ValueError("it is empty")
    if isinstance(parts[0], Mapping) and np.ndim(parts[0].get("rewards", 0)) == 0:
        return {name: [record[name] for record in parts] for name in parts[0]}
    episodes = [_episode(number, part) for number, part in enumerate(parts)]
    return {name: np.concatenate([episode[name] for episode in episodes]) for name in episodes[0]}


def _episode(number: int, episode: Any) -> dict[str, np.ndarray]:
    def field(name: str) -> Any:
        return episode.get(name) if isinstance(episode, Mapping) else getattr(episode, name, None)

    if field("rewards") is None or (field("terminations") is None and field("terminated") is None):
        raise TypeError("an episode needs observations, actions, rewards and terminations")
    observed, reward = _stacked(field("observations")), np.ravel(field("rewards"))
    n_steps = len(reward)
    columns = {"episode": np.full(n_steps, number), "action": _stacked(field("actions")), "reward": reward}
    if field("terminations") is None:  # d3rlpy: one flag for the episode, and no final observation
        ends = (np.arange(n_steps) == n_steps - 1) & bool(field("terminated"))
        columns |= {"state": observed, "terminated": ends}
    else:
        columns |= {"state": observed[:-1], "next_state": observed[1:], "terminated": np.ravel(field("terminations"))}
    if any(len(column) != n_steps for column in columns.values()):
        raise InputError(f"episode {number} has {n_steps} rewards, which its other arrays do not match.")
    return columns


def _stacked(values: Any) -> np.ndarray:
    """One row per step, also for Gymnasium's Dict and Tuple spaces, which hold an array per part."""
    parts = list(values.values()) if isinstance(values, Mapping) else values
    if isinstance(values, Mapping) or (isinstance(values, tuple) and np.ndim(values[0])):
        return np.column_stack([_stacked(part) for part in parts])
    return np.asarray(values)


def _flat(name: str, values: Any) -> np.ndarray | None:
    """A column as DuckDB takes it, or None for what is no column, such as D4RL's infos and metadata."""
    labelled = plain(name) in _LABELLED
    array = _stacked(values) if labelled else np.asarray(values)
    if not array.ndim:
        return None
    array = array.reshape(len(array), -1 if array.size else 1)
    if labelled and array.dtype.kind == "f":
        array = _whole(name, array)
    if array.shape[1] == 1:
        column = array[:, 0]
        return np.ascontiguousarray(column, np.float64 if column.dtype == np.float16 else None)
    if not labelled:
        return None
    rows, inverse = np.unique(array, axis=0, return_inverse=True)
    return np.array(["|".join(map(str, row)) for row in rows.tolist()])[inverse.ravel()]


def _whole(name: str, array: np.ndarray) -> np.ndarray:
    gaps = np.isnan(array) & (array.shape[1] == 1)
    if not ((array == array.round()) & (np.abs(array) < 2**53) | gaps).all():
        raise InputError(f"{name} are not all whole numbers. Put continuous values into bins first.")
    return array if gaps.any() else array.astype(np.int64)
