"""Model files that claim too much are refused in little memory, and damaged ones raise only `lpsolve.Error`."""

import json
import os
import random
import re
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy import io

import lpsolve
from lpsolve import examples

UNDER_A_CAP = """
import resource, sys, lpsolve
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        print(lpsolve.load(path, discount=0.5))
    except lpsolve.Error as error:
        print(error)
"""


def cassandra(states, body):
    return f"values: reward states: {states} actions: 1 {body}"


def write_claim(path, shape, claimed_size=None):
    """An archive of a few bytes, whose array and directory claim far more."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("P.npy", "R.npy"):
            with archive.open(name, "w") as member:
                np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": shape})
            archive.getinfo(name).file_size = claimed_size or archive.getinfo(name).file_size


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_huge_claims_are_refused_under_a_memory_cap(tmp_path):
    texts = {
        "billion.mdp": (cassandra(10**9, "T: * identity"), "more than the limit"),
        "dense.mdp": (cassandra(10**5, "T: * uniform"), "after expanding wildcards"),
        "hollow.mdp": (cassandra(40_000_000, "T: 0 : 0 : 0 1"), "state 1, action 0 sum to 0"),
        "billion.txt": (f"numStates {10**9}\nnumActions 1\ntransition 0 0 0 1 1", "more than the limit"),
        "hollow.txt": ("numStates 99000000\nnumActions 1\ntransition 0 0 0 1 1", "far too short"),
        "deep.json": ('{"transitions":' * 500_000, "nested too deeply"),
        "long.json": ("{", "bytes of text"),
    }
    for name, (text, _) in texts.items():
        (tmp_path / name).write_text(text)
    os.truncate(tmp_path / "long.json", 3 * 10**9)
    write_claim(tmp_path / "bomb.npz", (10**5, 1, 10**5), 8 * 10**10 + 128)
    write_claim(tmp_path / "hollow.npz", (10**5, 1, 10**5))
    lpsolve.save(examples.river_swim(), tmp_path / "small.npz")
    with np.load(tmp_path / "small.npz") as small:
        header = small["header"].tobytes().replace(b'"stop": 6', b'"stop": 1000000000')
        np.savez(tmp_path / "billion.npz", **dict(small) | {"header": np.frombuffer(header, np.uint8)})
    io.savemat(tmp_path / "bomb.mat", {"P": np.ones((5, 2, 5)), "R": np.ones(5)})
    claim = (tmp_path / "bomb.mat").read_bytes().replace(struct.pack("3i", 5, 2, 5), struct.pack("3i", 10**5, 2, 10**5))
    (tmp_path / "bomb.mat").write_bytes(claim)
    expected = {name: message for name, (_, message) in texts.items()}
    expected |= {"bomb.npz": "unpacks to", "bomb.mat": "unpacks to", "hollow.npz": "holds less"}
    expected |= {"billion.npz": "more than the limit", "small.npz": "6 states"}
    run = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in expected)],
        capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )  # fmt: skip
    assert run.returncode == 0, run.stderr
    for message, line in zip(expected.values(), run.stdout.splitlines(), strict=True):
        assert message in line


STEP = {"state": "a", "action": 0, "next_state": "b", "probability": "1/2", "reward": -1.5, "fuel": 2}
SAMPLES = {
    "model.json": json.dumps(
        {"version": 1, "name": "n", "discount": 0.9, "floor": -3, "minimize": False, "start": {"a": 1},
         "states": ["a", "b"], "actions": [0], "coordinates": [[0, 0], [0, 1]], "terminal": ["b"],
         "transitions": [STEP, STEP | {"next_state": None}], "data": [{"state": "a", "action": 0, "weight": 2}]}
    ),
    "table.json": json.dumps(
        {"discount": 0.9, "initial_state_distrib": [1, 0],
         "P": {0: {0: [(0.5, 0, 1, False), (0.5, 1, 0, True)]}, 1: {0: [(1, 1, 0, True)]}}}
    ),
    "model.pomdp": "discount: 0.9 values: cost states: a b actions: 2 observations: 2\nstart include: a\n"
    "T: * identity T: 1 : a reset T: 0 0.5 0.5 1 0\nO: * uniform O: 1 : b 1 0\nR: * : a : * : 1 -2 R: 0 : b 1 2 3 4",
    "model.txt": "numStates 2\nnumActions 2\nstart 0\nend 1\ntransition 0 0 1 -1 0.5\ntransition 0 0 0 2 0.5\n"
    "mdptype episodic\ndiscount 1",
}  # fmt: skip
ODD = ["", "-1", "0", "1", "2", "0.5", "1e400", "1e200", "1e-400", "9" * 30, "NaN", "null", "true", "[]", "{}",
       "[[]]", '""', '"1/0"', '"a"', '"²"', "[1.5]", "*", ":", "-", "\0", "é", "uniform", "identity", "reset",
       "T:", "end"]  # fmt: skip
ROUNDS = 250


def loads(path):
    try:
        lpsolve.load(path)
    except lpsolve.Error:
        return False
    return True


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_fuzzed_text(tmp_path, name):
    rng, path, results = random.Random(name), tmp_path / name, []
    tokens = re.findall(r'\[[^][{}]*\]|\{[^][{}]*\}(?=, "st)|"[^"]*"|[\w.-]+|\s+|.', SAMPLES[name])
    for _ in range(ROUNDS):
        changed = list(tokens)
        for _ in range(rng.choice([1, 1, 2])):
            place = rng.choice([place for place, token in enumerate(tokens) if token not in " ,"])
            changed[place] = rng.choice(ODD if rng.random() < 0.7 else tokens)
        path.write_bytes("".join(changed[: rng.randrange(len(tokens) * 20)]).encode())
        results.append(loads(path))
    assert 0 < sum(results) < ROUNDS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("own", [True, False])
def test_fuzzed_archives(tmp_path, own):
    rng, path, results = random.Random(0), tmp_path / "model.npz", []
    (tmp_path / "model.json").write_text(SAMPLES["model.json"])
    lpsolve.save(lpsolve.load(tmp_path / "model.json"), path)
    with np.load(path) as stored:
        arrays = dict(stored)
    if not own:
        arrays = {"P": np.full((3, 2, 2), 0.5), "R": np.ones((3, 2, 2)), "gamma": 0.5, "p0": [1, 0]}
        arrays |= {"mask": np.ones((2, 3), bool), "terminal": [0, 0]}
    changes = [
        np.ravel, np.atleast_3d, np.zeros_like, lambda a: a.astype(str), lambda a: a * -1.0, lambda a: a * np.nan,
        lambda a: a * 1j, lambda a: a.ravel()[1:], lambda a: a.ravel()[::-1], lambda a: a.sum(), lambda a: a * 1e10,
        lambda a: a.ravel()[:0], lambda a: a.astype("u8"), lambda a: a > 0,
    ]  # fmt: skip
    for _ in range(ROUNDS):
        name = rng.choice(list(arrays))
        np.savez(path, **arrays | {name: rng.choice(changes)(np.asarray(arrays[name]))})
        if rng.random() < 0.3:
            content = bytearray(path.read_bytes())
            content[rng.randrange(len(content))] = rng.randrange(256)
            path.write_bytes(content[: rng.randrange(len(content) * 5)])
        results.append(loads(path))
    assert 0 < sum(results) < ROUNDS
