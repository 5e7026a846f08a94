import numpy as np
import pytest

import lpsolve
from benchmarks.learning_scenarios import Scenario, equal_arms, model
from lpsolve import examples, learn, sample
from lpsolve.offline import evaluate_log
from lpsolve.types import ENDED

GARNET = examples.garnet(6, 3, discount=0.9, seed=3)


@pytest.fixture(scope="module")
def log():
    return sample(GARNET, steps=20_000)


def test_a_poor_policy_gets_a_tight_bound_of_its_own(log):
    policy = [0, 1, 2, None, 1, 0]
    result, true = evaluate_log(log, policy, 0.9), Scenario(GARNET, {}).true_return(policy)
    assert 0.88 * true < result.lower_bound < true
    assert (result.estimate, result.expected_return) == (pytest.approx(true, rel=0.03),) * 2
    assert result.policy.tolist() == policy
    assert result.suboptimality > 0.5


def test_a_mixed_policy_is_replayed_with_its_own_probabilities(log):
    policy = np.tile([0.7, 0.3, 0.0], (6, 1))
    result, true = evaluate_log(log, policy, 0.9), lpsolve.evaluate(GARNET, policy).expected_return
    assert 0.88 * true < result.lower_bound < true
    assert result.to_dict()["policy"][0] == {0: 0.7, 1: 0.3}
    with pytest.raises(lpsolve.InputError, match="mixes actions"):
        evaluate_log(log, policy, 0.9, fitted=True)


def test_the_learnt_policy_gets_the_learnt_guarantee(log):
    learnt = learn(log, 0.9, seed=2)
    assert evaluate_log(log, learnt, 0.9, seed=2).to_dict().items() >= learnt.to_dict().items()


def test_a_policy_fitted_on_the_whole_log_is_not_flattered():
    arms, failures = equal_arms(300), {None: 0, False: 0}
    for seed in range(12):
        log = sample(arms, episodes=30_000, seed=seed)
        luckiest = [int(np.argmax(np.bincount(log.action, log.reward) / np.bincount(log.action)))]
        for fitted in failures:
            failures[fitted] += evaluate_log(log, luckiest, 1, confidence=0.5, fitted=fitted).lower_bound > 0.5
    assert failures[None] <= 12 // 2 < failures[False]


def test_a_widened_bound_comes_with_the_one_for_a_policy_from_elsewhere():
    log = sample(examples.garnet(60, discount=0.9), steps=10_000)
    policy = lpsolve.solve(lpsolve.load(log, discount=0.9), "vi")
    widened, trusting = (evaluate_log(log, policy, 0.9, fitted=fitted) for fitted in (None, False))
    assert widened.lower_bound < widened.bound_if_not_fitted == trusting.lower_bound
    assert trusting.bound_if_not_fitted is None


def test_what_the_log_never_shows_is_worth_the_floor():
    log = sample(model([(0, 0, ENDED, 1, 1)], 1.0), episodes=2000)
    result = evaluate_log(log, {0: {0: 0.5, "new": 0.5}, "elsewhere": 0}, 1, floor=-2)
    assert result.estimate == pytest.approx(-0.5)
    assert -0.9 < result.lower_bound < -0.5
    with pytest.raises(lpsolve.InputError, match="none of the policy's states"):
        evaluate_log(log, {"elsewhere": 0}, 1)


def test_a_policy_may_use_the_column_names_of_its_log(tmp_path):
    places = [f"{age},{region}" for age in (20, 60) for region in "NS"]
    rows = [f"{place},{offer},{int(offer == 'call')},1" for place in places for offer in ("call", "mail")]
    (tmp_path / "log.csv").write_text("\n".join(["Age,Region,Offer,reward,done", *rows * 40]))
    (tmp_path / "rule.csv").write_text("Region,Age,Offer\nN,20,call\nS,20,call\nN,60,call\nS,60,mail\n")
    result = lpsolve.evaluate(
        tmp_path / "log.csv", tmp_path / "rule.csv", discount=1, columns="state=Age+Region,action=Offer"
    )
    assert dict(zip(result.states, result.policy, strict=True))["60|S"] == "mail"
    assert result.in_sample_return == pytest.approx(0.75)
