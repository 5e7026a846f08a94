"""Parse Cassandra's format into its header and the rules for T, O and R."""

import math
import re
from dataclasses import dataclass

import numpy as np

from lpsolve.errors import InputError, TooLargeError, notice
from lpsolve.formats.wildcards import ANY, MAX_CELLS, Rules, runs
from lpsolve.formats.words import Words, without_comments
from lpsolve.limits import check_size
from lpsolve.types import Floats, Ints, Labels
from lpsolve.validation import ROW_SUM_TOLERANCE

HEADER = ("discount", "values", "states", "actions", "observations", "start", "start-include", "start-exclude")
AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}
SHORTHANDS = {("T", 1): ("uniform", "identity"), ("T", 2): ("uniform", "reset"),
              ("O", 1): ("uniform",), ("O", 2): ("uniform",)}  # fmt: skip
ONE = {"actions": "an action", "states": "a state", "observations": "an observation"}
START_TOLERANCE = 1e-3  # thousands of rounded shares add up, and the values do not depend on them

_LOOSE_SIGN = re.compile(r"([+-])(?<!\S.)(\s+)")
_START_LIST = re.compile(r"start(\s+)(include|exclude)(?=\s+:)")


@dataclass(frozen=True)
class Entries:
    """The entries of one table that name equally many axes. Their numbers follow from `first` on."""

    heads: Ints
    index: Ints  # (axes, entries), ANY where an axis is not named
    first: Ints
    lengths: Ints


