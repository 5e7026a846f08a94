import numpy as np
import pytest
from scipy import io, sparse

import lpsolve
from lpsolve import MDP, InputError

S, A = 4, 3
RNG = np.random.default_rng(0)
P = RNG.multinomial(4, np.ones(S) / S, (S, A)) / 4  # [state, action, next]
R = RNG.normal(size=(S, A, S))
MEAN = (P * R).sum(axis=2)
STATE, ACTION = np.divmod(RNG.permutation(S * A), A)


def optimum(reward, moves=P):
    values = np.zeros(len(moves))
    for _ in range(400):
        values = (reward + 0.9 * moves @ values).max(axis=1)
    return pytest.approx(values, abs=1e-12)


def values(mdp):
    return lpsolve.solve(mdp, "pi").values


def per_action(array, kind=sparse.csr_matrix):
    return [kind(array[:, action]) for action in range(A)]


def cells(array):
    return np.fromiter(per_action(array, sparse.csc_array), object)


@pytest.mark.parametrize(
    ("transitions", "reward"),
    [
        (P, MEAN),
        (P, MEAN.T),
        (P, sparse.csr_array(MEAN)),
        (P.tolist(), R.tolist()),
        (P.transpose(1, 0, 2), R.transpose(1, 0, 2)),
        (P.transpose(0, 2, 1), R.transpose(0, 2, 1)),
        (sparse.coo_array(P), sparse.coo_array(R)),
        (per_action(P), per_action(R)),
        (per_action(P), R.transpose(1, 0, 2)),
        (per_action(P, np.array), MEAN),
        (cells(P), R.transpose(0, 2, 1)),
    ],
)
def test_every_convention_gives_the_same_values(transitions, reward):
    assert values(MDP.from_arrays(transitions, reward, 0.9)) == optimum(MEAN)


def test_rewards_per_state_and_a_single_action():
    assert values(MDP.from_arrays(P, MEAN[:, 0], 0.9)) == optimum(MEAN[:, :1])
    for reward in (MEAN[:, :1], R[:, 0]):
        assert values(MDP.from_arrays(P[:, 0], reward, 0.9)) == optimum(MEAN[:, :1], P[:, :1])


def test_minus_infinity_is_unavailable_in_both_forms_of_quantecon():
    reward = np.where(MEAN.max(axis=1, keepdims=True) == MEAN, -np.inf, MEAN - 5)
    moves = np.where(np.isinf(reward)[:, :, None], np.nan, P)
    rows = sparse.csr_array(moves[STATE, ACTION])
    assert values(MDP.from_arrays(moves, reward, 0.9)) == optimum(reward)
    assert values(MDP.from_arrays(rows, reward[STATE, ACTION], 0.9, s_indices=STATE, a_indices=ACTION)) == optimum(
        reward
    )


@pytest.mark.parametrize(("layout", "axes"), [("sat", (0, 1, 2)), ("ast", (1, 0, 2)), ("sta", (0, 2, 1))])
def test_as_many_states_as_actions_needs_the_layout(layout, axes):
    moves, reward = np.concatenate([P, P[::-1, :1]], axis=1), np.c_[MEAN, MEAN[::-1, 0]]
    with pytest.raises(InputError, match="--layout"):
        MDP.from_arrays(moves.transpose(axes), reward, 0.9)
    with pytest.raises(InputError, match="--layout"):
        MDP.from_arrays(list(moves.transpose(axes)), reward, 0.9)
    with pytest.raises(InputError, match="per state or one per action"):
        MDP.from_arrays(moves.transpose(axes), list(reward.T), 0.9, layout=layout)
    assert values(MDP.from_arrays(moves.transpose(axes), reward, 0.9, layout=layout)) == optimum(reward, moves)


def test_a_mask_leaves_the_other_pairs_at_the_floor_of_the_worst_outcome():
    mask = np.arange(S * A).reshape(S, A) % 5 == 0
    mask[3] = False
    floor = R[P > 0].min() / (1 - 0.9)
    mdp = MDP.from_arrays(P, R, 0.9, data=mask, start=2)
    assert values(mdp) == optimum(np.where(mask, MEAN, floor), P * mask[:, :, None])
    assert mdp.p0.tolist() == [0, 0, 1, 0]


