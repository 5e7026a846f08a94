"""What the data's support costs: the worst case beside the classical LP, the best case and the truth."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_number
from lpsolve.errors import InputError, NoSolutionError, notice
from lpsolve.evaluation import Evaluation, Exit, certified, evaluate_policy
from lpsolve.labels import labels_at
from lpsolve.library import checked_model
from lpsolve.mdp import MDP
from lpsolve.optimum import Optimum
from lpsolve.policies import PairPolicy
from lpsolve.result import Result
from lpsolve.theory.concentrability import Coefficients, coefficients, finite_rows, reached_states, staying_rows
from lpsolve.truncation import Truncation, truncate
from lpsolve.types import Floats, Mask


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """Returns are p0.v, in the user's units and sign. Two that agree within `value_error` count as equal."""

    view = "coverage"

    mdp: MDP
    values: Floats  # the worst-case optimum
    can_stay: Mask  # the states from which some policy never leaves the data
    classical_return: float | None  # the best concentrable policy's; None where the classical LP is unbounded
    ceiling: float | None  # what leaving the data is worth at best
    best_case_return: float | None  # None without a ceiling
    promising: list[Exit]  # where the best case's policy leaves the data
    true_return: float | None  # the optimum of the full model, where that is known
    value_error: float  # bounds the error in each return, and in the difference of two
    evaluation: Evaluation  # of the policy given, or else of the worst-case optimal one
    policy_given: bool
    coefficients: Coefficients

    def __repr__(self) -> str:
        exists = "a" if self.concentrable_policy_exists else "no"
        return f"<Coverage: {exists} concentrable policy exists, worst-case return {self.expected_return:.10g}>"

    @property
    def expected_return(self) -> float:
        return self.mdp.start_value(self.values)

    @property
    def concentrable_policy_exists(self) -> bool:
        return bool(self.can_stay[self.mdp.p0 > 0].all())

    @property
    def optimal_policy_concentrable(self) -> bool:
        """Whether some policy that is optimal in the worst case never leaves the data."""
        return self._attained_on_the_data(self.expected_return)

    @property
    def true_optimum_concentrable(self) -> bool | None:
        """The same for the full model: what the earlier methods assume."""
        return None if self.true_return is None else self._attained_on_the_data(self.true_return)

    @property
    def price_of_pessimism(self) -> float | None:
        """J* - J~*, as a return."""
        return self._gain(self.true_return)

    @property
    def possible_gain(self) -> float | None:
        """The most that more data could add."""
        return self._gain(self.best_case_return)

    def _gain(self, other: float | None) -> float | None:
        if other is None:
            return None
        gain = self.mdp.sign * (other - self.expected_return)
        return gain if abs(gain) > self.value_error else 0.0

    def _attained_on_the_data(self, target: float) -> bool:
        return self.classical_return is not None and abs(target - self.classical_return) <= self.value_error

    def to_dict(self) -> dict[str, Any]:
        names = (
            "concentrable_policy_exists optimal_policy_concentrable expected_return classical_return best_case_return "
            "possible_gain true_return price_of_pessimism true_optimum_concentrable value_error ceiling"
        )
        return {name: getattr(self, name) for name in names.split()} | {
            "floor": self.mdp.worst_value,
            "in_sample": self.mdp.empirical,
            "policy": {
                "given": self.policy_given,
                "expected_return": self.evaluation.expected_return,
                **asdict(self.coefficients),
                "discounted_chance_of_leaving": self.evaluation.discounted_chance_of_leaving,
                "exits": [vars(place) for place in self.evaluation.exits()],
            },
            "promising": [vars(place) for place in self.promising],
        }

    def columns(self) -> dict[str, np.ndarray]:
        return {
            "state": labels_at(self.mdp.states),
            "value": self.values,
            "can_stay": self.can_stay,
            "discounted_chance_of_leaving": self.evaluation.state_visits * self.evaluation.leaving,
        }


