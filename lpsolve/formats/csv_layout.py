"""Where a CSV file's header and rows are.

The header is found by its column names. DuckDB's own guess may take the first rows of a ragged file for a
title, or a label's # or ' for a comment or a quote, and so lose rows without a word.
"""

import csv
import gzip
import itertools
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lpsolve.errors import InputError, TooLargeError
from lpsolve.formats.cells import restore
from lpsolve.formats.roles import plain

SEPARATORS = ",;\t| "
MAX_TITLE_LINES = 50
MAX_LINE_LENGTH = 2_000_000
MAX_COLUMNS = 10_000
MAX_TIDIED_BYTES = 2_000_000
_UNTIDY = re.compile(r"\r|\n[ \t]+(\n|\Z)")
_QUOTED_OR_LINE_END = re.compile(r'("[^"]*")|(?:\r\n?|\n)(?:[ \t]+(?=[\r\n]|\Z))?')


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int  # from 1
    names: tuple[str, ...]


def text_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            while line := file.readline(MAX_LINE_LENGTH):
                if len(line) == MAX_LINE_LENGTH:
                    raise TooLargeError(f"a line is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
                yield line
    except (EOFError, zlib.error) as error:
        raise InputError(f"the compressed file is damaged ({error}). Copy it again.") from error


def find_layout(path: Path, words: set[str]) -> Layout:
    """The earliest line, and the separator, that show the most of the expected column names."""
    best, layout = (0, False, 0), None
    for number, line in enumerate(itertools.islice(text_lines(path), MAX_TITLE_LINES), 1):
        for separator in SEPARATORS if line.strip() else "":
            cells = _split(line, separator)
            known = len(words.intersection(map(plain, cells[:MAX_COLUMNS])))
            score = (known if known > 1 else 0, separator != " " and len(cells) > 1, -number)
            if layout is None or score > best:
                best, layout = score, Layout(separator, number, tuple(restore(cell) or "" for cell in cells))
    if layout is None:
        raise InputError("the file is empty. Give it a header and at least one row.")
    if len(layout.names) > MAX_COLUMNS:
        raise TooLargeError(f"{len(layout.names):,} columns is more than the limit of {MAX_COLUMNS:,}.")
    return layout


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
    except csv.Error:
        return [line]


def tidied(path: Path, layout: Layout, folder: str) -> Path:
    """The file, or where DuckDB would stumble, a copy with the same line numbers.

    It refuses mixed line ends and lines of spaces, and skips too far past a title that has a quote.
    """
    lines = text_lines(path)
    title = list(itertools.islice(lines, layout.header_line - 1))
    body: Iterable[str] = lines
    if path.suffix.lower() != ".gz" and path.stat().st_size <= MAX_TIDIED_BYTES:
        text = "".join(lines)
        if not (title or _UNTIDY.search(text)):
            return path
        body = [_QUOTED_OR_LINE_END.sub(lambda match: match[1] or "\n", text)]
        title = ["title\n"] * len(title)
    elif not any('"' in line for line in title):
        return path
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=folder, delete=False) as copy:
        copy.writelines(itertools.chain((line.replace('"', "'") for line in title), body))
    return Path(copy.name)


def row_lines(path: Path, layout: Layout) -> Iterator[int]:
    """The line on which each row ends, counting only the rows that are not blank."""
    reader = csv.reader(itertools.islice(text_lines(path), layout.header_line, None), delimiter=layout.separator)
    return (
        layout.header_line + reader.line_num
        for cells in reader
        if any(cells) and not (len(cells) == 1 and cells[0].isspace())
    )
