"""Tables as people save them give the clean table's model, or a message that names the cause."""

import gzip
import random
import unicodedata

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lpsolve import Error, InputError, TooLargeError, solve
from lpsolve.formats import csv_layout, load, read_policy
from tests.formats.tables import assert_same_model, load_text, written

CLEAN = "state,action,reward,next_state\nhome,go,1250.5,café\ncafé,go,-0.25,home\ncafé,rest,2,café\n"
HEADER, ROWS = CLEAN.split("\n", 1)
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces": CLEAN.replace(",", " "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "title": "Log of state, action\n\n" + CLEAN,
    "title with a quote": 'Sales of 5" disks\n' + CLEAN,
    "title with an open quote": '"Sales\n' + CLEAN,
    "title over two lines": '"Sales\nin May",,,\n' + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": f"{HEADER}\n\n,,,\n  \n{ROWS}\n\n",
    "header case": " State , ACTION,Reward,Next State\n" + ROWS,
    "padding": CLEAN.replace(",", " ,\t"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "thousands": CLEAN.replace("1250.5", '"1,250.5"').replace("-0.25", "\u221225%"),
    "split accent": unicodedata.normalize("NFD", CLEAN[:55]) + CLEAN[55:],
    "index column": "".join(f"{row or ''},{line}\n" for row, line in enumerate(CLEAN.splitlines())),
    "no final newline": CLEAN.strip(),
}


@pytest.mark.parametrize("way", SAVED)
def test_ordinary_files(tmp_path, way):
    assert_same_model(load_text(tmp_path, SAVED[way]), load_text(tmp_path, CLEAN))


