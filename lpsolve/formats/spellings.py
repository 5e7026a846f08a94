"""Read numbers as floats, and remember how they were written, for exact arithmetic."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import compress
from operator import ne

import numpy as np

from lpsolve.errors import InputError
from lpsolve.types import Floats

SAFE_DIGITS = 15  # a decimal of so many digits is its own float's shortest form


def exact_number(text: str) -> Fraction:
    """A decimal or a ratio. `Fraction` alone would work out 1e999999999 in full."""
    if len(text.lower().partition("e")[2].strip().lstrip("+-0")) > 3 or len(text) > 4000:
        raise ValueError("too many digits")
    return Fraction(text)


def as_float(word: str) -> float:
    return float(Fraction(word)) if "/" in word else float(word)


def _as_fraction(word: str) -> Fraction:
    try:
        return exact_number(word)
    except ValueError:
        return Fraction(as_float(word))


class Spellings:
    """The numbers of one file. Two that differ get different floats, since `MDP.fractions` is keyed by float."""

    def __init__(self) -> None:
        self._owners = {0.0: "0", 1.0: "1", -1.0: "-1"}
        self._crowded: set[float] = set()

    def read(self, words: list[str]) -> Floats:
        """Decimals or ratios of integers, each given once."""
        try:
            numbers = list(map(float, words))
        except ValueError:
            numbers = list(map(as_float, words))
        for row in compress(range(len(words)), list(map(ne, map(self._owners.setdefault, numbers, words), words))):
            if math.isfinite(numbers[row]):
                numbers[row] = self._own_float(numbers[row], words[row])
        return np.array(numbers, float)

    def _own_float(self, number: float, word: str) -> float:
        """Move a newcomer one ulp aside, which is within the rounding that every certificate allows for."""
        exact, taken = _as_fraction(word), _as_fraction(self._owners[number])
        if exact == taken:
            return number
        beside = math.nextafter(number, math.inf if exact > taken else -math.inf)
        if math.isfinite(beside) and _as_fraction(self._owners.setdefault(beside, word)) == exact:
            return beside
        self._crowded.add(number)
        return number

    def exact(self, number: float) -> Fraction:
        return _as_fraction(self._owners.get(number, repr(number)))

    def fractions(self) -> Mapping[float, Fraction]:
        return _Fractions(np.fromiter(self._owners, float), " ".join(self._owners.values()), self._crowded)


class _Fractions(Mapping[float, Fraction]):
    """The numbers that are not their floats' shortest decimals. Few callers ask, so they are found on first use."""

    def __init__(self, numbers: Floats, words: str, crowded: set[float]) -> None:
        self._numbers, self._words, self._crowded = numbers, words, crowded

    @cached_property
    def _table(self) -> dict[float, Fraction]:
        table = {}
        for number, word in zip(self._numbers.tolist(), self._words.split(), strict=True):
            plain = len(word) <= SAFE_DIGITS and "/" not in word and abs(number) > 1e-300 and float(word) == number
            if plain or not math.isfinite(number) or word == repr(number) or number in self._crowded:
                continue
            if (exact := _as_fraction(word)) != Fraction(repr(number)):
                table[number] = exact
        return table

    def __getitem__(self, number: float) -> Fraction:
        if number in self._crowded:
            raise InputError(f"several numbers of the file round to {number!r}. Scale or shift them apart.")
        return self._table[number]

    def __iter__(self) -> Iterator[float]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)
