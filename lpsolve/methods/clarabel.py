"""How Clarabel is run."""

import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from threading import Thread
from typing import Any

import cvxpy as cp

from lpsolve.errors import TooLargeError, progress
from lpsolve.methods.choice import automatic_method, factor_fill, is_dense
from lpsolve.methods.standard_form import SMALL_STATES
from lpsolve.truncation import Model

MAX_FACTOR_ENTRIES = 100_000_000  # with Clarabel's work space, about 2.5 GB
MAX_PROGRAM_ENTRIES = 20_000_000


def check_fits(model: Model) -> None:
    """Clarabel aborts the whole process when it runs out of memory, so refuse beforehand."""
    if model.transitions.nnz > MAX_PROGRAM_ENTRIES:
        problem = f"it has {model.transitions.nnz:,} transitions, and the limit is {MAX_PROGRAM_ENTRIES:,}"
    elif (entries := factor_fill(model).entries) > MAX_FACTOR_ENTRIES:
        problem = f"its factor would have about {entries:.0e} entries, and the limit is {MAX_FACTOR_ENTRIES:.0e}"
    else:
        return
    raise TooLargeError(f"this model is too large for Clarabel: {problem}. To solve it, use --method pi.")


def before_a_polish(model: Model) -> dict[str, Any]:
    """The polish supplies the last digits, so on a large model Clarabel need not work for them."""
    feasible = dict.fromkeys(("tol_infeas_abs", "tol_infeas_rel"), 1e-16)  # these programs always are
    if model.n_states <= SMALL_STATES:
        return feasible | dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-10)
    loose = feasible | dict.fromkeys(("tol_gap_rel", "tol_feas"), 1e-5)
    return loose | {"iterative_refinement_enable": False, "equilibrate_enable": False}


def run_clarabel(problem: cp.Problem, model: Model, **settings: Any) -> tuple[str, int]:
    """Solve a program over the rows of `model`; return its status and iterations. Neither proves anything."""
    check_fits(model)
    factoriser = "faer" if is_dense(model) else "qdldl"
    solve = partial(problem.solve, solver=cp.CLARABEL, direct_solve_method=factoriser, **settings)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            if automatic_method(model) == "lp":
                solve()
            else:
                _interruptibly(solve)
    except cp.SolverError:
        return "solver_error", 0
    return problem.status, problem.solver_stats.num_iters


def _interruptibly(job: Callable[[], object]) -> None:
    """Python sees no Ctrl-C inside Clarabel, so a long solve runs in a thread that the process need not wait for."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=0.5).done:
        progress("Clarabel is solving")
    outcome.result()
