"""Compiled loops over sparse rows. Those that take `first` and `last` run on threads, a range each."""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import voidptr_t
from numba.extending import intrinsic
from scipy import sparse

from lpsolve.parallel import map_ranges
from lpsolve.types import Floats, Ints, Sparse

Rows: TypeAlias = tuple[Any, Any, Floats]  # CSR pointers, columns and entries

# No kernel allocates, so Numba's reference counting is off: in an inner loop it would cost more than the work.
_compiler = partial(njit, cache=True, nogil=True, error_model="numpy", _nrt=False)
kernel, inlined, vector_kernel = _compiler(), _compiler(inline="always"), _compiler(fastmath={"reassoc", "contract"})
forced = _compiler(forceinline=True)
signed: Any = np.int64
unsigned: Any = np.uint64  # a signed index costs a test for wrap-around at every access
ONE = unsigned(1)
AHEAD, X_AHEAD, ROWS_AHEAD = unsigned(640), unsigned(64), unsigned(16)
CACHED_STATES = 1_500_000  # beyond this, x itself comes from main memory
SMALLEST_PIVOT = 1e-14
TRACE = 1e-140  # beside numbers near 1: changes no digit, and keeps them off zero and the slow subnormal range


def frozen(array: np.ndarray) -> np.ndarray:
    """Numba compiles once for writable arrays and again for read-only ones; this makes all alike."""
    view = array.view()
    view.flags.writeable = False
    return view


def indices(array: Ints) -> np.ndarray:
    return frozen(np.ascontiguousarray(array, np.int32).view(np.uint32))


def rows_of(matrix: Sparse) -> Rows:
    return indices(matrix.indptr), indices(matrix.indices), frozen(matrix.data)


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to load `array[index]` into its cache. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, word = builder.bitcast(builder.gep(start, [arguments[1]]), voidptr_t), ir.IntType(32)
        hint = ir.FunctionType(ir.VoidType(), [voidptr_t, word, word, word])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], hint), [address, word(0), word(3), word(1)]
        )

    return types.void(array, index), generate


@inlined
def fetch(rows: Rows, place: int) -> None:
    """Scattered reads of x keep the processor from seeing that the matrix is streamed; telling it doubles the speed."""
    _prefetch(rows[2], place)
    _prefetch(rows[2], place + unsigned(8))
    _prefetch(rows[1], place)


@inlined
def row_dot(rows: Rows, row: int, x: Floats) -> float:
    pointers, columns, entries = rows
    total, begin = 0.0, unsigned(pointers[unsigned(row)])
    fetch(rows, begin + AHEAD)
    end = unsigned(pointers[unsigned(row) + ONE])
    if len(x) > CACHED_STATES and end + X_AHEAD < len(columns):
        for k in range(begin + X_AHEAD, end + X_AHEAD):
            _prefetch(x, unsigned(columns[k]))
    for k in range(begin, end):
        total += entries[k] * x[columns[k]]
    return total


@kernel
def apply_system(
    rows: Rows, discount: float, x: Floats, out: Floats, other: Floats, first: int, last: int
) -> tuple[float, float]:
    """out = (I - gP) x. Returns out.other and out.out."""
    cross = square = 0.0
    for i in range(unsigned(first), unsigned(last)):
        out[i] = y = x[i] - discount * row_dot(rows, i, x)
        cross += y * other[i]
        square += y * y
    return cross, square


@kernel
def neumann_term(
    rows: Rows, discount: float, term: Floats, out: Floats, total: Floats, first: int, last: int
) -> tuple[float, float]:
    """total += term, and out = gP term. Returns the least and the greatest entry of `out`."""
    low, high = np.inf, -np.inf
    for i in range(unsigned(first), unsigned(last)):
        total[i] += term[i]
        out[i] = y = discount * row_dot(rows, i, term)
        low, high = min(low, y), max(high, y)
    return low, high


