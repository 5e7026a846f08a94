import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lpsolve import MDP, InputError, solve
from lpsolve.formats import is_log, load, load_log, save
from tests.formats.tables import written


@pytest.fixture
def model():
    """From a, x pays 1 and y pays 5; b has only x, which pays 2."""
    rows = [[1, 0], [1, 0], [0, 1]]
    return MDP.from_pairs([0, 0, 1], [0, 1, 0], [1, 5, 2], rows, 0.5, states=("a", "b"), actions=("x", "y"))


def test_options_override_the_file(tmp_path, model):
    save(model, path := tmp_path / "shop.JSON")
    mdp = load(path, discount=0.75, floor=3, minimize=True, start="b")
    assert (mdp.name, mdp.discount, mdp.floor, mdp.minimize, mdp.p0.tolist()) == ("shop", 0.75, 3, True, [0, 1])
    assert load(path, start={"a": 1, "b": 3}).p0.tolist() == [0.25, 0.75]


def test_data_in_every_form(tmp_path, model):
    table = np.array([[2, 0], [1, 0]])
    files = [
        written(tmp_path, "state,action,weight\na,x,2\nb,x,1/1\n"),
        written(tmp_path, "s;a\na;x\nb;x\na;x", "b.csv"),
    ]
    frame = pd.DataFrame({"state": ["b", "a"], "action": "x", "count": [1, 2]})
    for data in (*files, frame, frame.to_dict("list"), table, sparse.csr_array(table), [2, 0, 1]):
        assert load(model, data=data).data.tolist() == [2, 0, 1]
    assert solve(load(model, data=np.array([[True, False], [True, True]]))).values == pytest.approx([2, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,action\na,x\nc,x\n", "line 3: .*'c'"),
        ("state,action\nb,y\n", "line 2: .*no transitions"),
        ("state,action,weight\na,x,-1\n", "line 2: .*not negative"),
        ("state,action,share\na,x,0\n", "Call it weight"),
    ],
)
def test_bad_data_names_its_own_file(tmp_path, model, text, message):
    with pytest.raises(InputError, match=f"^[^:]*table.csv: .*{message}"):
        load(model, data=written(tmp_path, text))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent.json", {}, "no such file"),
        ("", {}, "folder"),
        ("README.md", {}, "no such file|format"),
        ("*.json", {}, "shards"),
        ("gapped_ids.csv", {}, "--discount"),
        ("gapped_ids.csv", {"discount": 1.5}, "from 0 to 1"),
        ("gapped_ids.csv", {"discount": 0.5, "layout": "sat"}, "--layout applies only"),
        ("gapped_ids.csv", {"discount": 0.5, "outcome": 1}, "--outcome applies only"),
        ("slow_loop.json", {"min_count": 2}, "--min-count applies only"),
        ("slow_loop.json", {"columns": "state=x"}, "--columns applies only"),
        ("slow_loop.json", {"start": "nowhere"}, "'nowhere' is not a state"),
        ("slow_loop.json", {"dead_ends": "end"}, "'terminal' or 'unknown'"),
        ("slow_loop.json", {"data": [1, 2, 3]}, "shape"),
    ],
)
def test_refusals(cases, name, options, message):
    with pytest.raises(InputError, match=message):
        load(cases / name, **options)


@pytest.mark.parametrize(
    "source", [None, 3, [], {}, [1, 2], np.ones((2, 2)), b"x", object(), pd.DataFrame(), pd.Series([1])]
)
def test_what_is_no_source(source):
    with pytest.raises(InputError):
        load(source, discount=0.5)


def test_logs_are_told_from_models(cases):
    log = load_log(cases / "gapped_ids.csv")
    assert load_log(log) is log and is_log(log) and not is_log(cases / "slow_loop.json")
    assert load(log, discount=0.5).data.tolist() == [1, 1, 1]
    with pytest.raises(InputError, match="not a log"):
        load_log(cases / "slow_loop.json")


def test_each_format_loads_only_what_it_needs(cases, tmp_path):
    script = f"""
import sys, lpsolve
mdp = lpsolve.load({str(cases / "slow_loop.json")!r})
assert "duckdb" not in sys.modules
sys.modules.update(pandas=None, pyarrow=None)
lpsolve.save(mdp, {str(tmp_path / "model.csv")!r})
lpsolve.load({str(tmp_path / "model.csv")!r}, discount=0.5)
lpsolve.load({{"s": ["a"], "a": ["x"], "r": [1], "sp": ["a"]}}, discount=0.5)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
