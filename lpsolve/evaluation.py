"""What any policy is worth: in the worst case, against the optimum, and in truth where that is known."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve import graph
from lpsolve.errors import NoSolutionError, NotCertifiedError, notice
from lpsolve.labels import labels_at
from lpsolve.lagrangian import occupancy_scale
from lpsolve.mdp import MDP
from lpsolve.occupancy import density, visits
from lpsolve.optimum import Optimum, optimum
from lpsolve.policies import PairPolicy, on_pairs
from lpsolve.result import Result
from lpsolve.truncation import STOP, Model, cancellation_error, largest, offsets_of, required_floor, truncate
from lpsolve.types import EPS, Floats, Labels, Mask, sum_by
from lpsolve.undiscounted import reduce

EXITS_LISTED = 20


@dataclass(frozen=True)
class Exit:
    """A place where a policy leaves the data. `action` is None at a state that has no data at all."""

    state: Any
    action: Any
    chance: float  # discounted


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """Everything but `values` is computed on first use."""

    view = "evaluation"

    mdp: MDP
    choices: PairPolicy
    chain: Model  # the policy in M~, with one row per state that has pairs
    values: Floats  # in the worst case
    value_error: float

    def __repr__(self) -> str:
        return f"<Evaluation: worst-case return {self.expected_return:.10g} ± {self.value_error:.1e}>"

    @property
    def states(self) -> Labels:
        return self.mdp.states

    @cached_property
    def expected_return(self) -> float:
        return self.mdp.start_value(self.values)

    @cached_property
    def _best(self) -> Optimum:
        return certified(truncate(self.mdp).model, self.states)

    @property
    def optimal_values(self) -> Floats:
        return self.mdp.sign * self._best.values + 0.0

    @property
    def optimal_error(self) -> float:
        """Bounds the error in `optimal_values`."""
        return self._best.certificate.value_error

    @property
    def suboptimality(self) -> float:
        """How much worse than the worst-case optimum the policy is, from the start."""
        return max(0.0, self.mdp.start_value(self._best.values - self.mdp.sign * self.values))

    @cached_property
    def true_values(self) -> Floats | None:
        """The values under the true dynamics; None unless the model gives those for every pair."""
        mdp = self.mdp
        if not mdp.fully_known:
            return None
        if not self.choices.probability[~mdp.has_data].any():
            return self.values
        try:
            return mdp.sign * certified(policy_chain(mdp, self.choices, mdp.known), self.states).values + 0.0
        except NoSolutionError as error:
            notice(f"the policy has no true return: {error}")
            return None

    @property
    def true_return(self) -> float | None:
        return None if self.true_values is None else self.mdp.start_value(self.true_values)

    @cached_property
    def state_visits(self) -> Floats:
        """The expected discounted visits to each state from the start, until the data are left."""
        return visits(self.chain, _only_policy(self.chain), self.mdp.p0)

    @cached_property
    def occupancy(self) -> Floats:
        """x = mu * f, scaled as `Solution.occupancy` is."""
        mdp = self.mdp
        return (
            occupancy_scale(mdp.discount) * self.state_visits[mdp.pair_state] * self.choices.probability * mdp.has_data
        )

    @property
    def f(self) -> Floats:
        return density(self.occupancy, self.mdp.mu)

    @cached_property
    def leaving(self) -> Floats:
        """Per state, the chance that the policy leaves the data right there."""
        return _leaving(self.mdp, self.choices, self.mdp.has_data)

    @cached_property
    def discounted_chance_of_leaving(self) -> float:
        """E[g^t], where t is the step at which the data are left: the weight that the floor gets."""
        return min(1.0, float(self.state_visits @ self.leaving)) if self.leaving.any() else 0.0

    @cached_property
    def chance_of_leaving(self) -> float | None:
        """The chance of ever leaving the data; None if episodes last too long to certify it."""
        mdp, chain = self.mdp, self.chain
        if mdp.discount == 1 or not self.leaving.any():
            return self.discounted_chance_of_leaving
        # Settle the certain cases on the graph: they are the ones that can take astronomically long.
        backward = graph.state_graph(chain).T
        safe = ~graph.reachable(backward, self.leaving > 0)
        ends = np.zeros(mdp.n_states, bool)
        if mdp.ending is not None:
            ends[mdp.pair_state[self.choices.probability * mdp.ending * mdp.has_data > 0]] = True
        doomed = ~graph.reachable(backward, safe | ends)
        rows = np.flatnonzero(~(safe | doomed)[chain.row_state])
        stop = np.where(doomed, 1.0, np.where(safe, 0.0, -np.inf))
        undecided = replace(chain.restricted(rows, self.leaving[chain.row_state[rows]], stop), discount=1.0)
        try:
            return min(1.0, mdp.start_value(certified(undecided, self.states, 1e-6).values))
        except NotCertifiedError:
            return None

    def exits(self, most: int = EXITS_LISTED) -> list[Exit]:
        """Where the policy leaves the data, most likely first."""
        if not self.leaving.any():
            return []
        mdp, unlisted = self.mdp, self.choices.unlisted.tocoo()
        pairs, dead = np.flatnonzero(~mdp.has_data), np.flatnonzero(mdp.dead_ends)
        state = np.concatenate([mdp.pair_state[pairs], unlisted.row, dead])
        action = np.concatenate([mdp.pair_action[pairs], unlisted.col, np.full(len(dead), -1)])
        chance = np.concatenate([self.choices.probability[pairs], unlisted.data, np.ones(len(dead))])
        chance *= self.state_visits[state]
        top = np.argsort(-chance, kind="stable")[: min(most, np.count_nonzero(chance))]
        columns = labels_at(mdp.states, state[top]), labels_at(mdp.actions, action[top]), chance[top]
        return [Exit(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "expected_return": self.expected_return,
            "value_error": self.value_error,
            "suboptimality": self.suboptimality,
            "true_return": self.true_return,
            "floor": self.mdp.worst_value,
            "chance_of_leaving": self.chance_of_leaving,
            "discounted_chance_of_leaving": self.discounted_chance_of_leaving,
            "exits": [vars(place) for place in self.exits()],
            "states": list(self.states),
            "values": self.values.tolist(),
        }

    def columns(self) -> dict[str, np.ndarray]:
        table = {"state": labels_at(self.states), "value": self.values, "optimal_value": self.optimal_values}
        return table if self.true_values is None else table | {"true_value": self.true_values}


def evaluate_policy(mdp: MDP, policy: Any, otherwise: Any = None) -> Evaluation:
    """J~(pi), the policy's ordinary value in M~ (Thm 4.1), certified to rounding."""
    choices = policy if isinstance(policy, PairPolicy) else on_pairs(mdp, policy, otherwise)
    chain = policy_chain(mdp, choices, mdp.has_data)
    try:
        best = certified(chain, mdp.states)
    except NoSolutionError as error:
        raise NoSolutionError(f"under this policy, {error}") from None
    return Evaluation(mdp, choices, chain, mdp.sign * best.values + 0.0, best.certificate.value_error)


