"""Incomplete LU of I - gP with a drop tolerance.

It is Gaussian elimination of states from a Markov chain. Unlikely transitions are dropped. Where the chain
diffuses, it helps to keep most of their mass on the diagonal, so that the factor ends episodes at the true rate.
"""

from dataclasses import dataclass
from typing import TypeAlias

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

Scratch: TypeAlias = tuple[Floats, Ints, Ints]

LONG_ROW, SCANNED = 8, 64  # with rows this long, scanning so many columns beats sorting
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
    scratch: Scratch,
) -> None:
    """Row by row, storing entries as the positive chances that they are."""
    size = len(inverse_pivots)
    chance, far, later = scratch
    chance[:] = 0.0
    in_lower = in_upper = 0
    fill = (len(lower[2]) - len(rows[2])) // size
    reach = SCANNED if len(rows[2]) > LONG_ROW * size else 0
    for i in range(size):
        n_far, near, n_later = _add_row(rows, i, discount, i, reach, scratch, 0, i, 0)
        room = min(signed(rows[0][i + 1]) + fill * (i + 1), len(lower[2]))  # for all the rows so far
        threshold = dropped = 0.0
        for k in range(unsigned(rows[0][i]), unsigned(rows[0][i + 1])):
            threshold = max(threshold, drop * rows[2][k] * (rows[1][k] != i))
        while n_far or near < i:
            if n_far:
                n_far -= 1
                j = signed(far[unsigned(n_far)])
            else:
                j, near = near, near + 1
            weight, chance[unsigned(j)] = chance[unsigned(j)], 0.0
            if not weight * inverse_pivots[unsigned(j)] > threshold or in_lower >= room:
                dropped += weight
                continue
            lower[1][unsigned(in_lower)], lower[2][unsigned(in_lower)] = j, weight
            in_lower += 1
            n_far, near, n_later = _add_row(upper, j, weight, i, reach, scratch, n_far, near, n_later)
        pivot, chance[i] = 1 - chance[i], 0.0
        begin, threshold = in_upper, min(threshold, drop * pivot)
        for k in range(n_later):
            column = later[k]
            weight, chance[column] = chance[column], 0.0
            if weight < threshold or in_upper >= room:
                dropped += weight
            else:
                upper[1][unsigned(in_upper)], upper[2][unsigned(in_upper)] = column, weight
                in_upper += 1
        inverse_pivots[i] = scale = 1 / max(pivot - kept_mass * dropped, SMALLEST_PIVOT)
        for k in range(unsigned(begin), unsigned(in_upper)):
            upper[2][k] *= scale
        lower[0][i + 1], upper[0][i + 1] = in_lower, in_upper


@inlined
def _add_row(
    rows: Rows, row: int, weight: float, state: int, reach: int, scratch: Scratch, n_far: int, near: int, n_later: int
) -> tuple[int, int, int]:
    """chance += weight * row, noting new columns so that those before `state` can be taken in rising order.

    Those within `reach` are found by a scan from `near`. The others stay sorted in `far`, with the least last.
    """
    (pointers, columns, entries), (chance, far, later) = rows, scratch
    k = unsigned(pointers[row + 1])
    while k > pointers[row]:  # backward, so that a sorted row needs no sorting
        k -= ONE
        column = columns[k]
        if chance[column] == 0.0:
            chance[column] = TRACE
            if column > state:
                later[unsigned(n_later)] = column
                n_later += 1
            elif reach and column >= state - reach:
                near = min(near, signed(column))
            elif column < state:
                place = unsigned(n_far)
                while place and far[place - ONE] < column:
                    far[place] = far[place - ONE]
                    place -= ONE
                far[place] = column
                n_far += 1
        chance[column] += weight * entries[k]
    return n_far, near, n_later


@kernel
def _substitute(lower: Rows, upper: Rows, inverse_pivots: Floats, rhs: Floats, out: Floats) -> None:
    for i in range(unsigned(len(out))):
        out[i] = (rhs[i] + row_dot(lower, i, out)) * inverse_pivots[i] + TRACE
    for i in range(len(out) - 1, -1, -1):
        out[unsigned(i)] += row_dot(upper, i, out) + TRACE
