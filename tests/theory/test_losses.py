import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import lpsolve
from lpsolve import MDP, theory
from tests.builders import as_mdp
from tests.oracle import random_model
from tests.theory.kinds import every_kind

SELF_LOOP = MDP.from_pairs([0], [0], [1.0], [[1.0]], 0.9)


def dense_lagrangian(model, v, f, c=None):
    """Eqs. 5 and 7, written out on S x A arrays."""
    g, mu = model.discount, model.weight / model.weight.sum()
    table = np.zeros(mu.shape)
    table[model.pairs] = f
    middle = (mu * table * (model.R + g * model.P @ v - v[:, None])).sum()
    if c is None:
        return (1 - g) * model.start @ v + middle
    mu_bar = mu.sum(axis=1) + g * np.einsum("sa,sat->t", mu, model.P)
    return (1 - g) * mu.sum(axis=1) @ v + middle + c / 2 * mu_bar @ v**2


def random_policy(rng, mdp):
    table = np.zeros((mdp.n_states, len(mdp.actions)))
    table[mdp.pair_state, mdp.pair_action] = rng.exponential(size=mdp.n_pairs) ** 3
    return table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300)


@pytest.mark.parametrize("seed", range(4))
def test_lagrangians_at_arbitrary_points(seed):
    model, rng = random_model(seed, ending=0.3), np.random.default_rng(seed)
    mdp = as_mdp(model)
    v, f = rng.normal(size=mdp.n_states), rng.normal(size=mdp.n_pairs)
    assert theory.lagrangian(mdp, v, f) == pytest.approx(dense_lagrangian(model, v, f))
    assert theory.lagrangian(mdp, v, f, regularized=True) == pytest.approx(dense_lagrangian(model, v, f, 0.01))
    assert theory.lagrangian(mdp, v, f, True, regularizer="poster") == pytest.approx(dense_lagrangian(model, v, f, 0.1))


def test_saddle_value_of_a_self_loop_is_not_the_misprinted_one():
    assert theory.lagrangian(SELF_LOOP, [10], [2.9], regularized=True) == pytest.approx(1.95)
    assert theory.saddle_loss(SELF_LOOP, [2.9]) == pytest.approx(-1.95)


@every_kind
def test_values_at_the_saddle_points(mdp):
    best = lpsolve.solve(mdp, "qp", check=False)
    value = theory.lagrangian(mdp, best.values, best.f_regularized, regularized=True)
    assert theory.lagrangian(mdp, best.values, best.f) == pytest.approx(best.normalized_return, abs=1e-12)
    assert value == pytest.approx(best.raw.objective, rel=1e-6)
    assert theory.saddle_loss(mdp, best.f_regularized) == pytest.approx(-value, rel=1e-11)


@pytest.mark.parametrize(("regularizer", "c"), [("paper", 0.01), ("poster", 0.1)])
@pytest.mark.parametrize("seed", range(3))
def test_saddle_loss_is_the_inner_minimum(seed, regularizer, c):
    model, rng = random_model(seed, ending=0.2), np.random.default_rng(seed)
    mdp = as_mdp(model)
    f, phi = 3 * rng.random(mdp.n_pairs), np.eye(2)[np.arange(mdp.n_states) % 2]
    highest = model.R[model.weight > 0].max() / (1 - model.discount)
    for features, basis, top in ((None, np.eye(mdp.n_states), None), (phi, phi, highest)):
        inner = minimize(
            lambda a, basis=basis: dense_lagrangian(model, basis @ a, f, c),
            np.ones(basis.shape[1]), bounds=[(0, top)] * basis.shape[1], options={"ftol": 1e-15, "gtol": 1e-9},
        )  # fmt: skip
        assert theory.saddle_loss(mdp, f, features, regularizer=regularizer) == pytest.approx(-inner.fun, abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_extraction_loss_is_the_inner_maximum(seed):
    model, rng = random_model(seed), np.random.default_rng(seed)
    mdp, mu = as_mdp(model), model.weight / model.weight.sum()
    f, w, policy = rng.random(mdp.n_pairs), rng.uniform(-0.2, 1, mdp.n_states), random_policy(rng, mdp)
    difference = mu[model.pairs] * f - ((mu.sum(axis=1) * np.maximum(w, 0.1))[:, None] * policy)[model.pairs]
    tests, top = rng.normal(size=(mdp.n_pairs, 3)), model.R[mu > 0].max() / (1 - model.discount)
    assert theory.extraction_loss(mdp, f, w, policy) == pytest.approx(-linprog(-difference, bounds=(-top, top)).fun)
    linear = theory.extraction_loss(mdp, f, w, policy, tests, test_bound=2)
    assert linear == pytest.approx(-linprog(-difference @ tests, bounds=(-2, 2)).fun)


@every_kind
def test_the_bound_holds_around_the_minimiser(mdp):
    rng, best = np.random.default_rng(0), theory.wmrl(mdp)
    optimal = np.zeros((mdp.n_states, len(mdp.actions)))
    optimal[mdp.pair_state, mdp.pair_action] = best.evaluation.choices.probability
    for size in (1e-4, 1e-2, 1):
        policy = (1 - size) * optimal + size * random_policy(rng, mdp) * optimal.any(axis=1, keepdims=True)
        f = best.f * np.exp(size * rng.normal(size=mdp.n_pairs))
        assert 0 < lpsolve.evaluate(mdp, policy).suboptimality <= theory.suboptimality_bound(mdp, f, best.w, policy)


def test_the_bound_by_hand_and_where_it_does_not_apply():
    """K's dual is (2, 0). Moving 0.5 of it to the bad arm raises L_SP by 0.5, and doubles the loss since w = 2."""
    bandit = MDP.from_pairs([0, 0], [0, 1], [1.0, 0.0], [[1.0], [1.0]], 0.0)
    theta = [3, 1], [2], [[0.75, 0.25]]
    assert theory.extraction_loss(bandit, *theta) == 0
    assert theory.suboptimality_bound(bandit, *theta) == pytest.approx(0.5)
    assert theory.suboptimality_bound(bandit, *theta, test_bound=0.9) is None


def test_an_action_that_a_log_lacks_counts_in_full():
    log = MDP.from_pairs([0], [0], [1.0], [[1.0]], 0.9, actions=range(2), unlisted_no_data=True)
    assert theory.extraction_loss(log, [1], [1], [1]) == pytest.approx(20)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.lagrangian(SELF_LOOP.replace(discount=1), [1], [1]), "discount below 1"),
        (lambda: theory.saddle_loss(SELF_LOOP.replace(discount=1), [1]), "discount below 1"),
        (lambda: theory.lagrangian(SELF_LOOP, [1, 2], [1]), "v has shape"),
        (lambda: theory.lagrangian(SELF_LOOP, [1], [np.nan]), "f contains nan"),
        (lambda: theory.lagrangian("model.json", [1], [1]), "lpsolve.load"),
        (lambda: theory.lagrangian(SELF_LOOP, [1], [1], regularizer="book"), "paper, poster"),
        (lambda: theory.extraction_loss(SELF_LOOP, [1], [1], [0], test_bound=0), "positive"),
        (lambda: theory.suboptimality_bound(SELF_LOOP, [-1], [1], [0]), "f >= 0"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(lpsolve.InputError, match=message):
        call()
