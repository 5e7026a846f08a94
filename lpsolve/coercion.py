"""Turn loosely typed arguments into numbers and arrays, or say what is wrong with them."""

from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError, notice
from lpsolve.limits import MAX_MAGNITUDE, MAX_STATES, MAX_TRANSITIONS, check_size
from lpsolve.types import Floats, Ints, Sparse

COPY_LIMIT = 1_000_000


def as_number(value: Any, what: str) -> float:
    try:
        number = float("nan" if isinstance(value, bool) else value)
    except (TypeError, ValueError, OverflowError):
        number = np.nan
    if not abs(number) <= MAX_MAGNITUDE:
        raise InputError(f"{what} is {value!r}. Give a finite number.")
    return number


def as_floats(value: Any, what: str, size: int) -> Floats:
    try:
        if np.iscomplexobj(value):
            raise TypeError("complex")
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be real numbers ({error}).") from error
    if array.shape != (size,):
        raise InputError(f"{what} has shape {array.shape}. Give {size:,} numbers.")
    return np.ascontiguousarray(array)


def as_positions(value: Any, what: str) -> Ints:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{what} must be a flat array of whole numbers.") from error
    if array.ndim == 1 and array.dtype.kind == "f" and np.all((np.abs(array) < 2**53) & (array == array.round())):
        array = array.astype(np.int64)
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise InputError(f"{what} must be a flat array of whole numbers, not {array.dtype} {array.shape}.")
    array = array if array.dtype == np.int32 else array.astype(np.int64, copy=False)
    if array.min(initial=0) < 0:
        raise InputError(f"{what} contains {array.min()}. Count from 0.")
    return array


def as_csr(value: Any) -> Sparse:
    try:
        matrix = sparse.csr_array(value if sparse.issparse(value) else np.asarray(value))
    except (TypeError, ValueError) as error:
        raise InputError(f"transitions must be an L x S matrix of numbers ({error}).") from error
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError(f"transitions must be a real L x S matrix, not {matrix.dtype} {matrix.shape}.")
    check_size(matrix.shape[1], MAX_STATES, "states")
    check_size(max(matrix.nnz, matrix.shape[0]), MAX_TRANSITIONS, "transitions")
    if matrix.indices.dtype != np.int32:
        check_columns(matrix.indices, matrix.shape[1])
    return compact_csr(matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr, matrix.shape)


def compact_csr(data: Floats, indices: Ints, indptr: Ints, shape: tuple[int, int]) -> Sparse:
    positions = (np.ascontiguousarray(array, dtype=np.int32) for array in (indices, indptr))
    return sparse.csr_array((np.ascontiguousarray(data), *positions), shape=shape)


def check_columns(indices: Ints, n_states: int) -> None:
    # Seen as unsigned, a negative index is huge, so one pass checks both ends.
    if indices.size and indices.view(f"u{indices.itemsize}").max() >= n_states:
        raise InputError(f"transitions refer to a state outside 0 to {n_states - 1}.")


def pair_arrays(
    state: Any, action: Any, reward: Any, transitions: Any, start: Any, data: Any, terminal: Any, fields: dict
) -> dict[str, Any]:
    """The fields of an MDP from the loosely typed arguments of `MDP.from_pairs`."""
    matrix = as_csr(transitions)
    n_pairs, n_states = matrix.shape
    arrays = {
        "pair_state": as_positions(state, "state"),
        "pair_action": as_positions(action, "action"),
        "reward": as_floats(reward, "reward", n_pairs),
        "transitions": matrix,
        "terminal": as_state_mask(terminal, "terminal", n_states),
    }
    if start is not None:
        start = as_state_mask([start], "start", n_states) if np.isscalar(start) else start
        arrays["start"] = as_floats(start, "start", n_states)
    if data is not None:
        arrays["data"] = as_floats(data, "data", n_pairs)
    if "ending" not in fields:
        empty = matrix.indptr[1:] == matrix.indptr[:-1]
        if empty.any() and (ends := empty & (arrays.get("data", 1) > 0)).any():
            notice(f"{ends.sum():,} empty rows of the transition matrix are taken to end the episode.")
            arrays["ending"] = ends.astype(float)
    if matrix.nnz <= COPY_LIMIT:
        arrays = {name: array.copy() for name, array in arrays.items()}
    labels = {"states": range(n_states), "actions": range(int(arrays["pair_action"].max(initial=0)) + 1)}
    return labels | arrays | fields


def as_state_mask(value: Any, what: str, n_states: int) -> Any:
    if np.asarray(value).dtype == bool:
        return as_floats(value, what, n_states) > 0
    chosen = as_positions(value, what)
    if chosen.max(initial=-1) >= n_states:
        raise InputError(f"{what} names state {chosen.max()}, but the states are 0 to {n_states - 1}.")
    return np.bincount(chosen, minlength=n_states) > 0
