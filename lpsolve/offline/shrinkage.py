"""Empirical Bayes: how much of an action's measured advantage over the logger to believe."""

import numpy as np

from lpsolve.offline.tally import Tally
from lpsolve.types import Floats

PRIOR_VARIANCES = np.append(0.0, 4.0 ** np.arange(-6, 5))[:, None]  # of true advantages, over that of one step
PRIOR_PAIRS = 4000  # enough to fit the prior on
EM_ROUNDS = 15  # stopping early keeps the prior smooth
OWN_VARIANCE_STEPS = 200  # at this count, a pair's own variance weighs as much as its state's


def believed_share(tally: Tally, advantage: Floats, variance: Floats) -> Floats:
    """Per choice, the posterior mean of its advantage over the measured one.

    In units of one step's noise, true advantages follow a mixture of normals around 0, fitted to all pairs.
    """
    pairs = slice(tally.n_pairs)
    state, count = tally.state[pairs], tally.count[pairs]
    # One more degree of freedom, with the whole state's variance, keeps lone steps from looking exact.
    pooled = np.bincount(state, count * variance[pairs])[state] + variance[tally.logger][state]
    pooled /= np.bincount(state, count - 1)[state] + 1
    noise = pooled + np.maximum(variance[pairs] - pooled, 0.0) * count / (count + OWN_VARIANCE_STEPS)
    error = 1 / count - 1 / tally.count[tally.logger][state]
    noisy = np.flatnonzero((noise > 0) & (error > 0))
    believed = np.ones(len(advantage))
    if len(noisy):
        # Single precision halves the time, and is ample for a weight.
        spread = PRIOR_VARIANCES.astype(np.float32) + error[noisy].astype(np.float32)
        surprise = np.minimum(advantage[noisy] ** 2 / noise[noisy], 1e12).astype(np.float32) / spread
        likelihood = np.exp(np.maximum(surprise[-1] - surprise, -100) / 2) / np.sqrt(spread)
        weights = _mixture(likelihood[:, :: len(noisy) // PRIOR_PAIRS + 1])
        believed[noisy] = (
            (weights * PRIOR_VARIANCES[:, 0]).astype(np.float32) @ (likelihood / spread) / (weights @ likelihood)
        )
    return np.minimum(believed, 1.0)


def _mixture(likelihood: np.ndarray) -> np.ndarray:
    weights = np.ones(len(likelihood), np.float32)
    for _ in range(EM_ROUNDS):
        weights = weights * (likelihood @ (1 / (weights @ likelihood))) + np.float32(0.1)
    return weights
