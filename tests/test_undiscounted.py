"""Discount 1, against enumeration of all deterministic policies."""

import numpy as np
import pytest
from scipy import sparse

import lpsolve
from tests import oracle
from tests.builders import as_mdp


def cyclic_model(seed):
    """Few successors and many zero rewards, so that free loops and balanced cycles are common."""
    rng = np.random.default_rng(seed)
    states, actions = rng.integers(2, 6), 2 + seed % 2
    targets = rng.integers(states + 1, size=(states, actions, 2))
    targets[..., 1] = np.where(rng.random((states, actions)) < 0.6, targets[..., 0], targets[..., 1])
    P = np.eye(states + 1)[targets].mean(axis=2)[..., :states]
    R = rng.choice([-2.0, -1.0, 0.0, 1.0], (states, actions), p=[0.15, 0.2, 0.55, 0.1])
    R += (P.sum(axis=2) == 0) * rng.integers(-2, 4, R.shape)
    weight = (rng.random(R.shape) < 0.85).astype(float)
    return oracle.Dense(
        P, R, weight, np.ones(R.shape, bool), 1.0, np.full(states, 1 / states), rng.choice([-4, 0, 0.5])
    )


@pytest.mark.parametrize("batch", range(5))
def test_random_models(batch):
    solved = refused = 0
    for seed in range(40 * batch, 40 * batch + 40):
        model = cyclic_model(seed)
        truth = oracle.best_totals(model)
        for method in ("lp", "pi", "vi"):
            if not np.isfinite(truth).all():
                with pytest.raises(lpsolve.NoSolutionError, match=r"state \d"):
                    lpsolve.solve(as_mdp(model), method)
                refused += 1
                continue
            solution = lpsolve.solve(as_mdp(model), method)
            assert np.abs(solution.values - truth).max() <= solution.certificate.value_error + 1e-14 < 1e-10
            chosen = [next(c for c in model.choices(s) if c[0] == a) for s, a in enumerate(solution.policy)]
            np.testing.assert_allclose(oracle.total_rewards(chosen), truth, atol=1e-12)
            if method == "lp":
                np.testing.assert_allclose(solution.raw.values, truth, atol=1e-5)
                np.testing.assert_allclose(lpsolve.evaluate(solution.mdp, solution).values, truth, atol=1e-12)
            solved += 1
    assert solved and refused


def test_occupancy_counts_visits():
    mdp = lpsolve.MDP.from_pairs([0, 1], [0, 0], [-1, 0], [[0.75, 0.25], [0, 1]], discount=1, start=0)
    solution = lpsolve.solve(mdp)
    assert solution.expected_return == -4
    assert solution.occupancy[0] == pytest.approx(4)
    assert solution.normalized_return is None


def test_missing_data_with_losses_needs_a_floor():
    mdp = lpsolve.MDP.from_pairs([0], [0], [-1], [[0, 1]], discount=1)
    with pytest.raises(lpsolve.InputError, match="--floor"):
        lpsolve.solve(mdp)
    assert list(lpsolve.solve(mdp.replace(floor=-7)).values) == [-8, -7]


def test_the_qp_needs_a_discount():
    with pytest.raises(lpsolve.InputError, match="discount below 1"):
        lpsolve.solve(lpsolve.MDP.from_pairs([0], [0], [1], [[0, 1]], discount=1, terminal=[1]), "qp")


def test_long_fair_walk():
    size = 3000
    state = np.arange(1, size)
    moves = sparse.diags_array([0.5, 0.5], offsets=[0, 2], shape=(size - 1, size + 1))
    mdp = lpsolve.MDP.from_pairs(state, 0 * state, 0.5 * (state == size - 1), moves, 1, terminal=[0, size])
    solution = lpsolve.solve(mdp, "pi")
    assert np.abs(solution.values[1:-1] - state / size).max() <= solution.certificate.value_error < 1e-7


def test_a_lake_on_which_a_policy_can_dawdle_for_ages():
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    mdp = lpsolve.MDP.from_gymnasium("FrozenLake-v1", 1, desc=generate_random_map(30, 0.9, seed=1))
    solution, truth = lpsolve.solve(mdp), lpsolve.solve(mdp, exact=True, check=False).values.astype(float)
    assert np.abs(solution.values - truth).max() <= solution.certificate.value_error < 1e-6
    assert (truth - lpsolve.evaluate(mdp, solution).values).max() <= solution.certificate.policy_loss


def test_a_horizon_too_long_for_doubles_is_not_called_solved():
    with pytest.raises(lpsolve.NotCertifiedError):
        lpsolve.solve(lpsolve.MDP.from_pairs([0], [0], [1], [[1 - 1e-14]], 1, ending=[1e-14]))
