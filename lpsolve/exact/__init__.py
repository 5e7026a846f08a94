"""The optimum in rational arithmetic. It needs python-flint, which is imported only by a solve."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lpsolve.errors import TooLargeError, require
from lpsolve.mdp import MDP

if TYPE_CHECKING:
    from lpsolve.exact.solution import ExactSolution

MAX_STATES = 3000
MAX_TRANSITIONS = 2_000_000


def solve_exact(mdp: MDP, method: str = "auto", check: bool | float | None = None) -> ExactSolution:
    """The worst-case optimum of the model as it was written, in Fractions.

    `method` finds a first policy in floating point. That is only a guess: optimality is proven in integers,
    and the policy is improved until the proof holds. `check` is as in `lpsolve.solve`.
    """
    sizes = ((mdp.n_states, MAX_STATES, "states"), (mdp.transitions.nnz, MAX_TRANSITIONS, "transitions"))
    for count, limit, what in sizes:
        if count > limit:
            raise TooLargeError(
                f"{count:,} {what} is more than the limit of {limit:,} for an exact solve. "
                "Leave out --exact: the ordinary answer is certified to rounding."
            )
    require("flint", "python-flint")
    from lpsolve.exact.solver import exact_solution

    return exact_solution(mdp, method, check)
