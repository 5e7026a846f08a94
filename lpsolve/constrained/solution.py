"""The certified optimum under limits, in the user's units and labels."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lpsolve.certificate import Certificate
from lpsolve.evaluation import Evaluation
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.policies import mixed_policy, policy_rows
from lpsolve.solution import Answer, Check
from lpsolve.types import Floats


@dataclass(frozen=True)
class Limit:
    bound: float
    total: float  # what the policy attains; for `f`, its largest f
    error: float  # in `total`
    shadow_price: float  # how much the expected return improves per unit added to the bound; never negative


@dataclass(frozen=True, repr=False)
class RawLimits:
    """Clarabel's own answer, before the polish. It is not certified."""

    expected_return: float
    shadow_prices: Mapping[str, float]
    status: str
    iterations: int

    def __repr__(self) -> str:
        return f"<Raw: {self.status} after {self.iterations} iterations, return {self.expected_return:.9g}>"


@dataclass(frozen=True, eq=False, repr=False)
class LimitedSolution(Answer):
    """The best policy from the start that keeps within the limits. `values` and `q` are that policy's own.

    In the certificate, `policy_loss` bounds how much better any policy within the limits can do from the start,
    and `value_error` covers both that and the error in `values`.
    """

    view = "limited"

    evaluation: Evaluation
    method: str
    limits: Mapping[str, Limit]
    certificate: Certificate
    check: Check | None  # on the reward penalised by the shadow prices
    raw: RawLimits | None

    def __repr__(self) -> str:
        limits = ", ".join(f"{name} <= {limit.bound:g}" for name, limit in self.limits.items())
        return f"<Solution with {limits}: return {self.expected_return:.10g} ± {self.certificate.value_error:.1e}>"

    @property
    def mdp(self) -> MDP:
        return self.evaluation.mdp

    @property
    def values(self) -> Floats:
        return self.evaluation.values

    @property
    def probability(self) -> Floats:
        """The chance that the policy takes each pair in its state."""
        return self.evaluation.choices.probability

    @cached_property
    def policy(self) -> np.ndarray:
        return mixed_policy(self.mdp, self.probability)

    @property
    def occupancy(self) -> Floats:
        return self.evaluation.occupancy

    @property
    def f(self) -> Floats:
        return self.evaluation.f

    def to_dict(self) -> dict[str, Any]:
        return {"limits": {name: asdict(limit) for name, limit in self.limits.items()}} | super().to_dict()

    def columns(self) -> dict[str, np.ndarray]:
        state, action, probability = policy_rows(self.mdp, self.probability)
        return {
            "state": labels_at(self.states, state),
            "action": labels_at(self.mdp.actions, action),
            "probability": probability,
            "value": self.values[state],
        }
