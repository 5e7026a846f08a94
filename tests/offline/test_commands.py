import json

import pytest

import lpsolve
from lpsolve import examples


@pytest.fixture
def files(cli, tmp_path):
    model, log = tmp_path / "model.json", tmp_path / "log.csv"
    lpsolve.save(examples.garnet(6, 3, discount=0.9, seed=3), model)
    assert cli("sample", model, log, "--episodes", 200).status == 0
    return model, log


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_what_learn_writes_can_be_evaluated(cli, files, tmp_path, suffix):
    (model, log), policy = files, tmp_path / f"policy.{suffix}"
    learnt = cli("learn", log, "--discount", 0.9, "--json", "--output", policy).json
    assert learnt["lower_bound"] < cli("evaluate", model, "--policy", policy, "--json").json["expected_return"]
    evaluated = cli("evaluate", log, "--discount", 0.9, "--policy", policy, "--json").json
    assert [evaluated[key] for key in ("lower_bound", "policy")] == [learnt["lower_bound"], learnt["policy"]]
    assert evaluated["expected_return"] == learnt["in_sample_return"]


def test_following_the_logger_survives_a_file(cli, files, tmp_path):
    arguments, policy = (files[1], "--discount", 0.9, "--json"), tmp_path / "policy.csv"
    learnt = cli("learn", *arguments, "--min-count", 10**6, "--output", policy).json
    assert learnt["policy"] == cli("evaluate", *arguments, "--policy", policy).json["policy"] == [None] * 6


def test_the_summary_and_the_report_give_the_guarantee(cli, files, tmp_path):
    report, result = tmp_path / "report.html", tmp_path / "result.json"
    run = cli("learn", files[1], "--discount", 0.9, "--report", report, "--output", result)
    shown = float(run.out.split("true return is at least ")[1].split(",")[0])
    assert 0 <= json.loads(result.read_text())["lower_bound"] - shown < 1e-4
    assert "Markov" in run.out
    assert "better than the logger" in report.read_text()


def test_sample_does_not_overwrite_its_model(cli, tmp_path):
    model = tmp_path / "model.csv"
    lpsolve.save(examples.garnet(3), model)
    before = model.read_bytes()
    assert cli("sample", model, model, "--discount", 0.9, "--steps", 5).status == 2
    assert model.read_bytes() == before
