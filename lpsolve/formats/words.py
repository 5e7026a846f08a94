"""A text as an array of words, so that a grammar can be checked without a loop over its entries."""

import re
from collections import defaultdict
from itertools import count

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.spellings import SAFE_DIGITS, Spellings
from lpsolve.types import Floats, Ints, Mask

CHUNK = 1 << 20
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_COMMENT = re.compile(r"#.*")


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


class Words:
    """Word i is `vocabulary[codes[i]]`. Each distinct word is converted once."""

    def __init__(self, text: str) -> None:
        self._text = text
        index: dict[str, int] = defaultdict(count().__next__)
        parts, first = [np.empty(0, np.int32)], 0
        while first < len(text):
            last = text.find("\n", first + CHUNK) + 1 or len(text)
            parts.append(np.fromiter(map(index.__getitem__, text[first:last].split()), np.int32))
            first = last
        self._index = index
        self.codes = np.concatenate(parts)
        self.vocabulary = list(index)
        self.spellings = Spellings()
        self._values = np.full(len(index), np.nan)
        numeric = np.flatnonzero(np.fromiter(map(bool, map(_NUMBER.fullmatch, index)), bool))
        # Short words first, so that an index keeps its float whatever else rounds to it.
        numeric = numeric[np.argsort(np.fromiter(map(len, index), int)[numeric] > SAFE_DIGITS, kind="stable")]
        self._values[numeric] = self.spellings.read(list(map(self.vocabulary.__getitem__, numeric.tolist())))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, place: int) -> str:
        return self.vocabulary[self.codes[place]]

    def between(self, first: int, last: int) -> list[str]:
        return [self.vocabulary[code] for code in self.codes[first:last].tolist()]

    def are(self, word: str, places: Ints | slice = slice(None)) -> Mask:
        return self.codes[places] == self._index.get(word, -1)

    def numeric(self, places: Ints | slice = slice(None)) -> Mask:
        return ~np.isnan(self._values)[self.codes[places]]

    def numbers(self, places: Ints, what: str) -> Floats:
        numbers = self._values[self.codes[places]]
        self.require(np.isfinite(numbers), places, f"is not {what}. Give a finite number, such as 0.25")
        return numbers

    def indices(self, places: Ints, size: int, what: str, names: dict[str, int] | None = None) -> Ints:
        """Positions from 0 to `size` - 1, given as numbers or by name."""
        values = self._values
        meaning = np.where((values >= 0) & (values < size) & (values == np.floor(values)), values, -2).astype(np.int32)
        for name, position in (names or {}).items():
            if name in self._index:
                meaning[self._index[name]] = position
        found = meaning[self.codes[places]]
        by_name = "a declared name or " if names and names.keys() != {"*"} else ""
        self.require(found > -2, places, f"is not {what}. Give {by_name}a number from 0 to {size - 1}")
        return found

    def size(self, place: int, what: str) -> int:
        word = self[place]
        if not (word.isascii() and word.isdigit() and len(word) < 100 and int(word) > 0):
            raise self.fault(place, f"{word[:60]!r} is not a number of {what}. Give a whole number from 1")
        return int(word)

    def require(self, valid: Mask, places: Ints, complaint: str) -> None:
        if not valid.all():
            place = int(places[np.argmin(valid)])
            raise self.fault(place, f"{self[place][:60]!r} {complaint}")

    def fault(self, place: int, message: str) -> InputError:
        ends = np.cumsum([len(line.split()) for line in self._text.split("\n")])
        return InputError(f"line {np.searchsorted(ends, place, side='right') + 1}: {message.rstrip('.')}.")
