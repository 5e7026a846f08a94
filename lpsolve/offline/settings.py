"""Check the numbers that a user passes."""

from typing import Any

from lpsolve.errors import InputError
from lpsolve.validation import as_number


def whole_number(value: Any, what: str, lowest: int) -> int:
    number = as_number(value, what)
    if number < lowest or number != int(number):
        raise InputError(f"{what} is {value!r}. Give a whole number, {lowest} or more.")
    return int(number)
