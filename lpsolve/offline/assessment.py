"""Bound a policy, estimate it, and compare it with the logger."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from lpsolve.empirical import empirical_model
from lpsolve.errors import NoSolutionError, NotCertifiedError, progress
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.log import UNRECORDED
from lpsolve.mdp import MDP
from lpsolve.offline.guarantee import BETTER, NOT_SHOWN, TOO_LITTLE, Guarantee, Need
from lpsolve.offline.problem import Problem
from lpsolve.offline.sampling import logger_policy
from lpsolve.offline.split import ending_rows
from lpsolve.offline.study import Bound, Study, ceiling, with_plausible_floor
from lpsolve.types import Sparse

FEWEST_EPISODES = 20
NEEDS_LISTED = 10
HELD_WEIGHT = 1000  # of the held-out part against the whole log, which then matters only where that part has nothing

DRAWS = {
    "episodes": "The episodes are independent, and one that ends in the log is over, not merely cut off.",
    "time": "The rows are in the order in which they happened.",
    "rows": "The rows are independent samples.",
}

G = TypeVar("G", bound=Guarantee)


def assess(kind: type[G], study: Study, problem: Problem, table: Sparse, *also_assumed: str) -> G:
    """`table` is S x A; where its row is empty, the policy does as the logger does."""
    progress("replaying the held-out part")
    counts, sign = problem.tally, study.model.sign
    policy = counts.as_policy(table)
    problem = with_plausible_floor(study, problem, policy)
    bound = study.bound(problem, policy, study.held)
    model = study.model.replace(floor=sign * bound.floor + 0.0)
    top = max(ceiling(study), bound.floor)
    against = study.bound(study.problem.negated(top), counts.deterministic(counts.logger), study.held.negated())
    estimate, logged = _held_out_estimate(study, model, table), _logged_return(study, model)
    improvement = bound.strict + against.strict
    hoped = bound.plan.value if estimate is None else sign * estimate
    return kind(
        mdp=model,
        table=table,
        lower_bound=sign * bound.value + 0.0,
        confidence=study.confidence,
        estimate=estimate,
        in_sample=evaluated(model, table),
        logged_return=logged,
        logger_bound=-sign * against.strict + 0.0,
        improvement_bound=improvement,
        verdict=_verdict(bound, improvement, hoped, top),
        needs=_needs(model, problem, policy, bound),
        assumptions=(*_assumptions(study, model, sign * top + 0.0), *also_assumed),
        start=study.start_text,
        floor=sign * bound.floor + 0.0,
        replayed_episodes=bound.episodes,
        seed=study.seed,
    )


def _verdict(bound: Bound, improvement: float, hoped: float, top: float) -> str:
    if improvement > 1e-9 * (top - bound.floor):
        return BETTER
    keeps_half = bound.value - bound.floor >= (hoped - bound.floor) / 2
    return NOT_SHOWN if bound.episodes >= FEWEST_EPISODES and keeps_half else TOO_LITTLE


def evaluated(model: MDP, table: Sparse) -> Evaluation | None:
    try:
        return evaluate_policy(model, table, logger_policy(model))
    except (NoSolutionError, NotCertifiedError):
        return None


def _held_out_estimate(study: Study, model: MDP, table: Sparse) -> float | None:
    """The policy's value in the empirical model of the held-out part."""
    log = study.log
    if not len(study.held):
        return None
    count = np.ones(len(log.state)) if log.count is None else log.count
    held_share = np.bincount(study.split.held_rows, minlength=len(count)) / len(study.held)
    weight = count + HELD_WEIGHT * count.sum() * held_share
    held = empirical_model(
        replace(log, count=weight, costs={}), model.discount, floor=model.floor, minimize=model.minimize
    )
    evaluation = evaluated(held if study.samples_starts else held.replace(start=model.start), table)
    return None if evaluation is None else evaluation.expected_return


def _logged_return(study: Study, model: MDP) -> float | None:
    """The mean return of the episodes if all of them ended; else the logger's value in the empirical model."""
    log, offsets = study.log, study.log.episode_offsets
    if offsets is None or not study.samples_starts or not ending_rows(log)[offsets[1:] - 1].all():
        logger = evaluated(model, logger_policy(model))
        if logger is None and model.discount == 1 and not ending_rows(log).any():
            raise NoSolutionError(
                "no step of the log ends an episode, so at discount 1 it has no total return. "
                "Add a terminated column, or lower the discount."
            )
        return None if logger is None else logger.expected_return
    step = np.arange(len(log.state)) - np.repeat(offsets[:-1], np.diff(offsets))
    returns = np.add.reduceat(log.reward * (model.discount ** np.arange(step.max() + 1))[step], offsets[:-1])
    return float(np.average(returns, weights=None if log.count is None else log.count[offsets[:-1]]))


def _needs(model: MDP, problem: Problem, policy: Sparse, bound: Bound) -> tuple[Need, ...]:
    """A state's visits times the standard error of its step, plus what the bound gives up there to the floor."""
    counts, outlook = problem.tally, bound.plan.outlook
    mean, variance = counts.moments(outlook.values, problem.discount)
    height = max(bound.plan.value, mean.max()) - problem.floor
    error = policy @ np.sqrt(variance / np.maximum(counts.count, 1)) + height * (1 - policy @ (counts.count > 0))
    at_stake = outlook.visits * error + np.bincount(counts.state[policy.indices], bound.plan.shortfall, model.n_states)
    top = np.argsort(-at_stake, kind="stable")[: min(NEEDS_LISTED, np.count_nonzero(at_stake > 1e-9 * height))]
    logged = np.bincount(model.pair_state, model.data, model.n_states)
    return tuple(Need(model.states[state], int(logged[state]), float(at_stake[state])) for state in top.tolist())


def _assumptions(study: Study, model: MDP, top: float) -> list[str]:
    source = "as stated" if model.floor == study.model.floor else "from the log; use --floor if worse is possible"
    assumptions = [
        "The state is Markov.",
        f"No return can be worse than the floor of {model.floor:.6g} ({source}).",
        "The logger chooses by the state alone, and does not change.",
        DRAWS[study.split.unit],
    ]
    if np.any(study.log.next_state == UNRECORDED):
        assumptions.append("Episodes are cut off at a time limit or at random.")
    return [*assumptions, f"For the verdict only: no return of the logger can beat {top:.6g}."]
