"""The compiled path, on models large enough to use all of it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import lpsolve
from benchmarks import families
from lpsolve import examples, linear, parallel
from lpsolve.linear import iterative, krylov
from lpsolve.methods import pivoting
from lpsolve.methods.iterate import Iterate
from lpsolve.truncation import truncate

MODELS = {
    "garnet": lambda: families.of(examples.garnet(8000)),
    "garnet with gaps": lambda: families.of(examples.garnet(4000, coverage=0.6)),
    "maze": lambda: families.of(examples.maze(70, discount=0.999)),
    "shuffled maze": lambda: families.shuffled(families.costly_maze(70, 0.999)),
    "queues": lambda: families.of(examples.queues(60, discount=0.999)),
    "shuffled inventory": lambda: families.shuffled(families.of(examples.inventory(1600, discount=0.995))),
    "river swim": lambda: families.of(examples.river_swim(5000, discount=0.999)),
    "forest": lambda: families.forest(4000, 0.99),
    "repairs": lambda: families.repairs(20_000, 0.999),
    "savings": lambda: families.savings(300, 0.99),
    "deterministic": lambda: families.deterministic(4000, 0.99),
    "mountain car": lambda: families.mountain_car(50, 0.999),
}


def build(arrays):
    return lpsolve.MDP.from_pairs(
        arrays.state, arrays.action, arrays.reward, arrays.transitions, arrays.discount, data=arrays.data
    )


@pytest.fixture
def without_polish(monkeypatch):
    """The polish would hide a fast path that does not converge."""
    monkeypatch.setattr(pivoting, "polish", lambda *_: pytest.fail("the polish was needed"))


@pytest.mark.parametrize("name", MODELS)
def test_reaches_the_tolerance_by_itself(name, without_polish):
    arrays = MODELS[name]()
    assert arrays.error_bound(lpsolve.solve(build(arrays), "pi", 1e-6).values) <= 1e-6


@pytest.mark.parametrize("name", MODELS)
def test_iterative_polish_and_occupancy(name, monkeypatch):
    monkeypatch.setattr(linear, "EVER_DIRECT", 0)
    arrays = MODELS[name]()
    solution, g = lpsolve.solve(build(arrays), "pi"), arrays.discount
    assert arrays.error_bound(solution.values) <= 1e-14 * np.abs(solution.values).max() / (1 - g)
    x = solution.occupancy
    slack = (1 - g) / arrays.size + g * x @ arrays.transitions - np.bincount(arrays.state, x)
    assert np.abs(slack[solution.rows >= 0]).sum() < 1e-13
    assert x @ arrays.reward == pytest.approx(solution.normalized_return, rel=1e-10)


@pytest.mark.parametrize("name", ["garnet with gaps", "maze", "queues"])
def test_converges_when_the_krylov_method_breaks_down(name, monkeypatch, without_polish):
    monkeypatch.setattr(krylov, "bicgstab", lambda _, __, rhs, *rest: krylov.Attempt(rhs * np.nan, np.nan, 1))
    monkeypatch.setattr(iterative, "LADDER", (*iterative.LADDER[:2], replace(iterative.LADDER[-1], drop=0.02)))
    arrays = MODELS[name]()
    assert arrays.error_bound(lpsolve.solve(build(arrays), "pi", 1e-6).values) <= 1e-6


def test_discount_one_on_a_large_maze():
    arrays = families.costly_maze(60, 1.0)
    size, goal = arrays.size, np.arange(arrays.size) == arrays.size - 1
    states = sparse.csr_array((np.ones(4 * size), (arrays.state, np.arange(4 * size)))) @ arrays.transitions
    inside = sparse.csgraph.connected_components(states, directed=False)[1]
    mdp = build(replace(arrays, reward=arrays.reward * (inside == inside[goal])[arrays.state]))
    fast, slow = lpsolve.solve(mdp, "pi"), lpsolve.solve(mdp, "vi")
    assert fast.values.min() < -100
    assert np.abs(fast.values - slow.values).max() < 1e-10 > fast.certificate.value_error / 100


def test_every_method_breaks_ties_alike():
    mdp = examples.maze(25, walls=0.0)
    assert len({tuple(lpsolve.solve(mdp, method).policy) for method in ("lp", "qp", "pi")}) == 1


def test_threads_do_not_change_a_digit(monkeypatch):
    mdp = examples.garnet(30_000, coverage=0.7)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: lpsolve.solve(mdp, tol=1e-6).values, range(2))
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert np.array_equal(first, second)
    assert np.array_equal(first, lpsolve.solve(mdp, tol=1e-6).values)


def test_sweeps_alternate_so_that_news_travels_both_ways():
    # Every state steps toward the middle one, which pays 1 for ever.
    state = np.arange(9)
    mdp = lpsolve.MDP.from_pairs(state, 0 * state, state == 4, np.eye(9)[state + np.sign(4 - state)], 0.5)
    now = Iterate(truncate(mdp).model, random=False)
    now.sweep(2)
    assert now.values.tolist() == (2 * 0.5 ** np.abs(state - 4)).tolist()
