"""Build an MDP from one row per outcome, and lay a data distribution over one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError
from lpsolve.limits import MAX_MAGNITUDE, MAX_STATES, MAX_TRANSITIONS, check_size
from lpsolve.mdp import MDP, Outcomes
from lpsolve.types import ENDED, EPS, Floats, Ints, Labels, sum_by
from lpsolve.validation import PairError


def number_by_appearance(keys: Ints) -> tuple[Ints, Ints]:
    """Number equal keys alike, in order of first appearance: each number's first row, and each row's number."""
    # Rows of one key usually stand together, so sorting one row per run is enough.
    new_run = np.ones(len(keys), bool)
    new_run[1:] = keys[1:] != keys[:-1]
    runs = np.flatnonzero(new_run)
    _, first, inverse = np.unique(keys[runs], return_index=True, return_inverse=True)
    order = np.argsort(first, kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return runs[first[order]], np.repeat(rank[inverse], np.diff(runs, append=len(keys)))


def from_outcomes(
    states: Labels,
    actions: Labels,
    state: Ints,
    action: Ints,
    next_state: Ints,
    mass: Floats,
    reward: Floats,
    *,
    costs: Mapping[str, Floats] | None = None,
    counted: bool = False,
    **fields: Any,
) -> MDP:
    """A model from equally long columns; states and actions are positions in their lists of labels.

    `mass` is a probability or, if `counted`, a count, whose totals then become the data weights. Repeated
    outcomes add up. Other keywords are fields of `MDP`. An `InputError` carries the row at fault.
    """
    check_size(len(states), MAX_STATES, "states")
    check_size(len(state), MAX_TRANSITIONS, "transitions")
    costs = dict(costs or {})
    columns = [("count" if counted else "probability", mass, 0.0), ("reward", reward, -MAX_MAGNITUDE)]
    for what, column, lowest in columns + [(name, cost, -MAX_MAGNITUDE) for name, cost in costs.items()]:
        if not (valid := (column >= lowest) & (column <= MAX_MAGNITUDE)).all():
            row = int(np.argmin(valid))
            raise InputError(
                f"a {what} of state {states[state[row]]!r}, action {actions[action[row]]!r} is {column[row]}. "
                f"Give a finite number{' that is not negative' if lowest == 0 else ' below 1e150'}.",
                row,
            )
    first_row, pair = number_by_appearance(state.astype(np.int64) * len(actions) + action)
    n_pairs = len(first_row)
    totals = sum_by(pair, mass, n_pairs)
    share = mass / np.where(totals > 0, totals, 1.0)[pair]
    probability = share if counted else mass
    moves = next_state != ENDED
    fields.setdefault("terminal", np.zeros(len(states), bool))
    if counted:
        fields.setdefault("data", totals)
    try:
        return MDP(
            states=states,
            actions=actions,
            pair_state=state[first_row],
            pair_action=action[first_row],
            reward=_means(pair, first_row, share, reward),
            transitions=sparse.csr_array(
                (probability[moves], (pair[moves], next_state[moves].astype(np.int32))), shape=(n_pairs, len(states))
            ),
            ending=sum_by(pair[~moves], probability[~moves], n_pairs),
            costs={name: _means(pair, first_row, share, cost) for name, cost in costs.items()},
            source_outcomes=Outcomes(pair, next_state, mass, reward, costs),
            **fields,
        )
    except PairError as error:
        raise InputError(str(error), int(first_row[error.row])) from None


def _means(pair: Ints, first_row: Ints, share: Floats, values: Floats) -> Floats:
    """Each pair's expected value, and exactly the common one where all its outcomes agree."""
    first = values[first_row]
    varies = sum_by(pair, values != first[pair], len(first)) > 0
    return np.where(varies, expectation(pair, share * values, len(first)), first)


def expectation(group: Ints, terms: Floats, size: int) -> Floats:
    """Sum the terms of each group. A fair gamble gives exactly 0: at discount 1, 1e-17 for ever is infinite."""
    total = sum_by(group, terms, size)
    total[np.abs(total) <= 2 * EPS * sum_by(group, np.abs(terms), size)] = 0.0
    return total


def with_data(mdp: MDP, state: Ints, action: Ints, weight: Floats) -> MDP:
    """Replace the data distribution. Pairs left out have no data; repeated ones add up.

    A pair that the model does not list must have weight 0, and becomes a choice without data.
    An `InputError` carries the row at fault.
    """
    pair = mdp.find_pairs(state, action)
    for fault, remedy in (
        (~((weight >= 0) & (weight <= MAX_MAGNITUDE)), "Give a finite number that is not negative"),
        ((pair < 0) & (weight > 0), "It has no transitions: add them, or give it weight 0"),
    ):
        if fault.any():
            row = int(np.argmax(fault))
            labels = f"state {mdp.states[state[row]]!r}, action {mdp.actions[action[row]]!r}"
            raise InputError(f"the data weight of {labels} is {weight[row]:g}. {remedy}.", row)
    data = sum_by(pair[pair >= 0], weight[pair >= 0], mdp.n_pairs)
    state, action = state[pair < 0], action[pair < 0]
    new, _ = number_by_appearance(state.astype(np.int64) * len(mdp.actions) + action)
    return with_unknown_pairs(mdp, state[new], action[new], data)


def with_unknown_pairs(mdp: MDP, state: Ints, action: Ints, data: Floats) -> MDP:
    """Append pairs that have neither data nor dynamics. `data` weighs the pairs already there."""
    if not len(state):
        return mdp.replace(data=data)
    padding, matrix = (0, len(state)), mdp.transitions
    return mdp.replace(
        pair_state=np.concatenate([mdp.pair_state, state]),
        pair_action=np.concatenate([mdp.pair_action, action]),
        reward=np.pad(mdp.reward, padding),
        transitions=sparse.csr_array(
            (matrix.data, matrix.indices, np.pad(matrix.indptr, padding, mode="edge")),
            shape=(mdp.n_pairs + len(state), mdp.n_states),
        ),
        ending=None if mdp.ending is None else np.pad(mdp.ending, padding),
        data=np.pad(data, padding),
        costs={name: np.pad(cost, padding) for name, cost in mdp.costs.items()},
        source_outcomes=mdp.source_outcomes,
    )
