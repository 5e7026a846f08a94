"""A Hypothesis strategy for small models with partial coverage."""

from typing import Any

import numpy as np

from lpsolve.errors import InputError, require
from lpsolve.mdp import MDP

MOST_SUCCESSORS = 3
REWARD_LEVELS = 8  # few enough for ties to be common


def mdps(
    *,
    max_states: int = 6,
    max_actions: int = 3,
    discount: Any = None,
    rewards: tuple[float, float] = (-1.0, 1.0),
    partial_coverage: bool = True,
    terminal_states: bool = True,
) -> Any:
    """Draws models whose states and actions count from 0. Failures shrink towards one state that loops.

    Every action is available in every state that is not terminal, and every pair has its true dynamics,
    so a test can compare J with J~. Every model drawn has a finite optimum.

    discount: a number or a strategy; by default 0.9, 0.5, 0.99 or 0. At 1, every step may end the episode.
    rewards: the lowest and the highest.
    partial_coverage: whether pairs may lack data. At least one has some.
    terminal_states: whether the last state may be terminal.
    """
    st = require("hypothesis.strategies", "hypothesis")
    if min(max_states, max_actions) < 1 or not rewards[0] <= rewards[1]:
        raise InputError("give at least one state and one action, and the rewards as (lowest, highest).")
    if not isinstance(discount, st.SearchStrategy):
        discount = st.sampled_from([0.9, 0.5, 0.99, 0.0] if discount is None else [discount])
    levels = st.sampled_from(sorted(np.linspace(*rewards, REWARD_LEVELS + 1).tolist(), key=abs))
    weights = st.sampled_from([1, 0, 5, 0, 100] if partial_coverage else [1, 5, 100])

    def build(draw: Any) -> MDP:
        def several(strategy: Any, count: int) -> np.ndarray:
            return np.array([draw(strategy) for _ in range(count)], dtype=float)

        n_states, n_actions, gamma = draw(st.integers(1, max_states)), draw(st.integers(1, max_actions)), draw(discount)
        acting = n_states - (terminal_states and n_states > 1 and draw(st.booleans()))
        n_pairs = acting * n_actions
        outcome = st.tuples(st.integers(0, n_states - 1), st.integers(1, 4))
        counts = np.zeros((n_pairs, n_states + 1))
        counts[:, -1] = gamma == 1
        for row in counts:
            for successor, count in draw(st.lists(outcome, min_size=1, max_size=MOST_SUCCESSORS)):
                row[successor] += count
        chances = counts / counts.sum(axis=1, keepdims=True)
        reward, data, start = several(levels, n_pairs), several(weights, n_pairs), several(st.integers(0, 3), acting)
        data[0] += not data.any()
        start[0] += not start.any()
        state, action = np.divmod(np.arange(n_pairs), n_actions)
        # At discount 1 there is no default floor: it is the worst reward, for the longest expected episode.
        floor = min(reward.min(), 0.0) / chances[:, -1].min() if gamma == 1 else None
        return MDP.from_pairs(
            state, action, reward, chances[:, :-1], gamma, np.pad(start, (0, n_states - acting)), data,
            terminal=np.arange(n_states) >= acting, ending=chances[:, -1], floor=floor,
        )  # fmt: skip

    return st.composite(build)()
