"""A vertex of a sparse LP to the last digit: HiGHS's simplex method, with iterative refinement."""

from dataclasses import dataclass

import highspy
import numpy as np
from scipy import sparse

from lpsolve.types import Floats, Mask, Sparse

ZOOMS = (1.0, 2.0**13, 2.0**26, 2.0**39)
SETTINGS = {
    "output_flag": False,
    "solver": "simplex",
    "primal_feasibility_tolerance": 1e-8,
    "dual_feasibility_tolerance": 1e-8,
    "small_matrix_value": 1e-12,
}
RESOLUTION = 1e-8 / ZOOMS[-1]


@dataclass(frozen=True)
class Basis:
    """A guess at the optimal vertex. It may be singular, or have too many or too few members."""

    basic: Mask
    at_upper: Mask


def vertex(
    gain: Floats, matrix: Sparse, rhs: Floats, upper: Floats, guess: Basis | None
) -> tuple[Floats, Floats] | None:
    """z and the reduced gains of  max gain.z  s.t.  matrix z = rhs,  0 <= z <= upper;  None if HiGHS finds none.

    Each round solves for the last one's error, magnified, and starts from its basis.
    """
    highs = _loaded(sparse.csc_array(matrix), guess)
    columns, rows = np.arange(len(gain), dtype=np.int32), np.arange(len(rhs), dtype=np.int32)
    z, reduced, found = np.zeros(len(gain), np.longdouble), gain.astype(np.longdouble), None
    for zoom in ZOOMS:
        missing = (zoom * (rhs - matrix @ z)).astype(float)
        highs.changeColsCost(len(columns), columns, (-zoom * reduced).astype(float))
        highs.changeColsBounds(len(columns), columns, (-zoom * z).astype(float), (zoom * (upper - z)).astype(float))
        highs.changeRowsBounds(len(rows), rows, missing, missing)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        step = highs.getSolution()
        z += np.array(step.col_value) / zoom
        reduced += matrix.T @ np.array(step.row_dual, np.longdouble) / zoom
        found = np.minimum(np.where(z > RESOLUTION, z, 0.0).astype(float), upper), reduced.astype(float)
    return found


def _loaded(matrix: Sparse, guess: Basis | None) -> highspy.Highs:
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
