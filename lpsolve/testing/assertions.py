"""Assertions that judge an answer by what it is worth, so that any way of breaking a tie passes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lpsolve.bellman import backup
from lpsolve.errors import InputError
from lpsolve.lagrangian import data_weights
from lpsolve.mdp import MDP
from lpsolve.text import cell
from lpsolve.verification import Verification, certify
from lpsolve.verification.duality import lowest_values
from lpsolve.verification.given import state_values

STATES_NAMED = 5

__tracebackhide__ = True  # pytest shows the caller's line, not these


def assert_near_optimal(mdp: MDP, policy: Any, atol: float | None = None) -> None:
    """From every state, the policy's worst-case value is proven to be within `atol` of the best.

    `atol` is in units of value. By default, here and below, it is a millionth of the largest optimal value.
    """
    _require(certify(mdp, policy=policy, tol=atol))


def assert_values_close(mdp: MDP, values: Any, atol: float | None = None) -> None:
    """At every state, the value is proven to be within `atol` of the worst-case optimum."""
    _require(certify(mdp, values=values, tol=atol))


def assert_saddle_point(mdp: MDP, v: Any, f: Any, atol: float | None = None, *, regularized: bool = False) -> None:
    """(v, f) is a saddle point of the Lagrangian L, or of K if `regularized`.

    Neither pins v everywhere: it may be too high where an optimal policy never goes (L) or where the data
    never are (K), as long as it satisfies the program's constraints.
    """
    if v is None or f is None:
        raise InputError("a saddle point has two sides. Give both v and f.")
    verification = certify(mdp, f=f, tol=atol, regularized=regularized)
    _require_primal(verification, state_values(mdp, v), regularized)
    _require(verification)


def _require(verification: Verification) -> None:
    if not verification.passed:
        raise _failure("; ".join(verification.misses()), [_line(place) for place in verification.worst(STATES_NAMED)])


def _require_primal(verification: Verification, v: np.ndarray, regularized: bool) -> None:
    mdp, optimum, tol = verification.mdp, verification.optimum, verification.tol
    values, truncation = mdp.sign * v, optimum.truncation
    excess = values - mdp.sign * optimum.values

    def refuse(reason: str, size: np.ndarray, above: float) -> AssertionError:
        worst = [state for state in np.argsort(-size, kind="stable")[:STATES_NAMED] if size[state] > above]
        places = [{"state": mdp.states[s], "value": v[s], "optimal_value": optimum.values[s]} for s in worst]
        return _failure(reason, [_line(place) for place in places])

    if not np.isfinite(values).all():
        raise refuse("v is not finite", 1.0 * ~np.isfinite(values), 0.0)
    # Values that are each within `tol` can miss a backup by twice that.
    shortfall = (np.maximum(backup(truncation.model, values).best, lowest_values(truncation)) - values) / 2
    shortfall = np.maximum(shortfall, -excess)
    if shortfall.max() > tol:
        raise refuse(f"v breaks the Bellman constraints by more than the {tol:.3g} allowed", shortfall, tol)
    if regularized:
        pinned = excess * (data_weights(truncation)[1] > 0)
        if pinned.max() > tol:
            raise refuse(f"v is off by {pinned.max():.6g} on the data, more than the {tol:.3g} allowed", pinned, tol)
    elif (mean := mdp.start_value(excess)) > tol:
        raise refuse(f"p0.v is off by {mean:.6g}, more than the {tol:.3g} allowed", excess * (mdp.p0 > 0), tol)


def _line(place: dict[str, Any]) -> str:
    if "policy_loss" in place and place["action"] == place["optimal_action"]:
        fact = f"takes {place['action']!r}, which is optimal, but loses {place['policy_loss']:.6g} later"
    elif "policy_loss" in place:
        fact = f"takes {place['action']!r} and loses {place['policy_loss']:.6g}; {place['optimal_action']!r} is optimal"
    elif "duality_gap" in place:
        fact = f"f adds {place['duality_gap']:.6g} to the gap"
    else:
        fact = f"is {cell(place['value'])}, but the optimum is {cell(place['optimal_value'])}"
    return f"  state {place['state']!r}: {fact}"


def _failure(reason: str, lines: Sequence[str]) -> AssertionError:
    return AssertionError("\n".join([f"{reason}. The worst states:", *lines]) if lines else f"{reason}.")
