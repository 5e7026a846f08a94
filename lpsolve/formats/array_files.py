"""Open .npz and .mat files within limits, never unpickling, and find a model among their arrays."""

import math
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import Error, InputError, TooLargeError, notice, require
from lpsolve.formats.layouts import as_array
from lpsolve.formats.model_text import chosen_discount
from lpsolve.limits import MAX_STATES, check_size

FREE_BYTES = 2_000_000_000  # any file may unpack to this much,
MAX_RATIO = 20  # and a larger one to this many times its size

NAMES = {
    "transitions": ("p", "t", "q", "transitions", "transition", "transition_matrix", "transition_probs", "tx_mat"),
    "reward": ("r", "reward", "rewards", "reward_matrix", "r_mat"),
    "discount": ("discount", "gamma", "beta", "discount_factor"),
    "start": ("start", "d_0", "d0", "p0", "initial_state_distrib", "initial_distribution"),
    "terminal": ("terminal",),
    "data": ("data", "mask"),
    "s_indices": ("s_indices",),
    "a_indices": ("a_indices",),
}
SPARSE_PARTS = ("data", "indices", "indptr", "shape")
ROLES = {name: role for role, names in NAMES.items() for name in names}


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Readers of binary files fail on a damaged one with exceptions of every type."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (Error, FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except MemoryError:
        raise TooLargeError("its arrays do not fit in memory. Save the transitions as sparse matrices.") from None
    except Exception as error:
        raise InputError(f"this is not a whole {kind} file ({str(error)[:200]}). Save or copy it again.") from None


def _check_unpacked(size: int, path: Path) -> None:
    if size > (limit := max(FREE_BYTES, MAX_RATIO * Path(path).stat().st_size)):
        raise TooLargeError(
            f"it unpacks to {size:,} bytes, more than the limit of {limit:,} for a file of its size. "
            "Save it uncompressed, or save the transitions as sparse matrices."
        )


def check_structure(matrix: Any) -> None:
    """SciPy's routines trust a compressed matrix's indices, and its own check skips one that claims to be empty."""
    matrix.check_format()
    if np.any(matrix.indptr[1:] < matrix.indptr[:-1]):
        raise ValueError("the index pointers of a sparse matrix decrease")


