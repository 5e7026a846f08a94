import numpy as np
import pytest
from scipy import sparse

import lpsolve

GOOD = {"state": [0, 0, 1], "action": [0, 1, 0], "reward": [1, 2, 3], "transitions": [[1, 0], [0.5, 0.5], [0, 1]]}


def with_column(column):
    matrix = sparse.csr_array(np.array(GOOD["transitions"]))
    matrix.indices[0] = column
    return matrix


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": [[1, 0], [0.5, 0.4], [0, 1]]}, "state 0, action 1 sum to 0.9"),
        ({"transitions": [[1, 0], [1.5, -0.5], [0, 1]]}, "state 0, action 1 is -0.5"),
        ({"transitions": [[1, 0], [0.5, 0.5], [np.nan, 1]]}, "state 1, action 0 is nan"),
        ({"transitions": [[1, 0], [0.5, 0.5], [np.inf, 1]]}, "state 1, action 0 sum to inf"),
        ({"transitions": with_column(2)}, "outside 0 to 1"),
        ({"transitions": with_column(-1)}, "outside 0 to 1"),
        ({"transitions": "P"}, "L x S"),
        ({"transitions": np.ones((3, 2, 2))}, "L x S"),
        ({"transitions": sparse.csr_array((3, 10**9))}, "limit"),
        ({"reward": [1, np.nan, 3]}, "reward of state 0, action 1"),
        ({"reward": [1, 2]}, "3 numbers"),
        ({"reward": [1, 2j, 3]}, "real"),
        ({"state": [0, 0, 2]}, "out of range"),
        ({"state": [0, 0.5, 1]}, "whole numbers"),
        ({"state": [0, -1, 1]}, "from 0"),
        ({"state": [0, 1]}, "do not match"),
        ({"action": [1, 1, 0]}, "listed twice"),
        ({"discount": 1.01}, "from 0 to 1"),
        ({"discount": np.nan}, "finite"),
        ({"discount": None}, "discount"),
        ({"start": [0, 0]}, "not all 0"),
        ({"start": 2}, "0 to 1"),
        ({"data": [1, -1, 1]}, "data weight"),
        ({"terminal": [1]}, "terminal"),
        ({"gamma": 0.9}, "no 'gamma'"),
        ({"floor": -np.inf}, "floor"),
        ({"states": ["a", "a"]}, "distinct"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(lpsolve.InputError, match=message):
        lpsolve.MDP.from_pairs(**GOOD | change)


def test_rounded_rows_are_renormalised_with_a_notice(caplog):
    mdp = lpsolve.MDP.from_pairs([0], [0], [1], [[0.999996]], 0.9999)
    assert lpsolve.solve(mdp).values[0] == pytest.approx(10_000, rel=1e-11)
    assert "renormalised" in caplog.text


def test_a_model_is_frozen_and_leaves_its_input_alone():
    reward, matrix = np.array([1.0, 2, 3]), sparse.csr_matrix([[1, 0], [0.5, 0.500001], [0, 1]])
    mdp = lpsolve.MDP.from_pairs(**GOOD | {"reward": reward, "transitions": matrix})
    assert matrix[1, 1] == 0.500001
    reward[0] = 9
    assert mdp.reward[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        mdp.reward[0] = 9


def test_repeated_and_stored_zero_entries():
    matrix = sparse.csr_array(([0.25, 0.0, 0.75, 1.0], [0, 1, 0, 1], [0, 3, 4]))
    mdp = lpsolve.MDP.from_pairs([0, 1], [0, 0], [-1, 0], matrix, 0.5)
    assert [list(lpsolve.solve(mdp, method).values) for method in ("lp", "pi", "vi")] == [[-2, 0]] * 3
    with pytest.raises(lpsolve.NoSolutionError, match="state 0"):
        lpsolve.solve(mdp.replace(discount=1))
