"""What a result has to say, as plain data. The terminal, the HTML page and the notebook all show one of these.

All text is plain text: each renderer escapes it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

ROWS = 50


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]  # at most ROWS
    total_rows: int | None = None  # how many there are in full, if `rows` is only the head
    terminal_rows: int = 8

    def head(self, brief: bool) -> tuple[str, Sequence[Sequence[Any]]]:
        """The rows to show, under a title that says whether there are more."""
        shown, total = self.rows[: self.terminal_rows if brief else None], self.total_rows or len(self.rows)
        return self.title + (f" (first {len(shown)} of {total:,})" if total > len(shown) else ""), shown


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Any], object]  # onto a Matplotlib axis; runs only when a picture is wanted


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[tuple[str, str]]  # name and statement; the answer and its guarantee come first
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()
