"""A vertex of a sparse LP to the last digit: HiGHS's simplex method, with iterative refinement."""

from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from lpsolve.types import EPS, Floats, Mask, Sparse

ZOOMS = (1.0, 2.0**13, 2.0**26, 2.0**39)
SETTINGS: dict[str, bool | str | float] = {
    "output_flag": False,
    "solver": "simplex",
    "primal_feasibility_tolerance": 1e-8,
    "dual_feasibility_tolerance": 1e-8,
    "small_matrix_value": 1e-12,
}
RESOLUTION = 1e-8 / ZOOMS[-1]
TIE = 32 * EPS  # magnified, the rounding in a tie would be a whole new LP to solve


@dataclass(frozen=True)
class Basis:
    """A guess at the optimal vertex. It may be singular, or have too many or too few members."""

    basic: Mask
    at_upper: Mask


@dataclass(frozen=True)
class Vertex:
    levels: Floats
    reduced: Floats  # each column's gain less what the multipliers charge for it
    settled: bool  # False if a refinement failed, as it does when the LP is infeasible by a hair


def vertex(gain: Floats, matrix: Sparse, rhs: Floats, upper: Floats, guess: Basis | None = None) -> Vertex | None:
    """max gain.z  s.t.  matrix z = rhs,  0 <= z <= upper;  None if HiGHS finds no optimum.

    Each round solves for the last one's error, magnified, and starts from its basis.
    """
    highs = _loaded(sparse.csc_array(matrix), guess)
    columns, rows = np.arange(len(gain), dtype=np.int32), np.arange(len(rhs), dtype=np.int32)
    z, y, found = np.zeros(len(gain), np.longdouble), np.zeros(len(rhs), np.longdouble), None
    reduced = gain
    for zoom in ZOOMS:
        missing = (zoom * (rhs - matrix @ z)).astype(float)
        highs.changeColsCost(len(columns), columns, -zoom * reduced)
        highs.changeColsBounds(len(columns), columns, (-zoom * z).astype(float), (zoom * (upper - z)).astype(float))
        highs.changeRowsBounds(len(rows), rows, missing, missing)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        step = highs.getSolution()
        z += np.array(step.col_value) / zoom
        y -= np.array(step.row_dual) / zoom
        reduced = (gain - matrix.T @ y).astype(float)
        reduced[np.abs(reduced) <= TIE * (np.abs(gain) + abs(matrix.T) @ np.abs(y))] = 0.0
        levels = np.minimum(np.where(z > RESOLUTION, z, 0.0).astype(float), upper)
        found = Vertex(levels, reduced, zoom == ZOOMS[-1])
        highs.setOptionValue("simplex_iteration_limit", 1000 + len(gain))  # a refinement that needs more has stalled
    return found


def _loaded(matrix: Sparse, guess: Basis | None) -> Any:
    highs, (height, width) = highspy.Highs(), matrix.shape
    for name, value in SETTINGS.items():
        highs.setOptionValue(name, value)
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = height, width
    lp.col_cost_ = lp.col_lower_ = np.zeros(width)
    lp.col_upper_ = np.ones(width)
    lp.row_lower_ = lp.row_upper_ = np.zeros(height)
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = matrix.indptr, matrix.indices, matrix.data
    highs.passModel(lp)
    if guess is not None:
        status, basis = highspy.HighsBasisStatus, highspy.HighsBasis()
        kinds = np.array([status.kLower, status.kUpper, status.kBasic], object)
        basis.col_status = kinds[np.where(guess.basic, 2, guess.at_upper)].tolist()
        basis.row_status = [status.kLower] * height
        highs.setBasis(basis)
    return highs
