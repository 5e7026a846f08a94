"""Models from the arrays of pymdptoolbox, the MATLAB and R toolboxes, QuantEcon and ICU-Sepsis."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.assembly import from_outcomes
from lpsolve.coercion import as_csr, as_floats, as_positions
from lpsolve.errors import InputError
from lpsolve.formats.array_files import model_arguments, read_mat
from lpsolve.formats.layouts import as_array, is_matrix_list, per_pair, stack_rows
from lpsolve.formats.model_text import chosen_discount
from lpsolve.labels import name_some
from lpsolve.limits import MAX_STATES, check_size
from lpsolve.mdp import MDP
from lpsolve.types import ENDED, Ints, Sparse

FIELDS = ("start", "terminal", "floor", "minimize", "name", "states", "actions", "coordinates")


def read(path: Path, discount: float | None = None, layout: str | None = None) -> MDP:
    if Path(path).suffix.lower() == ".npy":
        raise InputError(
            "a .npy file holds one array, and a model needs transitions and rewards. "
            "Save both with numpy.savez('model.npz', P=transitions, R=rewards)."
        )
    return from_arrays(**model_arguments(read_mat(path), discount, layout))


def from_arrays(
    transitions: Any,
    reward: Any,
    discount: float | None = None,
    *,
    layout: str | None = None,
    data: Any = None,
    costs: dict[str, Any] | None = None,
    s_indices: Any = None,
    a_indices: Any = None,
    **fields: Any,
) -> MDP:
    """Build a model from a 3-D array, a list of S x S matrices, or L x S rows with their states and actions.

    `layout` orders the axes of a 3-D array: "ast", "sat" or "sta", for action, state and target.
    `reward` is per state, per pair or shaped like `transitions`; -inf makes a pair unavailable.
    `data` is an S x A mask or weights, and each of `costs` is S x A.
    Other keywords are those of `MDP.from_pairs`.
    """
    if unknown := fields.keys() - set(FIELDS):
        known = ", ".join(["discount", "layout", "data", "costs", "s_indices", "a_indices", *FIELDS])
        raise InputError(f"unknown option {min(unknown)!r}. Use {known}.")
    discount, outcome_reward = chosen_discount(discount), None
    if s_indices is None and a_indices is None:
        matrix, shape = stack_rows(transitions, layout, "the transitions")
        state, action = np.divmod(np.arange(matrix.shape[0], dtype=np.int32), np.int32(shape[1]))
        if is_matrix_list(reward) or _per_outcome(reward, shape):
            if layout is None and shape[0] == shape[1] and isinstance(transitions, list | tuple):
                layout = "ast"  # only pymdptoolbox puts a 3-D reward beside a list of sparse matrices
            outcome_reward = _outcome_rewards(reward, layout, shape)
            reward = np.zeros(len(state))
        elif shape[0] == shape[1] > 1 and isinstance(reward, list | tuple) and isinstance(reward[0], np.ndarray):
            raise InputError("the rewards may be one array per state or one per action. Give one S x A array.")
        else:
            reward = per_pair(reward, "the rewards", shape, state, action)
    else:
        matrix, state, action = _pair_form(transitions, s_indices, a_indices)
        shape = (matrix.shape[1], int(action.max(initial=0)) + 1)
        reward = as_floats(as_array(reward, "the rewards").ravel(), "the rewards", len(state))

    def by_pair(value: Any, what: str) -> np.ndarray:
        array = as_array(value, what)
        listed = s_indices is not None and array.shape == state.shape
        return array if listed else per_pair(array, what, shape, state, action)

    available = reward != (np.inf if fields.get("minimize") else -np.inf)
    data = None if data is None else by_pair(data, "data")[available]
    fields["costs"] = {name: by_pair(cost, name)[available] for name, cost in (costs or {}).items()}
    if not available.all():
        matrix, state, action, reward = matrix[available], state[available], action[available], reward[available]
    fields.setdefault("actions", range(shape[1]))
    mdp = MDP.from_pairs(state, action, reward, matrix, discount, data=data, **fields)
    if not available.all() and (stuck := np.flatnonzero(mdp.dead_ends)).size:
        raise InputError(f"no action is available in state {name_some(mdp.states, stuck)}. Give one a finite reward.")
    return mdp if outcome_reward is None else _with_outcome_rewards(mdp, outcome_reward)


def _pair_form(transitions: Any, s_indices: Any, a_indices: Any) -> tuple[Sparse, Ints, Ints]:
    if s_indices is None or a_indices is None:
        raise InputError("give both s_indices and a_indices, or neither.")
    matrix, state, action = (
        as_csr(transitions),
        as_positions(s_indices, "s_indices"),
        as_positions(a_indices, "a_indices"),
    )
    if not len(state) == len(action) == matrix.shape[0]:
        raise InputError(f"s_indices and a_indices need one entry for each of {matrix.shape[0]:,} transition rows.")
    if state.max(initial=0) >= matrix.shape[1]:
        raise InputError(f"s_indices reach {state.max()}, but the states are 0 to {matrix.shape[1] - 1}. Count from 0.")
    check_size(int(action.max(initial=0)), MAX_STATES, "actions")
    return matrix, state, action


def _per_outcome(reward: Any, shape: tuple[int, int]) -> bool:
    found = reward.shape if sparse.issparse(reward) else as_array(reward, "the rewards").shape
    return len(found) == 3 or (shape[1] == 1 and found == (shape[0], shape[0]))


def _outcome_rewards(reward: Any, layout: str | None, shape: tuple[int, int]) -> Sparse:
    matrix, found = stack_rows(reward, layout, "the rewards")
    if found != shape:
        raise InputError(
            "the rewards are for {:,} states and {:,} actions, but the transitions for {:,} and {:,}. "
            "Give both the same shape.".format(*found, *shape)
        )
    return matrix


def _with_outcome_rewards(mdp: MDP, rewards: Sparse) -> MDP:
    """Keep each outcome's own reward: the floor and sampling need more than their mean."""
    given = mdp.outcomes
    moves, reward = given.next_state != ENDED, np.zeros(len(given.pair))
    if moves.any():
        reward[moves] = rewards[given.pair[moves], given.next_state[moves]]
    if not len(reward):
        return mdp
    paid = from_outcomes(
        mdp.states, mdp.actions, mdp.pair_state[given.pair], mdp.pair_action[given.pair], given.next_state,
        given.mass, reward, discount=mdp.discount,
    )  # fmt: skip
    expected = np.zeros(mdp.n_pairs)
    expected[mdp.known] = paid.reward
    return mdp.replace(reward=expected, source_outcomes=dataclasses.replace(given, reward=reward))
