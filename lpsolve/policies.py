"""Anybody's policy, in whatever form it comes, as one table of probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError, notice
from lpsolve.labels import labels_at, name_some, positions
from lpsolve.mdp import MDP
from lpsolve.types import Floats, Ints, Labels, Sparse
from lpsolve.validation import ROW_SUM_TOLERANCE, SILENT_ROW_SUM_ERROR


@dataclass(frozen=True)
class PolicyRows:
    """A policy in long form, by label, as a file holds it. An action of None makes no choice."""

    state: Sequence[Any] | np.ndarray
    action: Sequence[Any] | np.ndarray
    probability: Floats | None = None


def policy_matrix(states: Labels, actions: Labels, policy: Any) -> Sparse:
    """S x A probabilities; a row sums to 1, or is empty where the policy makes no choice.

    `policy` is a result that has one, `PolicyRows`, an S x A array, or a list or dict that gives each state
    an action label, a dict of probabilities, or None. An `InputError` about `PolicyRows` carries the row.
    """
    policy = getattr(policy, "policy", policy)
    if isinstance(policy, Mapping):
        policy = _long_form(list(policy), list(policy.values()))
    elif isinstance(policy, str | bytes) or not (isinstance(policy, PolicyRows) or np.iterable(policy)):
        raise InputError(f"a policy cannot be {type(policy).__name__}. Give one action per state.")
    elif not isinstance(policy, PolicyRows):
        table: Any = policy if sparse.issparse(policy) else _as_array(policy)
        if table.shape not in ((len(states),), (len(states), len(actions))):
            raise InputError(
                f"the policy has shape {table.shape}. Give {len(states):,} actions, one per state, "
                f"or {len(states):,} x {len(actions):,} probabilities."
            )
        if table.ndim == 2:
            return _normalised(states, sparse.csr_array(table if sparse.issparse(table) else _numbers(table)))
        policy = _long_form(np.arange(len(states)) if states == range(len(states)) else states, table)
    return _from_rows(states, actions, policy)


def _as_array(policy: Any) -> np.ndarray:
    # As objects, so that NumPy does not turn the 1 in [1, "a"] into text.
    return np.asarray(policy) if hasattr(policy, "__array__") else np.array(list(policy), dtype=object)


def _numbers(values: Any) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"a policy's probabilities must be numbers ({error}).") from error


def _long_form(states: Any, choices: Any) -> PolicyRows:
    if getattr(choices, "dtype", object) != np.dtype(object) or not any(isinstance(c, Mapping) for c in choices):
        return PolicyRows(states, choices)
    rows = [
        (state, action, probability)
        for state, choice in zip(states, choices, strict=True)
        for action, probability in (choice.items() if isinstance(choice, Mapping) else [(choice, 1.0)])
    ]
    return PolicyRows([row[0] for row in rows], [row[1] for row in rows], _numbers([row[2] for row in rows]))


def _from_rows(states: Labels, actions: Labels, rows: PolicyRows) -> Sparse:
    try:
        state, action = positions(states, rows.state), positions(actions, rows.action)
    except TypeError as error:
        raise InputError(f"a policy's states and actions must be labels ({error}).") from error
    probability = np.ones(len(state)) if rows.probability is None else rows.probability
    for row in np.flatnonzero((state < 0) | (action < 0)).tolist():
        label, choice = (np.asarray(column[row]).item() for column in (rows.state, rows.action))
        if state[row] < 0:
            known = name_some(states, np.arange(len(states)))
            raise InputError(f"the policy names state {label!r}, but the states are {known}.", row)
        if choice is not None and probability[row] != 0:
            known = name_some(actions, np.arange(len(actions)))
            raise InputError(f"the policy takes {choice!r} in state {label!r}, but the actions are {known}.", row)
    made = action >= 0
    if not (valid := (probability >= 0) | ~made).all():
        row = int(np.argmin(valid))
        raise InputError(f"the policy gives state {states[state[row]]!r} a probability of {probability[row]}.", row)
    table = sparse.csr_array((probability[made], (state[made], action[made])), shape=(len(states), len(actions)))
    return _normalised(states, table)


def _normalised(states: Labels, table: Sparse) -> Sparse:
    table = table.astype(float)
    table.eliminate_zeros()
    sums, counts = table.sum(axis=1), np.diff(table.indptr)
    misses = np.where(counts > 0, np.abs(sums - 1), 0.0)
    wrong = ~(misses <= ROW_SUM_TOLERANCE)
    wrong[np.repeat(np.arange(len(states)), counts)[table.data < 0]] = True
    if wrong.any():
        state = int(np.argmax(wrong))
        raise InputError(
            f"the policy's probabilities in state {states[state]!r} sum to {sums[state]:.10g}. "
            "Give one action, or probabilities from 0 to 1 that sum to 1."
        )
    if misses.max() > SILENT_ROW_SUM_ERROR:
        notice(f"renormalised the policy, whose probabilities miss 1 by up to {misses.max():.1e}.")
    table.data /= np.repeat(sums, counts)
    return table


@dataclass(frozen=True)
class PairPolicy:
    """A policy on the pairs of one model."""

    probability: Floats  # (L,)
    unlisted: Sparse  # (S, A) the probabilities of pairs that a log never showed


def on_pairs(mdp: MDP, policy: Any, otherwise: Any = None) -> PairPolicy:
    """Check a policy against a model. Where it makes no choice, the policy `otherwise` does."""
    table = policy_matrix(mdp.states, mdp.actions, policy)
    if otherwise is not None:
        silent = sparse.diags_array((np.diff(table.indptr) == 0).astype(float))
        table = table + silent @ policy_matrix(mdp.states, mdp.actions, otherwise)
    choices = np.bincount(mdp.pair_state, minlength=mdp.n_states) * ~mdp.terminal
    silent = np.diff(table.indptr) == 0
    if (missing := np.flatnonzero(silent & (choices > 1))).size:
        raise InputError(f"the policy has no action for {name_some(mdp.states, missing)}. Give each state one.")
    entries = table.tocoo()
    counted = choices[entries.row] > 0
    state, action, chance = entries.row[counted], entries.col[counted], entries.data[counted]
    pair = mdp.find_pairs(state, action)
    absent = pair < 0
    if absent.any() and not mdp.unlisted_no_data:
        row = int(np.argmax(absent))
        raise InputError(
            f"the policy takes {mdp.actions[action[row]]!r} in state {mdp.states[state[row]]!r}, "
            "where it is unavailable. Choose one of that state's actions."
        )
    probability = (silent & (choices == 1))[mdp.pair_state].astype(float)
    probability[pair[~absent]] = chance[~absent]
    return PairPolicy(probability, sparse.csr_array((chance[absent], (state[absent], action[absent])), table.shape))


def policy_rows(mdp: MDP, probability: Floats) -> tuple[Ints, Ints, Floats]:
    """State, action and probability, by state. A state with nothing to choose has one row, with action -1."""
    pairs = np.flatnonzero(probability)
    idle = np.flatnonzero(np.bincount(mdp.pair_state[pairs], minlength=mdp.n_states) == 0)
    state = np.append(mdp.pair_state[pairs], idle)
    order = np.argsort(state, kind="stable")
    action = np.append(mdp.pair_action[pairs], np.full(len(idle), -1))
    return state[order], action[order], np.append(probability[pairs], np.ones(len(idle)))[order]


def mixed_policy(mdp: MDP, probability: Floats) -> np.ndarray:
    """Per state: an action label, {action: probability} where it is mixed, None if there is nothing to choose."""
    state, action, chance = policy_rows(mdp, probability)
    labels, counts = labels_at(mdp.actions, action).astype(object), np.bincount(state)
    first = counts.cumsum() - counts
    policy = labels[first]
    for mixed in np.flatnonzero(counts > 1):
        rows = slice(first[mixed], first[mixed] + counts[mixed])
        policy[mixed] = dict(zip(labels[rows], chance[rows].tolist(), strict=True))
    return policy
