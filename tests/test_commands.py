import subprocess
import sys

import pytest

import lpsolve
from lpsolve.examples import GENERATORS
from tests.conftest import ROOT


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", ROOT / "cli.py", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_heavy_libraries_load_only_when_needed(cases):
    assert "typer" in (loaded := imported("--help"))
    assert not loaded & {"numpy", "duckdb", "rich"}
    assert "cvxpy" in (loaded := imported("solve", cases / "shift_trap.json"))
    assert not loaded & {"numba", "duckdb", "matplotlib"}


def test_json_has_the_promised_keys(cli, cases):
    answer = cli("solve", cases / "leave_or_stay.json", "--json").json
    assert (answer["method"], answer["states"], answer["policy"]) == ("lp", ["home", "unknown"], ["go", None])
    assert (answer["values"], answer["expected_return"], answer["floor"]) == ([1, 0], 1, 0)
    assert answer["normalized_return"] == pytest.approx(0.1)
    assert all(0 < answer["certificate"][key] < 1e-12 for key in ("value_error", "policy_loss", "duality_gap"))
    assert answer["check"]["max_difference"] <= answer["check"]["error_bound"]


def test_the_summary_says_what_the_answer_rests_on(cli, cases):
    out = cli("solve", cases / "leave_or_stay.json").out
    for words in ("Worst-case return  1 ", "values within", "value iteration differs", "'unknown'", "Floor", "go"):
        assert words in out


def test_minimize_and_start(cli, cases):
    answer = cli("solve", cases / "leave_or_stay.json", "--minimize", "--start", "unknown", "--json").json
    assert answer["values"] == pytest.approx([0.5, 10])
    assert answer["expected_return"] == answer["floor"] == pytest.approx(10)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".parquet", ".npz"])
def test_solve_feeds_evaluate(cli, tmp_path, suffix):
    model, policy = tmp_path / "model.npz", tmp_path / f"policy{suffix}"
    assert cli("example", "maze", model, "--coverage", 0.8).status == 0
    best = cli("solve", model, "--output", policy, "--json").json
    answer = cli("evaluate", model, "--policy", policy, "--json").json
    assert answer["values"] == pytest.approx(best["values"], abs=1e-14)
    assert answer["suboptimality"] < 1e-14
    assert answer["true_return"] >= answer["expected_return"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--discount", "1.5"], 2, "from 0 to 1"),
        (["--discount", "nan"], 2, "finite"),
        (["--tol", "0"], 2, "positive"),
        (["--method", "simplex"], 2, "simplex"),
        (["--start", "nowhere"], 2, "nowhere"),
        (["--limit", "fuel"], 2, "fuel=20"),
        (["--limit", "leave=0.1", "--exact"], 2, "--exact"),
        (["--discount", "1"], 3, "'home'"),
        (["--tol", "1e-30"], 4, "proven only"),
    ],
)
def test_a_failure_writes_nothing(cli, cases, tmp_path, arguments, status, message):
    run = cli("solve", cases / "leave_or_stay.json", "--output", tmp_path / "out.csv", *arguments)
    assert (run.status, run.out, list(tmp_path.iterdir())) == (status, "", [])
    assert message in run.err


@pytest.mark.parametrize("name", GENERATORS)
def test_examples(cli, tmp_path, name):
    assert name in cli("example").out
    assert cli("example", name, tmp_path / "model.json", "--size", 12, "--coverage", 0.5).status == 0
    partial, full = lpsolve.load(tmp_path / "model.json"), GENERATORS[name](12)
    assert 0.2 < partial.has_data.mean() < 0.8
    assert lpsolve.solve(partial).expected_return <= lpsolve.solve(full).expected_return > -1e3
