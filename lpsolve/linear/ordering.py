"""Renumber states so that neighbours stand close together, as elimination, sweeps and caches all want."""

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from lpsolve.types import Ints, Sparse, ranges

SAMPLE = 1000
SPOTS = np.sort(np.random.default_rng(0).random(SAMPLE))
LEVELS = 16
SCATTERED = 0.7  # the share of moves that jump over a tenth of all states; a random numbering has 0.81


def is_scattered(graph: Sparse) -> bool:
    jumps = np.abs(_sampled_jumps(graph))
    return bool(np.count_nonzero(jumps > graph.shape[0] / 10) > SCATTERED * len(jumps))


def drift(graph: Sparse) -> float:
    """From -1 if all moves go down in the numbering to 1 if all go up."""
    jumps = _sampled_jumps(graph)
    return float(np.sign(jumps).sum() / max(len(jumps), 1))


def _sampled_jumps(graph: Sparse) -> Ints:
    """How far some moves lead, leaving out self-loops."""
    entries = (SPOTS[: SAMPLE * bool(graph.nnz)] * graph.nnz).astype(np.int32)
    jumps = graph.indices[entries] - (np.searchsorted(graph.indptr, entries, side="right") - 1)
    return jumps[jumps != 0]


def expands(graph: Sparse) -> bool:
    """Whether the states within k steps multiply with k, as in a random graph. No numbering helps then."""
    size = graph.shape[0]
    seen, count = np.zeros(size, bool), 0
    frontier = np.array([size // 3, 2 * size // 3])
    for _ in range(LEVELS):
        seen[frontier] = True
        count += len(frontier)
        reached = np.unique(graph.indices[ranges(graph.indptr[frontier], graph.indptr[frontier + 1])])
        frontier = reached[~seen[reached]]
        if not frontier.size or count + len(frontier) > min(SAMPLE, size / 2):
            break
    return len(frontier) > count / 2


def local_order(graph: Sparse) -> tuple[Ints, Ints]:
    """The states in their new order, and each state's new number."""
    order = np.ascontiguousarray(reverse_cuthill_mckee(graph, symmetric_mode=True))
    number = np.empty_like(order)
    number[order] = np.arange(len(order))
    return order, number
