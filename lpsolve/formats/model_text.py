"""What the text formats share: a file's characters, its discount, and help with misspellings."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from lpsolve.errors import InputError
from lpsolve.limits import check_size

MAX_TEXT_BYTES = 2_000_000_000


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
