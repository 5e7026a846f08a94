"""Incomplete LU of I - gP with a drop tolerance.

It is Gaussian elimination of states from a Markov chain. Unlikely transitions are dropped. Where the chain
diffuses, it helps to keep most of their mass on the diagonal, so that the factor ends episodes at the true rate.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lpsolve.linear.kernels import (
    ONE,
    SMALLEST_PIVOT,
    TRACE,
    Rows,
    frozen,
    inlined,
    kernel,
    row_dot,
    rows_of,
    signed,
    unsigned,
)
from lpsolve.types import Floats, Ints, Sparse

FILL_PER_STATE = 24  # entries of each triangle, beyond the matrix's own


@dataclass(frozen=True)
class Factor:
    """I - gP is about (D - lower)(I - upper)."""

    lower: Rows
    upper: Rows
    inverse_pivots: Floats

    @property
    def entries(self) -> int:
        return len(self.lower[2]) + len(self.upper[2])

    def solve(self, rhs: Floats, out: Floats) -> Floats:
        _substitute(self.lower, self.upper, self.inverse_pivots, rhs, out)
        return out

    def transposed(self) -> "Factor":
        scale = self.inverse_pivots
        lower, upper = (
            sparse.csr_array((entries, columns.view(np.int32), pointers.view(np.int32)), shape=(len(scale),) * 2).T
            for pointers, columns, entries in (self.lower, self.upper)
        )
        return Factor(rows_of((upper / scale).tocsr()), rows_of((lower * scale[:, None]).tocsr()), scale)


def factorise(matrix: Sparse, discount: float, drop: float, kept_mass: float) -> Factor:
    """Drop what is less likely than `drop` times a state's likeliest move, and whatever outgrows the room."""
    size = matrix.shape[0]
    room = min(matrix.nnz + int(FILL_PER_STATE * size * max(1, 0.02 / drop) ** 0.5), 2**31 - 1)
    lower, upper = ((np.zeros(size + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)) for _ in range(2))
    pivots, scratch = np.empty(size), (np.empty(size), np.empty(size, np.uint32), np.empty(size, np.uint32))
    _eliminate(rows_of(matrix), discount, drop, kept_mass, lower, upper, pivots, scratch)
    return Factor(_trimmed(lower), _trimmed(upper), pivots)


def _trimmed(rows: Rows) -> Rows:
    pointers, columns, entries = rows
    return frozen(pointers), frozen(columns[: pointers[-1]]), frozen(entries[: pointers[-1]])


@kernel
def _eliminate(
    rows: Rows,
    discount: float,
    drop: float,
    kept_mass: float,
    lower: Rows,
    upper: Rows,
    inverse_pivots: Floats,
    scratch: tuple[Floats, Ints, Ints],
) -> None:
    """Row by row, storing entries as the positive chances that they are."""
    size = len(inverse_pivots)
    chance, earlier, later = scratch
    chance[:] = 0.0
    in_lower = in_upper = 0
    fill = (len(lower[2]) - len(rows[2])) // size
    for i in range(size):
        n_earlier, n_later = _add_row(rows, i, discount, i, chance, earlier, 0, later, 0)
        room = min(signed(rows[0][i + 1]) + fill * (i + 1), len(lower[2]))  # for all the rows so far
        threshold = dropped = 0.0
        for k in range(unsigned(rows[0][i]), unsigned(rows[0][i + 1])):
            threshold = max(threshold, drop * rows[2][k] * (rows[1][k] != i))
        while n_earlier:
            n_earlier -= 1
            j = earlier[unsigned(n_earlier)]
            weight, chance[j] = chance[j], 0.0
            if weight * inverse_pivots[j] < threshold or in_lower >= room:
                dropped += weight
                continue
            lower[1][unsigned(in_lower)], lower[2][unsigned(in_lower)] = j, weight
            in_lower += 1
            n_earlier, n_later = _add_row(upper, j, weight, i, chance, earlier, n_earlier, later, n_later)
        pivot, chance[i] = 1 - chance[i], 0.0
        begin, threshold = in_upper, min(threshold, drop * pivot)
        for k in range(n_later):
            j = later[k]
            weight, chance[j] = chance[j], 0.0
            if weight < threshold or in_upper >= room:
                dropped += weight
            else:
                upper[1][unsigned(in_upper)], upper[2][unsigned(in_upper)] = j, weight
                in_upper += 1
        inverse_pivots[i] = scale = 1 / max(pivot - kept_mass * dropped, SMALLEST_PIVOT)
        for k in range(unsigned(begin), unsigned(in_upper)):
            upper[2][k] *= scale
        lower[0][i + 1], upper[0][i + 1] = in_lower, in_upper


@inlined
def _add_row(
    rows: Rows,
    row: int,
    weight: float,
    state: int,
    chance: Floats,
    earlier: Ints,
    n_earlier: int,
    later: Ints,
    n_later: int,
) -> tuple[int, int]:
    """chance += weight * row. New columns join `later`, or `earlier`, which stays sorted with its least last."""
    pointers, columns, entries = rows
    k = unsigned(pointers[row + 1])
    while k > pointers[row]:  # backward, so that a sorted row needs no sorting
        k -= ONE
        column = columns[k]
        if chance[column] == 0.0:
            chance[column] = TRACE
            if column > state:
                later[unsigned(n_later)] = column
                n_later += 1
            elif column < state:
                place = unsigned(n_earlier)
                while place and earlier[place - ONE] < column:
                    earlier[place] = earlier[place - ONE]
                    place -= ONE
                earlier[place] = column
                n_earlier += 1
        chance[column] += weight * entries[k]
    return n_earlier, n_later


@kernel
def _substitute(lower: Rows, upper: Rows, inverse_pivots: Floats, rhs: Floats, out: Floats) -> None:
    for i in range(unsigned(len(out))):
        out[i] = (rhs[i] + row_dot(lower, i, out)) * inverse_pivots[i] + TRACE
    for i in range(len(out) - 1, -1, -1):
        out[unsigned(i)] += row_dot(upper, i, out) + TRACE
