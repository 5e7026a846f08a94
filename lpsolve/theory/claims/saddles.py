"""Section 5: the saddle points of L and K. The programs here are the paper's, written literally."""

import cvxpy as cp
import numpy as np

from lpsolve.bellman import backup
from lpsolve.library import solve
from lpsolve.mdp import MDP
from lpsolve.methods.clarabel import run_clarabel
from lpsolve.theory.claims import Finding, Plot
from lpsolve.theory.claims.models import DISCOUNT, ROUNDING, SOLVER, random_model
from lpsolve.theory.losses import lagrangian
from lpsolve.theory.programs import solve_program
from lpsolve.theory.setting import setting_of
from lpsolve.types import Floats

STAGES, WIDTH = 5, 3
SHRINKAGES = (0.1, 0.01, 0.001)
COLLAPSED = 0.99  # v = 0 has a relative error of 1


def classical_lp(rng: np.random.Generator, effort: int) -> Finding:
    runs: dict[str, list[tuple[float, float, float]]] = {}
    for _ in range(2 * effort):
        for cause, mdp in _damaged(rng).items():
            optimum = solve(mdp, "vi").normalized_return
            runs.setdefault(cause, []).append((_lp_value(mdp, free=True), _lp_value(mdp, free=False), optimum))
    free, bounded, optimum = np.array(list(runs.values())).transpose(2, 0, 1)  # each is causes x models
    unbounded, errors = np.isneginf(free).sum(axis=1), np.abs(bounded - optimum).max(axis=1)
    intact_error = np.abs(free[0] - optimum[0]).max()
    series = {cause: (optimum[row], bounded[row]) for row, cause in enumerate(runs)}
    return Finding(
        "Fragmented data, a shifted start and censored actions each break the classical LP; v >= 0 repairs it.",
        f"The classical LP is unbounded on {unbounded[1:].sum()} of {free[1:].size} damaged models and "
        f"{unbounded[0]} of {free[0].size} intact ones. With v >= 0 the LP is within {errors.max():.1e} of J~* on all.",
        bool(np.isneginf(free[1:]).all()) and max(intact_error, errors.max()) <= SOLVER,
        {"damaged": free[1:].size, "unbounded": unbounded[1:].sum(), "max_error": errors.max()},
        [Plot("The LP with v >= 0", "J~* by value iteration", "value of the LP", series, "points")],
        {"data": list(runs), "classical LP unbounded": unbounded.tolist(), "error with v >= 0": errors.tolist()},
    )


def saddle_points(rng: np.random.Generator, effort: int) -> Finding:
    residuals: dict[str, list[float]] = {"L": [], "K": []}
    coverages, violation = rng.uniform(0.3, 1, 5 * effort), 0.0
    for share in coverages:
        mdp = random_model(rng, 15, share)
        for name, method in (("L", "lp"), ("K", "qp")):
            solution = solve(mdp, method, check=False)
            v = solution.raw.values  # Clarabel's own: the polish would hide a wrong program
            residuals[name].append(np.abs(backup(solution.truncation.model, v).best - v).max())
            f = solution.f if name == "L" else solution.f_regularized
            violation = max(violation, _saddle_violation(rng, mdp, solution.values, f, regularized=name == "K"))
    worst = {name: max(values) for name, values in residuals.items()}
    series = {name: (coverages, values) for name, values in residuals.items()}
    return Finding(
        "The saddle points of L and of K both solve the Bellman equation of M~ (Thms 5.1 and 5.2).",
        f"On {len(coverages)} models, Clarabel's unpolished v has a Bellman residual of at most {worst['L']:.1e} for L "
        f"and {worst['K']:.1e} for K. Random moves of v or f break a saddle inequality by at most {violation:.1e}.",
        max(worst.values()) <= SOLVER and violation <= ROUNDING,
        {"models": len(coverages), "residual_L": worst["L"], "residual_K": worst["K"], "max_violation": violation},
        [Plot("Both solve M~", "share of pairs with data", "Bellman residual", series, "points", "y")],
    )