def certified(model: Model, states: Labels, tol: float | None = None) -> Optimum:
    best = optimum(reduce(model, states))
    best.require(tol)
    return best


def policy_chain(mdp: MDP, choices: PairPolicy, followed: Mask) -> Model:
    """The model with the policy as its only choice. A pair that is not `followed` pays the floor and ends."""
    acting = ~(mdp.terminal | mdp.dead_ends)
    pairs = np.flatnonzero(choices.probability * followed)
    row = (np.cumsum(acting) - 1)[mdp.pair_state[pairs]].astype(np.int32)
    mixing = sparse.csr_array(
        (choices.probability[pairs], (row, pairs.astype(np.int32))), shape=(np.count_nonzero(acting), mdp.n_pairs)
    )
    leaving = _leaving(mdp, choices, followed)
    floor = mdp.sign * required_floor(mdp, int(np.argmax(leaving > 0))) if leaving.any() else 0.0
    reward = mdp.sign * (mixing @ mdp.reward) + floor * leaving[acting]
    size = mixing @ np.abs(mdp.reward) + abs(floor) * leaving[acting]
    reward[np.abs(reward) <= 2 * EPS * size] = 0.0  # a fair mixture, as in `assembly.expectation`
    leaks = (leaving[acting] if mdp.ending is None else leaving[acting] + mixing @ mdp.ending) > 0
    widest = int(np.diff(mixing.indptr).max(initial=0))
    transitions = mixing @ mdp.transitions
    stop = np.where(acting, -np.inf, floor * mdp.dead_ends)
    offsets = offsets_of(np.flatnonzero(acting), mdp.n_states)
    error = cancellation_error(mdp) + (widest + 1) * EPS * largest(size - np.abs(reward))
    return Model(mdp.discount, offsets, reward, transitions, stop, leaks if leaks.any() else None, error, widest)


def _leaving(mdp: MDP, choices: PairPolicy, followed: Mask) -> Floats:
    listed = sum_by(mdp.pair_state, choices.probability * ~followed, mdp.n_states)
    return listed + choices.unlisted.sum(axis=1) + mdp.dead_ends


def _only_policy(chain: Model) -> np.ndarray:
    return np.where(chain.live, chain.offsets[:-1], STOP)
