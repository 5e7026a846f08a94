"""How Clarabel is run."""

import warnings
from typing import Any

import cvxpy as cp

from lpsolve.errors import progress
from lpsolve.truncation import Model


def run_clarabel(problem: cp.Problem, model: Model, **settings: Any) -> tuple[str, int]:
    """Solve a program over the rows of `model`; return its status and iterations. Neither proves anything."""
    progress("Clarabel is solving")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            problem.solve(solver=cp.CLARABEL, **settings)
    except cp.SolverError:
        return "solver_error", 0
    return problem.status, problem.solver_stats.num_iters
