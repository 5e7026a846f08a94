"""Time and peak memory from 100,000 to 10 million states. Memory is read from Linux's /proc."""

import re
import time
from pathlib import Path

import lpsolve
from benchmarks.models import warm_up
from benchmarks.timing import isolated, print_header, print_row
from lpsolve import examples


def _resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text()).group(1))


def _run(size, tol):
    mdp = examples.garnet(size, 4, 5)
    arrays, matrix = (mdp.pair_state, mdp.pair_action, mdp.reward), mdp.transitions
    held = sum(array.nbytes for array in (*arrays, matrix.data, matrix.indices, matrix.indptr))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the generator's peak
    before, began = _resident("VmRSS"), time.perf_counter()
    solution = lpsolve.solve(lpsolve.MDP.from_pairs(*arrays, matrix, 0.99), tol=tol)
    seconds = time.perf_counter() - began
    return matrix.nnz, held, seconds, held + _resident("VmHWM") - before, solution.certificate.value_error


def scale():
    warm_up()
    print_header(
        "States", "Transitions", "tol", "Seconds", "ns per transition", "Arrays, GB", "Peak over arrays", "Error bound"
    )
    for size in (100_000, 1_000_000, 10_000_000):
        for tol in (1e-6, None):
            count, held, seconds, peak, error = isolated(lambda size=size, tol=tol: _run(size, tol))
            print_row(
                f"{size:,}",
                f"{count:,}",
                tol or "rounding",
                seconds,
                1e9 * seconds / count,
                held / 1e9,
                peak / held,
                f"{error:.0e}",
            )
