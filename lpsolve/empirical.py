"""The model that a log's counts describe: p(t|s,a) = n(s,a,t) / n(s,a), with the mean reward."""

import numpy as np

from lpsolve.assembly import from_outcomes, with_unknown_pairs
from lpsolve.coercion import as_number
from lpsolve.errors import InputError
from lpsolve.log import UNRECORDED, Log
from lpsolve.mdp import MDP, Outcomes
from lpsolve.types import EPS, Floats, Ints


def empirical_model(
    log: Log, discount: float, *, min_count: int = 1, floor: float | None = None, minimize: bool = False
) -> MDP:
    """The counts are the data weights; a pair seen fewer than `min_count` times has no data.

    Steps whose next state went unrecorded are left out. The start is the episodes' first states, if any.
    """
    if as_number(min_count, "the minimum count") < 1:
        raise InputError(f"the minimum count is {min_count}. Give 1 or more.")
    count = np.ones(len(log.state)) if log.count is None else log.count
    rows, firsts = _by_transition(log, np.flatnonzero((log.next_state != UNRECORDED) & (count > 0)))
    if not len(rows):
        raise InputError("no step of the log has a known outcome. Add a next_state or a terminated column.")
    rewards = log.reward[count > 0]
    count, reward, heads = count[rows], log.reward[rows], rows[firsts]
    costs = {name: cost[rows] for name, cost in log.costs.items()}
    mdp = from_outcomes(
        log.states, log.actions, log.state[heads], log.action[heads], log.next_state[heads],
        np.add.reduceat(count, firsts), _means(reward, count, firsts),
        costs={name: _means(cost, count, firsts) for name, cost in costs.items()},
        counted=True, discount=discount, floor=floor, minimize=minimize, terminal=log.terminal,
        start=_start_counts(log), seen_rewards=(float(rewards.min()), float(rewards.max())),
        empirical=True, unlisted_no_data=True,
    )  # fmt: skip
    sizes = np.diff(firsts, append=len(rows))
    if any(np.any(column != np.repeat(column[firsts], sizes)) for column in (reward, *costs.values())):
        pair = np.repeat(mdp.outcomes.pair, sizes)
        mdp = mdp.replace(source_outcomes=Outcomes(pair, log.next_state[rows], count, reward, costs))
    assert mdp.data is not None
    data = mdp.data if min_count == 1 else np.where(mdp.data >= min_count, mdp.data, 0.0)
    return with_unknown_pairs(mdp, *_first_unseen(mdp, log), data)


def _start_counts(log: Log) -> Floats | None:
    """How many episodes begin in each state."""
    if log.episode_offsets is None:
        return None
    firsts = log.episode_offsets[:-1]
    weight = None if log.count is None else log.count[firsts]
    return np.bincount(log.state[firsts], weight, len(log.states)).astype(float)


def _by_transition(log: Log, rows: Ints) -> tuple[Ints, Ints]:
    """The rows sorted by state, action and next state, and where each run of equal ones begins."""
    pair = log.state[rows].astype(np.int64) * len(log.actions) + log.action[rows]
    target, width = log.next_state[rows], len(log.states) + 1
    one_key = len(log.states) * len(log.actions) * width < 2**63
    order = np.argsort(pair * width + target) if one_key else np.lexsort((target, pair))
    changes = (np.diff(pair[order], prepend=-1) != 0) | (np.diff(target[order], prepend=0) != 0)
    return rows[order], np.flatnonzero(changes)


def _means(values: Floats, count: Floats, firsts: Ints) -> Floats:
    """The mean of each run: exact where the run is constant, and 0 where it cancels to rounding."""
    terms = values * count
    total = np.add.reduceat(terms, firsts)
    total[np.abs(total) <= 2 * EPS * np.add.reduceat(np.abs(terms), firsts)] = 0.0
    mean = total / np.add.reduceat(count, firsts)
    return mean.clip(np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts))


def _first_unseen(mdp: MDP, log: Log) -> tuple[Ints, Ints]:
    """One unseen action for each state that was acted in and has any. It stands for all of them."""
    state = mdp.pair_state
    rank = np.arange(mdp.n_pairs) - np.searchsorted(state, state)
    # A state's actions are sorted, so they equal their ranks up to the first gap and never after it.
    unseen = np.bincount(state[mdp.pair_action == rank], minlength=mdp.n_states)
    acted = np.bincount(log.state, minlength=mdp.n_states) > 0
    lacking = np.flatnonzero(acted & (unseen < len(mdp.actions)))
    return lacking, unseen[lacking]
