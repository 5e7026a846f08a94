import cvxpy as cp
import numpy as np
import pytest

from lpsolve import MDP, InputError, NotCertifiedError, evaluate, program
from tests.constrained.reference import random_case


def bandit(sign=1):
    return MDP.from_pairs([0, 0], [0, 1], [sign, 2 * sign], [[1], [1]], 0.9, minimize=sign < 0)


def test_a_users_constraint_and_its_dual_agree_with_highs():
    case = random_case(1, coverage=1, states=15, scale=100.0)
    limits, mdp = case.binding_limits(["fuel"], 1), case.mdp()
    optimum, prices = case.solve(limits)
    lp = program(mdp)
    fuel = lp.total("fuel") <= limits["fuel"]
    assert lp.solve(fuel).expected_return == pytest.approx(optimum, rel=1e-6)
    assert fuel.dual_value == pytest.approx(prices["fuel"], rel=1e-4)
    assert evaluate(mdp, lp.policy).occupancy == pytest.approx(lp.x.value)


@pytest.mark.parametrize("sign", [1, -1])
def test_regularisers_have_their_closed_forms(sign):
    lp = program(bandit(sign))
    lp.solve(penalty=5 * lp.mu @ cp.square(lp.f - 1))  # 10 p - 5 (2p - 1)^2
    assert lp.policy[0] == pytest.approx({0: 0.25, 1: 0.75}, abs=1e-5)
    lp.solve(penalty=-10 * cp.sum(cp.entr(lp.x)))
    assert lp.policy[0][1] == pytest.approx(1 / (1 + np.exp(-1)), abs=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_parts_make_a_problem(sign):
    lp = program(bandit(sign))
    assert cp.Problem(lp.objective, [*lp.constraints, lp.limit("f", 1.5)]).solve(cp.CLARABEL) == pytest.approx(
        17.5 * sign
    )
    assert lp.evaluate().expected_return == pytest.approx(17.5 * sign)


def test_failures_are_errors():
    lp = program(bandit())
    with pytest.raises(InputError, match="no solution yet"):
        lp.evaluate()
    with pytest.raises(InputError, match="convex"):
        lp.solve(penalty=-cp.sum_squares(lp.x))
    with pytest.raises(NotCertifiedError, match="infeasible"):
        lp.solve(lp.total("f") <= 0.5)
