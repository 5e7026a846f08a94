import json

import numpy as np
import pytest

import lpsolve
from lpsolve import examples, theory

LOG = "state,action,reward,next_state\na,go,1,b\na,stay,-1,a\nb,stay,0,b\na,go,1,c\n"


@pytest.fixture
def garnet(tmp_path):
    lpsolve.save(examples.garnet(4, 2, 2, discount=0.9), tmp_path / "garnet.json")
    return tmp_path / "garnet.json"


def test_coverage_with_and_without_a_concentrable_policy(cli, cases, tmp_path):
    model = json.loads((cases / "leave_or_stay.json").read_text())
    found = cli("coverage", cases / "leave_or_stay.json", "--json").json
    assert (found["concentrable_policy_exists"], found["classical_return"]) == (True, pytest.approx(0.5))
    del model["transitions"][0]
    (tmp_path / "go.json").write_text(json.dumps(model))
    found = cli("coverage", tmp_path / "go.json", "--json").json
    assert (found["concentrable_policy_exists"], found["classical_return"]) == (False, None)
    assert found["expected_return"] == 1
    assert "none is concentrable" in cli("coverage", tmp_path / "go.json").out.splitlines()[2]


def test_a_log_through_both_commands(cli, tmp_path):
    log, policy = tmp_path / "log.csv", tmp_path / "policy.csv"
    log.write_text(LOG)
    common = log, "--discount", 0.5, "--start", "a", "--json", "--report"
    learnt = cli("wmrl", *common, tmp_path / "w.html", "--output", policy).json
    assert (learnt["policy"], learnt["in_sample"]) == (["go", "stay", None], True)
    assert learnt["expected_return"] == pytest.approx(0.5)
    found = cli("coverage", *common, tmp_path / "c.html", "--policy", policy).json
    assert (found["classical_return"], found["true_return"]) == (pytest.approx(-2), None)
    assert found["policy"]["exits"] == [{"state": "c", "action": None, "chance": pytest.approx(0.25)}]


def test_groups_from_a_table_or_as_matrices(cli, garnet, tmp_path):
    mdp = lpsolve.load(garnet)
    features = theory.aggregation(mdp, [0, 0, 1, 1])
    (tmp_path / "groups.csv").write_text("Group,state\nx,1\ny,3\nx,0\ny,2\n")
    np.savez(tmp_path / "features.npz", **{name: matrix.toarray() for name, matrix in vars(features).items()})
    for name in ("groups.csv", "features.npz"):
        found = cli("wmrl", garnet, "--features", tmp_path / name, "--json").json
        assert found["saddle_loss"] == pytest.approx(theory.wmrl(mdp, features).saddle_loss)
        assert not found["tabular"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("state,kind\n0,x\n", "state,group"),
        ("state,group\n", "no group for 0, 1, 2, 3"),
        ("state,group\n0,x\n7,x\n", "line 3"),
        ("state,group\n0,x\n1,\n", "line 3"),
        ("state,group\n0,x\n0,y\n", "each state one group"),
        ({"value": np.eye(3)}, "4 rows"),
        ({"phi": np.eye(4)}, "value, density"),
    ],
)
def test_bad_feature_files(cli, garnet, tmp_path, content, message):
    path = tmp_path / ("f.csv" if isinstance(content, str) else "f.npz")
    path.write_text(content) if isinstance(content, str) else np.savez(path, **content)
    run = cli("wmrl", garnet, "--features", path)
    assert run.status == 2
    assert message in run.err and path.name in run.err


def test_wmrl_refuses_discount_1(cli, cases):
    run = cli("wmrl", cases / "costly_loop.json")
    assert run.status == 2 and "discount below 1" in run.err
