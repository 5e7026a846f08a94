import json
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import lpsolve
from lpsolve import MDP, report
from lpsolve.exact import solve_exact
from tests import oracle
from tests.builders import as_mdp

pytest.importorskip("flint")
from lpsolve.exact import solver


def decimal_model(seed, discount, **options):
    """The oracle's model in Fractions, and the same decimals as an MDP. Coarse rewards make ties."""
    model = oracle.random_model(seed, discount=float(discount), **options)
    model = replace(model, R=model.R.round(1), weight=np.ceil(model.weight * 10) / 10, start=model.start.round(2))
    decimals = np.vectorize(lambda number: Fraction(str(number)), otypes=[object])
    numbers = {name: decimals(getattr(model, name)) for name in ("R", "weight", "start")}
    return replace(model, discount=Fraction(discount), **numbers), as_mdp(model)


@pytest.fixture
def model_file(tmp_path):
    def load(discount, rows, **top):
        keys = ("state", "action", "next_state", "probability", "reward")
        transitions = [dict(zip(keys, row, strict=True)) for row in rows]
        (tmp_path / "model.json").write_text(json.dumps({"discount": discount, "transitions": transitions, **top}))
        return lpsolve.load(tmp_path / "model.json")

    return load


@pytest.fixture
def no_guess(monkeypatch):
    """Start from the last choice of every state, so that the exact pivots do all the work."""

    def refuse(*_, **__):
        raise lpsolve.NotCertifiedError

    monkeypatch.setattr(solver, "solve_mdp", refuse)
    monkeypatch.setattr(solver, "_short_sighted_policy", lambda m: np.where(m.live, m.offsets[1:] - 1, -1))


def flow(model, chosen, source):
    size = len(chosen)
    system = [[(s == t) - model.discount * chosen[t][2][s] for t in range(size)] + [source[s]] for s in range(size)]
    return oracle.eliminate(system)


@pytest.mark.parametrize("discount", ["0", "0.3", "0.99", "0.9999999999999999"])
@pytest.mark.parametrize("seed", range(6))
def test_the_whole_saddle_point_equals_an_independent_one(seed, discount):
    model, mdp = decimal_model(seed, discount, low=-(seed % 2), ending=0.3 * (seed % 3))
    solution, g = solve_exact(mdp, "pi" if seed else "lp", check=False), model.discount
    values, policy = oracle.exact_optimum(model)
    assert list(solution.values) == values
    assert all(type(value) is Fraction for value in solution.values)
    assert list(solution.policy) == policy

    states, pairs = range(len(values)), list(zip(*model.pairs, strict=True))
    choices = {(s, choice[0]): choice for s in states for choice in model.choices(s)}
    q = {pair: reward + g * np.dot(row, values) for pair, (_, reward, row) in choices.items()}
    assert list(solution.q) == [q[pair] for pair in pairs]
    best = [[a for t, a in q if t == s and a is not None and q[t, a] == values[s]] for s in states]
    assert solution.optimal_actions == best

    p0, mu = model.start / model.start.sum(), model.weight / model.weight.sum()
    assert (solution.expected_return, solution.floor) == (p0 @ values, model.worst)
    assert solution.normalized_return == (1 - g) * (p0 @ values)
    mu_bar = mu.sum(axis=1) + g * sum(mu[pair] * np.array(choices[pair][2]) for pair in pairs)
    regularized = (1 - g) * mu.sum(axis=1) + (1 - g) ** 2 * mu_bar * (np.array(values) - model.worst)
    for f, source in ((solution.f, (1 - g) * p0), (solution.f_regularized, regularized)):
        d = flow(model, [choices[s, policy[s]] for s in states], source)
        assert list(f) == [d[s] / mu[s, a] if a == policy[s] and mu[s, a] else 0 for s, a in pairs]
    assert list(solution.occupancy) == list(solution.f * mu[model.pairs])


@pytest.mark.parametrize("seed", range(10))
def test_pivots_from_a_bad_policy(seed, no_guess):
    model, mdp = decimal_model(seed, "0.95", states=10, low=-1, ending=0.1)
    solution = solve_exact(mdp)
    assert (list(solution.values), list(solution.policy)) == oracle.exact_optimum(model)


