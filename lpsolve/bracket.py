"""Discount 1 where a policy can dawdle for 1e15 steps, as on a large FrozenLake: bound the optimum from both sides.

The usual proof charges every step its rounding, so it says nothing here. The problem is ill-conditioned: rounding
the probabilities can move the values by about the square root of eps, and that is what these bounds reach.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from lpsolve import graph
from lpsolve.bellman import backup
from lpsolve.certificate import UNPROVEN, Certificate, backup_rounding
from lpsolve.methods import Candidate
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, Floats
from lpsolve.undiscounted import Reduction, merge, reduce

TOLL = 20  # per step, in units of a backup's rounding
PLATEAU = 3e-8  # relative


def bracket(
    model: Model, method: Callable[[Model, float], Candidate], solve: Callable[[Model], tuple[Candidate, Certificate]]
) -> tuple[Candidate, Certificate]:
    """From below, the optimum with a tiny toll on each step. From above, with free moves within each plateau."""
    size = max(model.largest_reward, largest(model.stop[np.isfinite(model.stop)]))
    answer = method(replace(model, reward=model.reward - TOLL * model.roundings * EPS * size), 0.0)
    # A policy that ends, and gains on v at every step that it takes, is worth at least v.
    acting = answer.policy != STOP
    values = np.where(acting, answer.values, model.stop)
    gain = backup(model, values, answer.policy).chosen - values
    if not np.all(gain >= acting * backup_rounding(model, values, values)) or graph.trapped(model, answer.policy).any():
        return answer, UNPROVEN
    merged = _plateaus_merged(model, values)
    reduction = reduce(merged.model, range(merged.model.n_states))
    upper, certificate = solve(reduction.model)
    error = largest(merged.per_state(reduction.per_state(upper.values)) - values) + 2 * certificate.value_error
    return Candidate(values, answer.policy), Certificate(error, error, error, rounding=error)


def _plateaus_merged(model: Model, values: Floats) -> Reduction:
    """Join the states that free rows link at nearly one value. Any such joining can only raise the optimum."""
    edges = model.transitions.tocoo()
    level = model.reward == 0 if model.leaks is None else (model.reward == 0) & ~model.leaks
    level[edges.row[np.abs(values[edges.col] - values[model.row_state[edges.row]]) > PLATEAU * largest(values)]] = False
    rows = np.flatnonzero(level)
    return merge(model, csgraph.connected_components(graph.state_graph(model, rows), directed=False)[1], rows)
