from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from lpsolve import InputError, solve
from lpsolve.formats import load, load_log, read_policy, save
from lpsolve.log import UNRECORDED
from lpsolve.types import ENDED
from tests.formats.tables import load_text, written


def episodes_of(log):
    """Each episode as a list of (state, next state)."""
    names = dict(enumerate(log.states)) | {ENDED: "end", UNRECORDED: "?"}
    steps = [(names[state], names[target]) for state, target in zip(log.state, log.next_state, strict=True)]
    offsets = log.episode_offsets
    return steps if offsets is None else [steps[a:b] for a, b in pairwise(offsets)]


@pytest.mark.parametrize(
    ("name", "discount", "values"),
    [("cut_episode", 0.8, [10]), ("no_next_state", 0.5, [9, 2]), ("gapped_ids", 0.5, [6])],
)
def test_cases(cases, name, discount, values):
    assert solve(load(cases / f"{name}.csv", discount=discount)).values == pytest.approx(values)


def test_public_logs(public_data):
    logs = public_data / "logs"
    small = solve(load(logs / "aa228_small.csv", discount=0.95))
    assert small.values[0] == pytest.approx(27.246417, abs=1e-6)
    assert read_policy(logs / "aa228_small.answer.txt", small.states, small.mdp.actions).sum() == 100
    medium = load(logs / "aa228_medium.csv", discount=0.99, floor=0)
    assert medium.n_states == 23_270
    assert solve(medium, "vi", 1e-6).values[medium.states.index(24705)] == pytest.approx(40815.539986, abs=2e-6)
    game = load(logs / "tictactoe.parquet", discount=1, start=".........", floor=-1, dead_ends="terminal")
    assert (game.terminal.sum(), solve(game).expected_return) == (870, pytest.approx(0.9733924290, abs=1e-10))


TWO = [[("a", "b"), ("b", "end")], [("c", "end")]]
CUT = [[("a", "b"), ("b", "?")], [("c", "end")]]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("s,episode", "a,9 b,9 c,1", TWO),
        ("s,episode", "a,9 c,1 b,9", TWO),
        ("s,episode,step", "b,9,10 c,1,0 a,9,2", TWO),
        ("s,episode,time", "b,9,2024-02-01 c,1,2024-01-01 a,9,2024-01-31", TWO),
        ("s,episode,step", "a,0,0 b,0,1 c,0,0", TWO),
        ("s,episode,time", "a,9,2024-01-01 b,9,2024-01-01 c,1,2024-01-01", TWO),
        ("s,bloc", "a,1 b,3 c,1", TWO),
        ("s,done", "a,0 b,1 c,1", TWO),
        ("s,episode,done", "a,0,no b,0,yes c,0,yes", TWO),
        ("s,episode,sp", "a,0,b b,0, c,1,", TWO),
        ("s,sp,terminated", "a,b,False b,z,True c,z,True", TWO),
        ("s,terminals,timeouts", "a,0,0 b,0,1.0 c,1,0", CUT),
        ("s,done,truncated", "a,0,0 b,1,1 c,1,0", CUT),
        ("s,terminated,truncated,done", "a,0,0,0 b,1,1,1 c,1,0,1", TWO),
        ("s,episode,terminated", "a,0,0 b,0,0 c,1,1", CUT),
        ("s,sp,terminated", "a,c,0 b,z,1 c,z,1", [("a", "c"), ("b", "end"), ("c", "end")]),
        ("s,sp", "a,b b,a", [("a", "b"), ("b", "a")]),
    ],
)
def test_episodes(tmp_path, header, rows, expected):
    log = load_log(written(tmp_path, f"{header},a,r\n" + "".join(f"{row},go,1\n" for row in rows.split())))
    assert episodes_of(log) == expected
    for name in ("again.csv", "again.parquet"):
        save(log, tmp_path / name)
        assert episodes_of(load_log(tmp_path / name)) == expected


def test_a_state_is_terminal_only_if_every_arrival_ends(tmp_path):
    text = "s,a,r,sp,terminated\na,x,-1,won,1\na,y,-1,both,1\na,y,-1,both,0\na,z,-1,lost,0\n"
    mdp = load_text(tmp_path, text)
    assert dict(zip(mdp.states, solve(mdp).values, strict=True)) == pytest.approx(
        {"a": -1, "won": 0, "both": -2, "lost": -2}
    )
    assert (load_log(tmp_path / "table.csv", dead_ends="terminal").next_state == ENDED).all()


