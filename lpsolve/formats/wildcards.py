"""An array defined by rules with wildcards, of which the latest wins. It is never built in full."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpsolve.limits import check_size
from lpsolve.types import Floats, Ints, Mask, sum_by

ANY = -1
MAX_CELLS = 50_000_000


def check_cells(count: float) -> None:
    check_size(int(count), MAX_CELLS, "entries after expanding wildcards")


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of the given lengths laid end to end: each element's run, and its place in that run."""
    check_cells(lengths.sum(dtype=float))
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def distinct(keys: Ints) -> Ints:
    """As `np.unique`, whose hashing is many times slower than a sort of nearly ordered keys."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class Rules:
    """Rule i sets the cells that match `index[:, i]` to `value[i]`. Cells are flat positions in `shape`."""

    shape: tuple[int, ...]
    index: Ints  # (axes, rules), ANY for a wildcard
    value: Floats
    place: Ints  # in the file: rises from rule to rule

    def only(self, chosen: Mask) -> Rules:
        return Rules(self.shape, self.index[:, chosen], self.value[chosen], self.place[chosen])

    def whole_rows(self) -> Rules:
        """The rules that span the last axis, as rules for rows."""
        rules = self.only(self.index[-1] == ANY)
        return Rules(self.shape[:-1], rules.index[:-1], rules.value, rules.place)

    @cached_property
    def _patterns(self) -> list[tuple[Mask, Ints, Ints]]:
        """For each set of fixed axes: the sorted cells named, with wildcards as 0, and the last rule for each."""
        fixed = self.index != ANY
        pattern = (1 << np.arange(len(fixed))) @ fixed
        keys = np.ravel_multi_index(tuple(self.index.clip(0)), self.shape)
        patterns = []
        for kind in np.flatnonzero(np.bincount(pattern)):
            rules = np.flatnonzero(pattern == kind)
            rules = rules[np.argsort(keys[rules], kind="stable")]
            rules = rules[np.diff(keys[rules], append=-1) != 0]
            patterns.append((fixed[:, rules[0]], keys[rules], rules))
        return patterns

    def _axes(self, chosen: Mask) -> Iterator[tuple[int, int]]:
        """The length and stride of each chosen axis."""
        return ((self.shape[axis], math.prod(self.shape[axis + 1 :])) for axis in np.flatnonzero(chosen))

    def at(self, cells: Ints) -> Floats:
        latest = np.full(len(cells), -1)
        for fixed, keys, rules in self._patterns:
            wanted = cells
            for length, stride in self._axes(~fixed):
                wanted = wanted - cells // stride % length * stride
            found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            np.maximum(latest, np.where(keys[found] == wanted, rules[found], -1), out=latest)
        return np.append(self.value, 0.0)[latest]

    def touched(self) -> Ints:
        """Every cell that some rule matches, in order."""
        sizes = (len(keys) * math.prod(n for n, _ in self._axes(~fixed)) for fixed, keys, _ in self._patterns)
        check_cells(sum(sizes))
        parts: list[Ints] = [np.empty(0, np.int64)]
        for fixed, cells, _ in self._patterns:
            for length, stride in self._axes(~fixed):
                cells = (cells[:, None] + np.arange(length) * stride).ravel()
            parts.append(cells)
        return distinct(np.concatenate(parts))

    def filled_rows(self) -> tuple[Ints, Floats]:
        """The rows whose background, the value of the cells that no later rule names, is not 0."""
        rules = self.whole_rows()
        rows = rules.only(rules.value != 0).touched()
        background = rules.at(rows)
        return rows[background != 0], background[background != 0]

    def nonzero(self) -> tuple[Ints, Floats]:
        """The cells that are not 0, in order, and their values."""
        rows, width = self.filled_rows()[0], self.shape[-1]
        check_cells(len(rows) * width)
        cells = self.only((self.index[-1] != ANY) & (self.value != 0)).touched()
        if rows.size:
            cells = distinct(np.concatenate([cells, (rows[:, None] * width + np.arange(width)).ravel()]))
        values = self.at(cells)
        return cells[values != 0], values[values != 0]

    def row_sums(self) -> tuple[Ints, Floats]:
        """The rows that may hold something, in order, and their sums. A filled row is not expanded."""
        (filled, background), width = self.filled_rows(), self.shape[-1]
        cells = self.only((self.index[-1] != ANY) & ((self.value != 0) | (filled.size > 0))).touched()
        excess = self.at(cells) - self.whole_rows().at(cells // width)
        touched = np.concatenate([filled, cells // width])
        rows = distinct(touched)
        return rows, sum_by(np.searchsorted(rows, touched), np.concatenate([background * width, excess]))

    def last_place(self, row: int) -> int | None:
        """Where the last rule that bears on a row stands."""
        wanted = np.array(np.unravel_index(row, self.shape[:-1]))[:, None]
        places = self.place[((self.index[:-1] == wanted) | (self.index[:-1] == ANY)).all(axis=0)]
        return int(places[-1]) if places.size else None
