from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import lpsolve
from lpsolve import MDP, theory
from lpsolve.theory import concentrability
from tests.builders import as_mdp
from tests.oracle import exact_optimum, random_model, total_rewards

UNBOUNDED = 3


def sparse_model(seed, **options):
    model = random_model(seed, **({"coverage": 0.6, "low": -1, "ending": 0.3} | options))
    return replace(model, start=np.eye(len(model.P))[0])


def optimum_of(model):
    return float(model.start @ np.array(exact_optimum(model)[0], float))


@pytest.mark.parametrize("discount", [0.0, 0.9])
def test_against_the_literal_classical_lp(discount):
    outcomes = set()
    for seed in range(40):
        model = sparse_model(seed, discount=discount)
        model = replace(model, start=np.eye(6)[seed % 6])
        state, action = np.nonzero(model.weight)
        flow = np.eye(6)[state] - discount * model.P[state, action]
        lp = linprog(model.start, -flow, -model.R[state, action], bounds=(None, None), options={"presolve": False})
        found = theory.coverage(as_mdp(model))
        assert found.concentrable_policy_exists == (lp.status != UNBOUNDED)
        assert found.classical_return == (None if lp.status == UNBOUNDED else pytest.approx(lp.fun))
        outcomes.add(lp.status)
    assert outcomes == {0, UNBOUNDED}


def test_discount_1_against_every_concentrable_policy():
    outcomes = set()
    for seed in range(60):
        model = replace(sparse_model(seed, states=4, actions=2, coverage=0.8, discount=1.0, ending=0.2), floor=-3.0)
        model.R[:] = np.minimum(model.R, 0)
        totals = []
        for chosen in product(*map(model.choices, range(4))):
            reached = np.linalg.matrix_power(np.eye(4) + np.array([c[2] for c in chosen], float), 4)[0] > 0
            if all(a is not None and model.weight[s, a] > 0 for s, (a, _, _) in enumerate(chosen) if reached[s]):
                totals.append(total_rewards(chosen)[0])
        try:
            found = theory.coverage(as_mdp(model))
        except lpsolve.NoSolutionError:
            continue
        best = max(totals, default=-np.inf)
        assert found.concentrable_policy_exists == bool(totals)
        assert found.classical_return == (pytest.approx(best) if np.isfinite(best) else None)
        outcomes.add((bool(totals), np.isfinite(best)))
    assert len(outcomes) == 3


@pytest.mark.parametrize("seed", range(8))
def test_the_four_optima(seed):
    model = sparse_model(seed)
    found = theory.coverage(as_mdp(model))
    ceiling = model.R[model.available].max() / (1 - model.discount)
    assert found.expected_return == pytest.approx(optimum_of(model))
    assert found.best_case_return == pytest.approx(optimum_of(replace(model, floor=ceiling)))
    if model.available.any(axis=1).all():
        truth = optimum_of(replace(model, weight=1.0 * model.available))
        assert found.price_of_pessimism == pytest.approx(truth - found.expected_return)
        assert found.price_of_pessimism <= found.possible_gain
    mirror = theory.coverage(as_mdp(replace(model, R=-model.R), minimize=True))
    assert mirror.best_case_return == -found.best_case_return
    assert (mirror.possible_gain, mirror.price_of_pessimism) == (found.possible_gain, found.price_of_pessimism)


def test_leave_or_stay(cases):
    mdp = lpsolve.load(cases / "leave_or_stay.json")
    found, staying = theory.coverage(mdp), theory.coverage(mdp, {"home": "stay"})
    assert (found.classical_return, found.expected_return, found.best_case_return) == pytest.approx((0.5, 1, 10))
    assert found.concentrable_policy_exists and not found.optimal_policy_concentrable
    assert list(vars(found.coefficients).values()) == [False, None, pytest.approx(0.2), pytest.approx(0.1)]
    assert list(vars(staying.coefficients).values()) == [True, *map(pytest.approx, (2, 2, 1))]
    assert [(at.state, at.chance) for at in found.promising] == [("unknown", pytest.approx(0.9))]


def test_a_tie_with_a_concentrable_policy_counts():
    found = theory.coverage(MDP.from_pairs([0, 0], [0, 1], [1, 0.5], [[0, 1], [1, 0]], 0.5, start=0))
    assert found.optimal_policy_concentrable and not found.coefficients.concentrable


@pytest.mark.parametrize("compiled_from", [0, 10**9])
def test_leaving_too_late_for_floating_point_still_counts(monkeypatch, compiled_from):
    monkeypatch.setattr(concentrability, "COMPILED_FROM", compiled_from)
    n = 200
    chain = MDP.from_pairs(np.arange(n), np.zeros(n), np.ones(n), sparse.eye_array(n, n + 1, k=1), 0.01, start=0)
    found = theory.coverage(chain)
    assert not (found.concentrable_policy_exists or found.coefficients.concentrable or found.can_stay.any())


def test_discount_1_needs_a_ceiling_and_counts_visits():
    mdp = MDP.from_pairs([0, 0], [0, 1], [0, 1], [[1, 0], [0, 1]], 1.0, start=0)
    assert theory.coverage(mdp).best_case_return is None
    assert theory.coverage(mdp, ceiling=4).best_case_return == 5
    assert theory.coverage(mdp, [1, None]).coefficients == concentrability.Coefficients(False, None, 2, 1)
    with pytest.raises(lpsolve.InputError, match="worse than the floor"):
        theory.coverage(mdp, ceiling=-1)
