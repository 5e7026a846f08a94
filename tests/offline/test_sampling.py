import numpy as np
import pytest
from scipy import stats

import lpsolve
from benchmarks.learning_scenarios import corridor, model
from lpsolve import examples, sample
from lpsolve.types import ENDED


def test_independent_samples_follow_the_data_distribution_and_the_transitions():
    mdp = examples.garnet(4, 3, seed=1)
    mdp = mdp.replace(data=np.arange(12.0))
    log = sample(mdp, steps=50_000)
    pair, expected = mdp.find_pairs(log.state, log.action), (mdp.mu[:, None] * mdp.transitions.toarray()).ravel()
    seen = np.bincount(4 * pair + log.next_state, minlength=48)
    assert log.episode_offsets is None
    assert not seen[expected == 0].any()
    assert stats.chisquare(seen[expected > 0], 50_000 * expected[expected > 0]).pvalue > 1e-3
    assert np.array_equal(log.reward, mdp.reward[pair])


def test_episodes_follow_the_policy_from_the_start_to_the_end():
    log = sample(corridor(), [0] * 5, episodes=4000)
    firsts, lasts = log.episode_offsets[:-1], log.episode_offsets[1:] - 1
    assert not log.state[firsts].any() and not log.action.any()
    assert np.array_equal(np.flatnonzero(log.next_state != np.roll(log.state, -1)), lasts)
    assert (log.next_state[lasts] == ENDED).all()
    assert len(log.state) / 4000 == pytest.approx(10, abs=0.2)


def test_an_absorbing_state_ends_the_episode_only_if_it_pays_nothing():
    for reward, length in ((0, 1), (1, 7)):
        mdp = model([(0, 0, 1, 1, 5), (1, 0, 1, 1, reward)], 0.5, start=np.array([1.0, 0.0]))
        log = sample(mdp, episodes=3)
        assert (np.diff(log.episode_offsets).tolist(), log.terminal[1]) == ([length] * 3, reward == 0)


@pytest.mark.parametrize(
    "size", [{}, {"episodes": 1, "steps": 1}, {"steps": 0}, {"steps": 5, "horizon": 2}, {"episodes": 10**7}]
)
def test_bad_sizes_are_refused(size):
    with pytest.raises(lpsolve.InputError):
        sample(examples.garnet(3), **size)
