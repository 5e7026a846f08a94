"""Certify a limited answer from the model, the policy and the prices alone.

Evaluating the policy shows that it keeps the limits and what it earns; the prices show that none earns more.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lpsolve.certificate import ROUNDING_MULTIPLE, Certificate
from lpsolve.constrained.costs import DENSITY
from lpsolve.constrained.problem import DualBound, Prices, Problem
from lpsolve.constrained.solution import Limit
from lpsolve.errors import NotCertifiedError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.mdp import MDP
from lpsolve.policies import PairPolicy
from lpsolve.truncation import largest
from lpsolve.types import EPS

STEEPEST = 1e-8  # of the largest value: past this, what steep prices make of rounding no longer counts as rounding


@dataclass(frozen=True)
class Proof:
    evaluation: Evaluation
    limits: dict[str, Limit]
    certificate: Certificate


def prove(
    problem: Problem, costs: Mapping[str, MDP], policy: PairPolicy, prices: Prices, dual: DualBound, tol: float | None
) -> Proof:
    """Raises unless the policy keeps each limit to rounding and is optimal to `tol`, or to rounding if that is None."""
    mdp = problem.choices.mdp
    evaluation = evaluate_policy(mdp, policy)
    limits = {}
    for (name, cost), bound, price in zip(costs.items(), problem.bounds.tolist(), prices.costs.tolist(), strict=True):
        spent = evaluate_policy(cost, policy)
        limits[name] = Limit(bound, spent.expected_return, spent.value_error, price)
    if problem.cap is not None:
        limits[DENSITY] = _density_limit(evaluation, problem.cap, problem.density_price(prices))
    for name, limit in limits.items():
        if not limit.total <= limit.bound + ROUNDING_MULTIPLE * limit.error:
            raise NotCertifiedError(
                f"the best policy found has {name}={limit.total:.15g}, over the limit of {limit.bound:.15g}, "
                "which could not be proven infeasible either. Raise the limit a little."
            )
    gap = abs(dual.value - mdp.sign * evaluation.expected_return)
    loss = gap + dual.error + evaluation.value_error
    priced = dual.error + sum(limit.shadow_price * limit.error for limit in limits.values())
    scale = max(largest(evaluation.values), largest(problem.reward))
    rounding = evaluation.value_error + min(priced, max(STEEPEST * scale, 8 * evaluation.value_error))
    if not loss <= (ROUNDING_MULTIPLE * rounding if tol is None else tol):
        raise NotCertifiedError(
            f"the policy is proven optimal only to {loss:.2g}, not to {'rounding' if tol is None else f'{tol:g}'}. "
            "Raise --tol, or loosen a limit that can only just be met."
        )
    return Proof(evaluation, limits, Certificate(loss, loss, problem.choices.mass * loss, min(rounding, loss)))


def _density_limit(evaluation: Evaluation, cap: float, price: float) -> Limit:
    """The flow balances to rounding, and each step of an episode can add that much to a pair's visits."""
    most, steps = largest(evaluation.f), float(np.sum(evaluation.state_visits))
    return Limit(cap, most, evaluation.chain.roundings * EPS * (1 + steps) * most, price)
