"""Clarabel's own answer. The polish is policy iteration, so only these tests can see a wrong program."""

import os
import subprocess
import sys

import numpy as np
import pytest

import lpsolve
from lpsolve import examples
from lpsolve.methods import programs
from tests import oracle
from tests.builders import as_mdp


def by_sweeps(model):
    """Value iteration on the dense M~, and its greedy chain."""
    known, values = model.weight > 0, np.zeros(len(model.P))
    for _ in range(600):
        q = np.where(known, model.R + model.discount * model.P @ values, float(model.worst))
        q = np.where(model.available, q, -np.inf)
        values = np.where(model.available.any(axis=1), q.max(axis=1), float(model.worst))
    return values, np.eye(q.shape[1])[q.argmax(axis=1)] * known


def density(model, policy, source):
    moves = np.einsum("sa,sat->st", policy, model.P)
    visits = np.linalg.solve(np.eye(len(moves)) - model.discount * moves.T, source)
    mu = model.weight / model.weight.sum()
    return (visits[:, None] * policy / np.where(mu > 0, mu, 1))[model.pairs]


def model_without_ties(seed):
    model = oracle.random_model(seed, 12, low=-(seed % 2), ending=seed % 3 / 5)
    model.floor = -12.0 if seed % 2 else None
    return model


@pytest.mark.parametrize("seed", range(12))
def test_raw_lp(seed):
    model = model_without_ties(seed)
    values, policy = by_sweeps(model)
    solution = lpsolve.solve(as_mdp(model), "lp")
    assert solution.raw.status == "optimal"
    np.testing.assert_allclose(solution.raw.values, values, atol=1e-6)
    np.testing.assert_allclose(solution.raw.f, density(model, policy, np.full(12, 0.1 / 12)), atol=1e-5)
    assert solution.raw.objective == pytest.approx(0.1 * values.mean(), abs=1e-7)
    np.testing.assert_allclose(solution.f, density(model, policy, 0.1 * model.start), atol=1e-11)


@pytest.mark.parametrize("seed", range(12))
def test_raw_qp(seed):
    model = model_without_ties(seed)
    values, policy = by_sweeps(model)
    mu, height = model.weight / model.weight.sum(), values - float(model.worst)
    mu_bar = mu.sum(axis=1) + 0.9 * np.einsum("sa,sat->t", mu, model.P)
    f = density(model, policy, 0.1 * mu.sum(axis=1) + 0.01 * mu_bar * height)
    solution = lpsolve.solve(as_mdp(model), "qp")
    np.testing.assert_allclose(solution.raw.values, values, atol=1e-6)
    np.testing.assert_allclose(solution.raw.f, f, atol=1e-5)
    assert solution.raw.objective == pytest.approx(0.1 * mu.sum(axis=1) @ height + 0.005 * mu_bar @ height**2, abs=1e-7)
    np.testing.assert_allclose(solution.f_regularized, f, atol=1e-11)


@pytest.mark.parametrize("method", ["lp", "qp"])
def test_raw_values_keep_a_floor_that_binds(method):
    model = oracle.random_model(1, 12, low=-1)
    model.floor = 4.0
    values = by_sweeps(model)[0]
    assert np.any((values == 4) & model.weight.any(axis=1))
    np.testing.assert_allclose(lpsolve.solve(as_mdp(model), method).raw.values, values, atol=1e-6)


def test_one_self_loop_has_the_corrected_optimum_of_k():
    raw = lpsolve.solve(lpsolve.MDP.from_pairs([0], [0], [1], [[1]], 0.9), "qp").raw
    assert raw.objective == pytest.approx(1.95)


@pytest.mark.parametrize("method", ["lp", "qp"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: examples.garnet(950, 6, 2, discount=0.7),
        lambda: examples.inventory(950, 8, 8, discount=0.9, coverage=0.8),
        lambda: examples.queues(31, discount=0.9),
    ],
    ids=["screened", "shared rows", "plain"],
)
def test_presolve_keeps_the_optimum_and_leaves_clarabel_a_choice(method, build, monkeypatch):
    forms, original = [], programs.standard_form
    monkeypatch.setattr(programs, "standard_form", lambda *given: forms.append(original(*given)) or forms[-1])
    mdp = build()
    solution, truth = lpsolve.solve(mdp, method), lpsolve.solve(mdp, "vi")
    assert np.abs(solution.raw.values - truth.values).max() < 1e-3 * np.abs(truth.values).max()
    assert len(forms[0].rows) > 1.3 * mdp.n_states
    if method == "lp":
        rate, floor = 1 - mdp.discount, mdp.worst_value
        dual = solution.raw.f * mdp.mu @ (mdp.reward - rate * floor)
        assert dual == pytest.approx(rate * (truth.values.mean() - floor), rel=1e-4)


def test_a_failed_clarabel_run_is_reported_and_the_answer_still_certified(monkeypatch, caplog):
    monkeypatch.setattr(programs, "run_clarabel", lambda *_, **__: ("solver_error", 0))
    model = oracle.random_model(0)
    solution = lpsolve.solve(as_mdp(model), "lp")
    assert solution.raw.status == "solver_error"
    assert "no answer" in caplog.text
    np.testing.assert_allclose(solution.values, by_sweeps(model)[0])


@pytest.mark.parametrize(
    ("build", "method"),
    [
        (lambda: examples.river_swim(8000), "lp"),
        (lambda: examples.maze(45), "lp"),
        (lambda: examples.garnet(300), "lp"),
        (lambda: examples.garnet(3000), "pi"),
    ],
)
def test_fill_in_decides_the_method(build, method):
    assert lpsolve.solve(build()).method == method


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("method", ["lp", "qp"])
def test_a_factor_that_cannot_fit_is_refused(method, tmp_path):
    lpsolve.save(examples.garnet(60_000, 2, 5), tmp_path / "model.npz")
    capped = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**31, 2**31)); import lpsolve.__main__"
    command = [sys.executable, "-c", capped, "solve", tmp_path / "model.npz", "--method", method]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert run.returncode == 2
    assert "too large for Clarabel" in run.stderr
