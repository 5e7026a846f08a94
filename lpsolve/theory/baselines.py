"""Tabular adaptations of the four earlier methods in the paper's Table 1.

Each returns a policy as an S x A matrix, which `lpsolve.evaluate` takes. Where a method gives a state no weight,
the policy follows the data. Settings refer to rewards that are shifted and scaled to [0, 1].
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lpsolve.coercion import as_number
from lpsolve.errors import InputError
from lpsolve.mdp import MDP
from lpsolve.theory.setting import Setting, finite, policy_table, setting_of
from lpsolve.types import Floats, Sparse

SOLVER_NOISE = 1e-8


def zhan(mdp: MDP, alpha: float = 1e-3, density_bound: float = 1e3) -> Sparse:
    """After Zhan et al. 2022:  max r.x - (alpha/2) sum mu f^2 - B_v |A'x - (1-g) p0|_1,  0 <= f <= B_w."""
    import cvxpy as cp

    setting = setting_of(mdp)
    f, violation, rules = _flow(setting, density_bound)
    gain = (mdp.mu * setting.reward / setting.scale) @ f - _not_negative(alpha, "alpha") / 2 * mdp.mu @ cp.square(f)
    _solve(cp.Maximize(gain - violation / setting.rate), rules, setting)
    return _following(setting, mdp.mu * f.value)


def ozdaglar(mdp: MDP, slack: float = 1e-3, density_bound: float = 1e3) -> Sparse:
    """After Ozdaglar et al. 2023:  max r.x  s.t.  |A'x - (1-g) p0|_1 <= slack,  0 <= f <= B_w.

    `slack` is added to the least violation possible, so that the program is feasible without concentrability.
    """
    import cvxpy as cp

    setting = setting_of(mdp)
    f, violation, rules = _flow(setting, density_bound)
    allowed = _not_negative(slack, "slack") + _solve(cp.Minimize(violation), rules, setting) + SOLVER_NOISE
    _solve(cp.Maximize((mdp.mu * setting.reward / setting.scale) @ f), [*rules, violation <= allowed], setting)
    return _following(setting, mdp.mu * f.value)


def uehara(mdp: MDP) -> Sparse:
    """After Uehara et al. 2023 (MQP):  min sum mu q^2 / 2  s.t.  q >= r + gP max_a q on the data;  act greedily."""
    import cvxpy as cp

    setting = setting_of(mdp)
    q, v = cp.Variable(mdp.n_pairs), cp.Variable(mdp.n_states)  # v stands for max_a q
    future, data = setting.picks - setting.matrix, np.flatnonzero(mdp.mu)
    future = future[:, ~mdp.terminal] @ v[np.flatnonzero(~mdp.terminal)]
    rules = [q >= setting.reward / setting.scale + future, (setting.picks @ v - q)[data] >= 0]
    # Measured from the lowest q, not the lowest v, so that every constraint binds.
    least = float(setting.reward.min(initial=0.0)) / setting.scale
    objective = cp.Minimize(mdp.n_pairs * mdp.mu @ cp.square(q - least) / 2)
    _solve(objective, [*rules, v >= setting.lowest / setting.scale], setting)
    return _greedy(setting, np.where(mdp.mu > 0, setting.scale * q.value, setting.reward))


def chen_jiang(mdp: MDP, q_functions: Sequence[ArrayLike], weights: Sequence[ArrayLike], alpha: float) -> Sparse:
    """After Chen and Jiang 2022: keep each q with |sum mu w (r + gP max_a q - q)| <= alpha for every weight w,
    and act greedily on the one with the lowest start value. If none passes, the nearest is kept.

    Both lists hold one number per pair, as `Solution.q` and `Solution.f` do.
    """
    setting = setting_of(mdp)
    if not (len(q_functions) and len(weights)):
        raise InputError("the lists of q-functions and of weights cannot be empty.")
    tests = np.array([mdp.mu * finite(w, "a weight", mdp.n_pairs) for w in weights])
    qs = np.array([mdp.sign * finite(q, "a q-function", mdp.n_pairs) - setting.base for q in q_functions])
    vs = np.array([np.maximum(_best(setting, q), setting.lowest) * ~mdp.terminal for q in qs])
    errors = setting.reward + vs @ (setting.picks - setting.matrix).T - qs
    worst = np.abs(errors @ tests.T).max(axis=1) / setting.scale
    kept = np.flatnonzero(worst <= max(_not_negative(alpha, "alpha"), worst.min()))
    return _greedy(setting, qs[kept[np.argmin(vs[kept] @ mdp.p0)]])


def _flow(setting: Setting, density_bound: float) -> tuple[Any, Any, list[Any]]:
    """A density f, its violation |A'x - (1-g) p0|_1 of the classical flow equation, and its box."""
    import cvxpy as cp

    mdp = setting.mdp
    f = cp.Variable(mdp.n_pairs, nonneg=True)
    violation = cp.norm1(setting.matrix.T @ cp.multiply(mdp.mu, f) - setting.rate * mdp.p0 * ~mdp.terminal)
    return f, violation, [f <= _not_negative(density_bound, "the density bound")]


def _solve(objective: Any, rules: list[Any], setting: Setting) -> float:
    import cvxpy as cp

    from lpsolve.theory.programs import solve_program

    problem = cp.Problem(objective, rules)
    solve_program(problem, setting)
    return float(problem.value)


def _following(setting: Setting, x: Floats) -> Sparse:
    return policy_table(setting.mdp, setting.proportional(x * (x > SOLVER_NOISE * x.max(initial=0.0))))


def _best(setting: Setting, q: Floats) -> Floats:
    best = np.full(setting.mdp.n_states, -np.inf)
    np.maximum.at(best, setting.mdp.pair_state[setting.useful], q[setting.useful])
    return best


def _greedy(setting: Setting, q: Floats) -> Sparse:
    chosen = setting.useful & (q == _best(setting, q)[setting.mdp.pair_state])
    return policy_table(setting.mdp, setting.proportional(chosen.astype(float)))


def _not_negative(value: float, what: str) -> float:
    if not (number := as_number(value, what)) >= 0:
        raise InputError(f"{what} is {value}. Give a number that is not negative.")
    return number
