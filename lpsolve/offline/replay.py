"""Play a policy on held-out steps, so that each episode's mean return is at most the policy's true value.

docs/guarantee.md has the proof. Returns are counted from the floor here, which makes the floor 0.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lpsolve.offline.forecast import Plan, start_hand
from lpsolve.offline.problem import Problem
from lpsolve.offline.split import Steps
from lpsolve.types import Floats, Ints, Sparse

COMPILE_FROM = 200_000  # steps; fewer take less time than starting Numba
OVERRUN = 2  # how many times the planned number of episodes may be played
FIRST_CAUTION = 2.5  # standard deviations
NEGLIGIBLE_WEIGHT = 1e-9
NO_ROW = -1


# The fields are arrays for Numba, and memoryviews for Python, which indexes those faster.
class Episodes(NamedTuple):
    state: Any
    row: Any  # the logged episode's first row
    bank: Any
    caution: Any  # how many standard deviations below its expected length a queue is capped


class States(NamedTuple):
    offsets: Any  # state s has queues offsets[s]:offsets[s + 1]
    height: Any  # the predicted value


class Queues(NamedTuple):
    """One for each choice that the policy can make. Lengths are counted in hands."""

    chance: Any
    first: Any
    length: Any
    used: Any
    root: Any
    root_error: Any
    swing: Any  # no correction is below minus this


class Hands(NamedTuple):
    row: Any  # the step that is played
    correction: Any


class Rows(NamedTuple):
    gain: Any
    target: Any
    following: Any  # the next row of the logged episode
    coin: Any


def replay(
    problem: Problem,
    policy: Sparse,
    plan: Plan,
    held: Steps,
    starts: Ints,
    firsts: Ints | None,
    rng: np.random.Generator,
) -> Floats:
    """The return of each episode that could be finished, minus the floor, plus `plan.credit`. None is negative.

    `firsts` are the rows at which the `starts` were logged, if the logger is to be followed along its own episodes.
    """
    discount, ended = problem.discount, problem.tally.n_states
    height = np.maximum(plan.outlook.values - problem.floor, 0.0)
    height[ended] = 0.0
    states = States(np.append(policy.indptr, policy.nnz).astype(np.int64), height)
    gain = held.reward - problem.floor * np.where(held.target == ended, 1.0, 1 - discount)
    following = np.where(held.target == np.roll(held.state, -1), np.arange(1, len(held) + 1), NO_ROW)
    if firsts is not None:
        following[firsts[firsts < len(held)] - 1] = NO_ROW
        firsts = np.where(firsts < len(held), firsts, NO_ROW)
    episodes = _open(plan, starts, firsts, height[starts] - (plan.value - problem.floor))
    rows = Rows(gain, held.target, following, rng.random(len(held)))
    parts: list[Any] = [episodes, states, *_deal(problem, policy, plan, held), rows]
    dice = rng.random(len(held) + len(episodes.state))
    if min(len(held), len(episodes.state) * plan.outlook.visits.sum()) >= COMPILE_FROM:
        return np.array(_compiled()(discount, dice, *parts))
    views = [part._make(array.data for array in part) for part in parts]
    return np.array(_play(discount, dice.data, *views))


def _open(plan: Plan, starts: Ints, firsts: Ints | None, worth: Floats) -> Episodes:
    """Starts are dealt in hands too. Running dry matters less the later it happens, so the caps rise with time."""
    hand = start_hand(len(starts), plan.episodes) if plan.credit else 1
    size = min(len(starts) // hand, OVERRUN * plan.episodes)
    played, correction = _averaged(worth[: size * hand].clip(-plan.credit / 2, plan.credit / 2), np.full(size, hand))
    caution = FIRST_CAUTION * (1 - np.sqrt(np.arange(size) / (OVERRUN * plan.episodes)))
    row = np.full(size, NO_ROW) if firsts is None else firsts[played]
    return Episodes(starts[played].astype(np.int64), row.astype(np.int64), plan.credit + correction, caution)


def _deal(problem: Problem, policy: Sparse, plan: Plan, held: Steps) -> tuple[Queues, Hands]:
    """Queue the steps by the policy's choices, in order, and cut each queue into hands."""
    tally, size = problem.tally, policy.nnz
    number = np.full(len(tally.count) + 1, size, np.min_scalar_type(size))
    number[policy.indices] = np.arange(size)
    # A policy that follows the logger in a state makes no other choice there, so no step is in two queues.
    queue = np.minimum(number[tally.find(held.state, held.action)], number[tally.logger[held.state]])
    length, spare = np.divmod(np.bincount(queue, minlength=size + 1)[:-1], plan.hands)
    owner = np.repeat(np.arange(size), length * plan.hands)
    rows = np.argsort(queue, kind="stable")[np.arange(len(owner)) + (spare.cumsum() - spare)[owner]]
    worth = held.reward[rows] + problem.discount * plan.outlook.values[held.target[rows]]
    played, correction = _averaged(worth.clip(plan.lowest[owner], plan.highest[owner]), np.repeat(plan.hands, length))
    root, root_error = (steps[policy.indices] / np.sqrt(plan.hands) for steps in (tally.root, tally.root_error))
    swing = (plan.highest - plan.lowest) * (1 - 1 / plan.hands)
    queues = Queues(policy.data, length.cumsum() - length, length, np.zeros_like(length), root, root_error, swing)
    return queues, Hands(rows[played], correction)


