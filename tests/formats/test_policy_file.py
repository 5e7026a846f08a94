import io

import numpy as np
import pandas as pd
import pytest

from lpsolve import MDP, InputError, solve
from lpsolve.formats import read_policy, read_policy_rows
from lpsolve.formats.output import RESULT_SUFFIXES, write_result
from tests.formats.tables import written

STATES, ACTIONS = ("a", "b"), ("x", "y")


@pytest.mark.parametrize("suffix", RESULT_SUFFIXES)
@pytest.mark.parametrize(
    ("states", "actions"),
    [((5, 3, -1), (7, 0)), (("7", "007", "NA"), ("1.0", "1")), (("=a", " b", 3), ("'", "@x"))],
)
def test_a_result_reads_back(tmp_path, suffix, states, actions):
    rows = [[0, 0, 1]] * 4
    mdp = MDP.from_pairs([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0], rows, terminal=[2], states=states, actions=actions)
    write_result(solve(mdp, "vi"), path := tmp_path / f"policy{suffix}")
    assert read_policy(path, states, actions).toarray().tolist() == [[0, 1], [1, 0], [0, 0]]


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "state,action,probability\na,x,1/4\nb,y,1\na,y,0.75\n"),
        ("p.csv", "Policy\nAction;State;Prob\nx;a;25%\ny;a;0,75\ny;b;1\n"),
        ("p.json", '{"a": {"x": "1/4", "y": 0.75}, "b": "y"}'),
        ("p.json", "[[0.25, 0.75], [0, 1]]"),
        ("p.json", '[{"state": "a", "action": "x", "probability": 0.25}, {"state": "b", "action": "y"},'
                   ' {"state": "a", "action": "y", "probability": 0.75}]'),
        ("p.npy", npy([[0.25, 0.75], [0, 1]])),
    ],
)  # fmt: skip
def test_mixed_policies(tmp_path, name, text):
    assert read_policy(written(tmp_path, text, name), STATES, ACTIONS).toarray().tolist() == [[0.25, 0.75], [0, 1]]


@pytest.mark.parametrize(
    ("states", "text", "expected"),
    [
        (STATES, "2\n1\n", [1, 0]),
        (STATES, "\ufeffaction\r\n2 \r\n1.0\r\n\r\n", [1, 0]),
        ((1, 0), "2\n1\n", [0, 1]),
        ((2, 4), "1\n2\n9\n1\n2\n", [1, 0]),
        ((0, 2), "2\n2\n1\n", [1, 0]),
    ],
)
def test_one_action_per_line(tmp_path, states, text, expected):
    assert read_policy(written(tmp_path, text, "a.policy"), states, (1, 2)).indices.tolist() == expected


def test_unknown_labels_can_be_kept():
    rows = read_policy_rows(pd.DataFrame({"state": ["a", "new"], "action": ["z", None]}), STATES, ACTIONS)
    assert (list(rows.state), list(rows.action)) == (["a", "new"], ["z", None])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "state,action\na,x\n\nc,x\n", "line 4: .*'c'"),
        ("p.csv", "state,action\na,z\n", "line 2: .*'z'"),
        ("p.csv", "state,action\na,x\na,y\n", "sum to 2"),
        ("p.csv", "state,action,probability\na,x,\n", "line 2: .*empty"),
        ("p.csv", "a,x\nb,y\n", "header"),
        ("p.txt", "x\ny\nx\n", "3 actions for 2 states"),
        ("p.txt", "x\nz\n", "line 2: .*'z'"),
        ("p.json", '{"a": "x", "a": "y"}', "twice"),
        ("p.json", '{"states": ["a", "b"], "policy": ["x"]}', "do not match"),
        ("p.json", '[["x"], 3]', "probability"),
        ("p.json", "[[1], 3]", "policy"),
        ("p.npz", "not an archive", "whole"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_policy(written(tmp_path, text, name), STATES, ACTIONS)
