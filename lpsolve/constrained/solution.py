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
from lpsolve.result import Result
from lpsolve.solution import Check
from lpsolve.types import Floats, Ints, Labels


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
class LimitedSolution(Result):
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
    def states(self) -> Labels:
        return self.mdp.states

    @property
    def floor(self) -> float | None:
        return self.mdp.worst_value

    @property
    def values(self) -> Floats:
        return self.evaluation.values

    @property
    def expected_return(self) -> float:
        return self.evaluation.expected_return

    @property
    def normalized_return(self) -> float | None:
        return None if self.mdp.discount == 1 else (1 - self.mdp.discount) * self.expected_return

    @property
    def probability(self) -> Floats:
        """The chance that the policy takes each pair in its state."""
        return self.evaluation.choices.probability

    @cached_property
    def policy(self) -> np.ndarray:
        """Per state: an action label, {action: probability} where it is mixed, None if there is nothing to choose."""
        return mixed_policy(self.mdp, self.probability)

    @cached_property
    def q(self) -> Floats:
        """r + g P v per pair; the floor for a pair without data."""
        mdp = self.mdp
        q = np.where(mdp.has_data, mdp.reward + mdp.discount * (mdp.transitions @ self.values), self.floor or 0.0)
        return np.where(mdp.terminal[mdp.pair_state], 0.0, q)

    @property
    def occupancy(self) -> Floats:
        return self.evaluation.occupancy

    @property
    def f(self) -> Floats:
        return self.evaluation.f

    def to_dict(self) -> dict[str, Any]:
        mdp = self.mdp
        head = {"method": self.method, "discount": mdp.discount, "in_sample": mdp.empirical, "floor": self.floor}
        return head | {
            "expected_return": self.expected_return,
            "normalized_return": self.normalized_return,
            "limits": {name: asdict(limit) for name, limit in self.limits.items()},
            "certificate": asdict(self.certificate),
            "check": self.check and asdict(self.check),
            "states": list(self.states),
            "values": self.values.tolist(),
            "policy": self.policy.tolist(),
        }

    def columns(self) -> dict[str, np.ndarray]:
        state, action, probability = _long_form(self.mdp, self.probability)
        return {
            "state": labels_at(self.states, state),
            "action": labels_at(self.mdp.actions, action),
            "probability": probability,
            "value": self.values[state],
        }


def _long_form(mdp: MDP, probability: Floats) -> tuple[Ints, Ints, Floats]:
    """State, action and probability, by state. A state with nothing to choose has one row, with action -1."""
    pairs = np.flatnonzero(probability)
    idle = np.flatnonzero(np.bincount(mdp.pair_state[pairs], minlength=mdp.n_states) == 0)
    state = np.append(mdp.pair_state[pairs], idle)
    order = np.argsort(state, kind="stable")
    action = np.append(mdp.pair_action[pairs], np.full(len(idle), -1))
    return state[order], action[order], np.append(probability[pairs], np.ones(len(idle)))[order]


def mixed_policy(mdp: MDP, probability: Floats) -> np.ndarray:
    state, action, chance = _long_form(mdp, probability)
    labels, counts = labels_at(mdp.actions, action).astype(object), np.bincount(state)
    first = counts.cumsum() - counts
    policy = labels[first]
    for mixed in np.flatnonzero(counts > 1):
        rows = slice(first[mixed], first[mixed] + counts[mixed])
        policy[mixed] = dict(zip(labels[rows], chance[rows].tolist(), strict=True))
    return policy
