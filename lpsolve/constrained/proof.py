"""Certify a limited answer from the model, the policy and the prices alone.

Evaluating the policy shows that it keeps the limits and what it earns; the prices show that none earns more.
"""

from dataclasses import dataclass

import numpy as np

from lpsolve import graph
from lpsolve.certificate import ROUNDING_MULTIPLE, Certificate
from lpsolve.constrained.costs import DENSITY, why_boundless
from lpsolve.constrained.problem import DualBound, Prices
from lpsolve.constrained.solution import Limit
from lpsolve.constrained.statement import Statement
from lpsolve.errors import NotCertifiedError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.policies import PairPolicy
from lpsolve.truncation import largest
from lpsolve.types import EPS

STEEPEST = 1e-8  # of the largest value: past this, what steep prices make of rounding no longer counts as rounding


@dataclass(frozen=True)
class Proof:
    evaluation: Evaluation
    limits: dict[str, Limit]
    certificate: Certificate


def prove(statement: Statement, policy: PairPolicy, prices: Prices, dual: DualBound, tol: float | None) -> Proof:
    """Raises unless the policy keeps each limit to rounding and is optimal to `tol`, or to rounding if that is None."""
    problem, mdp = statement.problem, statement.problem.choices.mdp
    evaluation = evaluate_policy(mdp, policy)
    limits = _kept_limits(statement, evaluation, prices)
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


def _kept_limits(statement: Statement, evaluation: Evaluation, prices: Prices) -> dict[str, Limit]:
    problem, limits = statement.problem, {}
    for k, (name, cost) in enumerate(statement.costs.items()):
        spent = evaluate_policy(cost, evaluation.choices)
        limits[name] = Limit(float(problem.bounds[k]), spent.expected_return, spent.value_error, float(prices.costs[k]))
    if problem.cap is not None:
        limits[DENSITY] = _density_limit(evaluation, problem.cap, problem.density_price(prices))
    for name, limit in limits.items():
        if not limit.total <= limit.bound + ROUNDING_MULTIPLE * limit.error:
            raise NotCertifiedError(
                f"the best policy found has {name}={limit.total:.15g}, over the limit of {limit.bound:.15g}, "
                "which could not be proven infeasible either. Raise the limit a little."
            )
    if statement.boundless is not None:
        reached = graph.reachable(graph.state_graph(evaluation.chain), evaluation.mdp.p0 > 0)
        if evaluation.leaving[reached].any():
            raise NotCertifiedError(
                f"{why_boundless(statement.boundless)}, and the best policy found leaves them with a chance "
                "too small to tell from 0. Use a discount below 1."
            )
    return limits


def _density_limit(evaluation: Evaluation, cap: float, price: float) -> Limit:
    """The flow balances to rounding, and each step of an episode can add that much to a pair's visits."""
    most, steps = largest(evaluation.f), float(np.sum(evaluation.state_visits))
    return Limit(cap, most, evaluation.chain.roundings * EPS * (1 + steps) * most, price)