def _averaged(worth: Floats, sizes: Ints) -> tuple[Ints, Floats]:
    """Each hand's first step, and the hand's mean worth minus that step's: a correction whose mean is 0."""
    first = sizes.cumsum() - sizes
    return first, np.add.reduceat(worth, first) / sizes - worth[first]


def _play(
    discount: float, dice: Any, episodes: Episodes, states: States, queues: Queues, hands: Hands, rows: Rows
) -> list[float]:
    """An episode that breaks off returns its bank, which counts everything still to come as the floor.

    When a step is due but missing, the replay ends: what the log lacks depends on outcomes, so playing on is biased.
    """
    returns: list[float] = []
    steps = 0
    for episode in range(len(episodes.state)):
        state, row, bank, weight = episodes.state[episode], episodes.row[episode], episodes.bank[episode], 1.0
        while weight > NEGLIGIBLE_WEIGHT:
            queue, last, draw = states.offsets[state], states.offsets[state + 1], dice[steps + episode]
            while queue < last and draw >= queues.chance[queue]:
                draw -= queues.chance[queue]
                queue += 1
            if queue == last:
                break
            if queues.root[queue] < np.inf:
                used, swing = queues.used[queue], queues.swing[queue]
                if (used + 1) ** 0.5 > queues.root[queue] - episodes.caution[episode] * queues.root_error[queue]:
                    break
                if used == queues.length[queue]:
                    return returns
                queues.used[queue] += 1
                hand = queues.first[queue] + used
                row = hands.row[hand]
                bank += hands.correction[hand] * (weight if weight * swing <= max(bank, 0.0) else bank / swing)
            elif row == NO_ROW:
                return returns
            steps += 1
            gain, coin, state, row = weight * rows.gain[row], rows.coin[row], rows.target[row], rows.following[row]
            if bank + gain < 0:
                break
            bank += gain
            # Discount by Russian roulette, which uses fewer steps, whenever the bank can cover a fair bet on it.
            stake = weight * (1 - discount) * states.height[state]
            if stake > bank:
                weight *= discount
            elif coin < discount:
                bank -= stake
            else:
                bank += weight * discount * states.height[state]
                break
        returns.append(max(bank, 0.0))
    return returns


@cache
def _compiled() -> Callable[..., list[float]]:
    from numba import njit

    return njit(cache=True)(_play)
