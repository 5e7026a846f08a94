import numpy as np
import pytest

import lpsolve
from lpsolve import examples, theory
from lpsolve.theory import programs
from tests.builders import as_mdp
from tests.oracle import exact_optimum, random_model
from tests.theory.kinds import every_kind


@every_kind
def test_tabular_gives_the_dual_of_the_qp(mdp):
    result, best = theory.wmrl(mdp), lpsolve.solve(mdp, "qp", check=False)
    assert result.f == pytest.approx(best.f_regularized, abs=1e-6)
    assert result.f == pytest.approx(best.raw.f, rel=1e-3, abs=1e-3)
    assert result.saddle_loss == pytest.approx(-best.raw.objective, rel=1e-6)
    assert result.extraction_loss < 1e-7
    assert result.extraction_loss == pytest.approx(theory.extraction_loss(mdp, result.f, result.w, result), abs=1e-7)
    assert result.policy.tolist() == best.policy.tolist()
    assert result.suboptimality <= result.bound < 1e-4


@pytest.mark.parametrize("trouble", [{"scale": 1e-8}, {"scale": 1e8}, {"discount": 0.99999}, {"spread": 12}])
def test_badly_scaled_models(trouble):
    model = random_model(3, **trouble)
    values, _ = exact_optimum(model)
    assert theory.wmrl(as_mdp(model)).expected_return == pytest.approx(model.start @ np.array(values, float), rel=1e-8)


@pytest.mark.parametrize("reward", [-0.7, 0.0, 0.7])
def test_equal_rewards(reward):
    mdp = examples.garnet(8, 2, 3, discount=0.93).replace(reward=np.full(16, reward))
    assert theory.wmrl(mdp).expected_return == pytest.approx(reward / 0.07)


def test_leaving_the_data_beats_a_pair_below_the_stated_floor():
    mdp = lpsolve.MDP.from_pairs([0, 0], [0, 1], [-1, 0], [[1.0], [1.0]], 0.9, data=[1, 0], floor=-2)
    assert theory.wmrl(mdp).policy.tolist() == [1]


def test_features_do_not_depend_on_the_unit_of_reward():
    large, small = (as_mdp(random_model(5, scale=scale)) for scale in (1e-4, 1e-8))
    groups = theory.aggregation(large, np.arange(6) // 2)
    assert theory.wmrl(small, groups).saddle_loss == pytest.approx(1e-4 * theory.wmrl(large, groups).saddle_loss, 1e-3)


def test_the_posters_regulariser_changes_only_f():
    mdp = as_mdp(random_model(1))
    paper, poster = theory.wmrl(mdp), theory.wmrl(mdp, regularizer="poster")
    assert poster.policy.tolist() == paper.policy.tolist()
    assert mdp.mu @ poster.f > 2 * mdp.mu @ paper.f


@pytest.mark.parametrize("seed", range(4))
def test_features_that_contain_the_solution(seed):
    mdp, rng = examples.garnet(20, 3, 4, discount=0.9, coverage=0.8, seed=seed), np.random.default_rng(seed)
    best = lpsolve.solve(mdp, "lp", check=False)
    u = mdp.mu * best.f_regularized / np.maximum(np.bincount(mdp.pair_state, mdp.mu), 1e-300)[mdp.pair_state]
    advantage = best.q - best.values[mdp.pair_state]
    columns = (best.values, best.f_regularized, u, advantage)
    result = theory.wmrl(mdp, theory.Features(*(np.c_[c, rng.random((len(c), 3))] for c in columns)))
    assert result.suboptimality < 1e-7
    assert result.saddle_loss + result.extraction_loss == pytest.approx(-result.saddle_value, abs=1e-6)


@every_kind
def test_aggregation(mdp):
    assert theory.wmrl(mdp, theory.aggregation(mdp, range(mdp.n_states))).suboptimality < 1e-6
    coarse = theory.wmrl(mdp, theory.aggregation(mdp, np.arange(mdp.n_states) % 2))
    assert coarse.suboptimality == pytest.approx(lpsolve.evaluate(mdp, coarse).suboptimality, abs=1e-12)
    assert coarse.suboptimality <= coarse.bound


def test_a_group_shares_its_policy():
    mdp = examples.garnet(6, 2, 3, discount=0.9)
    result = theory.wmrl(mdp, theory.aggregation(mdp, dict.fromkeys(range(6), "all")))
    assert np.ptp(result.evaluation.choices.probability.reshape(6, 2), axis=0).max() < 1e-9
    assert result.suboptimality > 0.01


def test_a_wrong_answer_from_the_solver_is_refused(monkeypatch):
    monkeypatch.setattr(programs, "TOLERANCES", [0.3])
    with pytest.raises(lpsolve.NotCertifiedError, match="only to"):
        theory.wmrl(as_mdp(random_model(1)))


GARNET = examples.garnet(4, 2, 2, discount=0.9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.wmrl(GARNET.replace(discount=1)), "discount below 1"),
        (lambda: theory.wmrl(GARNET.replace(data=np.zeros(8))), "no pair has data"),
        (lambda: theory.wmrl(GARNET, np.eye(4)), "must be a `Features`"),
        (lambda: theory.wmrl(GARNET, theory.Features(value=np.eye(8))), "4 rows, one per state"),
        (lambda: theory.wmrl(GARNET, theory.Features(density=np.ones(8))), "8 rows, one per pair"),
        (lambda: theory.wmrl(GARNET, theory.Features(test=np.full((8, 1), np.inf))), "not all finite"),
        (lambda: theory.wmrl(GARNET, theory.Features(policy=np.eye(8)[:, :1])), "constant column"),
        (lambda: theory.aggregation(GARNET, [0, 1]), "groups for 2 states"),
        (lambda: theory.aggregation(GARNET, {0: "a"}), "no group for 1, 2, 3"),
        (lambda: theory.aggregation(GARNET, {9: "a"}), "state 9"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(lpsolve.Error, match=message):
        call()
