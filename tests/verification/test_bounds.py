from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import lpsolve
from lpsolve import MDP, certify, report
from tests import oracle
from tests.builders import as_mdp


def model_and_mdp(seed, **options):
    model = oracle.random_model(seed, low=-(seed % 2), ending=0.2 * (seed % 3), **options)
    return model, as_mdp(model)


@pytest.mark.parametrize("discount", [0.0, 0.875, 1 - 2**-20])
@pytest.mark.parametrize("seed", range(6))
def test_bounds_hold_and_are_tight(seed, discount):
    model, mdp = model_and_mdp(seed, discount=discount, scale=10.0 ** (3 * seed - 9))
    rng, (best, _) = np.random.default_rng(seed), oracle.exact_optimum(model)
    scale = float(max(*map(abs, best), abs(model.worst)))
    values = np.array(best, float) + rng.normal(size=len(best)) * scale * [0, 1e-3][seed // 3]
    policy = [rng.choice([choice[0] for choice in model.choices(s)]) for s in range(len(best))]
    error = max(abs(Fraction(given) - true) for given, true in zip(values, best, strict=True))
    loss = max(true - own for true, own in zip(best, oracle.exact_policy_values(model, policy), strict=True))
    result, slack = certify(mdp, values=values, policy=policy), 1e-13 * scale / (1 - discount)
    assert error <= result.value_error <= error + slack
    assert loss <= result.policy_loss <= loss + slack
    assert result.duality_gap is None


@pytest.mark.parametrize("seed", range(8))
def test_the_gap_of_a_feasible_f_is_the_ordinary_one(seed):
    model, mdp = model_and_mdp(seed)
    g, floor, pairs = model.discount, float(model.worst), model.pairs
    mixed = model.available / np.maximum(model.available.sum(axis=1, keepdims=True), 1)
    f = lpsolve.evaluate(mdp, mixed).f * [1.0, 0.5][seed // 4]
    shifted = model.R[pairs] - floor * (1 - g * model.P[pairs].sum(axis=1))
    best = np.array(oracle.exact_optimum(model)[0], float)
    gap = (1 - g) * model.start @ (best - floor) - shifted @ (f * model.weight[pairs] / model.weight.sum())
    assert 0.01 < gap <= certify(mdp, f=f).duality_gap <= gap + 1e-10


@pytest.mark.parametrize("discount", [0.0, 0.9, 0.9999, 1.0])
@pytest.mark.parametrize("minimize", [False, True])
def test_the_solvers_answer_passes_and_flow_from_nowhere_does_not(discount, minimize):
    model = oracle.random_model(2, discount=discount, low=-1, ending=1.0)
    mdp = as_mdp(replace(model, floor=3.0 if minimize else -3.0), minimize=minimize)
    solution = lpsolve.solve(mdp, "pi")
    result = certify(mdp, solution, solution, solution)
    assert result.passed
    assert max(result.value_error, result.policy_loss, result.duality_gap) < 1e-8
    assert result.worst_states == []
    for wrong in (1.01 * solution.f, solution.f - 0.01, np.nan * solution.f):
        assert not certify(mdp, f=wrong).passed


def test_the_worst_states_come_first():
    _, mdp = model_and_mdp(0)
    values = lpsolve.solve(mdp, "pi").values + np.array([0, 0.1, 0, -0.3, 0.2, 0])
    result = certify(mdp, values=values, tol=0.25)
    assert (result.worst_states, result.passed, result.policy_loss) == ([3, 4, 1], False, None)
    assert [row[0] for row in report.describe(result).tables[0].rows] == [3, 4, 1]
    assert certify(mdp, values=values, tol=0.31).passed


@pytest.mark.parametrize(
    ("case", "action", "loss"), [("free_loop_good_exit", "loop", 1), ("free_loop_bad_exit", "exit", 1)]
)
def test_a_loss_at_discount_one_that_no_backup_shows(cases, case, action, loss):
    assert certify(lpsolve.load(cases / f"{case}.json"), policy={"a": action}).policy_loss == pytest.approx(loss)


def test_a_policy_that_loses_for_ever(cases):
    result = certify(lpsolve.load(cases / "costly_loop.json"), policy={"a": "loop"})
    assert (result.policy_loss, result.worst_states) == (np.inf, ["a"])
    assert result.to_dict()["policy_loss"] is None
    assert "for ever" in result.to_dict()["misses"][0]


@pytest.mark.parametrize("case", ["tiny_rewards", "huge_rewards"])
def test_the_default_tolerance_has_no_units(cases, case):
    mdp = lpsolve.load(cases / f"{case}.json")
    values = lpsolve.solve(mdp, "pi").values
    assert certify(mdp, values).passed
    assert not certify(mdp, values * 1.00001).passed


def test_a_tolerance_below_rounding_is_not_blamed_on_the_answer(cases):
    assert "raise the tolerance" in certify(lpsolve.load(cases / "slow_loop.json"), [10_000], tol=1e-20).misses()[0]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "nothing to certify"),
        ({"values": [1.0]}, "Give 2 numbers"),
        ({"values": {0: 1.0}}, "no value for 1"),
        ({"values": {0: 1.0, 1: 1.0, "x": 0}}, "state 'x'"),
        ({"f": [1.0]}, "Give 2 numbers"),
        ({"values": [1, 1], "tol": -1}, "not negative"),
    ],
)
def test_a_malformed_answer_is_refused(answer, message):
    with pytest.raises(lpsolve.InputError, match=message):
        certify(MDP.from_pairs([0, 1], [0, 0], [1, 1], np.eye(2), 0.5), **answer)


def test_bounds_hold_and_are_tight_at_discount_one():
    endless = 0
    for seed in range(40):
        model = oracle.random_model(seed, states=4, actions=2, discount=1.0, ending=0.4)
        rng = np.random.default_rng(seed)
        model = replace(model, R=rng.choice([-2.0, -1.0, 0.0, 0.0], model.R.shape), floor=-5.0)
        if not np.isfinite(best := oracle.best_totals(model)).all():
            continue
        chosen = [options[rng.integers(len(options))] for options in map(model.choices, range(4))]
        loss = (best - oracle.total_rewards(chosen)).max()
        result = certify(as_mdp(model), best + 0.5, [action for action, _, _ in chosen])
        assert [result.value_error, result.policy_loss] == pytest.approx([0.5, loss], abs=1e-8)
        endless += np.isinf(loss)
    assert endless
