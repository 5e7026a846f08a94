"""Worst-case minimax RL (WMRL), the paper's algorithm."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lpsolve.errors import InputError, NotCertifiedError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.labels import labels_at
from lpsolve.mdp import MDP
from lpsolve.occupancy import density
from lpsolve.policies import PairPolicy, mixed_policy
from lpsolve.result import Result
from lpsolve.theory import losses
from lpsolve.theory.features import Features
from lpsolve.theory.setting import Regularizer, Setting, setting_of
from lpsolve.types import Floats

NEGLIGIBLE = 1e-7  # an interior-point method leaves a trace of probability on every action
ACCURACY = 1e-5  # relative to the largest possible loss or return


@dataclass(frozen=True, eq=False, repr=False)
class WMRL(Result):
    """The minimiser of L_SP + L_PX. The losses are those of the classes that were searched."""

    view = "wmrl"

    evaluation: Evaluation  # of the policy, exactly
    tabular: bool
    regularizer: Regularizer
    f: Floats
    w: Floats
    saddle_loss: float
    extraction_loss: float
    saddle_value: float  # U*: the tabular losses sum to at least -U*
    test_bound: float
    bound: float | None  # Theorem 6.1's, on `suboptimality`; None if `test_bound` is too small for it

    def __repr__(self) -> str:
        return f"<WMRL: return {self.expected_return:.10g}, suboptimality {self.suboptimality:.2g}>"

    @property
    def mdp(self) -> MDP:
        return self.evaluation.mdp

    @property
    def expected_return(self) -> float:
        return self.evaluation.expected_return

    @property
    def suboptimality(self) -> float:
        return self.evaluation.suboptimality

    @cached_property
    def policy(self) -> np.ndarray:
        return mixed_policy(self.mdp, self.evaluation.choices.probability)

    def to_dict(self) -> dict[str, Any]:
        numbers = "expected_return suboptimality bound saddle_loss extraction_loss saddle_value test_bound"
        return {name: getattr(self, name) for name in numbers.split()} | {
            "tabular": self.tabular,
            "regularizer": self.regularizer,
            "in_sample": self.mdp.empirical,
            "states": list(self.mdp.states),
            "values": self.evaluation.values.tolist(),
            "policy": self.policy.tolist(),
        }

    def columns(self) -> dict[str, np.ndarray]:
        mdp, probability = self.mdp, self.evaluation.choices.probability
        pairs = np.flatnonzero(probability)
        pairs = pairs[np.argsort(mdp.pair_state[pairs], kind="stable")]
        return {
            "state": labels_at(mdp.states, mdp.pair_state[pairs]),
            "action": labels_at(mdp.actions, mdp.pair_action[pairs]),
            "probability": probability[pairs],
            "f": self.f[pairs],
        }


def wmrl(
    mdp: MDP, features: Features | None = None, *, test_bound: float | None = None, regularizer: Regularizer = "paper"
) -> WMRL:
    """Minimise L_SP + L_PX as one program (eq. 19), and evaluate the policy exactly.

    On the model of a log this is the paper's estimator. `test_bound` is B in |xi| <= B.
    """
    setting = setting_of(mdp, regularizer)
    if not isinstance(features, Features | None):
        raise InputError("features must be a `Features`, such as Features(value=Phi) or aggregation(mdp, groups).")
    classes, bound = (features or Features()).checked(mdp), losses.chosen_test_bound(setting, test_bound)
    theta, minimum = _fit(setting, classes, bound)
    evaluation = evaluate_policy(mdp, theta.policy)
    result = WMRL(
        evaluation=evaluation,
        tabular=classes.tabular,
        regularizer=regularizer,
        f=density(theta.x, mdp.mu),
        w=theta.w,
        saddle_loss=losses.saddle_loss_at(setting, theta.x, classes.value),
        extraction_loss=bound * losses.mismatch(setting, theta, classes.test),
        saddle_value=losses.primal_objective(setting, setting.heights(evaluation.optimal_values)),
        test_bound=bound,
        bound=losses.theorem_bound(setting, theta, evaluation, bound),
    )
    _confirm(result, setting, minimum)
    return result


def _fit(setting: Setting, features: Features, test_bound: float) -> tuple[losses.Theta, float]:
    """The minimiser, and the minimum as Clarabel reports it."""
    from lpsolve.theory.programs import minimise_losses  # imports CVXPY

    mdp = setting.mdp
    if not mdp.mu.any():
        raise InputError("no pair has data, so there is nothing to learn from. Give some pair a positive weight.")
    x, u, minimum = minimise_losses(setting, features, test_bound)
    mass = setting.per_state(u)
    probability = setting.proportional(u * (u > NEGLIGIBLE * mass[mdp.pair_state]))
    policy = PairPolicy(probability, sparse.csr_array((mdp.n_states, len(mdp.actions))))
    return losses.Theta(x, np.maximum(density(mass, setting.mu_state), setting.rate), policy), minimum


def _confirm(result: WMRL, setting: Setting, minimum: float) -> None:
    """Hold Clarabel's answer against the known optimum or, with features, against the losses computed afresh."""
    size = losses.primal_objective(setting, np.full(setting.mdp.n_states, setting.highest))
    if result.tabular:
        error = max(result.suboptimality / setting.highest, abs(result.saddle_loss + result.saddle_value) / size)
    else:
        size *= max(1.0, result.test_bound / setting.scale)
        error = abs(result.saddle_loss + result.extraction_loss - minimum) / size
    if not error <= ACCURACY:
        raise NotCertifiedError(
            f"Clarabel minimised the losses only to a relative {error:.1e}: the data weights, the rewards or the "
            "horizon span too much. `solve --method qp` finds the tabular minimiser exactly."
        )
