"""Section 4: what the worst-case value J~ is, and how it relates to J."""

import numpy as np

from lpsolve.library import evaluate
from lpsolve.mdp import MDP
from lpsolve.theory.claims import Finding, Plot
from lpsolve.theory.claims.models import ROUNDING, random_model, random_policy
from lpsolve.theory.concentrability import coefficients
from lpsolve.theory.support import coverage
from lpsolve.types import Floats

SWEEPS = 400  # 0.9^400 is below rounding


def worst_case(rng: np.random.Generator, effort: int) -> Finding:
    rows = []
    for _ in range(10 * effort):
        mdp = random_model(rng, 10, rng.uniform(0.5, 0.95))
        policy = random_policy(rng, mdp)
        rivals = _adversary(mdp, policy, sink=True), _adversary(mdp, policy, sink=False), _completed(rng, mdp, policy)
        rows.append([evaluate(mdp, policy).expected_return, *rivals])
    truncated, adversary, sinkless, completed = np.transpose(rows)
    difference, margin = np.abs(adversary - truncated).max(), (np.minimum(sinkless, completed) - truncated).min()
    sink_worth = np.median(sinkless - truncated)
    series = {"adversary": adversary, "adversary without a sink": sinkless, "random completion": completed}
    return Finding(
        "A policy's worst value over all models that agree with the data is its value in M~ (Thm 4.1).",
        f"On {len(rows)} models, the best adversary differs from M~ by at most {difference:.1e}, and no other "
        f"completion goes more than {max(0.0, -margin):.1e} below it. Without a sink the adversary falls short by a "
        f"median of {sink_worth:.2g}.",
        difference <= ROUNDING and margin >= -ROUNDING,
        {"models": len(rows), "max_difference": difference, "least_margin": margin, "sink_worth": sink_worth},
        [
            Plot(
                "M~ is the worst case",
                "return in M~",
                "return",
                {k: (truncated, v) for k, v in series.items()},
                "points",
            )
        ],
    )


def generality(rng: np.random.Generator, effort: int) -> Finding:
    rows = [row for _ in range(6 * effort) for row in _compare_metrics(rng, random_model(rng, 6, 0.75, successors=2))]
    concentrable, worst, true, regret, worst_regret = np.transpose(rows)
    stays, compared = concentrable > 0, np.isfinite(regret)
    difference, overshoot = np.abs(worst - true)[stays].max(initial=0.0), (worst - true).max()
    violation = (regret - worst_regret)[compared].max(initial=0.0)
    values = {"concentrable": (true[stays], worst[stays]), "not concentrable": (true[~stays], worst[~stays])}
    regrets = {"policy": (worst_regret[compared], regret[compared])}
    return Finding(
        "J~ equals J for a concentrable policy and never exceeds it (generality, Cor. 4.1), and J~* - J~ bounds the "
        "loss against the best concentrable policy (sufficiency, Cor. 4.2).",
        f"|J~ - J| is at most {difference:.1e} on {stays.sum()} concentrable policies. Over all {len(rows)}, J~ "
        f"exceeds J by at most {max(overshoot, 0.0):.1e}, and the loss exceeds its bound by at most {violation:.1e}.",
        stays.any() and max(difference, overshoot, violation) <= ROUNDING,
        {"policies": len(rows), "concentrable": stays.sum(), "max_difference": difference, "max_violation": violation},
        [
            Plot("Generality", "true return", "worst-case return", values, "points"),
            Plot("Sufficiency", "worst-case suboptimality", "loss to the best concentrable policy", regrets, "points"),
        ],
    )


def _compare_metrics(rng: np.random.Generator, mdp: MDP) -> list[list[float]]:
    best, truth, rows = coverage(mdp).classical_return, mdp.replace(data=None), []
    for allowed in (True, mdp.has_data, mdp.has_data):
        policy = random_policy(rng, mdp, allowed)
        worst, true = evaluate(mdp, policy), evaluate(truth, policy).expected_return
        regret = -np.inf if best is None else best - true
        rows.append([coefficients(worst).concentrable, worst.expected_return, true, regret, worst.suboptimality])
    return rows


def _adversary(mdp: MDP, policy: Floats, sink: bool) -> float:
    """Value iteration for an opponent who gives each unknown pair reward 0 and the worst next state."""
    moves, v = mdp.transitions.toarray(), np.zeros(mdp.n_states)
    for _ in range(SWEEPS):
        worst_next = min(v.min(), 0.0) if sink else v.min()
        q = np.where(mdp.has_data, mdp.reward + mdp.discount * moves @ v, mdp.discount * worst_next)
        v = (policy * q.reshape(policy.shape)).sum(axis=1)
    return float(mdp.p0 @ v)


def _completed(rng: np.random.Generator, mdp: MDP, policy: Floats) -> float:
    """The policy's return in a model with random, stingy unknown pairs."""
    guesses = rng.dirichlet(np.full(mdp.n_states, 0.1), mdp.n_pairs)
    moves = np.where(mdp.has_data[:, None], mdp.transitions.toarray(), guesses)
    reward = np.where(mdp.has_data, mdp.reward, rng.random(mdp.n_pairs) ** 4)
    return evaluate(mdp.replace(transitions=moves, reward=reward, data=None), policy).expected_return
