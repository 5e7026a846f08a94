"""Labels as the cells of a table, and back."""

import re
from collections.abc import Sequence

import numpy as np

from lpsolve.labels import positions
from lpsolve.types import Ints, Label, Labels

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+([./][0-9]+)?")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,38})([.,]0+)?")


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

    3.0 counts as 3, since pandas writes a column of integers that way once it has a gap.
    """
    numbers = []
    for text in texts:
        if not (match := _WHOLE.fullmatch(text)):
            return texts
        numbers.append(int(match[1]))
    return numbers


def match_texts(labels: Labels, texts: Sequence[str | None]) -> Ints:
    """Where each text stands among the labels, or -1. "7" and "7.0" find 7, if they find nothing as they are."""
    places = positions(labels, texts)
    retried = [row for row in np.flatnonzero(places < 0).tolist() if texts[row] is not None]
    if retried:
        places[retried] = positions(labels, [as_labels([str(texts[row])])[0] for row in retried])
    return places
