"""The bound's coverage, and each link of its proof."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, stats

from benchmarks.learning_scenarios import (
    Scenario,
    corridor,
    lingering,
    scenarios,
    signed,
    still_running,
    without_last_states,
)
from lpsolve import examples, learn, sample
from lpsolve.log import UNRECORDED
from lpsolve.offline import betting, replay
from lpsolve.offline.forecast import make_plan
from lpsolve.offline.split import split_log, without_false_episodes
from lpsolve.offline.study import make_setting, make_study

GARNET = signed(examples.garnet(5, 2, discount=0.8, seed=1))


def test_the_bound_fails_no_more_often_than_stated():
    risk, logs = 0.2, 10
    runs = {name: [case.trial(seed, 1 - risk) for seed in range(logs)] for name, case in scenarios().items()}
    failures = {name: sum(run.bound_failed or run.false_verdict for run in runs[name]) for name in runs}
    assert max(failures.values()) <= stats.binom.isf(0.01, logs, risk), failures
    assert sum(failures.values()) <= risk * logs * len(runs)
    assert all(np.mean([run.result.lower_bound != run.result.floor for run in some]) > 0.5 for some in runs.values())


def test_betting_holds_even_when_the_sample_stops_at_its_luckiest():
    rng, bounds = np.random.default_rng(0), []
    for _ in range(200):
        returns = (rng.random(200) < 0.3).astype(float)
        luckiest = np.argmax((returns - 0.3).cumsum() / np.sqrt(np.arange(1, 201))) + 1
        bounds.append(betting.lower_bound(returns[:luckiest], 0.15, -np.log(0.2)))
    assert 0 < np.mean(np.array(bounds) > 0.3) <= 0.2


def test_betting_on_constant_returns_allows_for_an_unseen_zero():
    assert 0.95 < betting.lower_bound(np.ones(100), 1.0, -np.log(0.05)) <= 0.05 ** (1 / 100)


def replayed(scenario, table, credit, hand):
    """Returns in the user's units, from a replay whose credit and hands are forced."""
    mdp, options = scenario.mdp, scenario.options
    study = make_study(make_setting(scenario.draw(0), mdp.discount, 0.95, options.get("floor"), False, None, 0), 0.2)
    problem = study.problem
    policy = problem.tally.as_policy(sparse.csr_array(table))
    plan = make_plan(problem, policy, problem.outlook(policy))
    # Wrong predicted values may cost variance, but must not bias the returns.
    outlook = replace(plan.outlook, values=plan.outlook.values + np.cos(np.arange(mdp.n_states + 1)))
    hands = np.where(np.isinf(problem.tally.root[policy.indices]), 1, hand)
    plan = replace(plan, outlook=outlook, episodes=len(study.starts) // (20 * hand), credit=credit, hands=hands)
    firsts = study.split.held_firsts
    returns = replay.replay(problem, policy, plan, study.held, study.starts, firsts, np.random.default_rng(0))
    assert returns.min() >= 0
    return returns + problem.floor - credit


@pytest.mark.parametrize(("credit", "hand"), [(0.0, 1), (0.3, 1), (0.3, 3), (20.0, 3)])
def test_replayed_returns_are_unbiased_while_no_cap_is_met(credit, hand):
    scenario, policy = Scenario(GARNET, {"steps": 100_000}), [0, 1, None, 1, None]
    table = np.array([np.zeros(2) if action is None else np.eye(2)[action] for action in policy])
    returns = replayed(scenario, table, credit, hand)[: 150 if credit < 1 else None]
    assert abs(returns.mean() - scenario.true_return(policy)) < 3.5 * stats.sem(returns) < 0.3


def test_following_logged_episodes_is_unbiased_and_breaking_off_only_lowers_the_mean():
    scenario, policy = Scenario(corridor(), {"episodes": 20_000}, {"floor": -40}), [1, None, None, 0, None]
    table = np.array([np.zeros(2) if action is None else np.eye(2)[action] for action in policy])
    ample, scant = (replayed(scenario, table, credit, 1) for credit in (200.0, 8.0))
    assert abs(ample.mean() - scenario.true_return(policy)) < 3.5 * stats.sem(ample) < 0.5
    assert scant.mean() < scenario.true_return(policy) - 1


def test_the_compiled_replay_is_the_same(monkeypatch):
    log = sample(GARNET, steps=3000)
    interpreted = learn(log, 0.8).to_dict()
    monkeypatch.setattr(replay, "COMPILE_FROM", 0)
    assert learn(log, 0.8).to_dict() == interpreted


def unit(log):
    return split_log(log, 0.8, 0.5, np.random.default_rng(0), False).unit


def test_only_a_trajectory_keeps_its_order():
    sticky = examples.river_swim(3)
    trajectory = replace(sample(sticky, episodes=1, horizon=2000), episode_offsets=None)
    assert unit(trajectory) == "time"
    samples = sample(sticky, steps=2000)
    for keys in (["state"], ["reward"], ["next_state"], ["next_state", "state", "action"]):
        order = np.lexsort([getattr(samples, key) for key in keys])
        columns = {name: getattr(samples, name)[order] for name in ("state", "action", "reward", "next_state")}
        assert unit(replace(samples, **columns)) == "rows"


def test_episodes_whose_rows_are_out_of_order_are_ignored():
    log = sample(GARNET, episodes=50)
    assert without_false_episodes(log) is log
    assert without_false_episodes(replace(log, state=np.sort(log.state))).episode_offsets is None


@pytest.mark.parametrize(("horizon", "keep"), [(2, without_last_states), (50, still_running)])
def test_cut_off_steps_do_not_tilt_the_chance_of_ending(horizon, keep):
    log = keep(sample(lingering(), episodes=30_000, horizon=horizon))
    split = split_log(log, 0.7, 0.5, np.random.default_rng(0), False)
    assert log.reward[log.next_state != UNRECORDED].mean() > 0.25
    for rows in (split.fit_rows, split.held_rows):
        assert not np.any(log.next_state[rows] == UNRECORDED)
        assert log.reward[rows].mean() == pytest.approx(0.2, abs=0.01)


def test_customers_who_are_still_active_do_not_count_as_lost():
    trial = scenarios()["episodes still running"].trial(0)
    assert trial.true_return == pytest.approx(0.664 / 0.19)
    assert trial.result.verdict == "better than the logger"
    assert 0.75 * trial.true_return < trial.result.lower_bound < trial.true_return
