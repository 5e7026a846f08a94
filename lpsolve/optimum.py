"""Run a method on a model and certify what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lpsolve.bellman import greedy
from lpsolve.certificate import Certificate, certify_discounted, horizon
from lpsolve.methods import Candidate
from lpsolve.methods.choice import automatic_method
from lpsolve.methods.polish import polish
from lpsolve.truncation import Model
from lpsolve.types import Floats, Ints
from lpsolve.undiscounted import Reduction, certify_undiscounted

Method = Callable[[Model, float], Candidate]  # takes the Bellman residual to reach; 0 for rounding

STEP_RESIDUAL = 0.05


@dataclass(frozen=True)
class Optimum:
    values: Floats
    policy: Ints
    certificate: Certificate


def by_pivoting(model: Model, residual: float) -> Candidate:
    from lpsolve.methods.pivoting import policy_iteration  # starts Numba

    return policy_iteration(model, residual)


def by_size(model: Model, residual: float) -> Candidate:
    """Policy iteration, compiled only where that pays."""
    if automatic_method(model) == "pi":
        return by_pivoting(model, residual)
    return polish(model, greedy(model, np.zeros(model.n_states)))


def optimum(
    reduction: Reduction, method: Method = by_size, tol: float | None = None, counter: Method = by_size
) -> Optimum:
    """The optimal values and a policy, with a certificate that the caller must still hold against `tol`.

    At discount 1, `counter` finds the episode lengths that the proof needs.
    """
    model = reduction.model
    if model.discount < 1:
        answer = method(model, 0.0 if tol is None else 0.7 * tol / horizon(model))
        certificate = certify_discounted(model, answer.values, answer.policy)
        if tol is not None and certificate.rounding < tol < certificate.value_error:
            return optimum(reduction, method)  # rounding took more than its share of `tol`
    else:
        answer = method(model, 0.0)
        certificate = certify_undiscounted(model, answer, lambda counting: counter(counting, STEP_RESIDUAL).values)
    return Optimum(reduction.per_state(answer.values), reduction.policy(answer.policy), certificate)
