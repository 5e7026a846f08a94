import json
from fractions import Fraction

import pytest

import lpsolve

MODEL = """{
  "discount": 0.9,
  "start": {"home": 1},
  "terminal": ["done"],
  "transitions": [
    {"state": "home", "action": "wait", "next_state": "home", "probability": 1, "reward": 0.05},
    {"state": "home", "action": "try", "next_state": "done", "probability": "1/3", "reward": 1},
    {"state": "home", "action": "try", "next_state": "home", "probability": "2/3", "reward": 0}
  ],
  "data": [{"state": "home", "action": "wait", "weight": 40}]
}"""


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8", **options):
        path = tmp_path / "model.json"
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return lpsolve.load(path, **options)

    return load


def step(state, action, next_state, probability=1, **numbers):
    return {"state": state, "action": action, "next_state": next_state, "probability": probability, **numbers}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_model_as_written(load, encoding):
    mdp = load(MODEL.replace("\n", "\r\n").replace("done", "achevé"), encoding)
    assert (mdp.states, mdp.actions, mdp.discount) == (("home", "achevé"), ("wait", "try"), 0.9)
    assert mdp.transitions.toarray().tolist() == [[1, 0], [2 / 3, 1 / 3]]
    assert (mdp.reward.tolist(), mdp.data.tolist(), mdp.p0.tolist()) == ([0.05, 1 / 3], [40, 0], [1, 0])
    assert mdp.rational(1 / 3) == Fraction(1, 3)


def test_defaults_costs_and_null_as_the_end(load):
    rows = [step("a", "go", "b", 0.5, fuel=4, note="uphill"), step("a", "go", None, 0.5, reward=2)]
    mdp = load({"transitions": rows}, discount=0.5)
    assert (mdp.reward.tolist(), mdp.ending.tolist(), mdp.p0.tolist()) == ([1], [0.5], [0.5, 0.5])
    assert {name: cost.tolist() for name, cost in mdp.costs.items()} == {"fuel": [2]}
    assert mdp.dead_ends.tolist() == [False, True]


def test_labels_come_back_as_given(load):
    labels = ["007", 7, "7", "NA", "true", 2**70, ""]
    assert load({"discount": 0, "transitions": [step(s, s, s) for s in labels]}).states == tuple(labels)


def test_integer_labels_are_in_order_and_match_the_keys_of_start(load):
    mdp = load({"discount": 0, "start": {"30": 1}, "transitions": [step(30, 0, 10.0), step(10, 0, 20)]})
    assert (mdp.states, mdp.p0.tolist()) == ((10, 20, 30), [0, 0, 1])


def test_both_forms_of_an_accent_are_one_label_and_lookalikes_get_a_notice(load, caplog):
    mdp = load({"discount": 0, "transitions": [step("caf\u00e9", "go", "cafe\u0301"), step("caf\u00e9", "Go", None)]})
    assert (mdp.states, mdp.actions) == (("caf\u00e9",), ("go", "Go"))
    assert '"go" and "Go" are read as two actions' in caplog.text


def test_numbers_that_share_a_float_stay_apart_for_exact_arithmetic(load):
    written = ["1.00000000000000000001", "1", "0.3333333333333333", '"1/3"', "9007199254740993", "1e-400", "0.10"]
    rows = ",".join(json.dumps(step("s", a, "s", reward="R")).replace('"R"', r) for a, r in enumerate(written))
    mdp = load(f'{{"discount": 0.99999999999999999999, "transitions": [{rows}]}}')
    assert [mdp.rational(r) for r in mdp.reward] == [Fraction(text.strip('"')) for text in written]
    assert mdp.rational(mdp.discount) == 1 - Fraction(1, 10**20)


def test_numbers_too_close_to_keep_apart_refuse_only_exact_arithmetic(load):
    mdp = load({"discount": 0, "transitions": [step("s", a, "s", reward=f"2.{a:025}") for a in range(4)]})
    assert lpsolve.solve(mdp).values[0] == pytest.approx(2, rel=1e-15)
    with pytest.raises(lpsolve.InputError, match="several numbers"):
        mdp.rational(2.0)


def test_rounded_rows_are_renormalised_with_a_notice(load, caplog):
    assert load(MODEL.replace('"1/3"', "0.333333")).transitions.sum(axis=1) == pytest.approx(1, abs=1e-15)
    assert "renormalised" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"2/3"', "0.5", "line 7 (\"transitions\", entry 2): probabilities of state 'home', action 'try' sum to 0.83"),
        ('"2/3"', '"2/0"', 'line 8 ("transitions", entry 3): the probability is "2/0"'),
        ('"2/3"', "-1", "line 8"),
        ("0.05", "NaN", 'line 6 ("transitions", entry 1): the reward is NaN'),
        ("0.05", "1e999", "the reward is 1e999"),
        ("0.05", '"1e999999999"', "Give a finite number"),
        ("0.05", "9" * 5000, "thousands of digits"),
        ("0.05", "null", "the reward is null"),
        ("0.05", '""', 'the reward is ""'),
        ("0.05", "true", "the reward is true"),
        ("0.05", '"0,05"', 'the reward is "0,05"'),
        ("0.9", "1.5", 'line 2 ("discount"): the discount is 1.5'),
        ('"discount": 0.9,', "", "--discount"),
        ('"discount"', '"discuont"', "unknown key 'discuont'. Did you mean 'discount'?"),
        ('"reward": 1', '"Rewards": 1', "line 7 (\"transitions\", entry 2): unknown key 'Rewards'. Did you mean"),
        ('"probability": 1', '"probabilty": 1', 'the key "probability" is missing. Rename "probabilty"'),
        ('"reward": 1', '"reward": 1, "reward": 2', 'the key "reward" is given twice'),
        ('"reward": 1', '"reward": 1, "terminated": true', '"next_state": null'),
        ('"weight"', '"wieght"', "Did you mean 'weight'?"),
        ('"wait", "weight"', '"wiat", "weight"', "line 10 (\"data\", entry 1): the data weight of state 'home'"),
        ('{"home": 1}', '{"hone": 1}', "there is no state 'hone'. Did you mean 'home'?"),
        ('{"home": 1}', '{"home": -1}', "line 3"),
        ('["done"]', '"done"', "Give a list"),
        ('["done"]', '["home"]', "the state is terminal"),
        ('"next_state": "done"', '"next_state": "done "', "Spell them alike"),
        ('"next_state": "done"', '"next_state": [0, 1]', "A label is a string in quotes or an integer"),
        ("0.9,", '0.9, "version": 2,', "Upgrade"),
        ("0.9,", '0.9, "minimize": "false",', "Give true or false"),
        ("0.9,", "0.9, // yearly", "line 2, column 20: this is not valid JSON"),
        ('"reward": 0}', '"reward": 0},', "Remove the comma"),
        (MODEL[300:], "", "cut off"),
        (MODEL, " \n", "empty"),
        (MODEL, f"```json\n{MODEL}\n```", "before the opening {"),
        (MODEL, "[]", "Give an object"),
        (MODEL, "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_gets_one_message_and_no_output(cli, tmp_path, old, new, message):
    path = tmp_path / "model.json"
    path.write_text(MODEL.replace(old, new))
    run = cli("solve", path, "--output", tmp_path / "policy.csv")
    assert (run.status, run.out, run.err.count("error:")) == (2, "", 1)
    assert message in run.err
    assert f"{path}: " in run.err
    assert list(tmp_path.iterdir()) == [path]
