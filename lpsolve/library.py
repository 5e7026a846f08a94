"""The two calls that take any kind of input and hand it to the layer that knows it."""

from typing import Any

from lpsolve.api import solve_mdp
from lpsolve.errors import InputError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.mdp import MDP


def solve(mdp: MDP, method: str = "auto", tol: float | None = None, *, check: bool | float | None = None) -> Any:
    """The worst-case optimum, with a certificate. What cannot be certified raises `NotCertifiedError`.

    method: "lp" or "qp" (Clarabel, then the polish), "pi" (policy iteration), "vi" (value iteration),
        or "auto": "lp" where that should take under half a second, else "pi".
    tol: the absolute error allowed in every value; None solves to rounding.
    check: whether to compare with value iteration, or the seconds that may take. By default small models are.
    """
    return solve_mdp(_model(mdp), method, tol, check)


def evaluate(mdp: MDP, policy: Any, *, otherwise: Any = None) -> Evaluation:
    """The worst-case value of a policy; see `policy_matrix` for its forms."""
    return evaluate_policy(_model(mdp), policy, otherwise)


def _model(mdp: Any) -> MDP:
    if not isinstance(mdp, MDP):
        raise InputError(f"expected an MDP, not {type(mdp).__name__}. Read a file with lpsolve.load first.")
    return mdp
