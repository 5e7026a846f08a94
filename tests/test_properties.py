"""What must hold on every model, checked with dense arrays."""

from dataclasses import replace

import numpy as np
import pytest

import lpsolve
from tests import oracle
from tests.builders import as_mdp

SEEDS = range(15)


def lagrangian(model, v, f, regularized):
    g, mu = model.discount, model.weight / model.weight.sum()
    coupling = (mu * (model.R + g * model.P @ v - v[:, None]))[model.pairs] @ f
    if not regularized:
        return (1 - g) * model.start @ v + coupling
    mu_bar = mu.sum(axis=1) + g * np.einsum("sa,sat->t", mu, model.P)
    return (1 - g) * mu.sum(axis=1) @ v + coupling + (1 - g) ** 2 / 2 * mu_bar @ v**2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("regularized", [False, True])
def test_saddle_inequalities(seed, regularized):
    model, rng = oracle.random_model(seed, coverage=0.5, ending=seed % 2 / 4), np.random.default_rng(seed)
    solution = lpsolve.solve(as_mdp(model), ["lp", "qp", "pi"][seed % 3])
    v, f = solution.values, solution.f_regularized if regularized else solution.f
    saddle = lagrangian(model, v, f, regularized)
    assert regularized or saddle == pytest.approx(solution.normalized_return, abs=1e-13)
    for size in np.repeat([1e-4, 0.1, 10], 20):
        assert lagrangian(model, v, (f + rng.normal(0, size, len(f))).clip(0), regularized) <= saddle + 1e-12
        assert lagrangian(model, (v + rng.normal(0, size, len(v))).clip(0), f, regularized) >= saddle - 1e-12


@pytest.mark.parametrize("seed", SEEDS)
def test_no_completion_is_below_the_worst_case(seed):
    model, rng = oracle.random_model(seed, low=-1, coverage=0.6), np.random.default_rng(seed)
    model.available[:, 0] = True
    policy = rng.random(model.R.shape) * model.available
    policy /= policy.sum(axis=1, keepdims=True)
    evaluation = lpsolve.evaluate(as_mdp(model), policy)
    np.testing.assert_allclose(evaluation.values, oracle.mixed_policy_values(model, policy), atol=1e-12)
    np.testing.assert_allclose(evaluation.true_values, oracle.mixed_policy_values(model, policy, False), atol=1e-12)
    best = np.array(oracle.exact_optimum(model)[0], float)
    assert evaluation.suboptimality == pytest.approx(model.start @ (best - evaluation.values))
    unknown = model.weight == 0
    for _ in range(10):
        P = np.where(unknown[..., None], rng.dirichlet(np.full(6, 0.1), model.R.shape), model.P)
        other = replace(model, P=P, R=np.where(unknown, min(0, model.R[model.available].min()), model.R))
        assert np.all(oracle.mixed_policy_values(other, policy, False) >= evaluation.values - 1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_relabelling_rescaling_and_minimising(seed):
    model, rng = oracle.random_model(seed, low=-1, ending=0.2), np.random.default_rng(seed)
    mdp = as_mdp(model)
    first = lpsolve.solve(mdp)
    states, pairs, scale = rng.permutation(6), rng.permutation(mdp.n_pairs), -(10.0 ** rng.integers(-8, 9))
    number = np.argsort(states)
    twin = lpsolve.MDP.from_pairs(
        number[mdp.pair_state][pairs], 7 - mdp.pair_action[pairs], scale * mdp.reward[pairs],
        mdp.transitions[pairs][:, states], 0.9, 3 * mdp.p0[states], 1e5 * mdp.data[pairs], minimize=True,
        ending=None if mdp.ending is None else mdp.ending[pairs],
    )  # fmt: skip
    second = lpsolve.solve(twin)
    np.testing.assert_allclose(second.values / scale, first.values[states], atol=1e-12)
    np.testing.assert_allclose(second.q / scale, first.q[pairs], atol=1e-12)
    np.testing.assert_allclose(second.f, first.f[pairs], atol=1e-11)
    assert second.floor == pytest.approx(scale * first.floor)


@pytest.mark.parametrize("method", ["lp", "qp", "pi", "vi"])
def test_ties_go_to_data_then_to_the_first_listed(method):
    # Every choice in state 0 is worth the floor, -7 / 0.3, by a different route.
    moves = [[1, 0], [0.3, 0.7], [1, 0], [0, 1]]
    mdp = lpsolve.MDP.from_pairs([0, 0, 0, 1], [0, 5, 2, 0], [3, -7, -7, -7], moves, 0.7, data=[0, 1, 1, 1])
    assert list(lpsolve.solve(mdp, method).policy) == [5, 0]


@pytest.mark.parametrize("method", ["lp", "qp", "pi", "vi"])
def test_a_model_without_any_data_is_worth_the_floor(method):
    mdp = lpsolve.MDP.from_pairs([0, 0], [0, 1], [-1, 2], [[1, 0], [0, 1]], 0.5, data=[0, 0])
    solution = lpsolve.solve(mdp, method)
    assert (list(solution.values), list(solution.policy), list(solution.f)) == ([-2, -2], [0, None], [0, 0])
