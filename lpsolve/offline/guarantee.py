"""What a log can promise about one policy, in the user's units and labels."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lpsolve.errors import NoSolutionError
from lpsolve.evaluation import Evaluation
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.result import Result
from lpsolve.types import Floats, Ints, Label, Labels, Sparse

BETTER, NOT_SHOWN, TOO_LITTLE = "better than the logger", "not shown to be better", "too little data"


@dataclass(frozen=True)
class Need:
    """A state where more data would help."""

    state: Label
    count: int  # steps logged there
    at_stake: float  # roughly how much of the return is in doubt there


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Guarantee(Result):
    """Returns are in the user's sign, as the floor is: for costs, `lower_bound` is the most that the policy costs."""

    view = "guarantee"

    mdp: MDP  # the empirical model of the whole log
    table: Sparse  # (S, A) probabilities; an empty row does as the logger does
    lower_bound: float  # on the policy's true return from the start
    confidence: float
    estimate: float | None  # on the held-out part; None if that is empty, or gives no finite value
    in_sample: Evaluation | None  # None if a loop of the empirical model makes it infinite
    logged_return: float | None  # likewise
    logger_bound: float  # the best that the logger's true return can be, at half the risk
    improvement_bound: float  # the policy is at least this much better than the logger, at the same confidence
    verdict: str
    needs: tuple[Need, ...]
    assumptions: tuple[str, ...]
    start: str  # in words
    floor: float
    replayed_episodes: int
    seed: int

    def __repr__(self) -> str:
        side = "cost at most" if self.mdp.minimize else "return at least"
        return f"<Guarantee: {side} {self.lower_bound:.6g} with confidence {self.confidence:g}; {self.verdict}>"

    @property
    def states(self) -> Labels:
        return self.mdp.states

    @property
    def in_sample_return(self) -> float | None:
        return None if self.in_sample is None else self.in_sample.expected_return

    @cached_property
    def policy(self) -> np.ndarray:
        """An action label per state, a dict of probabilities where it mixes, and None for: do as the logger does."""
        table, actions = self.table, self.mdp.actions
        sizes = np.diff(table.indptr)
        policy = labels_at(actions, np.where(sizes == 1, np.append(table.indices, -1)[table.indptr[:-1]], -1))
        for state in np.flatnonzero(sizes > 1).tolist():
            row = slice(*table.indptr[state : state + 2])
            policy[state] = {actions[a]: float(p) for a, p in zip(table.indices[row], table.data[row], strict=True)}
        return policy

    @cached_property
    def counts(self) -> Ints:
        """Per state, how often the log shows the policy's actions there; all its steps where the logger is followed."""
        mdp, entries = self.mdp, self.table.tocoo()
        assert mdp.data is not None
        chosen = np.append(mdp.data, 0.0)[mdp.find_pairs(entries.row, entries.col)]
        named, everything = (
            np.bincount(entries.row, chosen, mdp.n_states),
            np.bincount(mdp.pair_state, mdp.data, mdp.n_states),
        )
        return np.where(np.diff(self.table.indptr) > 0, named, everything).astype(np.int64)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "lower_bound": self.lower_bound,
            "confidence": self.confidence,
            "estimate": self.estimate,
            "in_sample_return": self.in_sample_return,
            "logged_return": self.logged_return,
            "logger_bound": self.logger_bound,
            "improvement_bound": self.improvement_bound,
            "discount": self.mdp.discount,
            "minimize": self.mdp.minimize,
            "floor": self.floor,
            "start": self.start,
            "assumptions": list(self.assumptions),
            "replayed_episodes": self.replayed_episodes,
            "seed": self.seed,
            "more_data": [asdict(need) for need in self.needs],
            "states": list(self.states),
            "policy": self.policy.tolist(),
            "counts": self.counts.tolist(),
        }

    def columns(self) -> dict[str, np.ndarray]:
        return {"state": labels_at(self.states), "action": self.policy, "count": self.counts}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogEvaluation(Guarantee):
    """The guarantee for a policy that the user brings, with the in-sample figures that `evaluate` gives on a model."""

    bound_if_not_fitted: float | None = None  # where the policy looks fitted to the log, so `lower_bound` was widened

    @property
    def values(self) -> Floats | None:
        return None if self.in_sample is None else self.in_sample.values

    @property
    def expected_return(self) -> float | None:
        return self.in_sample_return

    @cached_property
    def suboptimality(self) -> float | None:
        try:
            return None if self.in_sample is None else self.in_sample.suboptimality
        except NoSolutionError:
            return None

    def to_dict(self) -> dict[str, Any]:
        figures = {"expected_return": self.expected_return, "suboptimality": self.suboptimality, "true_return": None}
        figures["bound_if_not_fitted"] = self.bound_if_not_fitted
        return figures | super().to_dict() | {"values": None if self.values is None else self.values.tolist()}

    def columns(self) -> dict[str, np.ndarray]:
        table = {"state": labels_at(self.states), "count": self.counts}
        return table if self.values is None else table | {"value": self.values}
