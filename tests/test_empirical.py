import numpy as np
import pytest

from lpsolve import InputError, Log, solve
from lpsolve.empirical import empirical_model
from lpsolve.log import UNRECORDED
from lpsolve.types import ENDED


def log_of(rows, **fields):
    state, action, reward, target = map(np.array, zip(*rows, strict=True))
    return Log(
        states=("a", "b"), actions=("x", "y", "z"), state=state, action=action, reward=reward.astype(float),
        next_state=target, terminal=np.zeros(2, bool), **fields,
    )  # fmt: skip


def test_counts_become_probabilities_and_weights():
    mdp = empirical_model(log_of([(0, 0, 1, 1), (0, 2, 5, ENDED), (0, 0, 2, 0), (0, 0, 6, 1)]), 0.5)
    assert [mdp.pair_labels(pair) for pair in range(3)] == [("a", "x"), ("a", "z"), ("a", "y")]
    assert (mdp.data.tolist(), mdp.ending.tolist()) == ([3, 1, 0], [0, 1, 0])
    assert mdp.reward == pytest.approx([3, 5, 0], rel=1e-15)
    assert mdp.transitions.toarray()[0].tolist() == [1 / 3, 2 / 3]
    assert mdp.empirical and mdp.unlisted_no_data and mdp.dead_ends.tolist() == [False, True]


def test_the_floor_sees_rewards_that_are_averaged_or_left_out():
    rows = [(0, 0, -4, 0), (0, 0, 6, 0)]
    assert empirical_model(log_of(rows), 0.5).worst_value == -8
    assert empirical_model(log_of([*rows, (1, 1, -9, UNRECORDED)]), 0.5).worst_value == -18


def test_a_rare_pair_has_no_data():
    log = log_of([(0, 0, 1, ENDED), (0, 1, 9, ENDED)], count=np.array([5.0, 2.0]))
    assert [solve(empirical_model(log, 0.5, min_count=n)).values[0] for n in (2, 3, 6)] == pytest.approx([9, 1, 0])


def test_episodes_give_the_start():
    log = log_of([(0, 0, 0, 1), (1, 0, 0, ENDED)] * 3 + [(1, 0, 0, ENDED)], episode_offsets=np.array([0, 2, 4, 6, 7]))
    assert empirical_model(log, 1).p0.tolist() == [0.75, 0.25]


def test_many_equal_steps_lose_no_digits():
    mdp = empirical_model(log_of([(0, 0, 0.1, 0), (0, 0, 0.1, 0), (0, 0, 0.1, 1)] * 30_000), 0.5)
    assert (mdp.reward[0], mdp.transitions[0, 0]) == (0.1, 2 / 3)


def test_a_log_without_outcomes_is_refused():
    with pytest.raises(InputError, match="known outcome"):
        empirical_model(log_of([(0, 0, 1, UNRECORDED)]), 0.5)
