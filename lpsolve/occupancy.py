"""Where a policy goes: the dual side of the saddle point."""

import numpy as np
from scipy import sparse

from lpsolve import graph, linear
from lpsolve.errors import NotCertifiedError
from lpsolve.truncation import STOP, Model
from lpsolve.types import EPS, Floats, Ints


def visits(model: Model, policy: Ints, source: Floats) -> Floats:
    """d = source + g P_pi' d, per state. At discount 1, counting stops on entry to a loop that is never left."""
    chain, _ = model.chain(policy)
    if model.discount == 1:
        chain = sparse.diags_array(1.0 - graph.recurrent(chain, graph.can_end(model, policy))) @ chain
    d = np.maximum(linear.solve(chain, model.discount, source, transposed=True), 0.0)
    imbalance = np.abs(source - d + model.discount * (d.astype(np.longdouble) @ chain)).sum()
    if not imbalance <= 64 * EPS * d.sum():
        raise NotCertifiedError(f"the occupancy balances its flow only to {imbalance:.1e}. Try --exact.")
    return d


def row_occupancy(model: Model, policy: Ints, source: Floats) -> Floats:
    """The visits to each state, put on the row that the policy takes there."""
    occupancy = np.zeros(len(model.reward))
    occupancy[policy[policy != STOP]] = visits(model, policy, source)[policy != STOP]
    return occupancy


def density(occupancy: Floats, mu: Floats) -> Floats:
    """f = x / mu, and 0 where there are no data."""
    return np.divide(occupancy, mu, out=np.zeros(len(mu)), where=mu > 0)
