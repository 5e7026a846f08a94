"""Measure an answer against the certified optimum. Each bound is the distance plus the certificates' own."""

from typing import Any

import numpy as np

from lpsolve import graph
from lpsolve.coercion import as_number
from lpsolve.errors import InputError, NoSolutionError, NotCertifiedError
from lpsolve.evaluation import certified, evaluate_policy, policy_chain
from lpsolve.lagrangian import occupancy_scale
from lpsolve.library import checked_model
from lpsolve.mdp import MDP
from lpsolve.policies import PairPolicy, on_pairs
from lpsolve.solution import Solution
from lpsolve.truncation import largest, truncate
from lpsolve.types import EPS, Floats, Mask
from lpsolve.verification.duality import duality_gap
from lpsolve.verification.given import pair_density, state_values
from lpsolve.verification.results import Distance, Verification

RELATIVE_TOLERANCE = 1e-6


def certify(
    mdp: MDP,
    values: Any = None,
    policy: Any = None,
    f: Any = None,
    *,
    tol: float | None = None,
    regularized: bool = False,
) -> Verification:
    """Proven bounds on the error of an answer, whoever found it. A wrong answer does not raise.

    values: one per state, as an array or by label.
    policy: in any form that `lpsolve.evaluate` takes.
    f: the density of the occupancy against the data, per pair: L's, or K's if `regularized`.
    tol: what `passed` holds the bounds against. By default, a millionth of the largest optimal value.
    """
    mdp = checked_model(mdp)
    if values is None and policy is None and f is None:
        raise InputError("there is nothing to certify. Give values, a policy or f.")
    if tol is not None and not (tol := as_number(tol, "the tolerance")) >= 0:
        raise InputError(f"the tolerance is {tol}. Give a number that is not negative.")
    values = None if values is None else state_values(mdp, values)
    choices = None if policy is None else on_pairs(mdp, policy)
    f = None if f is None else pair_density(mdp, f)

    optimum = certified_optimum(mdp)
    distances = {}
    if values is not None:
        errors = np.where(np.isnan(values), np.inf, np.abs(values - optimum.values))
        distances["value_error"] = _largest_of(errors, optimum.certificate.value_error + EPS * largest(optimum.values))
    if choices is not None:
        distances["policy_loss"] = _policy_loss(optimum, choices)
    if f is not None:
        shares, margin = duality_gap(optimum, f, regularized)
        distances["duality_gap"] = Distance(shares, float(shares.sum()), margin, occupancy_scale(mdp.discount))
    return Verification(optimum, values, choices, distances, default_tolerance(optimum) if tol is None else tol)


def certified_optimum(mdp: MDP) -> Solution:
    truncation = truncate(mdp)
    try:
        best = certified(truncation.model, mdp.states)
    except NotCertifiedError as error:
        raise NotCertifiedError(
            "this model's optimum cannot be certified in double precision, so there is nothing to measure against. "
            "Compare with the fractions from `lpsolve solve --exact`."
        ) from error
    return Solution(truncation, "pi", mdp.sign * best.values + 0.0, best.policy, best.certificate, None, None)


def default_tolerance(optimum: Solution) -> float:
    """Relative, so that it means the same in any units. If every value is 0, the rewards give the scale."""
    scale = largest(optimum.values) or max(map(abs, optimum.mdp.reward_range)) or 1.0
    return RELATIVE_TOLERANCE * scale


def _largest_of(per_state: Floats, margin: float) -> Distance:
    measured = float(per_state.max())
    return Distance(per_state, measured, margin + 4 * EPS * (measured + margin))


def _policy_loss(optimum: Solution, choices: PairPolicy) -> Distance:
    mdp = optimum.mdp
    try:
        evaluation = evaluate_policy(mdp, choices)
    except NoSolutionError:
        losses = np.where(_endless(mdp, choices), np.inf, np.nan)
        return Distance(losses, np.inf, 0.0, fault="the policy can loop for ever, so it has no finite value")
    except NotCertifiedError:
        losses = np.full(mdp.n_states, np.nan)
        return Distance(losses, np.inf, 0.0, fault="the policy's episodes last too long to certify its value")
    losses = np.maximum(mdp.sign * (optimum.values - evaluation.values), 0.0)
    return _largest_of(losses, optimum.certificate.value_error + evaluation.value_error)


def _endless(mdp: MDP, choices: PairPolicy) -> Mask:
    """The states from which the policy can enter a loop that it never leaves and that is not free."""
    chain = policy_chain(mdp, choices, mdp.has_data)
    rows, _ = graph.end_components(chain, np.ones(len(chain.reward), bool))
    paying = np.zeros(mdp.n_states, bool)
    paying[chain.row_state[rows[chain.reward[rows] != 0]]] = True
    return graph.reachable(graph.state_graph(chain).T, paying)