def test_minimize_mirrors_maximize():
    _, mdp = decimal_model(3, "0.9", low=-1)
    gains, costs = solve_exact(mdp), solve_exact(mdp.replace(reward=-mdp.reward, minimize=True))
    for name in ("values", "q", "expected_return", "floor"):
        assert np.all(getattr(costs, name) == -getattr(gains, name))
    assert list(costs.f_regularized) == list(gains.f_regularized)


def undiscounted_model(seed):
    model = oracle.random_model(seed, states=4, actions=2, discount=1.0, coverage=0.9, ending=0.35)
    reward = np.random.default_rng(seed).choice([-2.0, -1.0, 0.0, 0.0, 0.0, 1.0], model.R.shape)
    return replace(model, R=reward, floor=[-3.0, 0.0, 1.0][seed % 3])


def test_discount_one_agrees_with_trying_every_policy(no_guess):
    refused = 0
    for model in map(undiscounted_model, range(80)):
        totals = oracle.best_totals(model)
        if not np.isfinite(totals).all():
            refused += 1
            with pytest.raises(lpsolve.NoSolutionError):
                solve_exact(as_mdp(model))
            continue
        solution = solve_exact(as_mdp(model))
        assert solution.values.astype(float) == pytest.approx(totals, abs=1e-10)
        chosen = [next(c for c in model.choices(s) if c[0] == action) for s, action in enumerate(solution.policy)]
        assert oracle.total_rewards(chosen) == pytest.approx(totals, abs=1e-10)
        rounded = lpsolve.solve(as_mdp(model), "pi", check=False)
        assert list(solution.policy) == list(rounded.policy)
        assert solution.f.astype(float) == pytest.approx(rounded.f)
    assert 0 < refused < 40


@pytest.mark.parametrize(
    ("case", "values"),
    [
        ("repeated_outcome", {"a": "2/3"}),
        ("tiny_rewards", {"a": "4e-10"}),
        ("stated_floor", {"a": -5, "b": -2}),
        ("free_loop_good_exit", {"a": 1}),
        ("free_loop_bad_exit", {"a": 0}),
        ("costly_loop", {"a": -6}),
    ],
)
def test_cases(cases, case, values):
    solution = solve_exact(lpsolve.load(cases / f"{case}.json"), check=True)
    found = dict(zip(solution.states, solution.values, strict=True))
    assert {state: found[state] for state in values} == {state: Fraction(value) for state, value in values.items()}
    assert solution.check.max_difference <= solution.check.error_bound


def test_a_log_gives_ratios_of_counts(tmp_path):
    (tmp_path / "log.csv").write_text("state,action,reward,next_state\na,x,0.1,a\na,x,0.2,a\na,x,0.4,a\n")
    assert list(solve_exact(lpsolve.load(tmp_path / "log.csv", discount=0.9)).values) == [Fraction(7, 3)]


def test_a_model_without_any_data():
    solution = solve_exact(MDP.from_pairs([0, 0], [0, 1], [-1, 2], [[1], [1]], 0.9, data=[0, 0]))
    assert (list(solution.values), solution.optimal_actions, list(solution.f)) == ([-10], [[0, 1]], [0, 0])


def test_a_gap_below_rounding_decides(model_file):
    rows = [("a", "plain", "end", 1, 1), ("a", "better", "b", 1, 1), ("b", "plain", "end", 1, 1e-30)]
    solution = solve_exact(model_file(0.5, rows, terminal=["end"]))
    assert solution.optimal_actions[0] == ["better"]
    assert solution.values[0] == 1 + Fraction(1, 2 * 10**30)


def test_numbers_that_share_a_float_stay_apart(model_file):
    rows = [("a", "decimal", "a", 1, 0.3333333333333333), ("a", "third", "a", 1, "1/3")]
    solution = solve_exact(model_file("0.99999999999999999999", rows))
    assert (solution.optimal_actions, list(solution.values)) == ([["third"]], [Fraction(10**20, 3)])


