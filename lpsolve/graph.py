"""What can happen in a model, whatever the probabilities: ways out and end components."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lpsolve.truncation import STOP, Model
from lpsolve.types import Ints, Mask, Sparse, ranges

NO_PATH = -2


def state_graph(model: Model, rows: Ints | None = None) -> Sparse:
    """S x S, with an edge wherever one of `rows` (in rising order; all by default) can lead. Edges may repeat."""
    matrix = model.transitions if rows is None else model.transitions[rows]
    offsets = model.offsets if rows is None else np.searchsorted(rows, model.offsets)
    graph = sparse.csr_array((model.n_states,) * 2)
    graph.data, graph.indices, graph.indptr = matrix.data, matrix.indices, matrix.indptr[offsets]
    return graph


def nearest_first(graph: Sparse, sources: Mask) -> Ints:
    """The states that can be reached from the sources, in breadth-first order."""
    graph, root = graph.tocsr(), len(sources)
    indices = np.concatenate([graph.indices, np.flatnonzero(sources)], dtype=np.int32)
    indptr = np.append(graph.indptr, len(indices)).astype(np.int32)
    rooted = sparse.csr_array((np.broadcast_to(1.0, len(indices)), indices, indptr), shape=(root + 1, root + 1))
    return csgraph.breadth_first_order(rooted, root, return_predecessors=False)[1:]


def reachable(graph: Sparse, sources: Mask) -> Mask:
    reached = np.zeros(len(sources), bool)
    reached[nearest_first(graph, sources)] = True
    return reached


def components(graph: Sparse) -> Ints:
    """Each state's strongly connected component."""
    simple = graph.copy()
    simple.sum_duplicates()  # SciPy's search does not allow for repeated edges
    return csgraph.connected_components(simple, connection="strong")[1]


def recurrent(chain: Sparse, leaks: Mask) -> Mask:
    """The states that a Markov chain, once there, visits for ever. `leaks` are the states where it can end."""
    component, edges = components(chain), chain.tocoo()
    escapes = np.zeros(component.max() + 1, bool)
    escapes[component[leaks]] = True
    escapes[component[edges.row[component[edges.row] != component[edges.col]]]] = True
    return ~escapes[component]


def can_end(model: Model, policy: Ints) -> Mask:
    """The states where the policy can end the episode at once."""
    ends = policy == STOP
    if model.leaks is not None:
        ends[~ends] = model.leaks[policy[~ends]]
    return ends


def trapped(model: Model, policy: Ints) -> Mask:
    """The states from which the policy can never end the episode."""
    return ~reachable(state_graph(model, policy[policy != STOP]).T, can_end(model, policy))


def route(model: Model, rows: Ints, goals: Ints) -> Ints:
    """Complete a partial policy: states marked NO_PATH take the one of `rows` most likely to near the others.

    They keep the mark if no path leads there.
    """
    sources = np.flatnonzero(goals != NO_PATH)
    if not sources.size:
        return goals.copy()
    distance = csgraph.dijkstra(state_graph(model, rows).T, indices=sources, unweighted=True, min_only=True)
    edges, owner = model.transitions[rows].tocoo(), model.row_state[rows]
    nearing = np.bincount(edges.row, edges.data * (distance[edges.col] < distance[owner[edges.row]]), len(rows))
    useful = np.flatnonzero(nearing > 0)
    useful = useful[np.argsort(-nearing[useful], kind="stable")][::-1]
    policy = goals.copy()
    policy[owner[useful]] = rows[useful]
    return policy


def way_out(model: Model) -> Ints:
    """A policy that ends every episode, with NO_PATH at the states from which none can."""
    goals = np.where(np.isfinite(model.stop), STOP, NO_PATH).astype(np.int32)
    if model.leaks is not None:
        goals[model.row_state[model.leaks]] = np.flatnonzero(model.leaks)
    return route(model, np.arange(len(model.reward)), goals)


def made_to_end(model: Model, policy: Ints) -> Ints:
    """The policy, changed to a way out wherever it is trapped. Only discount 1 needs that."""
    if model.discount < 1 or not (stuck := trapped(model, policy)).any():
        return policy
    return np.where(stuck, way_out(model), policy)


def end_components(model: Model, allowed: Mask) -> tuple[Ints, Ints]:
    """The `allowed` rows that some policy can repeat for ever, and a label shared within each end component."""
    rows: Ints = np.flatnonzero(allowed if model.leaks is None else allowed & ~model.leaks)
    while True:
        rows = _without_dead_ends(model, rows)
        component = components(state_graph(model, rows))
        edges = model.transitions[rows].tocoo()
        leaving = edges.row[component[edges.col] != component[model.row_state[rows]][edges.row]]
        if not leaving.size:
            return rows, component
        rows = np.delete(rows, leaving)


def _without_dead_ends(model: Model, rows: Ints) -> Ints:
    """Drop every row that can lead to another state with no rows left but self-loops, and so on.

    Components alone would peel a long chain one state per pass over the whole model.
    """
    matrix, owner = model.transitions[rows], model.row_state[rows]
    moving = (np.diff(matrix.indptr) > 1) | (matrix.indices[matrix.indptr[:-1]] != owner)
    entering = matrix.tocsc()
    left = np.bincount(owner[moving], minlength=model.n_states)
    alive = moving.copy()
    frontier = np.flatnonzero(left == 0)
    while frontier.size:
        hit = entering.indices[ranges(entering.indptr[frontier], entering.indptr[frontier + 1])]
        hit = np.unique(hit[alive[hit]])
        alive[hit] = False
        np.subtract.at(left, owner[hit], 1)
        frontier = np.unique(owner[hit][left[owner[hit]] == 0])
    return rows[alive | ~moving]
