"""Turn the axis orders that toolboxes use into one row per pair. Sparse input stays sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_csr
from lpsolve.errors import InputError
from lpsolve.limits import MAX_STATES, MAX_TRANSITIONS, check_size
from lpsolve.types import Floats, Ints, Sparse

LAYOUTS = ("ast", "sat", "sta")
LAYOUT_ADVICE = (
    "State the axes with --layout (layout= in the library): ast for [action, state, next] as in pymdptoolbox, "
    "sat for [state, action, next] as in QuantEcon, sta for [state, next, action] as in MATLAB."
)


def as_array(value: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(value.toarray() if sparse.issparse(value) else value)
        array = array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a rectangular array of numbers ({error}).") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be real numbers, not {array.dtype}.")
    return array


def is_matrix_list(value: Any) -> bool:
    """A list, or a MATLAB cell array, of one matrix per action. Nested lists of numbers are a plain array."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    return isinstance(value, list | tuple) and len(value) > 0 and all(getattr(m, "ndim", 0) == 2 for m in value)


def stack_rows(value: Any, layout: str | None, what: str) -> tuple[Sparse, tuple[int, int]]:
    """The matrix whose row s * A + a is that of pair (s, a), and (S, A)."""
    if layout not in (None, *LAYOUTS):
        raise InputError(f"there is no layout {layout!r}. {LAYOUT_ADVICE}")
    if is_matrix_list(value):
        matrices = list(value.flat if isinstance(value, np.ndarray) else value)
        if any(map(sparse.issparse, matrices)) or isinstance(value, np.ndarray):
            return _stack_matrices(matrices, what)
    array: Any = value if sparse.issparse(value) else as_array(value, what)
    if array.ndim == 2:
        return _stack_matrices([array], what)
    order = [_layout(array.shape, layout, what).index(axis) for axis in "sat"]
    n_states, n_actions, _ = (array.shape[axis] for axis in order)
    _check_sizes(n_states, n_actions, what)
    if sparse.issparse(array):
        index, values = [array.coords[axis] for axis in order], array.data
    else:
        array = array.transpose(order)
        index = list(np.nonzero(array != 0))
        values = array[tuple(index)]
    cells = (index[0].astype(np.int64) * n_actions + index[1], index[2])
    matrix = sparse.csr_array((values.astype(float), cells), shape=(n_states * n_actions, n_states))
    return as_csr(matrix), (n_states, n_actions)


def _layout(shape: tuple[int, ...], stated: str | None, what: str) -> str:
    fitting = [order for order in LAYOUTS if len(shape) == 3 and shape[order.index("s")] == shape[order.index("t")]]
    if not fitting:
        raise InputError(
            f"{what} have shape {shape}. Give A x S x S, S x A x S or S x S x A, or one matrix per action."
        )
    if stated is not None and stated not in fitting:
        raise InputError(f"{what} have shape {shape}, which fits the layout {fitting[0]}, not {stated}. Correct one.")
    if stated is None and len(fitting) > 1 and shape[0] > 1:
        raise InputError(f"{what} have shape {shape}, which does not tell states from actions. {LAYOUT_ADVICE}")
    return stated or fitting[0]


def _stack_matrices(matrices: list[Any], what: str) -> tuple[Sparse, tuple[int, int]]:
    n_states, n_actions = matrices[0].shape[1], len(matrices)
    for action, matrix in enumerate(matrices):
        if matrix.shape != (n_states, n_states):
            raise InputError(
                f"{what} of action {action} have shape {matrix.shape}. Give a {n_states} x {n_states} matrix for each "
                "action, or name the pair of each row with s_indices and a_indices. Transitions come before rewards."
            )
    _check_sizes(n_states, n_actions, what)
    stacked = sparse.vstack([as_csr(m if sparse.issparse(m) else as_array(m, what)) for m in matrices], format="csr")
    return stacked[np.arange(n_states * n_actions).reshape(n_actions, n_states).T.ravel()], (n_states, n_actions)


def _check_sizes(n_states: int, n_actions: int, what: str) -> None:
    if not n_states * n_actions:
        raise InputError(f"{what} are empty. Give at least one state and one action.")
    check_size(n_states, MAX_STATES, "states")
    check_size(n_states * n_actions, MAX_TRANSITIONS, "pairs")


def per_pair(value: Any, what: str, shape: tuple[int, int], state: Ints, action: Ints) -> Floats:
    """One number per pair from an S x A table, its transpose if S and A differ, or one number per state."""
    n_states, n_actions = shape
    shapes = (shape, shape[::-1], (n_states,), (n_states, 1), (1, n_states))
    array = value if sparse.issparse(value) and value.shape not in shapes else as_array(value, what)
    if array.shape not in shapes:
        raise InputError(
            f"{what}: the shape {array.shape} does not fit {n_states:,} states and {n_actions:,} actions. "
            f"Give {n_states} x {n_actions} numbers, or one for each state."
        )
    table = array if array.shape == shape else array.T if array.shape == shape[::-1] else array.reshape(-1, 1)
    return np.broadcast_to(table, shape)[state, action].astype(float)
