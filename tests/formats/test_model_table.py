from fractions import Fraction

import pandas as pd
import pytest

from lpsolve import MDP, InputError, solve
from lpsolve.formats import is_log, load, save
from tests.formats.tables import assert_same_model, load_text

HEADER = "state,action,next_state,probability,reward"


@pytest.mark.parametrize(
    ("name", "discount", "summary", "expected"),
    [
        ("craam2_riverswim_mdp", 0.99, "first", 56687.648917),
        ("craam2_machine_replacement_mdp", 0.9, "first", -5.3382967),
        ("dra_machine", 0.9, "mean", -5.85580417),
        ("dra_ruin", 0.9, "mean", 5.79881067),
    ],
)
def test_public_tables(public_data, name, discount, summary, expected):
    values = solve(load(public_data / "tables" / f"{name}.csv", discount=discount)).values
    assert (values[0] if summary == "first" else values.mean()) == pytest.approx(expected, rel=1e-8)


def test_public_tables_that_are_refused(public_data):
    with pytest.raises(InputError, match=r"line 3: probabilities of state 0, action 1 sum to 0\.15"):
        load(public_data / "tables/erwin_six_arms_mdp.csv", discount=0.9)
    with pytest.raises(InputError, match="--outcome"):
        load(public_data / "tables/craam2_small_oneaction.csv", discount=0.9)


@pytest.mark.parametrize(
    ("header", "dead_ends", "expected"),
    [
        (HEADER, None, -2),
        (HEADER, "terminal", -1),
        ("idstatefrom,idaction,idstateto,probability,reward", None, -1),
        ("idstatefrom,idaction,idstateto,probability,reward", "unknown", -2),
        ("sn,a,sn1,prob,reward", None, -1),
    ],
)
def test_what_a_target_only_state_is_worth(tmp_path, header, dead_ends, expected):
    mdp = load_text(tmp_path, f"{header}\n5,3,9,1,-1\n", dead_ends=dead_ends)
    assert (mdp.states, solve(mdp).values[0]) == ((5, 9), pytest.approx(expected))


def test_fractions_costs_weights_and_repeats(tmp_path):
    mdp = load_text(tmp_path, f"{HEADER},fuel,weight,note\nb,x,b,1/3,3,6,7,hi\nb,x,b,2 / 3,0,0,7,\nb,y,b,1,9,1,0,\n")
    assert (mdp.reward.tolist(), mdp.costs["fuel"].tolist(), mdp.data.tolist()) == ([1, 9], [2, 1], [7, 0])
    assert mdp.rational(2 / 3) == Fraction(2, 3)
    assert solve(mdp).values == pytest.approx([2])


def test_numbers_that_round_alike_stay_apart(tmp_path):
    rewards = ["1/3", "0.3333333333333333", "0.1234567890123456789012"]
    mdp = load_text(tmp_path, HEADER + "".join(f"\na,{n},a,1,{reward}" for n, reward in enumerate(rewards)))
    assert [mdp.rational(reward) for reward in mdp.reward] == [Fraction(reward) for reward in rewards]


def test_one_of_several_models(tmp_path):
    text = f"idoutcome,{HEADER}\n0,a,x,a,1,1\n1,b,y,b,1,4\n2,b,y,b,0.5,4\n"
    mdp = load_text(tmp_path, text, outcome="1")
    assert (mdp.states, mdp.actions, mdp.reward.tolist()) == (("b",), ("y",), [4])
    with pytest.raises(InputError, match="line 4"):
        load_text(tmp_path, text, outcome=2)


def test_a_frame_is_a_model_unless_told_otherwise():
    frame = pd.DataFrame({"s": [0], "a": [0], "sp": [0], "r": [3], "prob": [1.0]})
    assert (is_log(frame), is_log(frame, "probability=")) == (False, True)
    assert not load(frame, discount=0).empirical


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\na,x,a,1,0\n\na,y,a,0.9,0\n", "line 4: probabilities of state 'a', action 'y' sum to 0.9"),
        (f"{HEADER}\na,x,a,2,0\na,x,b,-1,0\n", "line 3: .*not negative"),
        (f"{HEADER}\na,x,a,1/0,0\n", "line 2: .*'1/0'"),
        (f"{HEADER}\na,x,,1,0\n", "line 2: the column 'next_state' is empty"),
        (f"{HEADER},fuel\na,x,a,1,0,2\na,y,a,1,0,\n", "line 3: the column 'fuel' is empty"),
        (f"{HEADER},weight\na,x,a,.5,0,1\na,x,b,.5,0,2\n", "line 3: the data weight differs"),
        (f"{HEADER},episode\na,x,a,1,0,1\n", "episodes like a log"),
        ("state,action,next_state,probability,profit\na,x,a,1,5\n", "reward=NAME"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_round_trip(tmp_path, suffix, caplog):
    states = ("=1+1", " padded ", "'-x", "'", 'a,"b"\r\n', "007")
    rows = [[0.1, 0.2, 0.7, 0, 0, 0], [0, 0, 0, 0.5, 0, 0], [0] * 6, [0, 0, 0, 0, 0.5, 0.5], [1, 0, 0, 0, 0, 0]]
    mdp = MDP.from_pairs(
        [0, 1, 1, 2, 3], [0, 0, 1, 1, 0], [1, -2, 0, 1 / 3, 4], rows, 0.9, data=[1, 2, 0, 3, 0], terminal=[5],
        states=states, actions=("@a", "+"), ending=[0, 0.5, 0, 0, 0], costs={"=fuel": [1, 2, 0, 4, 5]},
    )  # fmt: skip
    save(mdp.replace(floor=-3, minimize=True), path := tmp_path / f"model{suffix}")
    assert_same_model(load(path, discount=0.9), mdp)
    assert all(option in caplog.text for option in ("--discount 0.9", "--floor -3", "--minimize"))


def test_every_case_round_trips(tmp_path, cases):
    for path in cases.glob("*.json"):
        mdp = load(path)
        save(mdp, tmp_path / "model.csv")
        start = dict(zip(mdp.states, mdp.p0, strict=True))
        assert_same_model(load(tmp_path / "model.csv", discount=mdp.discount, floor=mdp.floor, start=start), mdp)