def test_costs_follow_their_pairs_and_the_discount_is_not_guessed():
    reward = np.where(np.arange(S * A).reshape(S, A) == 1, -np.inf, MEAN)
    mdp = MDP.from_arrays(P, reward, 0.9, costs={"fuel": 2 * MEAN})
    assert mdp.costs["fuel"].tolist() == (2 * mdp.reward).tolist()
    with pytest.raises(InputError, match="discount"):
        MDP.from_arrays(P, reward)


def test_sparse_stays_sparse():
    eye = sparse.eye_array(200_000)
    assert MDP.from_arrays([eye, eye], [eye, -eye], 0.9).reward[:2].tolist() == [1, -1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"transitions": P * 0.9}, "state 0, action 0 sum to 0.9"),
        ({"transitions": P[:, :, :2]}, "shape"),
        ({"transitions": P * 1j}, "real numbers"),
        ({"transitions": [[[1], [1, 0]]]}, "rectangular"),
        ({"transitions": P.reshape(-1, S)}, "s_indices"),
        ({"reward": MEAN[:2]}, "does not fit"),
        ({"reward": R * np.nan}, "finite"),
        ({"reward": MEAN - [[0], [np.inf], [0], [0]]}, "no action is available in state 1"),
        ({"layout": "ast"}, "fits the layout sat"),
        ({"layout": "xyz"}, "no layout"),
        ({"s_indices": STATE}, "both"),
        ({"gamma": 0.5}, "unknown option"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(InputError, match=message):
        MDP.from_arrays(**{"transitions": P, "reward": MEAN, "discount": 0.9} | arguments)


ROWS = sparse.csr_array(P[STATE, ACTION])
PAIRS = {"R": MEAN[STATE, ACTION], "s_indices": STATE, "a_indices": ACTION, "beta": 0.9}
PARTS = {"data": ROWS.data, "indices": ROWS.indices, "indptr": ROWS.indptr, "shape": ROWS.shape, "format": b"csr"}


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("toolbox.npz", {"P": P.transpose(1, 0, 2), "R": MEAN, "gamma": 0.9, "notes": np.array([{}])}),
        ("pairs.npz", {"Q": P[STATE, ACTION]} | PAIRS),
        ("sparse.npz", PARTS | PAIRS),
        ("dense.mat", {"P": P.transpose(0, 2, 1), "R": R.transpose(0, 2, 1), "discount": 0.9, "p0": np.ones(S)}),
        ("cells.MAT", {"P": cells(P), "R": cells(R), "discount": 0.9}),
        ("pairs.mat", {"Q": ROWS} | PAIRS),
    ],
)
def test_files(tmp_path, name, arrays):
    with (tmp_path / name).open("wb") as file:
        np.savez(file, **arrays) if name.endswith("npz") else io.savemat(file, arrays)
    assert values(lpsolve.load(tmp_path / name)) == optimum(MEAN)


@pytest.mark.parametrize("as_cells", [False, True])
def test_matlab_7_3(tmp_path, as_cells):
    h5py, path = pytest.importorskip("h5py"), tmp_path / "model.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        references = []
        for action, matrix in enumerate(cells(P)):
            group = file.create_group(f"#refs#/{action}")
            group.update({"data": matrix.data, "ir": matrix.indices.astype("u8"), "jc": matrix.indptr.astype("u8")})
            group.attrs["MATLAB_sparse"] = np.uint64(S)
            references.append([group.ref])
        file["P"] = np.array(references, h5py.ref_dtype) if as_cells else P.transpose(0, 2, 1).T
        file["R"] = MEAN.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert values(lpsolve.load(path, discount=0.9)) == optimum(MEAN)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": cells(P), "R": MEAN, "gamma": 0.9}, "'P' is pickled"),
        ({"P": P, "R": MEAN}, "--discount"),
        ({"P": P, "T": P, "R": MEAN}, "both 'P' and 'T'"),
        ({"arr_0": P, "arr_1": MEAN}, "found no transitions among its arrays .'arr_0', 'arr_1'."),
    ],
)
def test_bad_files(tmp_path, arrays, message):
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        lpsolve.load(tmp_path / "model.npz")
