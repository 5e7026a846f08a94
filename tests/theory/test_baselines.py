import math

import numpy as np
import pytest

import lpsolve
from lpsolve import MDP, examples
from lpsolve.theory import baselines, complexity
from tests.theory.kinds import every_kind

BANDIT = MDP.from_pairs([0, 0], [0, 1], [1.0, 0.5], [[1.0], [1.0]], 0.5)


@pytest.mark.parametrize("method", [baselines.zhan, baselines.ozdaglar])
def test_the_lp_methods_are_optimal_under_full_coverage(method):
    for mdp in (examples.garnet(10, 3, 3, discount=0.9), examples.queues(3, discount=0.9)):
        assert lpsolve.evaluate(mdp, method(mdp, 0)).suboptimality < 1e-5


def test_zhan_by_hand():
    """The optimality condition r - alpha f = constant, with f summing to 2."""
    assert baselines.zhan(BANDIT, alpha=0.5).toarray()[0] == pytest.approx([0.75, 0.25], abs=1e-6)


def test_ozdaglar_respects_the_density_bound():
    assert baselines.ozdaglar(BANDIT, 0, density_bound=1.5).toarray()[0] == pytest.approx([0.75, 0.25], abs=1e-6)


@every_kind
def test_the_value_methods_find_the_worst_case_optimum(mdp):
    best = lpsolve.solve(mdp, "lp", check=False)
    wrong = best.q - mdp.sign * np.random.default_rng(0).uniform(1, 5, mdp.n_pairs)
    for policy in (baselines.uehara(mdp), baselines.chen_jiang(mdp, [wrong, best.q], np.eye(mdp.n_pairs), 1e-9)):
        assert lpsolve.evaluate(mdp, policy).suboptimality < 1e-9


def test_chen_jiang_takes_the_lowest_survivor():
    candidates = [[2, 1.5], [0.2, 0.4]]
    assert baselines.chen_jiang(BANDIT, candidates, [[1, 1]], alpha=0.1).toarray().tolist() == [[1, 0]]
    assert baselines.chen_jiang(BANDIT, candidates, [[1, 1]], alpha=1).toarray().tolist() == [[0, 1]]


def test_the_table_of_sample_sizes():
    common = 0.1, 0.5, math.e / 2, 0.5  # the logarithm is 1
    assert complexity.zhan(*common) == pytest.approx(1e6 * 2**4)
    assert complexity.chen_jiang(*common, gap=0.1) == pytest.approx(1e4 * 2**5)
    assert complexity.ozdaglar(*common, gap=0.1) == pytest.approx(1e4 * 2**6)
    assert complexity.uehara(*common, tail=2) == pytest.approx(1e4 * 2**8)
    assert complexity.wmrl(*common) == pytest.approx(1e2 * 2**4)
    assert complexity.uehara(*common, tail=1e-9) == math.inf


@pytest.mark.parametrize("arguments", [(0, 0.9, 10, 0.1), (0.1, 1, 10, 0.1), (0.1, 0.9, 0, 0.1), (0.1, 0.9, 10, 1)])
def test_sample_sizes_refuse_nonsense(arguments):
    with pytest.raises(lpsolve.InputError):
        complexity.wmrl(*arguments)
