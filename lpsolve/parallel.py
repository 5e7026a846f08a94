"""Spread work on ranges of rows over threads. NumPy, SciPy and the kernels all release the GIL.

The ranges depend on the size of the job alone, so results do not depend on the number of cores.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from scipy import sparse

from lpsolve.types import Sparse

T = TypeVar("T")

SERIAL_WORK = 250_000  # multiply-adds below which waking a thread costs more than it saves
BLOCK_WORK = 700_000  # keeps a block's temporaries in cache
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="lpsolve")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def map_ranges(job: Callable[[int, int], T], size: int, work: int) -> list[T]:
    """Call `job(first, last)` on consecutive ranges that cover `range(size)`; return the results in order."""
    if work < SERIAL_WORK or size < 2:
        return [job(0, size)]
    count = min(size, 2 * (1 + work // (2 * BLOCK_WORK)))
    waiting = list(range(count))[::-1]
    results: dict[int, T] = {}

    def drain() -> None:
        while True:
            try:
                block = waiting.pop()
            except IndexError:
                return
            results[block] = job(size * block // count, size * (block + 1) // count)

    helpers = [_pool().submit(drain) for _ in range(min(THREADS, count) - 1)]
    try:
        drain()
    finally:
        waiting.clear()  # so that Ctrl-C does not wait for the remaining blocks
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[block] for block in range(count)]


def row_block(matrix: Sparse, first: int, last: int) -> Sparse:
    """Rows `first:last` of a CSR matrix, as a view. SciPy's slicing and its constructor both copy."""
    if last - first == matrix.shape[0]:
        return matrix
    begin, end = matrix.indptr[first], matrix.indptr[last]
    block = sparse.csr_array((last - first, matrix.shape[1]))
    block.indptr = matrix.indptr[first : last + 1] - begin
    block.indices, block.data = matrix.indices[begin:end], matrix.data[begin:end]
    return block
