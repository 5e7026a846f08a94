"""Divide a log into a part to fit on and a held-out part, in an order that says nothing about the outcomes."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.log import UNRECORDED, Log
from lpsolve.types import ENDED, Floats, Ints, Mask, ranges

FEW_EPISODES = 20
BROKEN_SHARE = 0.1  # gaps per episode that are put down to missing rows
LONG_EPISODE = 10  # in units of 1 / (1 - discount)
MOST_EXPANDED_ROWS = 10_000_000

Unit = Literal["episodes", "time", "rows"]


@dataclass(frozen=True, eq=False)
class Steps:
    """Rows of a log. Of S states, position S stands for the end of an episode."""

    state: Ints
    action: Ints
    reward: Floats
    target: Ints

    def __len__(self) -> int:
        return len(self.state)

    def negated(self) -> "Steps":
        return replace(self, reward=-self.reward)


@dataclass(frozen=True, eq=False)
class Split:
    unit: Unit  # what was dealt to the two parts
    fit_rows: Ints  # positions in the log; a row with a count stands once for each of its steps
    held_rows: Ints
    fit_starts: Ints | None = None  # the first states of the episodes, if those are a sample of the start distribution
    held_starts: Ints | None = None
    held_firsts: Ints | None = None  # where each episode begins in `held_rows`, if none of those fitted on was cut off


def steps_at(log: Log, rows: Ints, sign: float) -> Steps:
    n_states = len(log.states)
    targets = np.append(np.where(log.terminal, n_states, np.arange(n_states)), n_states).astype(np.int32)  # ENDED is -1
    return Steps(log.state[rows], log.action[rows], sign * log.reward[rows], targets[log.next_state[rows]])


def ending_rows(log: Log) -> Mask:
    return np.where(log.next_state >= 0, log.terminal[log.next_state.clip(0)], log.next_state == ENDED)


def without_false_episodes(log: Log) -> Log:
    """Rows that share an id but do not follow one another, as after sorting, say nothing of where episodes start."""
    if log.episode_offsets is None:
        return log
    inner = np.ones(len(log.state), bool)
    inner[log.episode_offsets[1:] - 1] = False
    breaks = np.count_nonzero((log.next_state != np.roll(log.state, -1)) & inner)
    if breaks <= BROKEN_SHARE * (len(log.episode_offsets) - 1):
        return log
    notice(
        f"{breaks:,} steps are not followed by the state that they reached, so the episodes are ignored. "
        "If the rows are out of order, name a step column."
    )
    return replace(log, episode_offsets=None)


def split_log(log: Log, discount: float, share: float, rng: np.random.Generator, start_stated: bool) -> Split:
    """Episodes and independent rows are shuffled, which undoes any sorting. A trajectory is cut in time.

    With the same seed, the fitting part of a smaller `share` lies within that of a larger one.
    """
    ends = ending_rows(log)
    split = _dealt(log, ends, discount, share, rng, log.episode_offsets is not None and not start_stated)
    if split.held_firsts is not None or not np.any(log.next_state == UNRECORDED):
        return split
    return replace(split, fit_rows=_mended(log, ends, split.fit_rows), held_rows=_mended(log, ends, split.held_rows))


def _dealt(log: Log, ends: Mask, discount: float, share: float, rng: np.random.Generator, starts: bool) -> Split:
    """`starts` is whether the episodes' first states are the sample of starts to replay."""
    offsets = log.episode_offsets
    if log.count is not None and np.any(log.count != 1):
        if offsets is None or not _counts_episodes(log.count, offsets):
            return Split("rows", *_cut(rng.permutation(_expanded(log.count, rng)), share))
        repeated = _expanded(log.count[offsets[:-1]], rng, np.diff(offsets).mean())
        return _by_episodes(log, offsets, starts, *_cut(rng.permutation(repeated), share))
    if offsets is None:
        if not _in_time_order(log):
            return Split("rows", *_cut(rng.permutation(len(ends)), share))
        offsets = np.concatenate([[0], np.flatnonzero(ends[:-1]) + 1, [len(ends)]])
    episodes = len(offsets) - 1
    if episodes == 1 or (episodes < FEW_EPISODES and len(ends) * (1 - discount) >= LONG_EPISODE * episodes):
        return Split("time", *_cut(np.arange(len(ends)), share))
    return _by_episodes(log, offsets, starts, *_cut(rng.permutation(episodes), share))


