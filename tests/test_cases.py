"""Small models on which other solvers go wrong, by every method."""

import json

import pytest

# Values by state, and the actions that are the only right ones.
ANSWERS = {
    "leave_or_stay": ({"home": 1, "unknown": 0}, {"home": "go"}),
    "unvisited_state": ({"a": 10, "b": 1}, {"a": "stay"}),
    "rare_action_pruned": ({"ill": -14}, {"ill": "usual"}),
    "only_action_costs": ({"a": -12, "b": -8}, {}),
    "shift_trap": ({"a": -1, "end": 0}, {"a": "finish"}),
    "stated_floor": ({"a": -5, "b": -2, "end": 0}, {"a": "pay", "b": "untried", "end": None}),
    "slow_loop": ({"a": 10_000}, {}),
    "equal_rewards": ({"a": 15, "b": 15}, {}),
    "repeated_outcome": ({"a": 2 / 3, "won": 0, "lost": 0}, {"a": "go"}),
    "tiny_rewards": ({"a": 4e-10}, {"a": "high"}),
    "huge_rewards": ({"a": 4e13}, {"a": "high"}),
    "free_loop_good_exit": ({"a": 1, "end": 0}, {"a": "exit"}),
    "free_loop_bad_exit": ({"a": 0, "end": 0}, {"a": "loop"}),
    "costly_loop": ({"a": -6, "end": 0}, {"a": "exit"}),
}
UNDISCOUNTED = ("free_loop_good_exit", "free_loop_bad_exit", "costly_loop")
RUNS = [(n, m) for n in ANSWERS for m in ("lp", "qp", "pi", "vi") if not (m == "qp" and n in UNDISCOUNTED)]


def test_every_case_has_its_answer_here(cases):
    models = {path.stem: json.loads(path.read_text()) for path in cases.glob("*.json")}
    assert models.keys() == {*ANSWERS, "endless_gain"}
    assert {name for name in ANSWERS if models[name]["discount"] == 1} == set(UNDISCOUNTED)


@pytest.mark.parametrize(("name", "method"), RUNS)
def test_answer(cli, cases, name, method):
    result = cli("solve", cases / f"{name}.json", "--method", method, "--json").json
    values, actions = ANSWERS[name]
    assert result["method"] == method
    assert dict(zip(result["states"], result["values"], strict=True)) == pytest.approx(values, rel=1e-9, abs=1e-20)
    assert actions.items() <= dict(zip(result["states"], result["policy"], strict=True)).items()


@pytest.mark.parametrize("method", ["lp", "pi", "vi"])
def test_an_infinite_value_is_refused(cli, cases, method):
    run = cli("solve", cases / "endless_gain.json", "--method", method)
    assert (run.status, run.out) == (3, "")
    assert "'a'" in run.err
