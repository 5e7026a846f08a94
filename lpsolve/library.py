"""The two calls that take any kind of input and hand it to the layer that knows it."""

from collections.abc import Mapping
from typing import Any

from lpsolve import formats
from lpsolve.api import solve_mdp
from lpsolve.errors import InputError
from lpsolve.evaluation import evaluate_policy
from lpsolve.formats.sources import is_frame, is_path
from lpsolve.log import Log
from lpsolve.mdp import MDP
from lpsolve.result import Result


def solve(
    mdp: MDP,
    method: str = "auto",
    tol: float | None = None,
    *,
    check: bool | float | None = None,
    exact: bool = False,
    limits: Mapping[str, float] | None = None,
) -> Any:
    """The worst-case optimum as a `Solution`. What cannot be certified raises `NotCertifiedError`.

    method: "lp" or "qp" (Clarabel, then the polish), "pi" (policy iteration), "vi" (value iteration),
        or "auto": "lp" where that should take under half a second, else "pi".
    tol: the absolute error allowed in every value; None solves to rounding.
    check: whether to compare with value iteration, or the seconds that may take. By default small models are.
    exact: solve in rational arithmetic, and return Fractions.
    limits: a bound on each named cost, on "leave" (the chance of leaving the data) or on "f".
    """
    mdp = checked_model(mdp)
    if limits:
        if exact or method not in ("auto", "lp"):
            option = "--exact" if exact else f"--method {method}"
            raise InputError(f"a limit is a constraint of the floating-point LP, so {option} does not apply.")
        from lpsolve.constrained import solve_limited

        return solve_limited(mdp, limits, tol=tol, check=check)
    if exact:
        from lpsolve.exact import solve_exact

        return solve_exact(mdp, method, check)
    return solve_mdp(mdp, method, tol, check)


def evaluate(source: Any, policy: Any, **options: Any) -> Any:
    """What a policy is worth: an `Evaluation` in a model, or an estimate and a bound from a log.

    policy: a file or data frame, a result that has one, an S x A array, or a list or dict that gives each state
        an action label, a dict of probabilities, or None.
    options: for a model, those of `load`, and `otherwise`, a policy for the states where this one has None.
        For a log, those of `learn`, and `fitted`.
    """
    if isinstance(source, Log) or (not isinstance(source, MDP) and formats.is_log(source, options.get("columns"))):
        from lpsolve.offline import evaluate_log

        _refuse(options, ("data", "layout", "outcome", "otherwise"), "a model")
        if options.get("discount") is None:
            raise InputError("a log holds no discount. Give one with --discount (discount= in the library).")
        return evaluate_log(source, policy, **options)
    _refuse(options, ("confidence", "fitted", "seed"), "a log")
    otherwise = options.pop("otherwise", None)
    mdp = source if isinstance(source, MDP) and not options else formats.load(source, **options)

    def read(given: Any) -> Any:
        if is_path(given) or (is_frame(given) and not isinstance(given, Result)):
            return formats.read_policy(given, mdp.states, mdp.actions, options.get("columns"))
        return given

    return evaluate_policy(mdp, read(policy), read(otherwise))


def checked_model(mdp: Any) -> MDP:
    if not isinstance(mdp, MDP):
        raise InputError(f"expected an MDP, not {type(mdp).__name__}. Read a file with lpsolve.load first.")
    return mdp


def _refuse(options: Mapping[str, Any], names: tuple[str, ...], where: str) -> None:
    for name in names:
        if name in options:
            raise InputError(f"--{name} applies only to {where}. Leave it out.")
