"""Run a method on a model and certify what it returns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from lpsolve.bellman import greedy
from lpsolve.bracket import bracket
from lpsolve.certificate import UNPROVEN, Certificate, certify_discounted, horizon
from lpsolve.errors import Error, NotCertifiedError
from lpsolve.linear import sparse_lu
from lpsolve.methods import Candidate
from lpsolve.methods.choice import automatic_method, factor_fill
from lpsolve.methods.polish import polish
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, Floats, Ints
from lpsolve.undiscounted import Reduction, certify_undiscounted

Method = Callable[[Model, float], Candidate]  # takes the Bellman residual to reach; 0 for rounding

STEP_RESIDUAL = 0.05
WELL_CONDITIONED = 1e-7  # the relative error at discount 1 beyond which a bracket may do better
FACTORING_FLOPS = 1e10


@dataclass(frozen=True)
class Optimum:
    values: Floats
    policy: Ints
    certificate: Certificate
    payoff: float = 0.0  # the size of the rewards, by which to judge an error in values that are all near 0

    def require(self, tol: float | None) -> None:
        self.certificate.require(tol, max(largest(self.values), self.payoff))


def by_pivoting(model: Model, residual: float) -> Candidate:
    from lpsolve.methods.pivoting import policy_iteration  # starts Numba

    return policy_iteration(model, residual)


def by_size(model: Model, residual: float) -> Candidate:
    """Policy iteration, compiled only where that pays."""
    if automatic_method(model) == "pi":
        return by_pivoting(model, residual)
    return polish(model, greedy(model, np.zeros(model.n_states)))


def by_factoring(model: Model, residual: float) -> Candidate:
    """Exact solves wherever they fit, for systems too near singular to iterate on."""
    if factor_fill(model).flops > FACTORING_FLOPS:
        return by_pivoting(model, residual)
    return polish(model, greedy(model, np.zeros(model.n_states)), solver=sparse_lu)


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
        answer, certificate = _total(model, method, counter)
        if not certificate.value_error <= WELL_CONDITIONED * largest(answer.values) and counter is by_size:
            with suppress(Error):
                bracketed = bracket(model, by_factoring, partial(_total, method=by_factoring, counter=by_factoring))
                answer, certificate = min((answer, certificate), bracketed, key=lambda pair: pair[1].value_error)
    values, policy = reduction.per_state(answer.values), reduction.policy(answer.policy)
    return Optimum(values, policy, certificate, model.largest_reward + model.reward_error / EPS)


def _total(model: Model, method: Method, counter: Method) -> tuple[Candidate, Certificate]:
    try:
        answer = method(model, 0.0)
        return answer, certify_undiscounted(model, answer, lambda counting: counter(counting, STEP_RESIDUAL).values)
    except NotCertifiedError:
        return Candidate(np.zeros(model.n_states), np.full(model.n_states, STOP)), UNPROVEN
