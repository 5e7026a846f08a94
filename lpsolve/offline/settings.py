"""Check the numbers that a user passes."""

from typing import Any

from lpsolve.coercion import as_number
from lpsolve.errors import InputError


def whole_number(value: Any, what: str, lowest: int) -> int:
    number = as_number(value, what)
    if number < lowest or number != int(number):
        raise InputError(f"{what} is {value!r}. Give a whole number, {lowest} or more.")
    return int(number)
