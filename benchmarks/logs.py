"""Time a large CSV log's way to a model against pandas.

Every run has a process of its own, so that its peak memory is its own too. Imports are not timed.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from lpsolve.formats import load, load_log

# 1,000 states, 5 actions and 10 successors, with a different reward on nearly every row.
STEPS = """
    SELECT i, hash(i) % 1000 AS s, hash(i * 3 + 1) % 5 AS a, hash(i * 5 + 2) % 100000 / 1000 AS r,
        (s + hash(i * 7 + 3) % 10) % 1000 AS sp
    FROM range($rows) AS steps(i)
"""
LOGS = {
    "samples": "s, a, r, sp",
    "text labels": "'state' || s AS s, 'do' || a AS a, r, 'state' || sp AS sp",
    "episodes": "i // 20 AS episode, s, a, r, sp, i % 20 = 19 AS terminated",
}


def write_log(path: Path, columns: str, rows: int) -> None:
    duckdb.execute(f"COPY (SELECT {columns} FROM ({STEPS})) TO '{path}'", {"rows": rows})


def with_load(path: Path) -> float:
    mdp = load(path, discount=0.99)
    return float(mdp.data @ mdp.reward)


def with_pandas(path: Path) -> float:
    return float(pd.read_csv(path).groupby(["s", "a", "sp"])["r"].agg(["size", "sum"])["sum"].sum())


def with_load_log(path: Path) -> float:
    return float(load_log(path).reward.sum())


def with_duckdb(path: Path) -> float:
    counts = duckdb.execute(f"SELECT s, a, sp, count(*), sum(r) AS total FROM '{path}' GROUP BY ALL").fetchnumpy()
    return float(counts["total"].sum())


def timed(reader, path: Path) -> tuple[float, float, float]:
    """Seconds, peak megabytes, and the total reward, by which the readers are checked against each other."""
    began = time.perf_counter()
    total = reader(path)
    seconds = time.perf_counter() - began
    return (
        seconds,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        total,
    )


def compare(name: str, path: Path, ours, peer) -> None:
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        runs = [[pool.submit(timed, reader, path).result() for reader in (ours, peer)] for _ in range(2)]
    (seconds, memory, total), (peer_seconds, peer_memory, peer_total) = map(min, zip(*runs, strict=True))
    np.testing.assert_allclose(total, peer_total, rtol=1e-9)
    print(
        f"{name:28} {ours.__name__[5:]:8} {seconds:5.2f} s {memory:5.0f} MB   "
        f"{peer.__name__[5:]:6} {peer_seconds:5.2f} s {peer_memory:5.0f} MB   {peer_seconds / seconds:.2f}x as fast"
    )


def main(rows: int = 10_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for size, ours, peer in ((rows, with_load, with_pandas), (rows // 10, with_load_log, with_duckdb)):
            for name, columns in LOGS.items():
                write_log(path, columns, size)
                compare(f"{size:,} rows, {name}", path, ours, peer)
