"""The Lagrangians, the two losses and the bound that joins them, at any arguments.

`v` and `w` have one number per state and `f` one per pair, in the model's order. `v` is in the user's units.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lpsolve.coercion import as_number
from lpsolve.errors import InputError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.mdp import MDP
from lpsolve.occupancy import density
from lpsolve.policies import PairPolicy, on_pairs
from lpsolve.theory.concentrability import state_coefficient
from lpsolve.theory.features import Features
from lpsolve.theory.setting import Regularizer, Setting, finite, setting_of
from lpsolve.truncation import largest
from lpsolve.types import EPS, Floats, Sparse


@dataclass(frozen=True)
class Theta:
    """The paper's parameter: a density, a state weight and a policy."""

    x: Floats  # mu * f, and what leaves by `Setting.exits`
    w: Floats
    policy: PairPolicy


def lagrangian(
    mdp: MDP, v: ArrayLike, f: ArrayLike, regularized: bool = False, *, regularizer: Regularizer = "paper"
) -> float:
    """L(v, f) = (1-g) p0.v + sum mu f (r + gPv - Ev)  (eq. 5), in the user's units and sign; or, if `regularized`,

    K(v, f) = (1-g) mu_S.v + sum mu f (r + gPv - Ev) + (c/2) sum mu_bar v^2  (eq. 7).

    K takes rewards to maximise and measures v from the floor. c is (1-g)^2, or 1-g with regularizer="poster".
    """
    setting = setting_of(mdp, regularizer)
    values, x = finite(v, "v", mdp.n_states), mdp.mu * finite(f, "f", mdp.n_pairs)
    error = float(x @ (mdp.reward + mdp.discount * (mdp.transitions @ values) - values[mdp.pair_state]))
    if regularized:
        return primal_objective(setting, setting.heights(values)) + mdp.sign * error
    return setting.rate * mdp.start_value(values) + error


def saddle_loss(mdp: MDP, f: ArrayLike, features: Any = None, *, regularizer: Regularizer = "paper") -> float:
    """L_SP(f) = -min_v K(v, f)  (eq. 14), over all v >= 0 or over the class of the value `features`."""
    setting = setting_of(mdp, regularizer)
    x = mdp.mu * finite(f, "f", mdp.n_pairs)
    return saddle_loss_at(setting, x, Features(value=features).checked(mdp).value)


def extraction_loss(
    mdp: MDP,
    f: ArrayLike,
    w: ArrayLike,
    policy: Any,
    features: Any = None,
    *,
    test_bound: float | None = None,
    regularizer: Regularizer = "paper",
) -> float:
    """L_PX = max_xi sum xi (mu f - mu_S max(w, 1-g) pi)  (eq. 11), over all |xi| <= B or the test `features`."""
    setting = setting_of(mdp, regularizer)
    tests = Features(test=features).checked(mdp).test
    return chosen_test_bound(setting, test_bound) * mismatch(setting, _theta(setting, f, w, policy), tests)


def suboptimality_bound(
    mdp: MDP,
    f: ArrayLike,
    w: ArrayLike,
    policy: Any,
    *,
    test_bound: float | None = None,
    regularizer: Regularizer = "paper",
) -> float | None:
    """Theorem 6.1's bound on `lpsolve.evaluate(mdp, policy).suboptimality`; None where B < max|q* - v*|."""
    setting = setting_of(mdp, regularizer)
    theta = _theta(setting, f, w, policy)
    if theta.x.min(initial=0.0) < 0:
        raise InputError("f has a negative entry. Theorem 6.1 needs f >= 0.")
    return theorem_bound(setting, theta, evaluate_policy(mdp, theta.policy), chosen_test_bound(setting, test_bound))


def primal_objective(setting: Setting, heights: Floats) -> float:
    """(1-g) mu_S.v + (c/2) sum mu_bar v^2, which is U* at v*."""
    return float(setting.rate * setting.mu_state @ heights + setting.c / 2 * setting.mu_bar @ heights**2)


def best_response(setting: Setting, x: Floats) -> Floats:
    """argmin_{v >= 0} K(v, f) = max(y, 0) / (c mu_bar)."""
    return np.maximum(density(setting.surplus(x), setting.c * setting.mu_bar), setting.lowest)


def saddle_loss_at(setting: Setting, x: Floats, features: Sparse | None = None) -> float:
    if features is None:
        heights = best_response(setting, x)
    else:
        from lpsolve.theory.programs import best_linear_response  # imports CVXPY

        heights = best_linear_response(setting, x, features)
    return -primal_objective(setting, heights) - float(x @ (setting.reward - setting.matrix @ heights))


def mismatch(setting: Setting, theta: Theta, tests: Sparse | None = None) -> float:
    """L_PX / B = |Xi'(x - mu_S u)|_1. Test features have no row for a pair that a log lacks: it counts in full."""
    mass = _state_mass(setting, theta.w)
    difference = theta.x - mass[setting.mdp.pair_state] * theta.policy.probability
    unlisted = mass @ theta.policy.unlisted.sum(axis=1)
    return float(np.abs(difference if tests is None else tests.T @ difference).sum() + unlisted)


def chosen_test_bound(setting: Setting, stated: float | None) -> float:
    """B: by default 1/(1-g) in units of the largest reward, which is enough to cover max|q* - v*|."""
    if stated is None:
        return setting.highest - float(setting.reward.min(initial=0.0))
    if not (bound := as_number(stated, "the test bound")) > 0:
        raise InputError(f"the test bound is {stated}. Give a positive number, or leave it out.")
    return bound


def theorem_bound(setting: Setting, theta: Theta, evaluation: Evaluation, test_bound: float) -> float | None:
    """|w~^pi|_inf (L_SP + L_PX + U*) / (1-g)^2, in units of return, with the losses of the tabular classes.

    Those losses include the approximation error, so the bound holds however theta was found.
    """
    heights = setting.heights(evaluation.optimal_values)
    gaps = setting.matrix @ heights - setting.reward
    if test_bound < largest(gaps) - 2 * evaluation.optimal_error:
        return None
    terms = saddle_loss_at(setting, theta.x), primal_objective(setting, heights)
    extraction = test_bound * mismatch(setting, theta)
    rounding = 64 * EPS * (abs(terms[0]) + terms[1] + largest(heights) * theta.x.sum())
    excess = max(sum(terms), 0.0) + extraction + rounding
    return state_coefficient(evaluation) * excess / setting.rate**2 + evaluation.value_error + evaluation.optimal_error


def _theta(setting: Setting, f: ArrayLike, w: ArrayLike, policy: Any) -> Theta:
    """f has no entry for an exit, so the policy may take one with whatever flow K lets leave at no cost."""
    mdp = setting.mdp
    x, weight, choices = mdp.mu * finite(f, "f", mdp.n_pairs), finite(w, "w", mdp.n_states), on_pairs(mdp, policy)
    free = np.maximum(setting.c * setting.mu_bar * setting.lowest - setting.surplus(x), 0.0)
    wanted = _state_mass(setting, weight)[mdp.pair_state] * choices.probability
    return Theta(x + np.minimum(setting.exits @ free, wanted), weight, choices)


def _state_mass(setting: Setting, w: Floats) -> Floats:
    return setting.mu_state * np.maximum(w, setting.rate)
