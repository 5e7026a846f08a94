"""What is proven about an answer, or about a folder of them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.policies import PairPolicy
from lpsolve.result import Result
from lpsolve.solution import Solution
from lpsolve.text import bound
from lpsolve.types import Floats, Label

MEASURES = ("value_error", "policy_loss", "duality_gap")
WORST_LISTED = 10


@dataclass(frozen=True, eq=False)
class Distance:
    """From one part of an answer to the optimum."""

    per_state: Floats  # as measured; NaN where it could not be
    measured: float
    margin: float  # what rounding may add
    unit: float = 1.0  # one unit of value, in this measure: the duality gap is normalised by 1 - g
    fault: str | None = None  # why there is no finite bound

    @property
    def bound(self) -> float:
        return self.measured + self.margin


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """A bound is None for what was not given, and infinite where no finite one holds."""

    view = "verification"

    optimum: Solution
    given_values: Floats | None
    choices: PairPolicy | None
    distances: dict[str, Distance]  # by the names in MEASURES
    tol: float

    def __repr__(self) -> str:
        bounds = ", ".join(f"{name} {bound_text(distance.bound)}" for name, distance in self.distances.items())
        return f"<Verification {'passed' if self.passed else 'failed'}: {bounds}>"

    @property
    def mdp(self) -> MDP:
        return self.optimum.mdp

    @property
    def value_error(self) -> float | None:
        """Bounds |v - v*| at every state."""
        return self._bound("value_error")

    @property
    def policy_loss(self) -> float | None:
        """Bounds what the policy loses against the optimum, from every state."""
        return self._bound("policy_loss")

    @property
    def duality_gap(self) -> float | None:
        """Bounds J~* - min_v L(v, f); see `duality.duality_gap`."""
        return self._bound("duality_gap")

    def _bound(self, name: str) -> float | None:
        return self.distances[name].bound if name in self.distances else None

    @property
    def passed(self) -> bool:
        return not self.misses()

    def misses(self) -> list[str]:
        """A sentence for each bound that is not within `tol`."""
        sentences = []
        for name, distance in self.distances.items():
            allowed, what = self.tol * distance.unit, name.replace("_", " ")
            if distance.bound <= allowed:
                continue
            if distance.fault or math.isinf(distance.measured):
                sentences.append(distance.fault or f"the {what} is not finite")
            elif distance.measured - distance.margin > allowed:
                sentences.append(f"the {what} is {distance.measured:.6g}, more than the {allowed:.3g} allowed")
            else:
                sentences.append(
                    f"rounding lets the {what} be proven only to {bound(distance.bound)}, not to {allowed:.3g}, "
                    "so raise the tolerance"
                )
        return sentences

    @property
    def worst_states(self) -> list[Label]:
        """Where the answer is wrong by more than rounding, worst first."""
        return [place["state"] for place in self.worst()]

    def worst(self, most: int = WORST_LISTED) -> list[dict[str, Any]]:
        """Those states, each with what was given there, what is optimal, and the distances."""
        wrong = [
            np.where((part.per_state > part.margin) | np.isinf(part.per_state), part.per_state / part.unit, 0.0)
            for part in self.distances.values()
        ]
        size = np.max(wrong, axis=0)
        return [self._place(state) for state in np.argsort(-size, kind="stable")[:most].tolist() if size[state] > 0]

    def _place(self, state: int) -> dict[str, Any]:
        place = {"state": self.mdp.states[state], "optimal_value": float(self.optimum.values[state])}
        if self.given_values is not None:
            place["value"] = float(self.given_values[state])
        if self.choices is not None:
            optimal = self.optimum.policy[state : state + 1].tolist()[0]
            place |= {"action": _action(self.mdp, self.choices, state), "optimal_action": optimal}
        return place | {name: float(distance.per_state[state]) for name, distance in self.distances.items()}

    def verdict(self) -> dict[str, Any]:
        """JSON has no infinity, so an infinite bound is null, and `misses` says why."""
        bounds = {name: _finite(self._bound(name)) for name in MEASURES}
        return {"passed": self.passed, "tol": self.tol, **bounds, "misses": self.misses()}

    def to_dict(self) -> dict[str, Any]:
        worst = [{key: _finite(entry) for key, entry in place.items()} for place in self.worst()]
        return self.verdict() | {"worst_states": worst}

    def columns(self) -> dict[str, np.ndarray]:
        table = {"state": labels_at(self.mdp.states), "optimal_value": self.optimum.values}
        return table | {name: distance.per_state for name, distance in self.distances.items()}


@dataclass(frozen=True, eq=False, repr=False)
class FolderVerification(Result):
    view = "folder"

    folder: str
    verifications: dict[str, Verification]  # by the name of the model's file

    def __repr__(self) -> str:
        return f"<Verification of {self.folder}: {len(self.misses())} of {len(self.verifications)} failed>"

    @property
    def passed(self) -> bool:
        return not self.misses()

    def misses(self) -> list[str]:
        """A sentence for each model whose answer fails."""
        return [f"{name}: {'; '.join(each.misses())}" for name, each in self.verifications.items() if not each.passed]

    def to_dict(self) -> dict[str, Any]:
        models = [{"model": name} | each.to_dict() for name, each in self.verifications.items()]
        return {"passed": self.passed, "models": models}

    def columns(self) -> dict[str, np.ndarray]:
        rows = [
            (name, "passed" if each.passed else "failed", each.tol, each.value_error, each.policy_loss)
            for name, each in self.verifications.items()
        ]
        names = ("model", "verdict", "tol", "value_error", "policy_loss")
        return dict(zip(names, np.array(rows, dtype=object).T, strict=True))


def bound_text(number: float) -> str:
    return bound(number) if math.isfinite(number) else "unbounded"


def _finite(entry: Any) -> Any:
    return None if isinstance(entry, float) and not math.isfinite(entry) else entry


def _action(mdp: MDP, choices: PairPolicy, state: int) -> Any:
    """A label, a dict of probabilities, or None."""
    pairs, unlisted = np.flatnonzero((mdp.pair_state == state) & (choices.probability > 0)), choices.unlisted[[state]]
    actions = [mdp.actions[action] for action in (*mdp.pair_action[pairs], *unlisted.indices)]
    if len(actions) < 2:
        return next(iter(actions), None)
    return dict(zip(actions, [*choices.probability[pairs].tolist(), *unlisted.data.tolist()], strict=True))
