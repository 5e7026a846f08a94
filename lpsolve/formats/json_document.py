"""JSON as typed columns, with the line of whatever is wrong in them."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.model_text import read_bytes, suggestion
from lpsolve.formats.spellings import Spellings, as_float, exact_number
from lpsolve.types import Floats

REQUIRED = object()
_STRUCTURE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{},]')


class Document:
    """A parsed file. Decimals stay `bytes` until they are asked for, so that no digit is lost."""

    def __init__(self, path: Path) -> None:
        content = read_bytes(path)
        self.spellings = Spellings()
        try:
            self.text = content.decode(json.detect_encoding(content))
            del content
            self.root = json.loads(
                self.text, parse_float=str.encode, parse_constant=str.encode, object_pairs_hook=_without_repeats
            )
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
        except json.JSONDecodeError as error:
            raise InputError(_syntax_message(error)) from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply to be a model, which has three levels.") from None
        except InputError:
            raise
        except ValueError:
            raise InputError("an integer has thousands of digits. Give a number below 1e150.") from None

    @contextmanager
    def inside(self, key: str) -> Iterator[None]:
        """Add the place to an error about a top-level key, or about the entry of it that the error carries."""
        try:
            yield
        except InputError as error:
            entry = "" if error.row is None else f", entry {error.row + 1}"
            raise type(error)(f"line {self._line(key, error.row)} ({shown(key)}{entry}): {error}") from None

    def _line(self, key: str, entry: int | None) -> int:
        depth, commas, key_is_next, found = 0, 0, True, None
        for token in _STRUCTURE.finditer(self.text):
            mark = token[0]
            if found is None and depth == 1 and key_is_next and mark[0] == '"' and json.loads(mark) == key:
                found = token
            depth += (mark in "[{") - (mark in "]}")
            key_is_next = mark in "{,"
            commas += found is not None and depth == 2 and mark == ","
            if found and (entry is None or (depth == 2 and commas == entry and mark in "[{,")):
                rest = self.text[token.end() : token.end() + 1000]
                gap = 0 if entry is None else len(rest) - len(rest.lstrip())
                return self.text.count("\n", 0, token.end() + gap) + 1
        return self.text.count("\n", 0, found.start() if found else 0) + 1

    def numbers(self, values: list[Any], what: str) -> Floats:
        """Numbers, which may be fractions in quotes."""
        if set(map(type, values)) <= {bytes, int, str}:
            place: dict[Any, int] = defaultdict(count().__next__)
            places = np.fromiter(map(place.__getitem__, values), int, len(values))
            with suppress(ValueError, ArithmeticError):
                numbers = self.spellings.read(list(map(_spelling, place)))
                if np.isfinite(numbers).all():
                    return numbers[places]
        row = next(row for row, value in enumerate(values) if not is_number(value))
        raise InputError(f'{what} is {shown(values[row])}. Give a finite number, such as 0.25 or "1/3".', row)

    def number(self, key: str) -> float | None:
        if self.root.get(key) is None:
            return None
        with self.inside(key):
            try:
                return float(self.numbers([self.root[key]], f"the {key}")[0])
            except InputError as error:
                raise InputError(str(error)) from None


def _spelling(value: bytes | int | str) -> str:
    if isinstance(value, str):
        return str(exact_number("/".join(part.strip() for part in value.split("/"))))
    return value.decode() if isinstance(value, bytes) else str(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        values = " and ".join([shown(value) for name, value in pairs if name == key][:2])
        raise InputError(f"the key {shown(key)} is given twice in one object, as {values}. Keep one.")
    return found


def _syntax_message(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos :].lstrip()[:1]
    if not before and after not in "/#":
        remedy = "Remove whatever stands before the opening { and after the closing }"
    elif not error.doc.rstrip().endswith(("}", "]")) or not after:
        remedy = "The file seems to be cut off: save or copy it again"
    elif after in "/#":
        remedy = "Remove the comment: JSON has none"
    elif "," in (before, after) and (after in "]}" or "trailing" in error.msg):
        remedy = "Remove the comma after the last entry"
    elif after in "'\u2018\u201c":
        remedy = "Use plain double quotes"
    else:
        remedy = "Correct it there"
    return f"line {error.lineno}, column {error.colno}: this is not valid JSON ({error.msg}). {remedy}."


def shown(value: Any) -> str:
    """A value as the file spells it, cut short."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = value.decode() if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."


def is_number(value: Any) -> bool:
    try:
        return type(value) in (bytes, int, str) and math.isfinite(as_float(_spelling(value)))
    except (ValueError, ArithmeticError):
        return False


def as_list(value: Any, example: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"this is {shown(value)}. Give a list, such as {example}.")
    return value


def records(value: Any, example: str) -> list[dict[str, Any]]:
    rows = as_list(value, f"[{example}]")
    if not set(map(type, rows)) <= {dict}:
        row = next(row for row, entry in enumerate(rows) if type(entry) is not dict)
        raise InputError(f"this is {shown(rows[row])}. Give an object, such as {example}.", row)
    return rows


def column(rows: list[dict[str, Any]], key: str, default: Any = REQUIRED) -> list[Any]:
    try:
        return list(map(itemgetter(key), rows))
    except KeyError:
        if default is not REQUIRED:
            return [entry.get(key, default) for entry in rows]
    row = next(row for row, entry in enumerate(rows) if key not in entry)
    misspelt = next((name for name in rows[row] if name not in ("state", "next_state") and suggestion(name, [key])), "")
    remedy = f"Rename {shown(misspelt)} to it" if misspelt else "Add it"
    raise InputError(f"the key {shown(key)} is missing. {remedy}.", row)


def labels(values: list[Any], what: str, nullable: bool = False) -> list[Any]:
    """Strings and integers. Data frames write the integer 3 as 3.0 when its column has a gap."""
    allowed = {str, int, type(None)} if nullable else {str, int}
    if set(map(type, values)) <= allowed:
        return values
    values = [int(float(value)) if _is_whole(value) else value for value in values]
    for row, value in enumerate(values):
        if type(value) not in allowed:
            raise InputError(f"{what} is {shown(value)}. A label is a string in quotes or an integer.", row)
    return values


def _is_whole(value: Any) -> bool:
    return type(value) is bytes and abs(float(value)) < 2**53 and float(value).is_integer()