class Archive(Mapping[str, np.ndarray]):
    """The arrays of an .npz file, each read when it is asked for."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive = archive
        self._members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        _check_unpacked(sum(member.file_size for member in self._members.values()), path)

    def __getitem__(self, name: str) -> np.ndarray:
        member, npy = self._members[name], np.lib.format
        with refusing_damage(".npz"), self._archive.open(member) as file:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            if dtype.hasobject:
                raise InputError(
                    f"{name!r} is pickled, and unpickling can run code. Save it as an array of numbers, or build the "
                    "model with lpsolve.MDP.from_arrays, which takes lists of sparse matrices, and lpsolve.save it."
                )
            if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
                raise InputError(f"{name!r} claims the shape {shape}, but holds less. Save the file again.")
            file.seek(0)
            return npy.read_array(file, allow_pickle=False)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


@contextmanager
def open_npz(path: Path) -> Iterator[Archive]:
    with refusing_damage(".npz"):
        archive = zipfile.ZipFile(path)
    with archive:
        yield Archive(archive, path)


def read_mat(path: Path) -> dict[str, Any]:
    """The variables that may belong to a model, and None for the others."""
    from scipy.io import loadmat, matlab, whosmat

    with refusing_damage(".mat"), Path(path).open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            return _read_hdf5(path)
        listed = whosmat(file)
        wanted = [(name, shape, kind) for name, shape, kind in listed if name.lower() in ROLES]
        _check_unpacked(
            sum(8 * (max(shape) if kind == "sparse" else math.prod(shape)) for _, shape, kind in wanted), path
        )
        found = loadmat(file, variable_names=[name for name, _, _ in wanted])
        for value in found.values():
            for matrix in value.flat if getattr(value, "dtype", None) == np.dtype(object) else [value]:
                if sparse.issparse(matrix) and matrix.format == "csc":
                    check_structure(matrix)
        return {name: found.get(name) for name, _, _ in listed}


def _read_hdf5(path: Path) -> dict[str, Any]:
    """Version 7.3: axes are reversed, a sparse matrix is a group, and a cell array holds references."""
    h5py, unpacked = require("h5py", "h5py"), 0

    def value(node: Any) -> Any:
        nonlocal unpacked
        if isinstance(node, h5py.Group):
            pointers = value(node["jc"])
            data, rows = (value(node[part]) if part in node else np.empty(0, int) for part in ("data", "ir"))
            matrix = sparse.csc_array(
                (data, rows, pointers), shape=(int(node.attrs["MATLAB_sparse"]), len(pointers) - 1)
            )
            check_structure(matrix)
            return matrix
        _check_unpacked(unpacked := unpacked + node.nbytes, path)
        if node.dtype == object:
            return np.fromiter((value(node.file[reference]) for reference in node[()].flat), object)
        return node[()].T

    with h5py.File(path, "r") as file:
        return {name: value(file[name]) if name.lower() in ROLES else None for name in file if name[0] != "#"}


def model_arguments(stored: Mapping[str, Any], discount: float | None, layout: str | None) -> dict[str, Any]:
    """The arguments of `from_arrays`, found under the names that people give them."""
    parts = [*SPARSE_PARTS, "format", "_is_array"] if all(part in stored for part in SPARSE_PARTS) else []
    names = _names_by_role([name for name in stored if name not in parts], has_transitions=bool(parts))
    found = {role: stored[name] for role, name in names.items()}
    if parts:
        found["transitions"] = _sparse_matrix(stored)
    for role in found.keys() & {"discount", "start", "terminal", "s_indices", "a_indices"}:
        found[role] = as_array(found[role], repr(names[role])).ravel()  # MATLAB has only matrices
    if "discount" in found:
        if found["discount"].size != 1:
            raise InputError(
                f"the discount {names['discount']!r} has {found['discount'].size} entries. Give one number."
            )
        found["discount"] = found["discount"].item()
    if "terminal" in found:
        if not np.isin(found["terminal"], (0, 1)).all():
            raise InputError("'terminal' must be a mask: 0 or 1 for each state.")
        found["terminal"] = found["terminal"] > 0
    if names.get("transitions") == "tx_mat":
        found = _sepsis_defaults(found["transitions"], found["reward"]) | found
    elif ignored := [name for name in stored if name not in (*names.values(), *parts)]:
        notice(f"ignored {_listing(ignored)}: not the name of any part of a model.")
    discount = chosen_discount(discount, found.get("discount"))
    return found | {"discount": discount, "layout": layout or found.get("layout")}


def _names_by_role(stored: list[str], has_transitions: bool) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in stored:
        if (role := ROLES.get(name.lower())) and names.setdefault(role, name) != name:
            raise InputError(f"both {names[role]!r} and {name!r} could be the {role}. Rename or remove one.")
    for role in ("transitions", "reward")[has_transitions:]:
        if role not in names:
            raise InputError(
                f"found no {role} among its arrays ({_listing(stored) or 'none'}). "
                "Name the transitions P and the rewards R."
            )
    return names


def _listing(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:8]) + ", ..." * (len(names) > 8)


def _sparse_matrix(stored: Mapping[str, Any]) -> Any:
    """A matrix stored as `scipy.sparse.save_npz` does."""
    with refusing_damage(".npz"):
        kind = np.char.decode(stored["format"].astype("S")).item() if "format" in stored else "csr"
        data, indices, indptr, shape = (stored[part] for part in SPARSE_PARTS)
        check_size(int(shape.max()), MAX_STATES, "rows or columns")
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array}[kind]
        matrix = build((data, indices, indptr), shape=tuple(shape.tolist()))
        check_structure(matrix)
        return matrix


def _sepsis_defaults(transitions: Any, reward: Any) -> dict[str, Any]:
    """ICU-Sepsis is undiscounted. Episodes end in its absorbing last state, and in those that only lead there."""
    defaults: dict[str, Any] = {"discount": 1.0, "layout": "sat"}
    moves, pay = as_array(transitions, "the transitions"), as_array(reward, "the rewards")
    if moves.ndim == 3 and moves.shape == pay.shape and moves.size:
        over = ((moves[:, :, -1] == 1) & (pay[:, :, -1] == 0)).all(axis=1)
        if over[-1] and not over.all():
            defaults["terminal"] = over
    return defaults
