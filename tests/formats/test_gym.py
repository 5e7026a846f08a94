import json

import gymnasium
import numpy as np
import pytest

import lpsolve
from lpsolve import MDP, InputError

TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))
CLIFF = next(name for name in gymnasium.registry if name.startswith("CliffWalking-"))


def value_iteration(table, discount):
    rows = np.array([(s, a, *outcome) for s in table for a in table[s] for outcome in table[s][a]], float)
    (state, action, target), (chance, reward, ended) = rows[:, [0, 1, 3]].T.astype(int), rows[:, [2, 4, 5]].T
    values = np.zeros(len(table))
    while True:
        gains = chance * (reward + discount * (1 - ended) * values[target])
        new = np.bincount(state * len(table[0]) + action, gains).reshape(len(table), -1).max(axis=1)
        if np.abs(new - values).max() < 1e-14:
            return new
        values = new


@pytest.mark.parametrize("discount", [0.95, 1])
@pytest.mark.parametrize("name", ["FrozenLake-v1", "FrozenLake8x8-v1", CLIFF, TAXI])
def test_against_a_separate_value_iteration(name, discount):
    env = gymnasium.make(name)
    mdp, expected = MDP.from_gymnasium(env, discount), value_iteration(env.unwrapped.P, discount)
    for method in ("lp", "pi"):
        solution = lpsolve.solve(mdp, method, check=False)
        assert solution.values == pytest.approx(expected, abs=1e-10, rel=0)
        assert solution.expected_return == pytest.approx(env.unwrapped.initial_state_distrib @ expected, abs=1e-10)


def test_the_command_takes_an_id(cli):
    assert cli("solve", f"gymnasium:{CLIFF}", "--discount", 1, "--json").json["expected_return"] == -13
    run = cli("solve", f"gymnasium:{CLIFF}", "--json")
    assert run.json["expected_return"] == pytest.approx(-(1 - 0.99**13) / 0.01)
    assert "it is 0.99" in run.err


def test_options_and_coordinates():
    mask = np.ones((16, 4), bool)
    mask[14, 2] = False
    mdp = MDP.from_gymnasium("FrozenLake-v1", 0.5, is_slippery=False, start=14)
    assert lpsolve.solve(mdp).expected_return == 1
    assert lpsolve.solve(MDP.from_gymnasium("FrozenLake-v1", is_slippery=False, data=mask)).expected_return == 0
    assert MDP.from_gymnasium(CLIFF).coordinates[37].tolist() == [3, 1]


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_table_saved_as_json(tmp_path, wrapped):
    table = gymnasium.make(CLIFF).unwrapped.P
    (tmp_path / "P.json").write_text(json.dumps({"P": table} if wrapped else table, default=int, sort_keys=True))
    mdp = lpsolve.load(tmp_path / "P.json", discount=0.9)
    assert lpsolve.solve(mdp).values == pytest.approx(value_iteration(table, 0.9))


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("NoSuchLake-v1", "cannot make"),
        ("CartPole-v1", "no table P"),
        ({0: {0: [(1, 0, 0)]}}, r"P\[0\]\[0\] is not a list of outcomes"),
        ({0: {0: [(1, 5, 0, False)]}}, "leads to state 5"),
        ({0: {0: [(0.5, 0, 0, False)]}}, "sum to 0.5"),
    ],
)
def test_what_is_no_model_is_refused(env, message):
    with pytest.raises(InputError, match=message):
        MDP.from_gymnasium(env)
