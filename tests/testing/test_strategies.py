import numpy as np
from hypothesis import find, given, settings
from hypothesis import strategies as st

import lpsolve
from lpsolve.exact import solve_exact
from lpsolve.testing import assert_near_optimal, assert_saddle_point, assert_values_close, mdps

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@QUICK
@given(mdps(discount=st.sampled_from([0.0, 0.9, 0.99, 1.0])))
def test_exact_and_rounded_answers_pass_every_assertion(mdp):
    for solution in (lpsolve.solve(mdp, "pi", check=False), solve_exact(mdp, "pi", check=False)):
        assert_values_close(mdp, solution.values)
        assert_near_optimal(mdp, solution.policy)
        assert_saddle_point(mdp, solution.values, solution.f)
        if mdp.discount < 1:
            assert_saddle_point(mdp, solution.values, solution.f_regularized, regularized=True)


@QUICK
@given(mdps(discount=st.sampled_from([0.9, 1.0])))
def test_the_floor_is_a_worst_case(mdp):
    evaluation = lpsolve.evaluate(mdp, np.zeros(mdp.n_states, int))
    assert np.all(evaluation.values <= evaluation.true_values + 1e-9)


@QUICK
@given(mdps(max_states=3, max_actions=2, discount=0.5, rewards=(2, 3), partial_coverage=False, terminal_states=False))
def test_options_are_kept(mdp):
    assert (mdp.n_states <= 3, len(mdp.actions) <= 2, mdp.discount) == (True, True, 0.5)
    assert 2 <= mdp.reward.min() <= mdp.reward.max() <= 3
    assert mdp.has_data.all()
    assert not mdp.terminal.any()


def test_missing_data_is_found_and_shrinks():
    assert find(mdps(), lambda mdp: not mdp.has_data.all(), settings=QUICK).n_pairs == 2
