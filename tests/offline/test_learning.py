from dataclasses import replace

import numpy as np
import pytest

import lpsolve
from benchmarks.learning_scenarios import Scenario, aggregated, corridor, equal_arms, model, signed
from lpsolve import examples, learn, sample
from lpsolve.offline import learning
from lpsolve.offline.study import make_setting, make_study
from lpsolve.types import ENDED


@pytest.fixture(scope="module")
def garnet():
    return examples.garnet(6, 3, discount=0.9, seed=3)


@pytest.mark.parametrize(
    ("discount", "size"), [(0.99, {"steps": 100_000}), (0.9, {"episodes": 600}), (0.0, {"steps": 5000})]
)
def test_a_well_covered_model_gives_a_near_optimal_policy_and_a_tight_bound(garnet, discount, size):
    scenario = Scenario(garnet.replace(discount=discount), size)
    run, best = scenario.trial(0), lpsolve.solve(scenario.mdp, "vi").expected_return
    assert run.true_return >= 0.995 * best
    assert 0.95 * best <= run.result.lower_bound <= run.true_return
    assert run.result.estimate == pytest.approx(run.true_return, rel=0.02)
    assert run.result.verdict == "better than the logger"
    logger = scenario.true_return([None] * 6)
    assert run.result.logged_return == pytest.approx(logger, rel=0.03)
    assert logger <= run.result.logger_bound


def test_a_distant_reward_is_found():
    river = examples.river_swim(60, discount=0.999)
    result = learn(sample(river, steps=40_000), 0.999, start=0)
    assert lpsolve.evaluate(river, result).suboptimality < 1e-6


def test_luck_is_not_called_better():
    result = learn(sample(equal_arms(), episodes=5000), 1)
    assert result.verdict == "not shown to be better"
    assert 0.4 < result.lower_bound < 0.5


@pytest.mark.parametrize(
    ("name", "discount", "in_sample"),
    [("cut_episode", 0.8, 10), ("no_next_state", 0.5, 5.5), ("gapped_ids", 0.5, None)],
)
def test_tiny_logs_are_too_little_data(cases, name, discount, in_sample):
    result = learn(cases / f"{name}.csv", discount)
    assert (result.verdict, result.lower_bound) == ("too little data", pytest.approx(0, abs=0.5))
    assert in_sample is None or result.in_sample_return == pytest.approx(in_sample)


@pytest.mark.parametrize("size", [{"steps": 3000}, {"episodes": 100}, {"episodes": 1, "horizon": 3000}])
def test_the_policy_ignores_the_held_out_part(garnet, size):
    log = sample(garnet, **size)
    held = make_study(make_setting(log, 0.9, 0.95, None, False, None, 0), learning.FIT_SHARE).split.held_rows
    reward = log.reward.copy()
    reward[held] = 1 - reward[held]
    honest, altered = learn(log, 0.9), learn(replace(log, reward=reward), 0.9)
    assert altered.policy.tolist() == honest.policy.tolist()
    assert altered.estimate < honest.estimate - 1


def test_the_seed_decides_everything(garnet):
    log = sample(garnet, steps=2000)
    assert learn(log, 0.9, seed=4).to_dict() == learn(log, 0.9, seed=4).to_dict()
    assert learn(log, 0.9, seed=4).lower_bound != learn(log, 0.9, seed=5).lower_bound


def test_more_confidence_lowers_the_bound(garnet):
    log = sample(garnet, steps=5000)
    bounds = [learn(log, 0.9, confidence=confidence).lower_bound for confidence in (0.5, 0.95, 0.9999)]
    assert bounds[0] > bounds[1] > bounds[2] > 0


def test_costs_mirror_rewards(garnet):
    log = sample(signed(garnet), steps=5000)
    rewards, costs = learn(log, 0.9), learn(replace(log, reward=-log.reward), 0.9, minimize=True)
    assert costs.policy.tolist() == rewards.policy.tolist()
    assert (costs.verdict, costs.improvement_bound) == (rewards.verdict, pytest.approx(rewards.improvement_bound))
    for name in ("lower_bound", "estimate", "in_sample_return", "logged_return", "logger_bound", "floor"):
        assert getattr(costs, name) == pytest.approx(-getattr(rewards, name))


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_the_unit_of_reward_does_not_matter(garnet, scale):
    log = sample(signed(garnet), steps=3000)
    plain, scaled = learn(log, 0.9), learn(replace(log, reward=scale * log.reward), 0.9)
    assert (scaled.lower_bound / scale, scaled.verdict) == (pytest.approx(plain.lower_bound), plain.verdict)