class CassandraFile:
    def __init__(self, text: str) -> None:
        text = without_comments(text).replace(":", " : ").replace("*", " * ")
        self.words = Words(_START_LIST.sub(r"start-\2\1", _LOOSE_SIGN.sub(r"\2\1", text)))
        self._heads = self._find_heads()
        self._ends = np.append(self._heads[1:], len(self.words))
        self._header = self._read_header()
        self.partially_observed = "observations" in self._header
        self.labels = {space: self._declared(space) for space in ONE}
        n_actions, n_states, n_observations = (len(self.labels[space]) for space in ONE)
        check_size(n_states * n_actions, MAX_CELLS, "pairs of a state and an action")
        if n_actions * n_states**2 * n_observations >= 2**63:
            raise TooLargeError(f"{n_observations:,} observations are too many for {n_states:,} states. Use fewer.")
        self.start = self._start()

    def _find_heads(self) -> Ints:
        """An entry begins at each word that has a colon after it and none before it."""
        words = self.words
        colon = np.concatenate([[False], words.are(":"), [False]])
        heads = np.flatnonzero(colon[2:] & ~colon[:-2])
        if not len(words):
            raise InputError("the file holds only comments. Save the model again.")
        if not heads.size or heads[0] > 0:
            raise words.fault(0, f"{words[0][:60]!r} begins no entry. Start with a header such as 'discount: 0.95'")
        known = np.logical_or.reduce([words.are(key, heads) for key in (*HEADER, *AXES)])
        words.require(known, heads, f"stands before a colon, but is none of {', '.join((*HEADER[:6], *AXES))}")
        return heads

    def _read_header(self) -> dict[str, Ints]:
        """Where the values of each header entry stand."""
        words, header = self.words, {}
        for entry in np.flatnonzero(~np.logical_or.reduce([words.are(key, self._heads) for key in AXES])):
            head = self._heads[entry]
            key, places = words[head].partition("-")[0], np.arange(head + 2, self._ends[entry])
            if key in header:
                raise words.fault(head, f"'{key}:' is given twice. Keep one")
            if not places.size or words.are(":", places).any() or (key in ("discount", "values") and places.size > 1):
                raise words.fault(head, f"'{key}:' lacks its value, or is followed by too much. Correct it")
            header[key] = places
        for key, example in (("states", "3"), ("actions", "left right"), ("values", "reward")):
            if key not in header:
                raise InputError(f"the header has no '{key}:' entry. Add one, such as '{key}: {example}'.")
        return header

    def _declared(self, space: str) -> Labels:
        if space not in self._header:
            return range(1)
        words, places = self.words, self._header[space]
        if len(places) == 1 and words.numeric(places)[0]:
            size = words.size(places[0], space)
            check_size(size, MAX_CELLS, space)
            return range(size)
        named = ~(words.numeric(places) | words.are("*", places))
        words.require(named, places, f"is no name. Give the number of {space}, or names that start with a letter")
        is_first = np.zeros(len(places), bool)
        is_first[np.unique(words.codes[places], return_index=True)[1]] = True
        words.require(is_first, places, "is declared twice. Keep one")
        return words.between(places[0], places[-1] + 1)

    def _indices(self, places: Ints, space: str) -> Ints:
        labels = self.labels[space]
        names = {} if isinstance(labels, range) else {str(name): place for place, name in enumerate(labels)}
        return self.words.indices(places, len(labels), ONE[space], names | {"*": ANY})

    def discount(self, checked: bool) -> float | None:
        if "discount" not in self._header:
            return None
        places = self._header["discount"]
        stored = self.words.numbers(places, "a discount")
        if checked:
            self.words.require((stored >= 0) & (stored <= 1), places, "is no discount. Give a number from 0 to 1")
        return float(stored[0])

    def minimize(self) -> bool:
        place = self._header["values"][0]
        if (kind := self.words[place].removesuffix("s")) not in ("reward", "cost"):
            raise self.words.fault(place, f"the values are {self.words[place][:60]!r}. Give reward or cost")
        return kind == "cost"

    def _start(self) -> Floats | None:
        """Weights, or None for uniform."""
        words, n_states = self.words, len(self.labels["states"])
        if (places := self._header.get("start")) is None or words.between(places[0], places[-1] + 1) == ["uniform"]:
            return None
        kind = words[places[0] - 2]
        one_index = len(places) == 1 and (n_states > 1 or words[places[0]] == "0")
        if kind == "start" and words.numeric(places).all() and not one_index:
            return self._start_distribution(places)
        chosen = np.zeros(n_states, bool)
        index = self._indices(places, "states")
        chosen[slice(None) if ANY in index else index] = True
        if kind == "start-exclude" and chosen.all():
            raise words.fault(places[0], "every state is excluded from the start. Leave one in")
        return (chosen != (kind == "start-exclude")).astype(float)

    def _start_distribution(self, places: Ints) -> Floats:
        n_states, start = len(self.labels["states"]), self._probabilities(places)
        miss = abs(start.sum() - 1)
        if len(start) != n_states or miss > START_TOLERANCE:
            found = f"the start has {len(start):,} probabilities that sum to {start.sum():.10g}"
            raise self.words.fault(places[0], f"{found}. Give {n_states:,} that sum to 1, or use 'start include:'")
        if miss > ROW_SUM_TOLERANCE:
            notice(f"renormalised the start probabilities, which miss 1 by {miss:.1e}.")
        return start

    def _probabilities(self, places: Ints) -> Floats:
        numbers = self.words.numbers(places, "a probability")
        valid = (numbers >= 0) & (numbers <= 1 + ROW_SUM_TOLERANCE)
        self.words.require(valid, places, "is not a probability. Give a number from 0 to 1")
        return numbers

    def rules(self, table: str) -> Rules:
        shape = tuple(len(self.labels[space]) for space in AXES[table])
        parts = [(np.empty((len(shape), 0), np.int32), np.empty(0), np.empty(0, int))]
        for named, entries in self._entries(table).items():
            plain = np.ones(len(entries.heads), bool)
            for word in SHORTHANDS.get((table, named), ()):
                chosen = (entries.lengths == 1) & self.words.are(word, entries.first.clip(max=len(self.words) - 1))
                plain &= ~chosen
                if chosen.any():
                    parts += self._shorthand(word, shape[-1], entries.index[:, chosen], entries.heads[chosen])
            parts += self._numbers(table, shape, named, entries, np.flatnonzero(plain))
        index, value, place = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        order = np.argsort(place, kind="stable")
        return Rules(shape, index[:, order], value[order], place[order])

    def _entries(self, table: str) -> dict[int, Entries]:
        """A table's entries, by the number of axes that they name."""
        words, axes = self.words, AXES[table]
        chosen = words.are(table, self._heads)
        heads, ends = self._heads[chosen], self._ends[chosen]
        if table == "O" and heads.size and not self.partially_observed:
            raise words.fault(heads[0], "an O entry needs observations. Declare them in the header, or remove it")
        index, named = np.full((len(axes), len(heads)), ANY, np.int32), np.zeros(len(heads), int)
        for axis, space in enumerate(axes):
            colon = heads + 1 + 2 * axis
            goes_on = (named == axis) & (colon + 1 < ends) & words.are(":", np.minimum(colon, ends - 1))
            index[axis, goes_on] = self._indices(colon[goes_on] + 1, space)
            named += goes_on
        fewest = 1 + (table == "R" and self.partially_observed)
        words.require(named >= fewest, heads, f"must be followed by {' and '.join(ONE[a] for a in axes[:fewest])}")
        first = heads + 1 + 2 * named
        groups = {int(count): named == count for count in np.flatnonzero(np.bincount(named))}
        return {n: Entries(heads[g], index[:, g], first[g], (ends - first)[g]) for n, g in groups.items()}

    def _numbers(self, table: str, shape: tuple[int, ...], named: int, entries: Entries, chosen: Ints) -> list[tuple]:
        """One rule per number. A row or a matrix first clears its cells, so that its zeros need no rules."""
        size, heads, index = math.prod(shape[named:]), entries.heads[chosen], entries.index[:, chosen]
        if (wrong := chosen[entries.lengths[chosen] != size]).size:
            others = "".join(f" or {word!r}" for word in SHORTHANDS.get((table, named), ()))
            raise self.words.fault(
                entries.heads[wrong[0]],
                f"this {table} entry takes {size:,} number{'s' * (size > 1)}{others}, but {entries.lengths[wrong[0]]:,}"
                " words follow it. Correct it, or the start of the next entry",
            )
        if not chosen.size:
            return []
        places = (entries.first[chosen, None] + np.arange(size)).ravel()
        value = self.words.numbers(places, "a reward") if table == "R" else self._probabilities(places)
        if size == 1:
            return [(index, value, places)]
        kept = np.flatnonzero(value)
        cells = index[:, kept // size]
        cells[named:] = np.unravel_index(kept % size, shape[named:])
        return [(index, np.zeros(len(heads)), heads), (cells, value[kept], places[kept])]

    def _share(self, parts: int) -> Floats:
        return self.words.spellings.read([f"1/{parts}"])

    def _shorthand(self, word: str, width: int, index: Ints, heads: Ints) -> list[tuple]:
        if word == "uniform" or (word == "reset" and self.start is None):
            return [(index, self._share(width).repeat(len(heads)), heads)]
        row = np.ones(width)
        if word == "reset" and self.start is not None:
            is_list = np.isin(self.start, (0, 1)).all()
            row = self.start * self._share(int(self.start.sum())) if is_list else self.start
        targets = np.flatnonzero(row)
        entry, step = runs(np.full(len(heads), len(targets)))
        cells = index[:, entry]
        cells[1 if word == "identity" else 2 :] = targets[step]
        return [(index, np.zeros(len(heads)), heads), (cells, row[targets[step]], heads[entry] + 1)]
