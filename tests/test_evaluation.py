import numpy as np
import pytest

import lpsolve
from lpsolve import examples


@pytest.fixture
def leave_or_stay(cases):
    return lpsolve.load(cases / "leave_or_stay.json")


def test_every_form_of_a_policy_agrees(leave_or_stay):
    # Half stay, half go: v = (0.05 + 0.9 v) / 2 + 1 / 2.
    mixed = {"stay": 0.5, "go": 0.5}
    for policy in ([mixed, None], {"home": mixed}, np.array([[0.5, 0.5], [0, 0]]), [[0.5, 0.5], [1, 0]]):
        evaluation = lpsolve.evaluate(leave_or_stay, policy)
        assert evaluation.expected_return == pytest.approx(0.525 / 0.55)
        assert evaluation.suboptimality == pytest.approx(1 - 0.525 / 0.55)
        assert evaluation.chance_of_leaving == 1
        assert evaluation.discounted_chance_of_leaving == pytest.approx(0.45 / 0.55)
        assert [(place.state, place.action) for place in evaluation.exits()] == [("unknown", None)]
        assert evaluation.true_return is None


def test_otherwise_fills_the_gaps(leave_or_stay):
    evaluation = lpsolve.evaluate(leave_or_stay, [None, None], otherwise={"home": "stay"})
    assert (evaluation.expected_return, evaluation.chance_of_leaving) == (pytest.approx(0.5), 0)


def test_chance_of_leaving_beside_a_safe_loop_and_an_ending():
    moves = [[0.4, 0.1, 0.2], [0, 1, 0], [0, 0, 1]]
    mdp = lpsolve.MDP.from_pairs([0, 1, 2], [0] * 3, [1] * 3, moves, 0.5, 0, [1, 1, 0], ending=[0.3, 0, 0])
    assert lpsolve.evaluate(mdp, [0, 0, 0]).chance_of_leaving == pytest.approx(0.2 / 0.6)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (["go"], "shape"),
        (["fly", None], "'fly' in state 'home'"),
        ({"away": "go"}, "state 'away'"),
        ([None, None], "no action for 'home'"),
        ([{"stay": 0.5, "go": 0.4}, None], "sum to 0.9"),
        ([{"stay": 1.5, "go": -0.5}, None], "-0.5"),
        (np.array([[np.nan, 1], [0, 0]]), "nan"),
        ([[1], [0, 1]], "labels"),
        (3, "int"),
    ],
)
def test_bad_policies(leave_or_stay, policy, message):
    with pytest.raises(lpsolve.InputError, match=message):
        lpsolve.evaluate(leave_or_stay, policy)


def test_an_unavailable_action_is_refused(cases):
    with pytest.raises(lpsolve.InputError, match="unavailable"):
        lpsolve.evaluate(cases / "only_action_costs.json", ["rest", "rest"])


def test_a_policy_that_loses_for_ever(cases):
    with pytest.raises(lpsolve.NoSolutionError, match="under this policy, state 'a'"):
        lpsolve.evaluate(cases / "costly_loop.json", {"a": "loop"})


def test_a_large_mixed_policy():
    mdp = examples.garnet(40_000, 3, 4, discount=0.9, coverage=0.9)
    values = lpsolve.evaluate(mdp, np.full((40_000, 3), 1 / 3)).values
    q = (mdp.reward + 0.9 * mdp.transitions @ values) * mdp.has_data
    assert np.abs(q.reshape(-1, 3).mean(axis=1) - values).max() < 1e-13


@pytest.mark.parametrize("discount", [0.9, 1])
def test_a_mixture_whose_rewards_cancel(discount):
    mdp = lpsolve.MDP.from_pairs([0, 0], [0, 1], [1, -1], [[0, 1], [0, 1]], discount, terminal=[1])
    assert lpsolve.evaluate(mdp, [[0.5, 0.5], [0, 0]]).expected_return == 0
