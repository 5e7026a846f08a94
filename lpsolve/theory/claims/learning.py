"""Section 6: WMRL's bound and rate, and WMRL beside the earlier methods."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

from lpsolve.library import evaluate, solve
from lpsolve.mdp import MDP
from lpsolve.theory import baselines
from lpsolve.theory.claims import Finding, Plot
from lpsolve.theory.claims.models import DISCOUNT, random_model, random_policy, sampled
from lpsolve.theory.losses import suboptimality_bound
from lpsolve.theory.minimax import wmrl
from lpsolve.types import Floats

RATE_SIZES = np.logspace(3, 7, 9).round().astype(int)
SLOPE_TOLERANCE = 0.1
COVERAGES, SIZES = (1.0, 0.7, 0.4), (300, 3_000, 100_000)
NEAR_OPTIMAL = 0.01  # of the optimal return
FINEST = 1e-6  # where a logarithmic axis draws a suboptimality of 0


def theorem_bound(rng: np.random.Generator, effort: int) -> Finding:
    rows = []
    for _ in range(2 * effort):
        mdp = random_model(rng, 8, rng.uniform(0.5, 1))
        best = wmrl(mdp)
        optimal = best.evaluation.choices.probability.reshape(mdp.n_states, -1)
        for size in 10 ** rng.uniform(-4, 0, 20):
            policy = (1 - size) * optimal + size * random_policy(rng, mdp)
            if rng.random() < 0.5:
                f, w = (point * np.exp(size * rng.normal(size=len(point))) for point in (best.f, best.w))
            else:  # an f that follows the policy makes L_PX small, and the bound tighter
                f, w = _density_of(mdp, best.w, policy), best.w
            rows.append([evaluate(mdp, policy).suboptimality, suboptimality_bound(mdp, f, w, policy)])
    loss, bound = np.array(rows, float).T
    ratio, held = bound[loss > 0] / loss[loss > 0], np.count_nonzero(bound >= loss)
    return Finding(
        "The two losses bound the policy's suboptimality (Thm 6.1).",
        f"The bound held at {held} of {len(rows)} points around the minimiser. It was {ratio.min():.3g} times the "
        f"suboptimality at its tightest, and {np.median(ratio):.3g} times at the median.",
        held == len(rows),
        {"points": len(rows), "held": held, "least_ratio": ratio.min(), "median_ratio": np.median(ratio)},
        [Plot("Theorem 6.1", "suboptimality", "bound", {"perturbed minimiser": (loss, bound)}, "points", "xy")],
    )


def rate(rng: np.random.Generator, effort: int) -> Finding:
    mdp, runs = _gap_ladder(), 6 * effort + 4
    losses = np.array([[_loss(mdp, wmrl(sampled(rng, mdp, n))) for n in RATE_SIZES] for _ in range(runs)])
    means = losses.mean(axis=0)
    slope, intercept = np.polyfit(np.log(RATE_SIZES), np.log(means), 1)
    resampled = losses[rng.integers(runs, size=(2000, runs))].mean(axis=1)
    low, high = np.quantile(np.polyfit(np.log(RATE_SIZES), np.log(resampled).T, 1)[0], [0.025, 0.975])
    series = {"WMRL": (RATE_SIZES, means), f"slope {slope:.3f}": (RATE_SIZES, np.exp(intercept) * RATE_SIZES**slope)}
    return Finding(
        "WMRL's suboptimality falls as n^-1/2 (Cor. 6.3).",
        f"The log-log slope is {slope:.3f} (95% bootstrap interval {low:.3f} to {high:.3f}), over {runs} samples at "
        f"each of {len(RATE_SIZES)} sizes from 1e3 to 1e7, on one model with action gaps of every size.",
        abs(slope + 0.5) <= SLOPE_TOLERANCE,
        {"slope": slope, "low": low, "high": high, "samples": runs},
        [Plot("The rate", "n", "mean relative suboptimality", series, log="xy")],
    )


def comparison(rng: np.random.Generator, effort: int) -> Finding:
    cells = list(product(COVERAGES, SIZES))
    runs: dict[str, list[list[float]]] = {}
    for _, share in product(range(effort), COVERAGES):
        mdp = random_model(rng, 15, share)
        classes = _realizable_classes(rng, mdp)
        for n in SIZES:
            estimate = sampled(rng, mdp, n)
            for name, variants in _methods(n, *classes).items():
                runs.setdefault(name, []).append([_loss(mdp, method(estimate)) for method in variants])
    # Each baseline gets, in each cell, whichever of its settings did best there.
    means = {name: np.reshape(run, (effort, len(cells), -1)).mean(axis=0).min(axis=1) for name, run in runs.items()}
    grids = {name: np.maximum(mean, FINEST).reshape(len(COVERAGES), -1) for name, mean in means.items()}
    lowest = np.min(list(means.values()), axis=0)
    wins = {name: int(np.count_nonzero(mean <= lowest + FINEST)) for name, mean in means.items()}
    final = means["WMRL"].reshape(len(COVERAGES), -1)[:, -1].max()
    columns = {name: mean.tolist() for name, mean in means.items()}
    by_coverage = {name: (COVERAGES, grid[:, 1]) for name, grid in grids.items()}
    by_size = {name: (SIZES, grid[-1]) for name, grid in grids.items()}
    return Finding(
        "With enough data WMRL is near-optimal at any coverage (Cor. 6.3). The four baselines run beside it.",
        f"At n = {SIZES[-1]:,} its mean suboptimality is at most {final:.1e} of the optimal return. Best or tied, in "
        f"{len(cells)} settings: {', '.join(f'{name} {count}' for name, count in wins.items())}. The baselines are "
        "tuned in hindsight, and Chen-Jiang chooses from a short list that holds the true q.",
        final <= NEAR_OPTIMAL,
        {"largest_final_suboptimality": final, **{f"wins_{name}": count for name, count in wins.items()}},
        [
            Plot(f"As coverage degrades, n = {SIZES[1]:,}", "coverage", "relative suboptimality", by_coverage, log="y"),
            Plot(f"As n grows, coverage {COVERAGES[-1]}", "n", "relative suboptimality", by_size, log="xy"),
        ],
        {"coverage": [share for share, _ in cells], "n": [n for _, n in cells], **columns},
    )


def _density_of(mdp: MDP, w: Floats, policy: Floats) -> Floats:
    """f = w pi / beta."""
    mu = mdp.mu.reshape(policy.shape)
    return np.divide((w * mu.sum(axis=1))[:, None] * policy, mu, out=np.zeros(mu.shape), where=mu > 0).ravel()


def _gap_ladder(states: int = 14) -> MDP:
    """Self-loops with action gaps 0.4 * 2^-i. With one fixed gap, the loss would vanish exponentially."""
    state, action = np.divmod(np.arange(2 * states), 2)
    reward = 0.5 + (action - 0.5) * 0.4 * 2.0**-state
    return MDP.from_pairs(state, action, reward, sparse.eye_array(states, format="csr")[state], DISCOUNT)


def _loss(mdp: MDP, policy: object) -> float:
    """Exact suboptimality in the true M~, as a share of the optimal return."""
    evaluation = evaluate(mdp, policy)
    return evaluation.suboptimality / (evaluation.expected_return + evaluation.suboptimality)


def _realizable_classes(rng: np.random.Generator, mdp: MDP) -> tuple[list[Floats], list[Floats]]:
    """The true q* and f*, and those of models whose rewards are off by more and more."""
    noisy = [mdp.reward + rng.normal(0, size, mdp.n_pairs) for size in np.geomspace(0.02, 0.5, 15)]
    solutions = [solve(mdp.replace(reward=r.clip(0, 1)), "lp", check=False) for r in [mdp.reward, *noisy]]
    return [solution.q for solution in solutions], [solution.f for solution in solutions]


def _methods(n: int, q_functions: list[Floats], weights: list[Floats]) -> dict[str, list[Callable[[MDP], object]]]:
    noise = n**-0.5
    pessimist = partial(baselines.chen_jiang, q_functions=q_functions, weights=weights)
    return {
        "WMRL": [wmrl],
        "Zhan": [partial(baselines.zhan, alpha=size * noise) for size in (0.01, 0.1, 1)],
        "Chen-Jiang": [partial(pessimist, alpha=size * noise) for size in (0, 1, 4)],
        "Ozdaglar": [partial(baselines.ozdaglar, slack=size * noise) for size in (0, 0.3, 3)],
        "Uehara": [baselines.uehara],
    }
