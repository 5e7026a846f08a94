"""A log made ready for bounding policies: split, counted, and with its start, floor and ceiling settled."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lpsolve.coercion import as_number
from lpsolve.empirical import empirical_model
from lpsolve.errors import InputError, notice
from lpsolve.formats.overlays import with_settings
from lpsolve.log import Log
from lpsolve.mdp import MDP
from lpsolve.offline import betting
from lpsolve.offline.forecast import Plan, make_plan
from lpsolve.offline.problem import Problem
from lpsolve.offline.replay import replay
from lpsolve.offline.settings import whole_number
from lpsolve.offline.split import Split, Steps, ending_rows, split_log, steps_at, without_false_episodes
from lpsolve.offline.tally import tally
from lpsolve.types import Ints, Sparse

RESERVED_RISK = 0.05  # the share of the risk that is kept for policies fitted on the held-out part
SPLIT_STREAM, REPLAY_STREAM = 1, 2  # not the seed's own, with which the log may have been drawn
WELL_SEEN = 30  # steps from a state, for its value to count as evidence against a floor


@dataclass(frozen=True)
class Bound:
    """Rewards are to be maximised."""

    value: float
    strict: float  # at half the risk, so that two such bounds hold together
    floor: float
    episodes: int
    plan: Plan


@dataclass(frozen=True, eq=False)
class Setting:
    log: Log
    model: MDP  # of the whole log, with the start and the floor, if stated
    start_stated: bool
    confidence: float
    seed: int

    def random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])


@dataclass(frozen=True, eq=False)
class Study(Setting):
    split: Split
    problem: Problem
    held: Steps
    starts: Ints  # independent draws from the start distribution
    start_share: float  # the part of that distribution which they stand for; the rest is worth the floor
    start_text: str

    @property
    def samples_starts(self) -> bool:
        """Whether the start distribution is unknown, and the held-out episodes are a sample of it."""
        return self.split.held_starts is not None

    def bound(self, problem: Problem, policy: Sparse, held: Steps) -> Bound:
        plan = make_plan(problem, policy, problem.outlook(policy))
        returns = replay(problem, policy, plan, held, self.starts, self.split.held_firsts, self.random(REPLAY_STREAM))
        heights = (betting.lower_bound(returns, plan.bet, problem.evidence + more) for more in (0, math.log(2)))
        value, strict = (problem.floor + self.start_share * max(height - plan.credit, 0.0) for height in heights)
        return Bound(value, strict, problem.floor, len(returns), plan)


def make_setting(
    log: Log, discount: float, confidence: float, floor: float | None, minimize: bool, start: Any, seed: int
) -> Setting:
    if not 0 < (confidence := as_number(confidence, "the confidence")) < 1:
        raise InputError(f"the confidence is {confidence:g}. Give a number between 0 and 1, such as 0.95.")
    log = without_false_episodes(log)
    model = with_settings(empirical_model(log, discount), None, floor, minimize, None, start)
    return Setting(log, model, start is not None, confidence, whole_number(seed, "the seed", 0))


def make_study(setting: Setting, fit_share: float) -> Study:
    log, model, rng = setting.log, setting.model, setting.random(SPLIT_STREAM)
    split = split_log(log, model.discount, fit_share, rng, setting.start_stated)
    fit, held = steps_at(log, split.fit_rows, model.sign), steps_at(log, split.held_rows, model.sign)
    held_ratio = (1 - fit_share) / fit_share
    counts = tally(fit, model.n_states, len(model.actions), held_ratio)
    if split.held_firsts is not None:
        # Where episodes stop in dead ends, a state that the fitting part never acts in may be another.
        seen = counts.count[counts.logger] > 0
        followed = seen if not np.append(seen, True)[fit.target].all() else slice(None)
        counts = counts.with_roots(counts.logger[followed], np.inf)

    if split.fit_starts is not None and split.held_starts is not None:
        text, starts, share = "where the log's episodes are drawn from", split.held_starts, 1.0
        weight = np.bincount(split.fit_starts, minlength=model.n_states) / len(split.fit_starts)
    else:
        # The fitting part alone decides which states are replayed: others may be in the log by a held-out outcome.
        weight = model.p0 if model.start is not None else model.p0 * (counts.count[counts.logger] > 0)
        text, share = _known_start_text(setting), float(weight.sum())
        weight = weight / share if share else model.p0
        possible = np.flatnonzero(weight)
        starts = rng.permutation(
            np.repeat(possible, rng.multinomial(math.ceil(held_ratio * len(fit)), weight[possible]))
        )
    evidence = -math.log((1 - RESERVED_RISK) * (1 - setting.confidence))
    problem = Problem(fit, counts, model.discount, _floor(model), weight, len(starts), evidence)
    return Study(
        **vars(setting), split=split, problem=problem, held=held, starts=starts, start_share=share, start_text=text
    )


def _known_start_text(setting: Setting) -> str:
    if setting.start_stated:
        return "as stated"
    if setting.model.start is None:
        return "any of the log's states that is not terminal, all alike"
    return "the first states of the log's own episodes"


def _floor(model: MDP) -> float:
    """In the sign that is maximised."""
    if model.worst_value is None:
        raise InputError(
            "at discount 1 a step of this log can lose, so there is no default floor, and a bound needs one. "
            "State the worst possible return with --floor (floor= in the library)."
        )
    return model.sign * model.worst_value + 0.0


def with_plausible_floor(study: Study, problem: Problem, policy: Sparse) -> Problem:
    """Lower a stated floor that the log contradicts. A lower floor is a weaker assumption."""
    if study.model.floor is None:
        return problem
    counts, fit, ended = problem.tally, problem.steps, problem.tally.n_states
    # Where leaving the data costs nothing, only logged rewards can take a value below the floor.
    values = replace(problem, floor=max(problem.floor, 0.0)).outlook(policy).values
    telling = np.append(counts.count[counts.logger] >= WELL_SEEN, True)[fit.target]
    worths = (
        (fit.reward + problem.discount * values[fit.target])[telling],
        study.held.reward[study.held.target == ended],
    )
    lowest = float(np.concatenate(worths).min(initial=np.inf))
    if lowest >= problem.floor - 1e-6 * abs(problem.floor):
        return problem
    sign = study.model.sign
    notice(
        f"the log shows returns worse than the floor of {sign * problem.floor + 0.0:.6g}, "
        f"so {sign * lowest:.6g} is used. State the worst return that is possible."
    )
    return replace(problem, floor=lowest)


def ceiling(study: Study) -> float:
    """The most that a step and all that follows it is taken to be worth under the logger."""
    problem, counts, ends = study.problem, study.problem.tally, ending_rows(study.log)
    reward = study.model.sign * study.log.reward * (1 if study.log.count is None else study.log.count > 0)
    final, ongoing = float(reward[ends].max(initial=0.0)), float(reward[~ends].max(initial=0.0))
    if problem.discount < 1 or not ongoing:
        return max(final, ongoing and ongoing / (1 - problem.discount))
    values = problem.outlook(counts.deterministic(counts.logger)).values
    return float((problem.steps.reward + values[problem.steps.target]).max(initial=max(final, ongoing)))