def cycle(model_file, last_reward):
    rows = [("a", "on", "b", 1, 0.1), ("b", "on", "c", 1, 0.2), ("c", "on", "d", 1, -0.3)]
    return model_file(1, [*rows, ("d", "on", "a", 1, last_reward), ("a", "out", "end", 1, 1)], terminal=["end"])


def test_the_sign_of_a_cycles_tiny_gain_decides(model_file):
    assert solve_exact(cycle(model_file, -1e-40)).optimal_actions[0] == ["out"]
    with pytest.raises(lpsolve.NoSolutionError, match="gains for ever"):
        solve_exact(cycle(model_file, 1e-40))
    with pytest.raises(lpsolve.NoSolutionError, match="cancel"):
        solve_exact(cycle(model_file, 0))
    with pytest.raises(lpsolve.NotCertifiedError, match="Drop --check"):
        solve_exact(cycle(model_file, -1e-40), check=True)


def test_a_loop_that_only_rounds_to_free_is_left(model_file):
    rows = [("a", "bet", "a", 0.5, 0.3), ("a", "bet", "a", 0.5, -0.30000000000000004), ("a", "out", "end", 1, -1)]
    assert solve_exact(model_file(1, rows, terminal=["end"])).values[0] == -1


@pytest.mark.parametrize(("reward", "reason"), [(-1, "loses for ever"), (1, "gains for ever")])
def test_a_trap_is_named(model_file, reward, reason):
    with pytest.raises(lpsolve.NoSolutionError, match=f"'pit'.*{reason}"):
        solve_exact(model_file(1, [("a", "out", "end", 1, 0), ("pit", "on", "pit", 1, reward)], terminal=["end"]))


def test_a_chain_that_underflows_takes_few_solves_and_prints(caplog):
    size = 300
    state, action = np.repeat(np.arange(size), 2), np.tile([0, 1], size)
    moves = sparse.csr_array((np.ones(2 * size), (np.arange(2 * size), state + action)))
    reward = np.eye(2 * size)[-1]
    with caplog.at_level("INFO", "lpsolve.progress"):
        solution = solve_exact(MDP.from_pairs(state, action, reward, moves, 1e-20, terminal=[size]))
    assert caplog.text.count("solving exactly") == 2
    assert solution.values[0] == Fraction(1, 10 ** (20 * (size - 1)))
    text = "1/1" + "0" * 20 * (size - 1)
    assert len(text) > sys.get_int_max_str_digits()
    assert solution.to_dict()["values"][0] == solution.columns()["value"][0] == text
    assert text[2:] in repr(solution.values[0])
    assert report.describe(solution).tables[0].rows[0][2] == "1 digit / 5,981 digits"


def test_json_has_the_keys_of_a_solution(cases):
    mdp = lpsolve.load(cases / "repeated_outcome.json")
    result = json.loads(json.dumps(solve_exact(mdp).to_dict(), allow_nan=False))
    assert result.keys() >= lpsolve.solve(mdp).to_dict().keys()
    assert result["values"][0] == "2/3"
    assert result["expected_return"] == float(Fraction(result["exact"]["expected_return"]))


def test_a_large_model_is_refused():
    states = np.arange(3001)
    with pytest.raises(lpsolve.TooLargeError, match="3,000"):
        solve_exact(MDP.from_pairs(states, 0 * states, 0 * states, sparse.eye_array(3001)))


def test_a_missing_extra_is_named(monkeypatch, cases):
    monkeypatch.setitem(sys.modules, "flint", None)
    with pytest.raises(lpsolve.Error, match="pip install python-flint"):
        solve_exact(lpsolve.load(cases / "slow_loop.json"))


def test_a_total_past_the_largest_float_is_reported():
    states = np.arange(20)
    moves = np.eye(20, 21, 1) * 1e-17 + np.eye(1, 21)
    solution = solve_exact(MDP.from_pairs(states, 0 * states, np.ones(20), moves, 1, terminal=[20]))
    assert solution.values[0] == sum((10**17 + 1) ** power for power in range(1, 21))
    assert solution.to_dict()["expected_return"] is None
    assert report.describe(solution).tables[0].rows[0][2:4] == ("341 digits", None)