def _cut(items: Ints, share: float) -> tuple[Ints, Ints]:
    place = math.ceil(share * len(items))
    return items[:place], items[place:]


def _by_episodes(log: Log, offsets: Ints, starts: bool, fit: Ints, held: Ints) -> Split:
    fit_rows, held_rows = (ranges(offsets[chosen], offsets[chosen + 1]) for chosen in (fit, held))
    if not starts:
        return Split("episodes", fit_rows, held_rows)
    continued, lasts = log.next_state == np.roll(log.state, -1), offsets[1:] - 1
    finish, acted = log.next_state[lasts], np.bincount(log.state[fit_rows], minlength=len(log.states)) > 0
    continued[lasts] = (finish == ENDED) | ((finish >= 0) & ~acted[finish.clip(0)])
    fit_starts, held_starts = log.state[offsets[fit]], log.state[offsets[held]]
    if not continued[fit_rows].all():
        return Split("episodes", fit_rows, held_rows, fit_starts, held_starts)
    lengths, recorded = np.diff(offsets)[held], np.logical_and.accumulate(log.next_state[held_rows] != UNRECORDED)
    return Split("episodes", fit_rows, held_rows[recorded], fit_starts, held_starts, lengths.cumsum() - lengths)


def _mended(log: Log, ends: Mask, rows: Ints) -> Ints:
    """Replace each step that went on to an unrecorded state by the next one from its state that went on in full view.

    Dropping those steps alone would favour endings, which are never lost that way. So the endings that are
    passed over go too, and what is left of each state's steps are still independent draws.
    """
    order = np.argsort(log.state[rows], kind="stable")
    by_state = rows[order]
    latest = np.maximum.accumulate(np.where(ends[by_state], -1, np.arange(len(rows))))
    went_on = by_state[latest]
    keep = np.empty(len(rows), bool)
    keep[order] = (latest < 0) | (log.next_state[went_on] != UNRECORDED) | (log.state[went_on] != log.state[by_state])
    return rows[keep]


def _in_time_order(log: Log) -> bool:
    """Whether a move is followed by a row of the state that it reached, far more often than by chance.

    Only moves count: sorted rows of a state that mostly stays put would look like a trajectory.
    """
    target = log.next_state[:-1]
    moves = np.flatnonzero((target >= 0) & (target != log.state[:-1]) & ~log.terminal[target.clip(0)])
    if not len(moves):
        return False
    by_chance = np.bincount(log.state, minlength=len(log.states))[target[moves]].mean() / len(log.state)
    return bool(np.mean(target[moves] == log.state[moves + 1]) > (1 + by_chance) / 2)


def _counts_episodes(count: Floats, offsets: Ints) -> bool:
    return np.array_equal(count, np.repeat(count[offsets[:-1]], np.diff(offsets)))


def _expanded(count: Floats, rng: np.random.Generator, rows_each: float = 1.0) -> Ints:
    """Each position as often as its count says; of a vast log, a random share."""
    if (fractional := np.flatnonzero((count != np.floor(count)) | (count >= 2.0**63))).size:
        raise InputError(
            f"the log has a count of {count[fractional[0]]:g}. A bound rests on how many steps were seen, "
            "so give whole counts, not weights."
        )
    whole, share = count.astype(np.int64), MOST_EXPANDED_ROWS / max(count.sum() * rows_each, 1.0)
    return np.repeat(np.arange(len(count)), whole if share >= 1 else rng.binomial(whole, share))