def stability(rng: np.random.Generator, effort: int) -> Finding:
    models = [random_model(rng, 10, 0.8) for _ in range(2 * effort)]
    plain, regularized = (np.array([_restricted_errors(mdp, flag) for mdp in models]) for flag in (False, True))
    medians = {"L": np.median(plain, axis=0), "K": np.median(regularized, axis=0)}
    return Finding(
        "When f is held below (1-e) f*, L's v collapses to 0 and K's does not (Cor. 5.1, Lemma 5.3).",
        f"For e = {', '.join(map(str, SHRINKAGES))}, the median relative error in v is "
        + ", and ".join(
            f"{', '.join(f'{error:.2g}' for error in errors)} for {name}" for name, errors in medians.items()
        )
        + f", on {len(models)} models.",
        bool(plain.min() >= COLLAPSED and (regularized <= np.sqrt(SHRINKAGES)).all()),
        {"models": len(models), "least_error_L": plain.min(), "largest_final_error_K": regularized[:, -1].max()},
        [Plot("Stability", "e", "relative error in v", {k: (SHRINKAGES, v) for k, v in medians.items()}, log="xy")],
    )


def _damaged(rng: np.random.Generator) -> dict[str, MDP]:
    """A model that moves from stage to stage and stays in the last, logged from stage 1 on; then three faults."""
    n_states = STAGES * WIDTH
    state, action = np.divmod(np.arange(2 * n_states), 2)
    stage, stages = state // WIDTH, np.arange(n_states) // WIDTH
    moves = rng.uniform(0.1, 1, (len(state), n_states)) * (stages == np.minimum(stage + 1, STAGES - 1)[:, None])
    moves /= moves.sum(axis=1, keepdims=True)
    intact = MDP.from_pairs(state, action, rng.random(len(state)), moves, DISCOUNT, stages == 1, stage >= 1)
    # One action is withheld everywhere, and in one state so is the other.
    censored = (stage >= 1) & (action == 0) & (state != rng.integers(2 * WIDTH, n_states))
    return {
        "intact": intact,
        "fragmented": intact.replace(data=(stage >= 1) & (stage < STAGES - 1)),
        "shifted start": intact.replace(start=stages <= 1),
        "censored actions": intact.replace(data=censored),
    }


def _lp_value(mdp: MDP, free: bool) -> float:
    """min (1-g) p0.v  s.t.  Av >= r on the data; -inf if it is unbounded."""
    setting, v = setting_of(mdp), cp.Variable(mdp.n_states, nonneg=not free)
    bellman = setting.matrix[mdp.has_data] @ v >= setting.reward[mdp.has_data]
    problem = cp.Problem(cp.Minimize(setting.rate * mdp.p0 @ v), [bellman])
    run_clarabel(problem, setting.truncation.model)
    return np.nan if problem.value is None else float(problem.value)


def _saddle_violation(rng: np.random.Generator, mdp: MDP, v: Floats, f: Floats, regularized: bool) -> float:
    """How far a random move breaks  L(v*, f) <= L(v*, f*) <= L(v, f*)."""
    other_v, other_f = (np.maximum(point + rng.normal(0, 0.1, len(point)), 0) for point in (v, f))
    below, value, above = (lagrangian(mdp, a, b, regularized) for a, b in ((v, other_f), (v, f), (other_v, f)))
    return max(below - value, value - above)


def _restricted_errors(mdp: MDP, regularized: bool) -> list[float]:
    """|v - v*| / |v*| in the mu_bar norm, for v = argmin over v >= 0 of the max over 0 <= f <= (1-e) f*."""
    setting, solution, errors = setting_of(mdp), solve(mdp, "lp", check=False), []
    v = cp.Variable(mdp.n_states, nonneg=True)
    if regularized:
        f, head = solution.f_regularized, setting.rate * setting.mu_state @ v
        head += setting.c / 2 * setting.mu_bar @ cp.square(v)
    else:
        f, head = solution.f, setting.rate * mdp.p0 @ v
    for e in SHRINKAGES:
        best_f = (1 - e) * (mdp.mu * f) @ cp.pos(setting.reward - setting.matrix @ v)
        solve_program(cp.Problem(cp.Minimize(head + best_f)), setting)
        errors.append(
            np.sqrt(setting.mu_bar @ (v.value - solution.values) ** 2 / (setting.mu_bar @ solution.values**2))
        )
    return errors
