"""Between FLINT's numbers, which do the work, and Python's, which users get."""

import numbers
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq, fmpz

LONG_BITS = 3 * sys.int_info.default_max_str_digits


@dataclass(frozen=True)
class Vector:
    """Rationals over one positive denominator, so that sums and comparisons need no gcd."""

    numerators: Sequence[fmpz]
    denominator: fmpz

    @classmethod
    def of(cls, entries: Sequence[fmpq]) -> "Vector":
        denominator = reduce(fmpz.lcm, (entry.q for entry in entries), fmpz(1))
        return cls([entry.p * (denominator // entry.q) for entry in entries], denominator)

    def entries(self) -> list[fmpq]:
        return [fmpq(numerator, self.denominator) for numerator in self.numerators]

    def dot(self, other: "Vector") -> fmpq:
        return fmpq(sum(map(mul, self.numerators, other.numerators)), self.denominator * other.denominator)


class LongFraction(Fraction):
    """A Fraction that can be printed, though it has more digits than Python will turn into text."""

    def __str__(self) -> str:
        return str(fmpz(self.numerator)) + ("" if self.denominator == 1 else f"/{fmpz(self.denominator)}")

    def __repr__(self) -> str:
        return f"Fraction({fmpz(self.numerator)}, {fmpz(self.denominator)})"


@numbers.Rational.register
@dataclass(frozen=True)
class _LowestTerms:
    """`Fraction` takes a Rational as it is. Given two integers, it would repeat the gcd, in quadratic time."""

    numerator: int
    denominator: int


def fraction(number: fmpq) -> Fraction:
    terms: Any = _LowestTerms(int(number.p), int(number.q))
    return LongFraction(terms) if number.height_bits() > LONG_BITS else Fraction(terms)


def fractions(entries: Iterable[fmpq]) -> np.ndarray:
    return np.array([fraction(entry) for entry in entries], dtype=object)


def nearest_float(number: Fraction | None) -> float | None:
    """None if there is none: at discount 1, a total can pass 1e308."""
    try:
        return None if number is None else float(number)
    except OverflowError:
        return None
