"""The certified saddle point, in the user's units and labels."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lpsolve.certificate import Certificate
from lpsolve.labels import labels_at
from lpsolve.lagrangian import data_weights, occupancy_scale, origin
from lpsolve.mdp import MDP
from lpsolve.occupancy import density, row_occupancy
from lpsolve.result import Result
from lpsolve.truncation import Truncation
from lpsolve.types import Floats, Ints, Labels


@dataclass(frozen=True)
class Check:
    """The comparison with value iteration on M~."""

    max_difference: float
    error_bound: float  # value iteration's own


@dataclass(frozen=True, repr=False)
class Raw:
    """Clarabel's own answer, before the polish. It is not certified.

    For `lp`, `f` and `objective` belong to a uniform start over the non-terminal states. For `qp` they are
    K's multiplier and U*. At discount 1, `f` leaves out the steps inside loops that pay nothing.
    """

    values: Floats
    f: Floats
    objective: float
    status: str
    iterations: int

    def __repr__(self) -> str:
        return f"<Raw: {self.status} after {self.iterations} iterations, objective {self.objective:.9g}>"


class Answer(Result):
    """What a solution has, with or without limits."""

    mdp: Any  # each is a field or a property of the subclass
    method: str
    values: Any
    policy: Any
    certificate: Certificate
    check: Check | None

    @property
    def states(self) -> Labels:
        return self.mdp.states

    @property
    def floor(self) -> float | None:
        return self.mdp.worst_value

    @cached_property
    def expected_return(self) -> float:
        """p0.v"""
        return self.mdp.start_value(self.values)

    @property
    def normalized_return(self) -> float | None:
        """The paper's J~ = (1-g) p0.v; None at discount 1."""
        return (1 - self.mdp.discount) * self.expected_return if self.mdp.discount < 1 else None

    @cached_property
    def q(self) -> Floats:
        """r + g P v per pair; the floor for a pair without data."""
        mdp = self.mdp
        q = np.where(mdp.has_data, mdp.reward + mdp.discount * (mdp.transitions @ self.values), self.floor or 0.0)
        return np.where(mdp.terminal[mdp.pair_state], 0.0, q)

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "discount": self.mdp.discount,
            "expected_return": self.expected_return,
            "normalized_return": self.normalized_return,
            "in_sample": self.mdp.empirical,
            "floor": self.floor,
            "certificate": asdict(self.certificate),
            "check": self.check and asdict(self.check),
            "states": list(self.states),
            "values": self.values.tolist(),
            "policy": self.policy.tolist(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Answer):
    """Arrays are per state or per pair, in the model's order. Those per pair are computed on first use."""

    view = "solution"

    truncation: Truncation
    method: str
    values: Floats
    rows: Ints  # the policy, as rows of the truncated model
    certificate: Certificate
    check: Check | None
    raw: Raw | None

    def __repr__(self) -> str:
        return (
            f"<Solution by {self.method}: return {self.expected_return:.10g} "
            f"± {self.certificate.value_error:.1e}, {self.mdp.n_states:,} states>"
        )

    @property
    def mdp(self) -> MDP:
        return self.truncation.mdp

    @cached_property
    def pairs(self) -> Ints:
        """The pair chosen in each state, or -1."""
        return self.truncation.choice(self.rows)

    @cached_property
    def policy(self) -> np.ndarray:
        """An action label per state; None where there is nothing to choose."""
        return labels_at(self.mdp.actions, np.append(self.mdp.pair_action, -1)[self.pairs])

    @cached_property
    def occupancy(self) -> Floats:
        """x = mu * f: (1-g) times the discounted visits to each pair with data; the visits at discount 1."""
        return self._occupancy(self.mdp.p0 * occupancy_scale(self.mdp.discount))

    @cached_property
    def f(self) -> Floats:
        """The saddle point of L (eq. 5)."""
        return density(self.occupancy, self.mdp.mu)

    @cached_property
    def f_regularized(self) -> Floats:
        """The saddle point of K (eq. 7): the density of the flow from (1-g) mu_S + c mu_bar (v - floor)."""
        height = np.maximum(self.mdp.sign * self.values - origin(self.truncation), 0.0)
        mu_state, mu_bar = data_weights(self.truncation)
        rate = 1 - self.mdp.discount
        return density(self._occupancy(rate * mu_state + rate**2 * mu_bar * height), self.mdp.mu)

    def _occupancy(self, source: Floats) -> Floats:
        return self.truncation.per_pair(row_occupancy(self.truncation.model, self.rows, source))

    def columns(self) -> dict[str, np.ndarray]:
        return {"state": labels_at(self.states), "action": self.policy, "value": self.values}
