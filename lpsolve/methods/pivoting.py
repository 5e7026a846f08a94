"""Policy iteration."""

import numpy as np

from lpsolve.bellman import greedy
from lpsolve.methods import Candidate
from lpsolve.methods.polish import polish
from lpsolve.truncation import Model


def policy_iteration(model: Model, residual: float = 0.0) -> Candidate:
    return polish(model, greedy(model, np.zeros(model.n_states)))
