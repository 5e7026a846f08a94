"""A policy that the user brings: lay it over a log's labels, and tell whether it was fitted on that log."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats import read_policy_rows
from lpsolve.formats.sources import is_frame, is_path
from lpsolve.labels import name_some, positions
from lpsolve.log import Log
from lpsolve.mdp import MDP
from lpsolve.offline.assessment import evaluated
from lpsolve.offline.guarantee import Guarantee
from lpsolve.policies import PolicyRows, policy_matrix
from lpsolve.solution import Solution
from lpsolve.text import counted
from lpsolve.types import Labels, Sparse

TELLING_STATES = 10
TELLING_SHARE = 0.9


def policy_table(log: Log, policy: Any, columns: Any) -> tuple[Log, Sparse]:
    """The policy as S x A probabilities, and the log with any actions added that only the policy names."""
    if isinstance(policy, Solution | Guarantee):
        policy = dict(zip(policy.states, policy.policy.tolist(), strict=True))
    elif is_path(policy) or is_frame(policy):
        policy = read_policy_rows(policy, log.states, log.actions, columns)
    if isinstance(policy, PolicyRows):
        states, actions = (np.asarray(column, dtype=object).tolist() for column in (policy.state, policy.action))
    elif isinstance(policy, Mapping):
        states = list(policy)
        actions = [a for choice in policy.values() for a in (choice if isinstance(choice, Mapping) else [choice])]
    else:
        return log, policy_matrix(log.states, log.actions, policy)
    if all(action is None for action in actions):
        notice("the policy makes no choice in any state, so this is the logger's own evaluation.")
    more_states, more_actions = _unknown(log.states, states, "state"), _unknown(log.actions, actions, "action")
    if more_actions:
        log = replace(log, actions=[*log.actions, *more_actions])
    return log, policy_matrix([*log.states, *more_states], log.actions, policy)[: len(log.states)]


def _unknown(known: Labels, named: Iterable[Any], what: str) -> list[Any]:
    try:
        labels = [label for label in dict.fromkeys(named) if label is not None]
    except TypeError as error:
        raise InputError(f"a policy's states and actions must be labels ({error}).") from error
    places = np.flatnonzero(positions(known, labels) < 0)
    if len(places) == len(labels) > 0:
        raise InputError(
            f"the log shows none of the policy's {what}s, {name_some(labels, places)}. "
            f"Its own are {name_some(known, np.arange(len(known)))}."
        )
    if len(places):
        notice(f"the log never shows {counted(len(places), what)} of the policy: {name_some(labels, places)}.")
    return [labels[place] for place in places]


def looks_fitted(model: MDP, table: Sparse) -> bool:
    """Whether the policy is optimal in the empirical model, or nearly always beats the actions with more data.

    Any rule that prefers well-seen actions does the latter, which noise denies to a policy from elsewhere.
    """
    if np.diff(table.indptr).max() > 1 or (evaluation := evaluated(model, table)) is None:
        return False
    assert model.data is not None
    state, count, values = model.pair_state, model.data, evaluation.values
    advantage = model.sign * (model.reward + model.discount * (model.transitions @ values) - values[state])
    better = (advantage > 1e-9 * np.abs(values).max()) & model.has_data
    if not better.any():
        return True
    taken = evaluation.choices.probability == 1
    own = np.bincount(state, count * taken, model.n_states)[state]
    rival = ~taken & (own > 0) & (count >= own)
    contested, lost = (len(np.unique(state[pairs])) for pairs in (rival, rival & better))
    return contested >= TELLING_STATES and contested - lost >= TELLING_SHARE * contested
