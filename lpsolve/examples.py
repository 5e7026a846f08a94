"""Generated models of any size.

Each takes `coverage`, the share of pairs that have data, and a `seed`. The other pairs keep their true
dynamics, so the worst case can be compared with the truth.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError
from lpsolve.limits import MAX_STATES, MAX_TRANSITIONS, check_size
from lpsolve.mdp import MDP
from lpsolve.types import Floats, Ints


def garnet(
    size: int = 100,
    actions: int = 5,
    successors: int = 10,
    *,
    discount: float = 0.99,
    coverage: float = 1.0,
    seed: int = 0,
) -> MDP:
    """`size` states; each pair has random successors and a reward from 0 to 1. It mixes fast."""
    _check(size, size * actions * successors, min(actions, successors))
    rng = np.random.default_rng(seed)
    target = rng.integers(size, size=(size, actions, successors), dtype=np.int32)
    chance = rng.standard_exponential(target.shape)
    chance /= chance.sum(axis=2, keepdims=True)
    return _model("garnet", target, chance, rng.random((size, actions)), discount, coverage, rng)


def maze(
    size: int = 10,
    slip: float = 0.2,
    walls: float = 0.2,
    *,
    discount: float = 0.99,
    coverage: float = 1.0,
    seed: int = 0,
) -> MDP:
    """A `size` x `size` grid with random walls. A move slips sideways with chance `slip`.

    The start is the top left corner, and reaching the bottom right one pays 1 and ends the episode.
    """
    _check(size**2, 12 * size**2, size - 1)
    rng = np.random.default_rng(seed)
    free = np.pad(rng.random((size, size)) >= walls, 1)
    downward = rng.permutation(np.arange(2 * size - 2) % 2)  # a staircase, so that the goal can be reached
    free[1, 1] = free[1 + downward.cumsum(), 1 + (1 - downward).cumsum()] = True
    row, column = np.nonzero(free)
    here = np.arange(len(row), dtype=np.int32)
    number = np.full(free.shape, -1, np.int32)
    number[row, column] = here
    moves = np.stack([number[row + down, column + right] for down, right in ((-1, 0), (0, 1), (1, 0), (0, -1))], 1)
    moves = np.where(moves < 0, here[:, None], moves)
    moves[-1] = here[-1]
    target = moves[:, [[0, 1, 3], [1, 2, 0], [2, 3, 1], [3, 0, 2]]]
    chance = np.broadcast_to([1 - slip, slip / 2, slip / 2], target.shape)
    reward = (chance * (target == here[-1])).sum(axis=2)
    reward[-1] = 0
    return _model(
        "maze", target, chance, reward, discount, coverage, rng,
        actions=("up", "right", "down", "left"), start=0, terminal=here[-1:], coordinates=np.c_[row, column] - 1,
    )  # fmt: skip


def queues(size: int = 10, *, discount: float = 0.99, coverage: float = 1.0, seed: int = 0) -> MDP:
    """Two queues in tandem, each holding fewer than `size` jobs. Each server runs slow or, for a price, fast."""
    _check(size**2, 16 * size**2, size - 1)
    first, second = np.divmod(np.arange(size**2, dtype=np.int32), size)
    here = first * size + second
    arrival = np.where(first < size - 1, here + size, here)
    handover = np.where((first > 0) & (second < size - 1), here - size + 1, here)
    departure = np.where(second > 0, here - 1, here)
    target = np.broadcast_to(np.stack([arrival, handover, departure, here], 1)[:, None], (size**2, 4, 4))
    fast = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    events = np.c_[np.full(4, 0.25), np.where(fast, 0.35, 0.2)]
    chance = np.broadcast_to(np.c_[events, 1 - events.sum(axis=1)], target.shape)
    reward = -((first + 1.5 * second)[:, None] / size + 0.1 * fast.sum(axis=1))
    return _model(
        "queues", target, chance, reward, discount, coverage, np.random.default_rng(seed),
        actions=("slow-slow", "slow-fast", "fast-slow", "fast-fast"), start=0, coordinates=np.c_[first, second],
    )  # fmt: skip


def inventory(
    size: int = 50, orders: int = 20, demands: int = 20, *, discount: float = 0.99, coverage: float = 1.0, seed: int = 0
) -> MDP:
    """A shop with `size` stock levels orders, then meets a random demand. Unmet demand is lost."""
    _check(size, size * orders * demands, min(orders, demands))
    order, demand = np.arange(orders, dtype=np.int32), np.arange(demands, dtype=np.int32)
    stock = np.minimum(np.arange(size, dtype=np.int32)[:, None] + order, size - 1)
    target = np.maximum(stock[:, :, None] - demand, 0)
    weight = np.minimum(demand + 1, demands - demand)
    chance = np.broadcast_to(weight / weight.sum(), target.shape)
    sales = stock - target @ chance[0, 0]
    reward = 3 * sales - order - 4 * (order > 0) - 0.02 * stock
    return _model("inventory", target, chance, reward, discount, coverage, np.random.default_rng(seed), start=0)


def river_swim(size: int = 6, *, discount: float = 0.99, coverage: float = 1.0, seed: int = 0) -> MDP:
    """A chain of `size` states. Drifting left is sure and pays little; the far right pays well."""
    _check(size, 6 * size, size - 1)
    steps = np.arange(size, dtype=np.int32)[:, None, None] + np.array([[[-1, 0, 1]] * 2], np.int32)
    chance = np.broadcast_to([[1.0, 0.0, 0.0], [0.05, 0.6, 0.35]], steps.shape)
    reward = np.zeros((size, 2))
    reward[0, 0], reward[-1, 1] = 0.005, 1.0
    rng = np.random.default_rng(seed)
    target = steps.clip(0, size - 1)
    return _model("river-swim", target, chance, reward, discount, coverage, rng, actions=("left", "right"), start=0)


GENERATORS: dict[str, Callable[..., MDP]] = {
    "garnet": garnet,
    "maze": maze,
    "queues": queues,
    "inventory": inventory,
    "river-swim": river_swim,
}


def _check(states: int, transitions: int, smallest: int) -> None:
    if min(states, smallest) < 1:
        raise InputError("the size is too small for this example. Give 2 or more.")
    check_size(states, MAX_STATES, "states")
    check_size(transitions, MAX_TRANSITIONS, "transitions")


def _model(
    name: str,
    target: Ints,
    chance: Floats,
    reward: Floats,
    discount: float,
    coverage: float,
    rng: np.random.Generator,
    **fields: Any,
) -> MDP:
    """From S x A x K successors and their probabilities."""
    if not 0 <= coverage <= 1:
        raise InputError(f"the coverage is {coverage}. Give a share from 0 to 1.")
    n_states, n_actions, width = target.shape
    indptr = np.arange(0, target.size + 1, width, dtype=np.int32)
    matrix = sparse.csr_array((chance.ravel(), target.ravel(), indptr), shape=(reward.size, n_states))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    state, action = np.divmod(np.arange(reward.size, dtype=np.int32), n_actions)
    data = None if coverage == 1 else rng.random(reward.size) < coverage
    return MDP.from_pairs(state, action, reward.ravel(), matrix, discount, data=data, name=name, **fields)
