import json
import shutil

import pytest

from tests.conftest import ROOT

PROBLEMS = ROOT / "problems"
TIE = PROBLEMS / "tie.json"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "answers").mkdir()
    for name in ("tie.json", "free_loop.json", "answers/tie.json", "answers/free_loop.json", "README.md"):
        shutil.copy(PROBLEMS / name, tmp_path / name)
    return tmp_path


def test_every_problem_has_its_stored_answer(cli):
    result = cli("verify", PROBLEMS, "--tol", 1e-11, "--json").json
    assert result["passed"]
    assert {model["model"] for model in result["models"]} == {path.name for path in PROBLEMS.glob("*.json")}
    assert None not in [model[bound] for model in result["models"] for bound in ("value_error", "policy_loss")]


@pytest.mark.parametrize("exact", [[], ["--exact"]])
@pytest.mark.parametrize("suffix", ["json", "csv", "parquet", "npz"])
@pytest.mark.parametrize("name", ["negative_rewards", "gamblers_ruin"])
def test_what_solve_writes_is_read_back(cli, tmp_path, name, suffix, exact):
    model, answer = PROBLEMS / f"{name}.json", tmp_path / f"answer.{suffix}"
    assert cli("solve", model, "--output", answer, *exact).status == 0
    result = cli("verify", model, answer, "--json").json
    assert max(result["value_error"], result["policy_loss"]) < 1e-11
    assert cli("verify", model, answer, "--discount", 0.8).status == 4


@pytest.mark.parametrize(
    ("name", "text", "value_error", "policy_loss"),
    [
        ("a.csv", "state,value\ninn,0.4\nfork,0.25\n", 0.05, None),
        ("a.csv", "State;V\r\nfork;0,3\r\ninn;0,4\r\n", 0, None),
        ("a.csv", "state,action\nfork,detour\n", None, 0),
        ("a.csv", "state,action,probability,value\nfork,detour,.5,.3\nfork,direct,.5,.3\ninn,direct,1,2/5\n", 0, 0),
        ("a.csv", f"state,value\nfork,3{'0' * 5000}/1{'0' * 5001}\ninn,0.4\n", 0, None),
        ("a.json", '{"values": {"fork": 0.3, "inn": "1/2"}}', 0.1, None),
        (
            "a.json",
            '[{"state": "fork", "value": 0.3, "action": "direct"}, {"state": "inn", "value": 1, "action": null}]',
            0.6,
            0,
        ),
        ("a.json", '{"fork": "direct"}', None, 0),
    ],
    ids=range(8),
)
def test_plain_answers(cli, tmp_path, name, text, value_error, policy_loss):
    (tmp_path / name).write_text(text)
    result = cli("verify", TIE, tmp_path / name, "--tol", 1, "--json").json
    assert [result["value_error"], result["policy_loss"]] == pytest.approx([value_error, policy_loss], abs=1e-12)


def test_a_miss_is_status_4_and_still_reports(cli, tmp_path):
    (tmp_path / "a.csv").write_text("state,value\nfork,0.3\ninn,0.41\n")
    run = cli("verify", TIE, tmp_path / "a.csv", "--tol", 0.005, "--json")
    assert (run.status, json.loads(run.out)["worst_states"][0]["state"]) == (4, "inn")
    assert "value error is 0.01" in run.err
    assert cli("verify", TIE, tmp_path / "a.csv", "--tol", 0.02).status == 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "state,score\nfork,1\n", "'score'"),
        ("a.csv", "state,value\nfork,0.3\n", "no value for 'inn'"),
        ("a.csv", "state,value\nfork,0.3\ninn,\n", "line 3"),
        ("a.csv", "state,value\nfork,0.3\npub,1\n", "'pub'"),
        ("a.csv", "state,value\nfork,0.3\nfork,1\ninn,1\n", "two different values"),
        ("a.json", '{"states": ["fork", "inn"], "values": [0.3, "1/0"]}', "1/0"),
        ("a.json", '{"values": [0.3, 0.4, 0]}', "'states' is missing"),
        ("a.json", TIE.read_text(), "a model, not an answer"),
        ("a.txt", "0.3 0\n", "1 lines for 3 states"),
        ("a.npz", "text", "npz"),
    ],
    ids=range(11),
)
def test_bad_answers(cli, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    run = cli("verify", TIE, tmp_path / name)
    assert (run.status, run.out) == (2, "")
    assert name in run.err
    assert message in run.err


@pytest.mark.parametrize("name", ["continuing-mdp-10-5", "continuing-mdp-2-2", "episodic-mdp-10-5", "episodic-mdp-2-2"])
def test_published_cs747_solutions(cli, public_data, name):
    model = public_data / "cs747" / f"{name}.txt"
    result = cli("verify", model, model.with_name(f"sol-{name}.txt"), "--json").json
    assert max(result["value_error"], result["policy_loss"]) < 1e-6
    for prefix in ("rand", "sol-rand") if "10-5" in name else ():
        assert cli("verify", model, model.with_name(f"{prefix}-{name}.txt")).status == 4


def test_a_first_column_of_states_is_not_taken_for_values(cli, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{state} 0\n" for state in range(5)))
    assert "states or values" in cli("verify", PROBLEMS / "gamblers_ruin.json", tmp_path / "a.txt").err


def test_a_changed_model_fails_its_folder(cli, folder):
    (folder / "tie.json").write_text(TIE.read_text().replace("0.4", "0.5"))
    run = cli("verify", folder, "--output", folder / "verdicts.csv")
    assert run.status == 4
    assert run.out.index("tie.json") < run.out.index("FAILED") < run.out.index("free_loop.json")
    assert "tie.json,failed" in (folder / "verdicts.csv").read_text()


@pytest.mark.parametrize(("removed", "message"), [("tie.json", "no model"), ("answers/tie.json", "no answer")])
def test_nothing_in_a_folder_goes_unchecked(cli, folder, removed, message):
    (folder / removed).unlink()
    run = cli("verify", folder)
    assert (run.status, message in run.err) == (2, True)


def test_a_table_takes_its_discount_from_its_answer(cli, folder):
    (folder / "log.csv").write_text("state,action,reward,next_state\na,x,1,a\n")
    assert cli("solve", folder / "log.csv", "--discount", 0.5, "--output", folder / "answers/log.json").status == 0
    assert len(cli("verify", folder, "--json").json["models"]) == 3


def test_a_stored_answer_is_never_overwritten(cli, folder):
    assert "also an input" in cli("verify", folder, "--output", folder / "answers/tie.json").err
