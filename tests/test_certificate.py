"""A wrong answer must never come back."""

import numpy as np
import pytest

import lpsolve
from lpsolve import api, examples
from lpsolve.certificate import certify_discounted, certify_total
from lpsolve.methods import Candidate
from lpsolve.truncation import truncate
from tests import oracle
from tests.builders import as_mdp


@pytest.mark.parametrize("discount", [0.9, 1.0])
@pytest.mark.parametrize("seed", range(10))
def test_bounds_cover_the_error_of_any_answer(seed, discount):
    dense, rng = oracle.random_model(seed, discount=discount, ending=1), np.random.default_rng(seed)
    dense.P /= 2
    dense.available[:, 0] = True
    truth, truncation = np.array(oracle.exact_optimum(dense)[0], float), truncate(as_mdp(dense))
    model = truncation.model
    for size in (1e-12, 1e-5, 1):
        values = truth + rng.normal(0, size, 6)
        policy = np.where(model.live, model.offsets[:-1], -1)
        if discount < 1:
            certificate = certify_discounted(model, values, policy)
        else:
            certificate, _ = certify_total(model, values, policy, np.full(6, 2.1))
        attained = oracle.exact_policy_values(dense, truncation.mdp.pair_action[truncation.choice(policy)])
        assert np.abs(values - truth).max() <= certificate.value_error < np.inf
        assert (truth - np.array(attained, float)).max() <= certificate.policy_loss


def test_a_false_witness_proves_nothing():
    model = truncate(lpsolve.MDP.from_pairs([0], [0], [0], [[1]], 1)).model
    assert certify_total(model, np.array([5.0]), np.array([0]), np.array([9.0]))[0].value_error == np.inf


@pytest.mark.parametrize("fault", [1e-9, np.nan, np.inf])
@pytest.mark.parametrize("discount", [0.9, 1])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_faulty_method_raises(monkeypatch, fault, discount):
    honest = api.polish

    def faulty(*arguments, **options):
        answer = honest(*arguments, **options)
        return Candidate(answer.values + fault, answer.policy)

    monkeypatch.setattr(api, "polish", faulty)
    monkeypatch.setattr("lpsolve.optimum.polish", faulty)
    with pytest.raises(lpsolve.NotCertifiedError):
        lpsolve.solve(as_mdp(oracle.random_model(0, discount=discount, ending=1)))


def test_a_tolerance_below_rounding_raises():
    with pytest.raises(lpsolve.NotCertifiedError, match="Rounding alone"):
        lpsolve.solve(examples.river_swim(), tol=1e-20)


def test_disagreement_with_value_iteration_is_exit_status_4(cli, cases, monkeypatch):
    honest = api.optimum

    def misreporting(reduction, method, *rest):
        best = honest(reduction, method, *rest)
        return best if rest else api.Optimum(best.values + 1e-6, best.policy, best.certificate)

    monkeypatch.setattr(api, "optimum", misreporting)
    run = cli("solve", cases / "shift_trap.json")
    assert (run.status, run.out) == (4, "")
    assert "value iteration differs" in run.err


def test_the_comparison_runs_where_cheap_or_asked():
    assert lpsolve.solve(examples.maze()).check.max_difference < 1e-13
    large = examples.garnet(5000)
    assert lpsolve.solve(large).check is None
    check = lpsolve.solve(large, check=True).check
    assert check.max_difference <= check.error_bound < 1e-9