def test_counts_stand_behind_each_action_and_min_count_is_kept():
    arms = model([(0, 0, ENDED, 1, 0.5), (0, 1, ENDED, 1, 1)], 1.0, data=np.array([0.9, 0.1]))
    log = sample(arms, episodes=3000)
    free, careful, barred = (learn(log, 1, min_count=least) for least in (None, 500, 5000))
    assert (free.policy[0], free.counts[0]) == (1, np.sum(log.action == 1))
    assert (careful.policy[0], careful.counts[0]) == (None, 3000)
    assert barred.policy[0] is None
    assert free.logged_return == pytest.approx(log.reward.mean())


def test_a_rare_state_follows_the_logger_at_no_cost_to_the_bound():
    """Every episode passes through a state of its own, which no other episode shows."""
    size = 400
    log = lpsolve.Log(
        states=range(size + 1), actions=range(1), state=np.ravel([(0, 1 + e) for e in range(size)]),
        action=np.zeros(2 * size, int), reward=np.tile([0.0, 1.0], size), terminal=np.zeros(size + 1, bool),
        next_state=np.ravel([(1 + e, ENDED) for e in range(size)]), episode_offsets=np.arange(0, 2 * size + 1, 2),
    )  # fmt: skip
    assert 0.9 < learn(log, 1).lower_bound < 1


def test_more_data_is_asked_for_where_the_policy_runs_out_of_it():
    rows = [(0, 0, 1, 0.5, 1), (0, 0, 2, 0.5, 1), (1, 0, 0, 1, 1), (2, 0, 0, 1, 1)]
    result = learn(sample(model(rows, 0.9, data=np.array([1.0, 1.0, 0.0])), steps=2000), 0.9)
    assert (result.needs[0].state, result.needs[0].count) == (2, 0)


def test_a_stated_start_is_the_one_that_is_bounded():
    log = sample(model([(0, 0, ENDED, 1, 0), (1, 0, ENDED, 1, 1)], 1.0), steps=2000)
    bounds = [learn(log, 1, start=start).lower_bound for start in (0, None, 1)]
    assert bounds == [0, pytest.approx(0.45, abs=0.05), pytest.approx(0.99, abs=0.01)]


def test_vast_counts_are_thinned_and_weights_are_refused(garnet, monkeypatch):
    monkeypatch.setattr("lpsolve.offline.split.MOST_EXPANDED_ROWS", 20_000)
    log = aggregated(sample(garnet, steps=20_000))
    result = learn(replace(log, count=log.count * 1e9), 0.9)
    assert 0.95 * result.in_sample_return < result.lower_bound < result.in_sample_return
    with pytest.raises(lpsolve.InputError, match="whole counts"):
        learn(replace(log, count=log.count / 7), 0.9)


def test_discount_1_with_losses_needs_a_floor():
    with pytest.raises(lpsolve.InputError, match="--floor"):
        learn(sample(corridor(), episodes=20), 1)


def test_discount_1_needs_episodes_that_end(cases):
    with pytest.raises(lpsolve.NoSolutionError, match="lower the discount"):
        learn(cases / "cut_episode.csv", 1)


def test_a_floor_that_the_log_contradicts_is_lowered(caplog):
    run = Scenario(corridor(), {"episodes": 500}, {"floor": 0}).trial(0)
    assert run.result.floor <= run.result.lower_bound < run.true_return
    assert "worse than the floor of 0" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"confidence": 95}, {"confidence": 1}, {"seed": -1}, {"min_count": 0.5}, {"discount": 2}, {"floor": "x"}],
)
def test_bad_settings_are_refused(cases, options):
    with pytest.raises(lpsolve.InputError):
        learn(cases / "gapped_ids.csv", **{"discount": 0.5} | options)


def test_tic_tac_toe_is_learnt_from_random_play(public_data):
    result = learn(public_data / "logs" / "tictactoe.parquet", 1, floor=-1, dead_ends="terminal", start="." * 9)
    assert result.verdict == "better than the logger"
    assert 0.85 < result.lower_bound < result.in_sample_return <= 0.9733924290 + 1e-9


def test_a_grid_world_is_learnt_from_a_random_walk(public_data):
    result = learn(public_data / "logs" / "aa228_small.csv", 0.95)
    assert result.verdict == "better than the logger"
    assert 10 < result.lower_bound < result.estimate


def test_icu_sepsis_at_10_000_episodes(public_data):
    path = public_data / "arrays" / "icu_sepsis_dynamics.npz"
    mdp, clinicians = lpsolve.load(path, discount=1), np.load(path)["expert_policy"]
    results = [learn(sample(mdp, clinicians, episodes=10_000, seed=seed), 1) for seed in range(5)]
    true = [lpsolve.evaluate(mdp, result, otherwise=clinicians).expected_return for result in results]
    assert np.mean(true) >= 0.785
    assert 0.70 <= np.mean([result.lower_bound for result in results]) < np.mean(true)