@kernel
def _largest(x: Floats) -> float:
    """Magnitudes order as their bits do, and unlike floats, integers are compared many at a time. NaN wins."""
    top = signed(0)
    for i in range(len(x)):
        top = max(top, np.float64(abs(x[i])).view(np.int64))
    return np.int64(top).view(np.float64)


@vector_kernel
def advance(
    x: Floats, residual: Floats, step: float, direction: Floats, image: Floats, shadow: Floats
) -> tuple[float, float]:
    """x += step direction, and residual -= step image. Returns max |residual| and residual.shadow."""
    cross = 0.0
    for i in range(len(x)):
        x[i] += step * direction[i]
    for i in range(len(x)):
        residual[i] = r = residual[i] - step * image[i]
        cross += r * shadow[i]
    return _largest(residual), cross


@vector_kernel
def turn(direction: Floats, residual: Floats, image: Floats, beta: float, omega: float) -> None:
    for i in range(len(direction)):
        direction[i] = residual[i] + beta * (direction[i] - omega * image[i])


@inlined
def fetch_picked(rows: Rows, picks: Ints, i: int) -> None:
    if i < len(picks):
        fetch(rows, unsigned(rows[0][unsigned(max(picks[i], 0))]))


@kernel
def _pointers(pointers: Ints, picks: Ints, result: Ints) -> None:
    result[0] = total = 0
    for i, row in enumerate(picks):
        if row >= 0:
            total += signed(pointers[row + 1] - pointers[row])
        result[i + 1] = total


@kernel
def _copy_rows(rows: Rows, picks: Ints, rename: Ints, out: Rows, first: int, last: int) -> None:
    pointers, columns, entries = rows
    new_pointers, new_columns, new_entries = out
    for i in range(unsigned(first), unsigned(last)):
        fetch_picked(rows, picks, i + ROWS_AHEAD)
        k = unsigned(pointers[unsigned(max(picks[i], 0))])
        for place in range(unsigned(new_pointers[i]), unsigned(new_pointers[i + ONE])):
            new_columns[place], new_entries[place] = columns[k], entries[k]
            k += ONE
    if len(rename):
        for place in range(unsigned(new_pointers[first]), unsigned(new_pointers[last])):
            new_columns[place] = rename[unsigned(new_columns[place])]


def gather(matrix: Sparse, picks: Ints, rename: Ints | None = None) -> Sparse:
    """The picked rows, empty at -1, with column j moved to `rename[j]`."""
    rows, picks = rows_of(matrix), frozen(np.ascontiguousarray(picks, np.int32))
    result = sparse.csr_array((len(picks), matrix.shape[1]))
    _pointers(rows[0], picks, result.indptr)
    count = int(result.indptr[-1])
    result.indices, result.data = np.empty(count, np.int32), np.empty(count)
    names, out = indices(picks[:0] if rename is None else rename), (result.indptr, result.indices, result.data)
    map_ranges(lambda first, last: _copy_rows(rows, picks, names, out, first, last), len(picks), count)
    return result


@kernel
def follow(rows: Rows, discount: float, rhs: Floats, x: Floats, path: Ints) -> None:
    """Solve exactly where no state has two successors: walk until a known state or a cycle, then fill in backward."""
    pointers, columns, entries = rows
    x[:] = np.nan  # not reached yet; inf marks the present path
    for origin in range(len(x)):
        state, length = unsigned(origin), 0
        while np.isnan(x[state]):
            if pointers[state] == pointers[state + ONE]:
                x[state] = rhs[state]
            else:
                x[state], path[unsigned(length)] = np.inf, state
                state, length = unsigned(columns[pointers[state]]), length + 1
        value = x[state]
        if value == np.inf:
            value, weight, place = 0.0, 1.0, length
            while place == length or unsigned(path[place]) != state:
                place -= 1
                step = discount * entries[pointers[path[place]]]
                value, weight = rhs[path[place]] + step * value, step * weight
            value /= max(1 - weight, SMALLEST_PIVOT)
        for place in range(length - 1, -1, -1):
            member = path[unsigned(place)]
            x[member] = value = rhs[member] + discount * entries[pointers[member]] * value
