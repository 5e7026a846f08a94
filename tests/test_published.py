"""Models that others wrote, against their published answers or a separate value iteration."""

import numpy as np
import pytest

import lpsolve

METHODS = ("lp", "qp", "pi")
UNDISCOUNTED_METHODS = ("lp", "pi")  # K is defined only below discount 1


@pytest.mark.parametrize("name", ["continuing-mdp-2-2", "continuing-mdp-10-5", "episodic-mdp-2-2", "episodic-mdp-10-5"])
def test_cs747_solutions(public_data, name):
    mdp = lpsolve.load(public_data / "cs747" / f"{name}.txt")
    values, actions = np.loadtxt(public_data / "cs747" / f"sol-{name}.txt").T
    for method in METHODS if mdp.discount < 1 else UNDISCOUNTED_METHODS:
        solution = lpsolve.solve(mdp, method, check=False)
        assert solution.values == pytest.approx(values, abs=1e-6, rel=0)
        assert [action or 0 for action in solution.policy] == actions.tolist()


@pytest.mark.parametrize("name", ["continuing-mdp-10-5", "episodic-mdp-10-5"])
def test_cs747_policy_values(public_data, name):
    folder = public_data / "cs747"
    result = lpsolve.evaluate(lpsolve.load(folder / f"{name}.txt"), np.loadtxt(folder / f"rand-{name}.txt", dtype=int))
    assert result.values == pytest.approx(np.loadtxt(folder / f"sol-rand-{name}.txt")[:, 0], abs=1e-6, rel=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "states", "mean", "tolerance"),
    [
        ("zmdp_test12.mdp", [0], 15.789474, 5e-7),
        ("gridworld.mdp", [0], -1.6499087, 5e-8),
        ("tiger.numeric.pomdp", [0], 200, 1e-10),
        ("tiger.numeric.pomdp", [1], 200, 1e-10),
        ("corner.MDP", [0, 1, 2, 3], -0.49382716, 5e-9),
        ("light_maze.POMDP", [0], 0.9025, 1e-12),
        ("4x3.95.POMDP", [0], 2.5692471, 5e-8),
        ("1d.POMDP", [0], 1.54839, 5e-6),
    ],
)
def test_cassandra(public_data, method, name, states, mean, tolerance):
    values = lpsolve.solve(lpsolve.load(public_data / "cassandra" / name), method).values
    assert values[states].mean() == pytest.approx(mean, abs=tolerance, rel=0)


def test_the_invalid_cassandra_file_is_refused(public_data):
    path = public_data / "cassandra" / "ejs7.POMDP"
    with pytest.raises(lpsolve.InputError, match="--discount"):
        lpsolve.load(path)
    with pytest.raises(lpsolve.InputError, match=r"line 22: the O probabilities of state 1, action 1 sum to 1\.1"):
        lpsolve.load(path, discount=0.9)


@pytest.mark.parametrize("method", UNDISCOUNTED_METHODS)
def test_the_maze_of_russell_and_norvig(public_data, method):
    reward = np.full(12, -0.04)
    reward[[3, 5, 7]] = 1, 0, -1
    mdp = lpsolve.MDP.from_arrays(np.load(public_data / "arrays" / "aima_4x3_T.npy"), reward, discount=1)
    printed = [0.812, 0.868, 0.918, 1, 0.762, 0, 0.660, -1, 0.705, 0.655, 0.611, 0.388]
    assert lpsolve.solve(mdp, method).values.round(3).tolist() == printed


@pytest.fixture(scope="module")
def sepsis(public_data):
    """The model, the same on the support of its data, and the clinicians' policy."""
    path = public_data / "arrays" / "icu_sepsis_dynamics.npz"
    mdp, admissible = lpsolve.load(path), np.zeros((716, 25), bool)
    for state, line in enumerate(path.with_name("icu_sepsis_admissible_actions.txt").read_text().splitlines()[1:]):
        admissible[state, list(map(int, line.split()))] = True
    with np.load(path) as arrays:
        return mdp, lpsolve.load(mdp, data=admissible), arrays["expert_policy"]


def ten_places(number):
    return pytest.approx(number, abs=5e-11, rel=0)


def test_sepsis_optimum(sepsis):
    mdp, supported, _ = sepsis
    for model, method in ((mdp, "pi"), (supported, "pi"), (supported, "lp")):
        assert lpsolve.solve(model, method, check=False).expected_return == ten_places(0.8751416996)


def test_sepsis_policies(sepsis):
    mdp, supported, clinicians = sepsis
    assert lpsolve.evaluate(mdp, np.full((716, 25), 1 / 25)).expected_return == ten_places(0.7800709046)
    assert lpsolve.evaluate(mdp, clinicians).expected_return == ten_places(0.7818448903)
    worst = lpsolve.evaluate(supported, clinicians)
    assert (worst.expected_return, worst.true_return) == (ten_places(0.4158089303), ten_places(0.7818448903))


def test_sepsis_pays_only_for_survival(sepsis):
    mdp = sepsis[0]
    assert np.flatnonzero(mdp.terminal).tolist() == [713, 714, 715]
    assert np.array_equal(mdp.outcomes.reward, mdp.outcomes.next_state == 714)
