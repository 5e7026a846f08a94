"""Counting inside DuckDB gives the model of the log read row by row, and both match a count in plain Python."""

import random
from collections import defaultdict

import pandas as pd
import pytest

from lpsolve import InputError
from lpsolve.empirical import empirical_model
from lpsolve.formats import load, load_log, log_counts
from tests.formats.tables import assert_same_model, described

ALL = ["episode", "step", "state", "action", "reward", "next_state", "terminated", "truncated", "fuel"]


def random_log(seed):
    rng, rows = random.Random(seed), []
    for episode in rng.sample(range(1000), 40):
        state, length = rng.randrange(3), rng.randint(1, 6)
        for step in range(length):
            ends = step == length - 1 and rng.random() < 0.6
            target = 9 if ends else rng.randrange(5)
            cut = step == length - 1 and not ends
            rows.append([episode, step, state, rng.choice("ab"), rng.uniform(-3, 5), target, ends, cut, rng.random()])
            state = target
    return pd.DataFrame(rows, columns=ALL)


@pytest.fixture
def counted_in_duckdb(monkeypatch):
    monkeypatch.setattr(log_counts, "SMALL_LOG_ROWS", 0)


@pytest.mark.parametrize(
    "dropped",
    ["", "step", "episode", "episode step", "episode step terminated truncated", "terminated truncated",
     "episode terminated truncated", "next_state", "next_state step terminated", "next_state episode step",
     "next_state episode terminated truncated"],
)  # fmt: skip
def test_counts_match_the_rows_without_holding_them(tmp_path, counted_in_duckdb, monkeypatch, dropped):
    random_log(1).drop(columns=dropped.split()).to_csv(path := tmp_path / "log.csv", index=False)
    monkeypatch.delattr(log_counts, "read_steps")
    assert_same_model(load(path, discount=0.9, min_count=3), empirical_model(load_log(path), 0.9, min_count=3))


@pytest.mark.parametrize("dropped", ["", "next_state", "episode step", "episode"])
def test_shuffled_rows_are_counted_too(counted_in_duckdb, dropped):
    frame = random_log(2).sample(frac=1, random_state=0).drop(columns=dropped.split())
    assert_same_model(load(frame, discount=0.9), empirical_model(load_log(frame), 0.9))


def test_counts_match_plain_python(counted_in_duckdb):
    frame = random_log(3).assign(count=lambda rows: rows.index % 4)
    facts, steps = described(load(frame, discount=0.75)), defaultdict(list)
    for row in frame.itertuples():
        steps[row.state, row.action] += [row] * row.count
    for pair, rows in steps.items():
        assert facts[*pair, "data"] == len(rows)
        assert facts[*pair, "reward"] == pytest.approx(sum(row.reward for row in rows) / len(rows))
        assert facts[*pair, "cost", "fuel"] == pytest.approx(sum(row.fuel for row in rows) / len(rows))
        assert facts.get((*pair, "to", 2), 0) == pytest.approx(sum(row.next_state == 2 for row in rows) / len(rows))
    assert facts["floor"] == 4 * frame.reward[frame["count"] > 0].min()


@pytest.mark.parametrize("column", ALL[:-1])
@pytest.mark.parametrize("cell", ["", "inf"])
def test_a_fault_in_a_counted_log_names_its_line(tmp_path, counted_in_duckdb, column, cell):
    frame = random_log(4).astype(str)
    row = frame.index[(frame.terminated == "False") & (frame.truncated == "False")][20]
    frame.loc[row, column] = cell if column in ("step", "reward", "terminated", "truncated") else ""
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=f"line {row + 2}: the column '{column}'"):
        load(path, discount=0.9)


def test_dask_frames_are_counted_on_a_cluster():
    dd, distributed = pytest.importorskip("dask.dataframe"), pytest.importorskip("distributed")
    log = random_log(5)
    frames = [log, log.drop(columns=["step", "next_state"]), log[["state", "action", "reward", "next_state"]]]
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its status page would take a fixed port
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster,
        distributed.Client(cluster),
    ):
        for frame in frames:
            assert_same_model(load(dd.from_pandas(frame, npartitions=3), discount=0.9), load(frame, discount=0.9))
        with pytest.raises(InputError, match="'reward' is empty"):
            load(dd.from_pandas(frames[2].assign(reward=log.reward.shift()), npartitions=2), discount=0.9)
