"""Choose a policy on the fitting part: better than the logger where the data say so, and possible to replay."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lpsolve.errors import progress
from lpsolve.offline.forecast import Plan, expected_excess, lost_share, make_plan
from lpsolve.offline.problem import Outlook, Problem
from lpsolve.offline.shrinkage import believed_share
from lpsolve.offline.tally import Tally
from lpsolve.types import Floats, Ints, Sparse

BOUND_WEIGHT = 0.15  # how much of the true value a unit of the bound is worth
FEW_STEPS = 10
MOST_REGRET = 0.02  # of the value's height above the floor, in a policy that counts as settled
FIRST_TARGET = 400  # episodes; less where the logger itself cannot be replayed 24 times as often
COLD_ROUNDS, WARM_ROUNDS = 30, 3
SETTLED = 1e-3  # a change in value, over the value's height above the floor


class Candidate(NamedTuple):
    choice: Ints
    plan: Plan

    @property
    def merit(self) -> float:
        return self.plan.value + BOUND_WEIGHT * self.plan.bound


def fit_policy(problem: Problem, min_count: int) -> Candidate:
    """Policies are fitted for ever longer replays, which rule out ever more rare actions. The best forecast wins."""
    tally = problem.tally

    def candidate(choice: Ints, outlook: Outlook) -> Candidate:
        return Candidate(choice, make_plan(problem, tally.deterministic(choice), outlook))

    best = candidate(tally.logger, problem.outlook(tally.deterministic(tally.logger)))
    longest, episodes, peak = best.plan.episodes, 0, -np.inf
    outlook = best.plan.outlook
    if is_well_covered(tally, min_count):
        # From the logger's values, news of a distant reward can take one round per state to arrive.
        outlook = replace(outlook, values=problem.optimal_values())
    while episodes <= longest:
        progress(f"fitting a policy that can be replayed {episodes:,} times")
        latest = candidate(*_iterate(problem, outlook, episodes, min_count))
        if latest.merit >= best.merit - 1e-9 * abs(best.merit):
            best = latest
        plan, outlook, peak = latest.plan, latest.plan.outlook, max(peak, latest.merit)
        declining = latest.merit < peak - SETTLED * (plan.value - problem.floor) and plan.episodes <= 2 * episodes
        if declining or (1 + BOUND_WEIGHT) * plan.value < peak:
            break
        reached = plan.episodes if 2 * plan.bound > plan.value + problem.floor else 0
        episodes = max(2 * episodes, 2 * reached, min(longest // 24, FIRST_TARGET), 1)
    return best


def is_well_covered(tally: Tally, min_count: int) -> bool:
    return tally.n_pairs > 0 and bool(np.median(tally.count[: tally.n_pairs]) >= max(min_count, FEW_STEPS))


def is_settled(problem: Problem, fitted: Candidate, min_count: int) -> bool:
    """Whether a better choice of actions could gain less than more held-out steps would add to the bound."""
    tally, plan, pairs = problem.tally, fitted.plan, np.arange(problem.tally.n_pairs)
    mean, variance = tally.moments(plan.outlook.values, problem.discount)
    state = tally.state[pairs]
    chosen = fitted.choice[state]
    error = np.sqrt(variance[tally.logger][state] * (1 / tally.count[pairs] + 1 / tally.count[chosen]))
    gain = expected_excess(mean[pairs] - mean[chosen], error) * (chosen != pairs)
    gain += (tally.count[pairs] < max(min_count, FEW_STEPS)) * (mean[chosen] - problem.floor)
    allowed = min(BOUND_WEIGHT * (plan.value - plan.bound), MOST_REGRET * (plan.value - problem.floor))
    return bool(plan.outlook.visits[state] @ gain <= allowed)


def _iterate(problem: Problem, outlook: Outlook, episodes: int, min_count: int) -> tuple[Ints, Outlook]:
    """Policy iteration on shrunk advantages, less what a choice would lose at its cap in a replay of `episodes`."""
    tally = problem.tally
    state, choice = tally.state, tally.logger
    barred = np.flatnonzero(tally.count[: tally.n_pairs] < min_count)
    for _ in range(WARM_ROUNDS if episodes else COLD_ROUNDS):
        mean, variance = tally.moments(outlook.values, problem.discount)
        advantage = mean - mean[tally.logger][state]
        believed = believed_share(tally, advantage, variance)
        score = believed * advantage
        if episodes:
            lost = lost_share(episodes * outlook.visits[state], problem.clumps, tally.cap)
            score -= lost * np.maximum(mean - problem.floor, 0.0)
        score[barred] = -np.inf
        previous, choice = choice, _best_choices(tally, score)
        before, outlook = outlook, problem.outlook(_blend(tally, choice, believed[choice]), outlook)
        change, height = (
            outlook.visits @ np.abs(outlook.values - base)[:-1] for base in (before.values, problem.floor)
        )
        if np.array_equal(choice, previous) or change <= SETTLED * height:
            break
    return choice, outlook


def _best_choices(tally: Tally, score: Floats) -> Ints:
    """At a tie, the first action, which assumes less than following the logger does."""
    best = np.full(tally.n_states, -np.inf)
    np.maximum.at(best, tally.state, score)
    winners = np.flatnonzero(score == best[tally.state])[::-1]
    choice = tally.logger
    choice[tally.state[winners]] = winners
    return choice


def _blend(tally: Tally, choice: Ints, believed: Floats) -> Sparse:
    """Shrinking a pair toward its state's average is the same as following the logger part of the time."""
    chosen, logger = tally.deterministic(choice), tally.deterministic(tally.logger)
    return sparse.diags_array(believed) @ chosen + sparse.diags_array(1 - believed) @ logger