@pytest.mark.parametrize("title", ["\n\n", "Log\n\n", "\nLog\n", '"Sales\nin May"\n', "\ufeff\n,,,\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_no_row_of_a_large_file_is_lost_under_a_title(tmp_path, monkeypatch, title, end):
    monkeypatch.setattr(csv_layout, "MAX_TIDIED_BYTES", 0)
    assert load_text(tmp_path, (title + CLEAN).replace("\n", end)).data.sum() == 3


def test_every_kind_of_table(tmp_path):
    expected = load_text(tmp_path, CLEAN)
    frame = pd.read_csv(tmp_path / "table.csv")
    frame.to_parquet(tmp_path / "log.PARQUET")
    frame.to_json(tmp_path / "log.jsonl", orient="records", lines=True)
    frame.to_json(tmp_path / "lines.json", orient="records", lines=True)
    frame.to_json(tmp_path / "list.json", orient="records")
    written(tmp_path, gzip.compress(CLEAN.encode()), "log.csv.gz")
    files = [tmp_path / name for name in ("log.PARQUET", "log.jsonl", "lines.json", "list.json", "log.csv.gz")]
    arrow, polars = pa.Table.from_pandas(frame), pl.from_pandas(frame)
    frames = [frame, frame.astype({"state": "category"}), frame.astype(object), polars, polars.lazy(), arrow]
    for source in [*files, *frames, arrow.to_reader(), frame.to_dict("list"), frame.to_dict("records")]:
        assert_same_model(load(source, discount=0.5), expected)


def test_shards_may_differ_in_layout(tmp_path):
    written(tmp_path, "episode,state,action,reward\n1,a,go,1\n", "part2.csv")
    written(tmp_path, "reward;Action;state;episode\n4;go;b;1\n", "part10.csv")
    written(tmp_path, "", "part11.csv")
    assert solve(load(tmp_path / "part*.csv", discount=0.5)).values == pytest.approx([3, 4])
    written(tmp_path, "episode,state,action,reward\n2,a,go,1\n\n2,a,go,x\n", "part12.csv")
    with pytest.raises(InputError, match=r"part12\.csv, line 4"):
        load(tmp_path / "part*.csv", discount=0.5)


@pytest.mark.parametrize(
    "labels", [["7", "007", "NA", "true", "null", "#1", "it's", "1e3", "2024-01-01"], [-2, 7, 10, 2**70]]
)
def test_labels_survive(tmp_path, labels):
    mdp = load_text(tmp_path, "s,a,r,sp\n" + "".join(f"{label},{label},1,{label}\n" for label in labels))
    assert list(mdp.states) == list(mdp.actions) == sorted(labels)


def test_integers_written_as_floats_are_the_same_states(tmp_path):
    assert load_text(tmp_path, "s,a,r,sp,done\n1,0,0,2.0,0\n2,0,1,,1\n").states == (1, 2)
    assert load_text(tmp_path, "s,a,r,sp\n100000,0,0,1e+05\n").states == (100_000,)
    assert load(
        {"s": [1, 2], "a": [0, 0], "r": [0, 1], "sp": [2, float("nan")], "done": [0, 1]}, discount=1
    ).states == (1, 2)
    frame = pd.DataFrame({"s": [1, 2], "a": ["0", "0"], "r": [0, 1], "sp": [2, None], "done": [0, 1]})
    assert (load(frame, discount=1).states, load(frame, discount=1).actions) == ((1, 2), ("0",))


def test_a_frame_with_a_repeated_column_is_refused():
    with pytest.raises(InputError, match="could each be reward"):
        load(pd.DataFrame([[0, 0, 1, 2, 0]], columns=["s", "a", "r", "r", "sp"]), discount=0.5)


def test_labels_that_look_alike_get_a_notice(tmp_path, caplog):
    assert load_text(tmp_path, CLEAN.replace("home", "Home", 1)).n_states == 3
    assert "look alike" in caplog.text


def test_names_and_paths_stay_text(tmp_path):
    name = "x'); DROP TABLE held; --\""
    written(tmp_path, "s,a,r,sp\n0,0,9,0\n", "a'b1.csv")
    path = written(tmp_path, f"s,a,r,sp,{name}\n0,0,1,0,5\n", "a'b[1].csv")
    mdp = load(path, discount=0.5)
    assert (mdp.reward.tolist(), mdp.costs[name].tolist()) == ([1], [5])
    assert load(path, discount=0.5, columns={"reward": name}).reward.tolist() == [5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (ROWS, "no state column"),
        (CLEAN + "\nhome,go,,home\n", "line 6: the column 'reward' is empty"),
        (CLEAN + "home,go,nan,home\n", "line 5: .*'nan'"),
        (CLEAN + "home, ,1,home\n", "line 5: the column 'action' is empty"),
        (CLEAN + "home,go,1", "line 5: .*fewer cells"),
        (CLEAN + "home,go,1,5,home\n", "line 5: .*more cells"),
        (CLEAN + 'home,"go,1,home\n', "line 5: .*quotes"),
        (CLEAN + 'home,go,"1,234",home\n', "line 5: .*thousands"),
        (SAVED["semicolons"] + "home;go;1.234;home\n", "decimal mark"),
        (CLEAN.encode("latin-1"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("s,a,r,r,sp\n0,0,1,2,0\n", "could each be reward"),
        ("s,a,r,sp,probabilty\n0,0,1,0,1\n", "meant to be probability"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        load_text(tmp_path, text)


@pytest.mark.parametrize("text", ["s,a" + ",x" * 20_000, "s" * 3_000_000], ids=["columns", "line"])
def test_limits(tmp_path, text):
    with pytest.raises(TooLargeError):
        load_text(tmp_path, text)


def test_damaged_files_raise_only_our_errors(tmp_path):
    rng, refused = random.Random(0), 0
    samples = [
        "episode,step,s,a,r,sp,done,n\n1,0,a,x,1,b,0,2\n1,1,b,y,-1,c,1,1\n",
        "state,action,next_state,probability,reward,weight\na,x,a,1/3,1,2\na,x,b,2/3,0,2\n",
        "state,action,probability\na,x,0.5\na,y,1/2\nb,,\n",
        "x\ny\n",
    ]
    pieces = [b"", b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff", b"-", b"/0", b"1e999", b"'", b" ", b"9" * 400]
    for trial in range(80):
        content = samples[trial % 4].encode()
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(content))
            content = content[:at] + rng.choice(pieces) + content[at + rng.randint(0, 2) :]
        path = written(tmp_path, content)
        try:
            load(path, discount=0.5) if trial % 4 < 2 else read_policy(path, ("a", "b"), ("x", "y"))
        except Error:
            refused += 1
    assert 25 < refused < 80
