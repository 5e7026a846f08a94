"""Every method against rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

import lpsolve
from tests import oracle
from tests.builders import as_mdp

METHODS = ["lp", "qp", "pi"]


def assert_exact(model, method):
    truth, actions = oracle.exact_optimum(model)
    solution = lpsolve.solve(as_mdp(model), method, check=False)
    error = max(abs(Fraction(value) - exact) for value, exact in zip(solution.values, truth, strict=True))
    scale = max(map(abs, truth)) / (1 - model.discount)
    assert error <= 1e-14 * scale
    assert error <= solution.certificate.value_error <= 1e-13 * scale
    assert list(solution.policy) == actions
    attained = oracle.exact_policy_values(model, solution.policy)
    assert max(best - own for best, own in zip(truth, attained, strict=True)) <= solution.certificate.policy_loss


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("discount", [0, 0.5, 0.99, 0.9999, 0.999999])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_discounts_and_scales(method, discount, scale):
    for seed in range(4):
        low, ending = [0, -1][seed % 2], [0, 0.3][seed // 2]
        assert_exact(
            oracle.random_model(seed, 9, discount=discount, scale=scale, low=low, ending=ending, spread=12), method
        )


@pytest.mark.parametrize("seed", range(8))
def test_value_iteration(seed):
    assert_exact(oracle.random_model(seed, discount=0.95, low=-(seed % 2), ending=seed % 3 / 4), "vi")


@pytest.mark.parametrize("method", [*METHODS, "vi"])
@pytest.mark.parametrize("floor", [-30.0, -1.0, 0.0, 2.5])
def test_stated_floor(method, floor):
    for seed in range(3):
        model = oracle.random_model(seed, low=-1, ending=0.2)
        model.floor = floor
        assert_exact(model, method)


@pytest.mark.parametrize("method", [*METHODS, "vi"])
def test_action_gaps_of_a_billionth(method):
    model = oracle.random_model(3, 10, coverage=1)
    model.P[:, 1:] = model.P[:, :1]
    model.R[:, 1:] = model.R[:, :1] + np.random.default_rng(0).choice([-1e-9, 1e-9], (10, 1)) * [1, 2]
    assert_exact(model, method)


@pytest.mark.parametrize("method", [*METHODS, "vi"])
def test_long_chain_keeps_its_tiny_values(method):
    size, discount = 450, 0.9
    state, action = np.divmod(np.arange(2 * size), 2)
    moves = np.eye(size)[np.clip(state + 2 * action - 1, 0, size - 1)]
    solution = lpsolve.solve(lpsolve.MDP.from_pairs(state, action, np.eye(2 * size)[-1], moves, discount), method)
    assert solution.policy.all()
    np.testing.assert_allclose(solution.values, 10 * discount ** np.arange(size)[::-1], rtol=1e-12)


@pytest.mark.parametrize("method", [*METHODS, "vi"])
def test_a_huge_penalty_does_not_loosen_the_certificate(method):
    model = oracle.random_model(5, coverage=1)
    model.available[:] = True
    model.weight[:] = 1
    model.R[:, 1] = -1e12
    assert_exact(model, method)
