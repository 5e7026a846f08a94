"""What the text formats share: a file's characters, its numbers as they were written, and its discount."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from lpsolve.errors import InputError
from lpsolve.limits import check_size

MAX_TEXT_BYTES = 2_000_000_000
SAFE_DIGITS = 15  # a decimal of so many digits is its own float's shortest form


def read_bytes(path: Path) -> bytes:
    check_size(Path(path).stat().st_size, MAX_TEXT_BYTES, "bytes of text")
    content = Path(path).read_bytes()
    if not content or content.isspace():
        raise InputError("the file is empty. Save the model again.")
    return content


def read_text(path: Path) -> str:
    """For formats whose grammar is ASCII, so that a stray byte matters only outside a comment."""
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("this is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def chosen_discount(given: float | None, stored: Any = None) -> Any:
    if given is None and stored is None:
        raise InputError("the model states no discount. Give one with --discount (discount= in the library).")
    return stored if given is None else given


def suggestion(word: object, known: Iterable[object]) -> str:
    """A question that names the nearest known word, or nothing."""
    by_text = {str(option).lower(): option for option, _ in zip(known, range(10_000), strict=False)}
    nearest = get_close_matches(str(word).lower()[:100], by_text, n=1)
    return f" Did you mean {by_text[nearest[0]]!r}?" if nearest else ""


def exact_number(text: str) -> Fraction:
    """A decimal or a ratio. `Fraction` alone would work out 1e999999999 in full."""
    if len(text.lower().partition("e")[2].strip().lstrip("+-0")) > 3:
        raise ValueError("the exponent is too large")
    return Fraction(text)


class WrittenNumbers(Mapping[float, Fraction]):
    """The numbers of a file that differ from their floats' shortest decimals: `MDP.fractions`.

    Only exact arithmetic and the writers ask for them, so they are worked out on first use.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._text = " ".join(words)

    @cached_property
    def _table(self) -> dict[float, Fraction]:
        table = {}
        for word in dict.fromkeys(self._text.split()):
            if "/" in word or (len(word) > SAFE_DIGITS and float(word) != 0 and repr(float(word)) != word):
                exact = exact_number(word)
                if exact != Fraction(repr(float(exact))):
                    table[float(exact)] = exact
        return table

    def __getitem__(self, number: float) -> Fraction:
        return self._table[number]

    def __iter__(self) -> Iterator[float]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)
