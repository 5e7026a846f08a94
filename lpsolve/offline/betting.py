"""A lower bound on a mean that holds wherever the sample stops (Ville's inequality)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp

from lpsolve.types import Floats

# The capital is divided among bets of several sizes: multiples of the planned one, and their shares.
MULTIPLES = np.array([1 / 8, 1 / 2, 1, 2, 8])
SHARES = np.array([0.03, 0.15, 0.6, 0.19, 0.03])
LARGEST_BET = 1 - 1e-3
CHECKPOINTS = 256
TOLERANCE = 1e-12


def lower_bound(returns: Floats, bet: float, evidence: float) -> float:
    """For returns >= 0, each with a mean of at most m given the earlier ones: P(the result > m) <= exp(-evidence).

    The wealth prod(1 + b (x / m - 1)) falls as m rises, and is a supermartingale at the true m. The result is
    the largest m at which it ever reaches exp(evidence). `bet` must be chosen before the returns are seen.
    """
    if not returns.any():
        return 0.0
    bets = np.minimum(bet * MULTIPLES, LARGEST_BET)[:, None]
    checkpoints = np.arange(0, len(returns), -(-len(returns) // CHECKPOINTS))

    def excess(mean: float) -> float:
        growth = np.add.reduceat(np.log1p(bets * (returns / mean - 1)), checkpoints, axis=1).cumsum(axis=1)
        return float(logsumexp(growth, axis=0, b=SHARES[:, None]).max() - evidence)

    highest = float(returns.max())
    if excess(lowest := TOLERANCE * highest) <= 0:
        return 0.0
    return max(0.0, brentq(excess, lowest, highest, xtol=lowest) - 2 * lowest)