def coverage(mdp: MDP, policy: Any = None, *, ceiling: float | None = None) -> Coverage:
    """How well the data cover the model, and `policy` (by default the worst-case optimal one).

    `ceiling` is the most that leaving the data can be worth: by default the best reward, for ever.
    """
    truncation = truncate(checked_model(mdp))
    model, ceiling = truncation.model, _ceiling(mdp, ceiling)
    given = None if policy is None else evaluate_policy(mdp, policy)
    worst = certified(model, mdp.states)
    evaluation = given or _evaluation(truncation, worst)
    staying = staying_rows(model, np.ones(len(model.reward), bool), mdp.terminal)
    exposed = np.isfinite(model.stop) & ~mdp.terminal
    if exposed[reached_states(model, mdp.p0 > 0)].any():
        classical, best = _classical(truncation, staying), _best_case(truncation, exposed, ceiling)
    else:
        classical = best = worst
    truth = _truth(mdp) if exposed.any() or not mdp.fully_known else worst

    def start_value(optimum: Optimum | None) -> float | None:
        return None if optimum is None else mdp.sign * mdp.start_value(optimum.values) + 0.0

    return Coverage(
        mdp=mdp,
        values=mdp.sign * worst.values + 0.0,
        can_stay=_owners(truncation, staying),
        classical_return=start_value(classical),
        ceiling=ceiling,
        best_case_return=start_value(best),
        promising=[] if best is None or best is worst else _evaluation(truncation, best).exits(),
        true_return=start_value(truth),
        value_error=sum(optimum.certificate.value_error for optimum in (worst, classical, best, truth) if optimum),
        evaluation=evaluation,
        policy_given=given is not None,
        coefficients=coefficients(evaluation),
    )


def _ceiling(mdp: MDP, stated: float | None) -> float | None:
    floor = -mdp.sign * np.inf if mdp.worst_value is None else mdp.worst_value
    if stated is not None:
        if mdp.sign * (ceiling := as_number(stated, "the ceiling")) < mdp.sign * floor:
            raise InputError(
                f"the ceiling {ceiling:g} is worse than the floor {floor:g}. Give the best possible return."
            )
        return ceiling
    best = mdp.reward_range[not mdp.minimize]
    if best and mdp.discount == 1:
        return None
    return mdp.sign * max(mdp.sign * best / (1 - mdp.discount or 1.0), mdp.sign * floor) + 0.0


def _owners(truncation: Truncation, rows: Mask) -> Mask:
    """The states that are terminal or have one of `rows`."""
    states = truncation.mdp.terminal.copy()
    states[truncation.model.row_state[rows]] = True
    return states


def _classical(truncation: Truncation, staying: Mask) -> Optimum | None:
    """The optimum over the rows that stay on the data, which is the value of the LP with v free."""
    mdp, model = truncation.mdp, truncation.model
    usable = finite_rows(model, staying, mdp.terminal)
    inside, rows = _owners(truncation, usable), np.flatnonzero(usable)
    if not inside[mdp.p0 > 0].all():
        return None
    stop = np.where(inside & ~mdp.terminal, -np.inf, 0.0)  # no row leads outside, so any value will do there
    restricted = replace(model.restricted(rows, model.reward[rows], stop), reward_error=model.reward_error)
    return certified(restricted, mdp.states)


def _best_case(truncation: Truncation, exposed: Mask, ceiling: float | None) -> Optimum | None:
    if ceiling is None:
        return None
    mdp, model = truncation.mdp, truncation.model
    return certified(replace(model, stop=np.where(exposed, mdp.sign * ceiling, model.stop)), mdp.states)


def _truth(mdp: MDP) -> Optimum | None:
    if not mdp.fully_known:
        return None
    try:
        return certified(truncate(mdp.replace(data=None)).model, mdp.states)
    except NoSolutionError as error:
        notice(f"the full model has no optimum: {error}")
        return None


def _evaluation(truncation: Truncation, optimum: Optimum) -> Evaluation:
    mdp, pairs = truncation.mdp, truncation.choice(optimum.policy)
    probability = np.bincount(pairs[pairs >= 0], minlength=mdp.n_pairs).astype(float)
    return evaluate_policy(mdp, PairPolicy(probability, sparse.csr_array((mdp.n_states, len(mdp.actions)))))
