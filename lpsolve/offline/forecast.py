"""Predict the bound that replaying a policy will give, and choose the settings that make it highest."""

from dataclasses import dataclass

import numpy as np

from lpsolve.offline.problem import Outlook, Problem
from lpsolve.types import Floats, Ints, Sparse

LARGEST_HAND = 16
SURE_DEVIATIONS = 3.0
CLIP_DEVIATIONS = 4.0
LOSS_DEVIATIONS = 6.0
RANGE_ROWS = 20_000
LADDER = 1.4 ** -np.arange(50.0)


@dataclass(frozen=True, eq=False)
class Plan:
    """The settings of one replay. Arrays have an entry for each choice that the policy can make."""

    outlook: Outlook
    value: float  # predicted, as is the bound
    bound: float
    episodes: int
    credit: float  # how far below the floor a replayed return may fall
    bet: float
    hands: Ints  # how many steps to take from a queue at once
    lowest: Floats  # the range to which r + g v(s') is clipped before a hand is averaged
    highest: Floats
    shortfall: Floats  # what reaching the cap is expected to cost


def expected_excess(mean: Floats, deviation: Floats) -> Floats:
    """E max(x, 0) for a logistic x, whose tails are a little heavier than a normal's."""
    scale = 0.6 * deviation + 1e-150
    return np.maximum(mean, 0.0) + scale * np.log1p(np.exp(-np.minimum(np.abs(mean) / scale, 700)))


def lost_share(demand: Floats, clumps: Floats, cap: Floats) -> Floats:
    """About what share of the steps wanted from a queue will find it at its cap."""
    excess = expected_excess(demand - cap, np.sqrt(clumps * demand))
    return np.minimum(excess / np.maximum(demand, 1e-100), 1.0)


def make_plan(problem: Problem, policy: Sparse, outlook: Outlook) -> Plan:
    """More episodes narrow the bound, until too many of them meet a cap. Hands lower the variance, but need credit."""
    tally, choices, floor = problem.tally, policy.indices, problem.floor
    values = outlook.values[: tally.n_states]
    value = float(problem.start @ values)
    height, start_variance = max(value - floor, 0.0), float(problem.start @ (values - value) ** 2)
    mean, variance = (moment[choices] for moment in tally.moments(outlook.values, problem.discount))
    use, cap = outlook.visits[tally.state[choices]] * policy.data, tally.cap[choices]
    at_stake, noise = use * np.maximum(mean - floor, 0.0), use * variance
    clumps = problem.clumps[choices]
    sure = np.nan_to_num(tally.held_at_least(SURE_DEVIATIONS)[choices], posinf=0.0)
    lowest, highest = _clip_range(problem, outlook, mean, variance)
    plain_variance, credit = noise.sum() + start_variance, _drawdown(problem, outlook, float(np.sqrt(noise.sum())))
    swing = noise / noise.sum() @ (highest - lowest) if noise.any() else 0.0
    hand_credit = float(credit + swing + np.sqrt(plain_variance))

    best = None
    for episodes in np.unique(np.ceil(max(problem.most_episodes, 1) * LADDER).astype(int)).tolist():
        demand = episodes * use
        shortfall = at_stake * lost_share(demand, clumps, cap)
        left = height * np.exp(-shortfall.sum() / height) if height else 0.0
        if best is not None and floor + left <= best.bound:
            break
        needed = 1.5 * demand + SURE_DEVIATIONS * np.sqrt(clumps * demand) + 1
        hands = np.clip(sure / needed, 1, LARGEST_HAND).astype(int)
        hand_variance = noise @ (1 / hands) + start_variance / start_hand(problem.most_episodes, episodes)
        for below, sizes, spread in (
            (credit, np.ones_like(hands), plain_variance),
            (hand_credit, hands, hand_variance),
        ):
            width, bet = _width(left + below, spread + left * (height - left), episodes, problem.evidence)
            if best is None or floor + left - width > best.bound:
                best = Plan(
                    outlook, value, floor + left - width, episodes, below, bet, sizes, lowest, highest, shortfall
                )
    assert best is not None
    return best


def start_hand(starts: int, episodes: int) -> int:
    return min(max(starts // episodes, 1), LARGEST_HAND)


def _width(mean: float, variance: float, episodes: int, evidence: float) -> tuple[float, float]:
    """How far below their mean the bound on nonnegative returns falls, to second order, and the bet for that."""
    if not mean > 0:
        return 0.0, 0.5
    rate, relative = evidence / episodes, variance / mean / mean
    bet = float(np.sqrt(2 * rate / max(relative, 2 * rate)))
    return -mean * float(np.expm1(-rate / bet - bet * relative / 2)), bet


def _clip_range(problem: Problem, outlook: Outlook, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    steps, every = problem.steps, slice(None, None, len(problem.steps) // RANGE_ROWS + 1)
    seen = steps.reward[every] + problem.discount * outlook.values[steps.target[every]]
    ends = (seen.min(), seen.max()) if len(seen) else (0.0, 0.0)
    reach = CLIP_DEVIATIONS * np.sqrt(variance)
    return np.clip(mean - reach, *ends), np.clip(mean + reach, *ends)


def _drawdown(problem: Problem, outlook: Outlook, deviation: float) -> float:
    """How far an episode's bank is likely to fall: by the stakes of Russian roulette, and by steps that lose.

    A stake that the bank cannot cover only makes the episode longer. A loss breaks it off, so it gets more room.
    """
    values = outlook.values[: problem.tally.n_states]
    rise = max(
        float(values[outlook.visits >= 1e-3 * outlook.visits.max()].max() - values[problem.start > 0].min()), 0.0
    )
    if problem.steps_can_lose:
        return rise + LOSS_DEVIATIONS * deviation
    return rise / 2 + deviation if 0 < problem.discount < 1 else 0.0
