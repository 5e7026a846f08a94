"""Find a log's episodes from its ids, step counter and flags."""

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.types import Floats, Ints, Mask


def by_id(episode: Ints, step: Floats | None, order_matters: bool) -> tuple[Ints | slice, Mask]:
    """The order that puts each episode's rows together and in step order, and the last row of each, in that order.

    Episodes stay in order of first appearance. An id whose counter starts again, as in shards that each
    count from 0, stands for several episodes.
    """
    order: Ints | slice = slice(None)
    runs = np.flatnonzero(np.append(True, episode[1:] != episode[:-1]))
    _, first_run, inverse = np.unique(episode[runs], return_index=True, return_inverse=True)
    rank = np.repeat(first_run[inverse], np.diff(runs, append=len(episode)))
    if len(first_run) < len(runs):
        order = np.argsort(rank, kind="stable")
        if step is None and order_matters:
            notice("the rows of an episode are apart, and are joined in the order logged. Name a step column if wrong.")
    same = np.diff(rank[order]) == 0
    if step is None or not (back := same & (np.diff(step[order]) <= 0)).any():
        return order, np.append(~same, True)
    in_step = np.lexsort((step, rank))
    repeats = same & (np.diff(step[in_step]) == 0)
    falls = (same & (np.diff(step[order]) < 0)).any()
    if repeats.any() and falls and _at_start(step)[order][1:][back].all():
        return order, np.append(~same | back, True)
    if repeats.any() and falls and order_matters:
        raise InputError(
            "this step occurs twice in its episode, so the order is in doubt. Give each episode its own id.",
            int(in_step[1:][repeats][0]),
        )
    return in_step, np.append(~same, True)


def by_counter(step: Floats, order_matters: bool) -> Mask | None:
    """The last row of each episode, from a counter that starts again; None if the rows are out of order."""
    back = np.diff(step) <= 0
    if not (astray := back & ~_at_start(step)[1:]).any():
        return np.append(back, True)
    if order_matters:
        raise InputError(
            "the step neither rises nor starts again, so it is unclear which row follows which. "
            "Add an episode or a next_state column.",
            int(np.argmax(astray)) + 1,
        )
    return None


def _at_start(step: Floats) -> Mask:
    """A counter starts again at 0 or 1. A date that repeats is no counter."""
    return (step == step.min()) & (step <= 1)
