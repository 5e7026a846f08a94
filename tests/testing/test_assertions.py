import numpy as np
import pytest

import lpsolve
from lpsolve.testing import assert_near_optimal, assert_saddle_point, assert_values_close, known_problems

PROBLEMS = {problem.name: problem for problem in known_problems()}
TIE, GRID = PROBLEMS["tie"].mdp, PROBLEMS["small_grid"].mdp


@pytest.mark.parametrize("choice", ["direct", "detour", {"direct": 0.25, "detour": 0.75}])
def test_every_way_of_breaking_a_tie_passes(choice):
    evaluation = lpsolve.evaluate(TIE, {"fork": choice})
    assert_near_optimal(TIE, {"fork": choice}, atol=1e-12)
    assert_values_close(TIE, evaluation.values, atol=1e-12)
    assert_saddle_point(TIE, evaluation.values, evaluation.f, atol=1e-12)


def test_a_wrong_policy_names_the_state_and_the_loss():
    policy = dict(zip(GRID.states, PROBLEMS["small_grid"].policy, strict=True)) | {"C2": "down"}
    with pytest.raises(AssertionError, match=r"worst states:\n  state 'C2': takes 'down' and loses 1; 'up' is optimal"):
        assert_near_optimal(GRID, policy, atol=1e-3)
    assert_near_optimal(GRID, policy, atol=1.001)
    with pytest.raises(AssertionError, match="duality gap"):
        wrong = lpsolve.evaluate(GRID, policy | {"A3": "right"})
        assert_saddle_point(GRID, PROBLEMS["small_grid"].values, wrong.f)


@pytest.mark.parametrize("wrong", [0.39, 0.41, np.nan, np.inf])
def test_wrong_values_name_the_state(wrong):
    with pytest.raises(AssertionError, match="state 'inn': is"):
        assert_values_close(TIE, {"fork": 0.3, "inn": wrong}, atol=1e-3)
    with pytest.raises(AssertionError, match=r"state '(inn|fork)'"):
        assert_saddle_point(TIE, {"fork": 0.3, "inn": wrong}, lpsolve.solve(TIE, "pi").f, atol=1e-3)


def test_v_is_free_only_where_the_lagrangian_leaves_it_free():
    mdp = PROBLEMS["fragmented_data"].mdp
    solution = lpsolve.solve(mdp, "pi")

    def raised(state):
        return solution.values + (np.array(mdp.states) == state)

    assert_saddle_point(mdp, raised("hut"), solution.f)
    with pytest.raises(AssertionError, match="state 'camp'"):
        assert_saddle_point(mdp, raised("camp"), solution.f)
    with pytest.raises(AssertionError, match="state 'hut'"):
        assert_saddle_point(mdp, raised("hut"), solution.f_regularized, regularized=True)


@pytest.mark.parametrize("name", ["censored_actions", "negative_rewards", "shifted_start"])
def test_each_lagrangian_takes_only_its_own_f(name):
    mdp = PROBLEMS[name].mdp
    solution = lpsolve.solve(mdp, "qp")
    assert_saddle_point(mdp, solution.values, solution.f_regularized, regularized=True)
    assert_saddle_point(mdp, solution.raw.values, solution.raw.f, atol=1e-2, regularized=True)
    for f, regularized in ((solution.f, True), (solution.f_regularized, False)):
        with pytest.raises(AssertionError, match="duality gap"):
            assert_saddle_point(mdp, solution.values, f, regularized=regularized)
