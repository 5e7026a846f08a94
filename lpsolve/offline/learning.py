"""From a log to a policy with a guarantee, and the same guarantee for a policy that the user brings."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats import load_log
from lpsolve.offline.assessment import assess
from lpsolve.offline.brought import looks_fitted, policy_table
from lpsolve.offline.guarantee import Guarantee, LogEvaluation
from lpsolve.offline.improve import fit_policy, is_settled, is_well_covered
from lpsolve.offline.problem import Problem
from lpsolve.offline.settings import whole_number
from lpsolve.offline.study import RESERVED_RISK, Setting, Study, make_setting, make_study, with_plausible_floor
from lpsolve.types import Sparse

FIT_SHARE = 0.65
PILOT_SHARE = 0.2
NOT_FITTED = "The policy was chosen without this log, or by `learn` with the same seed (if not, use --fitted)."


def learn(
    log: Any,
    discount: float,
    *,
    confidence: float = 0.95,
    min_count: int | None = None,
    floor: float | None = None,
    minimize: bool = False,
    dead_ends: str | None = None,
    start: Any = None,
    columns: Any = None,
    seed: int = 0,
) -> Guarantee:
    """A policy, and a bound on its true return that holds with probability `confidence` at any size of log.

    log: a path, a pattern of shards, a data frame or a `Log`.
    min_count: never recommend an action that the fitting part shows fewer times.
    floor: the worst return possible from any state. By default, the log's worst reward for ever.
    start: a state's label, or weights by label. By default where the episodes start, or else all states alike.
    seed: decides the split. Choose it before looking: the best bound of several seeds is no bound.
    """
    log = load_log(log, columns=columns, dead_ends=dead_ends)
    return assess(Guarantee, *_fit(make_setting(log, discount, confidence, floor, minimize, start, seed), min_count))


def evaluate_log(
    log: Any,
    policy: Any,
    discount: float,
    *,
    confidence: float = 0.95,
    fitted: bool | None = None,
    min_count: int | None = None,
    floor: float | None = None,
    minimize: bool = False,
    dead_ends: str | None = None,
    start: Any = None,
    columns: Any = None,
    seed: int = 0,
) -> LogEvaluation:
    """The estimate and bound of `learn`, for any policy. Where it makes no choice, it does as the logger does.

    fitted: whether the policy was chosen with this log's help, in which case the bound is widened to hold for
        all policies at once. By default it is if the policy looks so. What `learn` returns for the same
        settings counts as not fitted.
    """
    log, table = policy_table(load_log(log, columns=columns, dead_ends=dead_ends), policy, columns)
    setting = make_setting(log, discount, confidence, floor, minimize, start, seed)
    study, problem, learnt = _fit(setting, min_count)
    if not (table != learnt).nnz:
        return assess(LogEvaluation, study, problem, table)
    # Whatever its other settings, `learn` never looks at this held-out part.
    apart = make_study(setting, FIT_SHARE)
    if not (looks_fitted(study.model, table) if fitted is None else fitted):
        return assess(LogEvaluation, apart, apart.problem, table, NOT_FITTED)
    result = assess(LogEvaluation, study, _for_every_policy(problem, table, learnt), table)
    if fitted:
        return result
    return replace(result, bound_if_not_fitted=assess(LogEvaluation, apart, apart.problem, table).lower_bound)


def _fit(setting: Setting, min_count: int | None) -> tuple[Study, Problem, Sparse]:
    """The study, its problem with the floor checked, and the policy as an S x A table.

    If a small part of the log settles the policy, the rest is better spent on the bound.
    """
    least = 1 if min_count is None else whole_number(min_count, "the minimum count", 1)
    for share in (PILOT_SHARE, FIT_SHARE):
        study = make_study(setting, share)
        counts, final = study.problem.tally, share == FIT_SHARE
        if final or is_well_covered(counts, least):
            problem = with_plausible_floor(study, study.problem, counts.deterministic(counts.logger))
            fitted = fit_policy(problem, least)
            if final or is_settled(problem, fitted, least):
                break
    return study, problem, counts.as_table(fitted.choice)


def _for_every_policy(problem: Problem, table: Sparse, learnt: Sparse) -> Problem:
    """Ask for the evidence of a union bound over all policies that make one choice per state.

    The replay leaves the data wherever the fitting part shows nothing, so it can tell only C choices apart. At most
    C^d policies differ from the learnt one in d of them, and they share 2^-(d + 1) of the reserved risk.
    """
    if np.diff(table.indptr).max() > 1:
        raise InputError(
            "a policy that mixes actions cannot be bounded on the log that it was fitted on. Use another log."
        )
    counts = problem.tally
    distance = np.count_nonzero(abs(counts.as_policy(table) - counts.as_policy(learnt)) @ (counts.count > 0))
    choices = counts.n_pairs + 2 * int(np.count_nonzero(counts.count[counts.logger]))
    price = distance * math.log(2 * max(choices, 1)) + math.log(2 * (1 / RESERVED_RISK - 1))
    return replace(
        problem, tally=counts.with_roots(np.flatnonzero(counts.count == 0), 0.0), evidence=problem.evidence + price
    )
