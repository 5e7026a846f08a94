"""Renumber states so that neighbours stand close together, as elimination, sweeps and caches all want."""

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from lpsolve.types import Ints, Sparse, ranges

SAMPLE = 1000
SPOTS = np.sort(np.random.default_rng(0).random(SAMPLE))
ONE_WAY = 0.6  # the drift from which elimination makes little fill
HUB = 0.01  # the share of all moves that enter one
LEVELS = 16
SCATTERED = 0.7  # the share of moves that jump over a tenth of all states; a random numbering has 0.81


def is_scattered(graph: Sparse) -> bool:
    jumps = np.abs(_sample(graph)[0])
    return bool(np.count_nonzero(jumps > graph.shape[0] / 10) > SCATTERED * len(jumps))


def drift(graph: Sparse) -> float:
    """From -1 if all moves go down in the numbering to 1 if all go up."""
    jumps = _sample(graph)[0]
    return float(np.sign(jumps).sum() / max(len(jumps), 1))


def _sample(graph: Sparse) -> tuple[Ints, Ints]:
    """How far some moves lead, and the hubs. Loops are left out, and moves to a hub: no numbering brings it near."""
    entries = (SPOTS[: SAMPLE if graph.nnz else 0] * graph.nnz).astype(np.int32)
    jumps = graph.indices[entries] - (np.searchsorted(graph.indptr, entries, side="right") - 1)
    targets, target, hits = np.unique(graph.indices[entries], return_inverse=True, return_counts=True)
    is_hub = hits > HUB * SAMPLE
    return jumps[(jumps != 0) & ~is_hub[target]], targets[is_hub]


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
    return _with_numbers(reverse_cuthill_mckee(graph, symmetric_mode=True))


def elimination_order(matrix: Sparse) -> tuple[Ints, Ints] | None:
    """The same for a factor, or None if the present order will do."""
    if is_scattered(matrix):
        return local_order(matrix + matrix.T)
    # With the states downstream eliminated first, a jump back need not chase the whole way forward.
    early_hub = np.any(_sample(matrix)[1] < matrix.shape[0] / 10)
    return _with_numbers(np.arange(matrix.shape[0])[::-1]) if early_hub or drift(matrix) > ONE_WAY else None


def _with_numbers(order: Ints) -> tuple[Ints, Ints]:
    order, number = np.ascontiguousarray(order, np.int32), np.empty(len(order), np.int32)
    number[order] = np.arange(len(order))
    return order, number
