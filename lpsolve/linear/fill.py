"""Predict the cost of factoring a sparse matrix from its graph, without factoring it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lpsolve.types import Ints, Sparse

PEELING_ROUNDS = 30


@dataclass(frozen=True)
class Fill:
    entries: float  # in the triangular factor
    flops: float


def predict_fill(graph: Sparse, thickness: int = 1) -> Fill:
    """Estimate nested dissection, with the `thickness` widest levels of a breadth-first search as the separator.

    Hubs are ordered last and trees first, as a minimum-degree ordering would, since both make a search
    look wide without causing fill.
    """
    size = graph.shape[0]
    pattern = sparse.csr_array((np.ones(graph.nnz, bool), graph.indices, graph.indptr), graph.shape, copy=True)
    pattern = (pattern + pattern.T + sparse.eye_array(size, dtype=bool, format="csr")).tocsr()
    degree = np.diff(pattern.indptr)
    core = degree <= max(16, 10 * np.median(degree))
    hubs = size - np.count_nonzero(core)
    for _ in range(PEELING_ROUNDS):
        leaves = core & (pattern @ core.astype(np.int32) <= 2)  # itself and one neighbour
        if np.count_nonzero(leaves) <= size // 1000 + 2:
            break
        core &= ~leaves
    width = hubs + (_widest_level(pattern[core][:, core] if not core.all() else pattern) if core.any() else 0)
    # A band where the graph is long and thin; dense blocks around the separators where it is not.
    dense = min(size, 1.5 * (hubs + thickness * (width - hubs)))
    entries = min(size * (width + 1.0), size * np.log2(size + 1) * 3 + dense**2 / 2 * (2 - dense / size) ** 2)
    flops = min(size * (width + 1.0) ** 2, dense**3 / 3 * (2 - dense / size) ** 3 + size * hubs**2)
    return Fill(entries + pattern.nnz / 2, flops + pattern.nnz)


def _widest_level(pattern: Sparse) -> int:
    pattern = pattern.astype(float)
    piece = csgraph.connected_components(pattern, connection="strong")[1]
    start = int(np.argmax(piece == np.bincount(piece).argmax()))
    rim = csgraph.breadth_first_order(pattern, start, return_predecessors=False)[-1]
    order, parent = csgraph.breadth_first_order(pattern, rim)
    return _widest(order, parent)


def _widest(order: Ints, parent: Ints) -> int:
    """The most states that wait in the search's queue at once."""
    place = np.empty(len(parent), np.int64)
    place[order] = np.arange(len(order))
    return int((place[order[1:]] - place[parent[order[1:]]]).max(initial=0))
