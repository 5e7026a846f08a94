"""JSON and npz give back the model that was saved, and `lpsolve convert` goes between the formats."""

import dataclasses
import io
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import lpsolve
from lpsolve import examples
from lpsolve.assembly import from_outcomes
from tests.builders import as_mdp
from tests.oracle import random_model


def everything():
    positions = np.array([[1, 1, 0, 0, 2], [0, 0, 1, 1, 0], [0, -1, 3, 3, 2]])
    return from_outcomes(
        [1, "1", 'é"\n%s\ud800', "end", "alone"], ["go", 5, "unused"], *positions,
        np.array([1 / 3, 2 / 3, 0.25, 0.75, 1]), np.array([-1, 1e-300, 2.5, 1e22, 0]),
        costs={"100% fuel": np.arange(5.0)}, discount=2 / 3, floor=7.5, minimize=True, name="all of it",
        terminal=np.arange(5) == 3, start=np.array([0, 3, 0.1, 0, 0]), data=np.array([1e-12, 0, 5]),
        coordinates=np.arange(10).reshape(5, 2), unlisted_no_data=True, empirical=True, seen_rewards=(-4.0, 0.5),
        fractions={1 / 3: Fraction(1, 3), 2 / 3: Fraction(2, 3)},
    )  # fmt: skip


def unknown_pairs_among_the_known():
    rows = sparse.csr_array([[0, 0], [0.5, 0.5], [0, 0], [0, 1], [0, 0]])
    return lpsolve.MDP.from_pairs([1, 0, 0, 1, 1], [0, 1, 0, 1, 2], [0, -2, -1, 1, 0], rows, 0.5, data=[0, 1, 0, 1, 0])


MODELS = {
    "everything": everything,
    "unknown pairs": unknown_pairs_among_the_known,
    "garnet": lambda: examples.garnet(30, coverage=0.5),
    "maze": examples.maze,
    "endings": lambda: as_mdp(random_model(3, low=-1, ending=0.5, spread=12)),
    "gymnasium": lambda: lpsolve.MDP.from_gymnasium("FrozenLake-v1"),
}


def plain(value):
    if sparse.issparse(value):
        value = value.toarray()
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if hasattr(value, "items"):
        return {key: plain(entry) for key, entry in value.items()}
    return (
        value.tolist() if isinstance(value, np.ndarray) else list(value) if isinstance(value, range | tuple) else value
    )


def saved_and_loaded(mdp, path):
    lpsolve.save(mdp, path)
    return lpsolve.load(path)


@pytest.mark.parametrize("suffix", ["json", "npz"])
@pytest.mark.parametrize("name", MODELS)
def test_every_field_comes_back(tmp_path, name, suffix):
    mdp = MODELS[name]()
    mdp = mdp.replace(name=mdp.name or name)
    back = saved_and_loaded(mdp, tmp_path / f"model.{suffix}")
    for field in dataclasses.fields(mdp):
        # JSON lists outcomes even where the model had only their means.
        if field.name != "source_outcomes" or mdp.source_outcomes is not None:
            assert plain(getattr(back, field.name)) == plain(getattr(mdp, field.name)), field.name
    assert back.worst_value == mdp.worst_value


def test_json_keeps_a_floor_that_rests_on_a_pair_without_transitions(tmp_path):
    mdp = unknown_pairs_among_the_known().replace(reward=np.array([0, -2, -1, 1, -9.0]))
    back = saved_and_loaded(mdp, tmp_path / "model.json")
    assert (back.worst_value, back.reward.tolist()) == (-18, mdp.reward.tolist())


def test_a_log_becomes_its_model_with_exact_probabilities(cli, tmp_path):
    (tmp_path / "log.csv").write_text("state,action,reward,next_state\na,x,1,a\na,x,0,b\na,x,0,b\nb,y,-1,b\n")
    assert cli("convert", tmp_path / "log.csv", tmp_path / "model.json", "--discount", 0.5).status == 0
    mdp, back = lpsolve.load(tmp_path / "log.csv", discount=0.5), lpsolve.load(tmp_path / "model.json")
    for name in ("states", "pair_action", "transitions", "reward", "data", "empirical", "unlisted_no_data"):
        assert plain(getattr(back, name)) == plain(getattr(mdp, name)), name
    assert back.rational(back.outcomes.mass[0]) == Fraction(1, 3)


@pytest.mark.parametrize("suffix", ["json", "npz", "csv", "parquet"])
def test_convert_keeps_the_answer(cli, cases, tmp_path, suffix):
    out = tmp_path / f"model.{suffix}"
    run = cli("convert", cases / "only_action_costs.json", out)
    assert (run.status, run.out) == (0, "")
    assert ("discount" in run.err) == (suffix in ("csv", "parquet"))
    assert cli("solve", out, "--discount", 0.75, "--json").json["values"] == pytest.approx([-12, -8])


def test_convert_leaves_a_log_a_log(cli, cases, tmp_path):
    assert cli("convert", cases / "cut_episode.csv", tmp_path / "log.parquet").status == 0
    assert lpsolve.load_log(tmp_path / "log.parquet").reward.tolist() == (
        lpsolve.load_log(cases / "cut_episode.csv").reward.tolist()
    )


def test_convert_never_writes_over_its_input(cli, tmp_path):
    path = tmp_path / "model.json"
    lpsolve.save(examples.river_swim(), path)
    before = path.read_bytes()
    assert (cli("convert", path, path, "--discount", 0.1).status, path.read_bytes()) == (2, before)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("lpsolve_version", 2, "Upgrade"),
        ("next_state", np.array([0, 3, 9], np.int32), "indices must be"),
        ("row_start", np.array([0, 9, 9, 0]), "decrease"),
        ("outcome_pair", np.arange(5), "do not match"),
        ("outcome_mass", np.full(5, np.nan), "out of range"),
        ("coordinates", np.full((5, 2), "a"), "coordinates"),
        ("header", np.zeros(3), "not a whole model"),
    ],
)
def test_an_altered_npz_is_refused(tmp_path, name, array, message):
    path = tmp_path / "model.npz"
    lpsolve.save(everything(), path)
    np.savez(path, **dict(np.load(io.BytesIO(path.read_bytes()))) | {name: array})
    with pytest.raises(lpsolve.InputError, match=message):
        lpsolve.load(path)