def test_columns_map_roles_and_join_labels(tmp_path):
    path = written(tmp_path, "age,region,offer,profit,next_age,next_region,fuel\n1,n|e,x,2,2,s,7\n2,s,x,4,2,s,8\n")
    spellings = ["state=age+region,action=offer", "reward=Profit"], {"state": ["age", "region"], "action": "offer"}
    for columns in spellings[0], spellings[1] | {"reward": "profit"}:
        log = load_log(path, columns=columns)
        assert episodes_of(log) == [("1|n\\|e", "2|s"), ("2|s", "2|s")]
        assert log.costs["fuel"].tolist() == [7, 8]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("s,a,r\n0,0,1\n", None, "no next_state column"),
        ("s,a,t,r\n0,0,1,1\n", None, "next state or the time"),
        ("s,a,r,time\n0,0,1,2024-01-01\n1,0,1,2024-01-01\n", None, "line 3: the step neither"),
        ("s,a,r,done,terminal\n0,0,1,1,1\n", None, "could each be terminated.*time limit"),
        ("s,a,r,done\n0,0,1,2\n", None, "line 2: .*true or false"),
        ("s,a,r,sp,n\n0,0,1,0,-1\n", None, "line 2: .*not negative"),
        ("s,a,r,sp\n0,0,1,\n", None, "line 2: the column 'sp' is empty"),
        ("s,a,r,step\n0,0,1,0\n0,0,1,2\n0,0,1,1\n", None, "line 4: the step neither"),
        ("s,a,r,step,episode\n0,0,1,0,1\n0,0,1,2,1\n0,0,1,1,1\n0,0,1,1,1\n", None, "line 5: this step occurs twice"),
        ("s,a,r,time,episode\n0,0,1,01/02/24,1\n", None, "line 2: .*2024-01-31"),
        ("s,a,r,sp,p\n0,0,1,0,1\n", None, "a model, not a log"),
        ("s,a,r,sp\n0,0,1,0\n", "reward=profit", "'profit'"),
        ("s,a,r,sp\n0,0,1,0\n", "prize=r", "'prize'"),
        ("s,a,r,sp\n0,0,1,0\n", "reward", "ROLE=NAME"),
        ("s,a,r,sp,x\n0,0,1,0,1\n", "state=s+x,next_state=sp", "different numbers of columns"),
    ],
)
def test_faults_are_named(tmp_path, text, columns, message):
    with pytest.raises(InputError, match=message):
        load_log(written(tmp_path, text), columns=columns)


def test_step_arrays():
    arrays = {
        "observations": np.array([[1.0], [2.0], [3.0]], np.float32), "actions": np.zeros((3, 1), int),
        "rewards": np.ones((3, 1)), "terminals": np.array([0, 0, 1.0]), "timeouts": np.array([False, True, False]),
    }  # fmt: skip
    expected = [[(1, 2), (2, "?")], [(3, "end")]]
    assert episodes_of(load_log(arrays | {"infos/qpos": np.ones((3, 4)), "metadata/name": "x"})) == expected
    assert episodes_of(load_log(SimpleNamespace(**arrays))) == expected
    d3rlpy = [
        SimpleNamespace(
            terminated=ended, **{name: arrays[name][rows] for name in ("observations", "actions", "rewards")}
        )
        for rows, ended in ((slice(2), False), (slice(2, 3), True))
    ]
    assert episodes_of(load_log(SimpleNamespace(episodes=d3rlpy))) == expected
    with pytest.raises(InputError, match="bins"):
        load_log(arrays | {"observations": np.array([0.5, 1, 2])})
    with pytest.raises(InputError, match="lengths"):
        load_log(arrays | {"rewards": [1, 2]})


def test_minari_episodes():
    def episode(observations, ended):
        return SimpleNamespace(
            observations=observations, actions=[0], rewards=[1], terminations=[ended], truncations=[not ended]
        )

    parts = [episode((np.array([4, 5]), np.array([0, 1])), False), episode((np.array([5, 6]), np.array([1, 1])), True)]
    log = load_log(SimpleNamespace(iterate_episodes=lambda: iter(parts)))
    assert episodes_of(log) == [[("4|0", "5|1")], [("5|1", "end")]]
    assert log.terminal.tolist() == [False, False, True]
