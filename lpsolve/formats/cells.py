"""Labels as the cells of a table, and back."""

import re
from collections.abc import Sequence
from fractions import Fraction
from unicodedata import normalize

import numpy as np

from lpsolve.errors import notice
from lpsolve.types import Label, Labels

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+([./][0-9]+)?")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,38})([.,]0+)?")
_ROUND = re.compile(r"-?[1-9]([.][0-9]{1,4})?e[+][0-9]{2}")


def _is_fragile(text: str) -> bool:
    """Whether a spreadsheet would run the text as a formula, or a reader would trim it."""
    text = text.lstrip("'")
    return not text or text != text.strip() or (text[0] in "=+-@" and not _PLAIN_NUMBER.fullmatch(text))


def protect(text: str) -> str:
    """A CSV cell for the text. The apostrophe is the spreadsheets' own mark for "this is text"."""
    return f"'{text}" if _is_fragile(text) else text


def restore(cell: str) -> str | None:
    """The text in a CSV cell, or None if it is blank."""
    return cell[1:] if cell.startswith("'") and _is_fragile(cell) else cell.strip() or None


def as_labels(texts: Sequence[str]) -> Sequence[Label]:
    """Integers if every text is one, written plainly; otherwise all stay text, so 7 and 007 differ.

    3.0 counts as 3, since pandas writes a column of integers that way once it has a gap, and
    1e+05 counts as 100000, as R writes it.
    """
    numbers = []
    for text in texts:
        if match := _WHOLE.fullmatch(text):
            numbers.append(int(match[1]))
        elif _ROUND.fullmatch(text) and Fraction(text).denominator == 1:
            numbers.append(int(Fraction(text)))
        else:
            return texts
    return numbers


def one_spelling(texts: Sequence[str]) -> Sequence[str]:
    """Texts that differ only in how an accent is stored become one. Others that look alike get a notice."""
    composed = [normalize("NFC", text) for text in texts]
    given = set(texts)
    spellings = {usual: usual if usual in given else text for usual, text in zip(composed, texts, strict=True)}
    looks: dict[str, str] = {}
    for text in spellings:
        look = normalize("NFKC", text).casefold().strip().removesuffix(".0").removesuffix(".")
        if (other := looks.setdefault(look, text)) != text:
            notice(f"{other!r} and {text!r} look alike, but are taken as two labels. Correct one if it is a slip.")
            break
    return [spellings[text] for text in composed]


def resolve(labels: Labels, texts: Sequence[str | None]) -> np.ndarray:
    """The label that each text spells: "7" and "7.0" are 7, unless they are labels as they stand.

    A text that is no label is kept, and so is None.
    """
    spelt = dict(zip(map(str, labels), labels, strict=True))
    spelt = {normalize("NFC", text): label for text, label in spelt.items() if not text.isascii()} | spelt

    def label_of(text: str) -> Label:
        number = as_labels([text])[0]
        return spelt.get(normalize("NFC", str(number)), number)

    return np.array([text and (spelt[text] if text in spelt else label_of(text)) for text in texts], dtype=object)
