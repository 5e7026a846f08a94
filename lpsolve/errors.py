"""What can go wrong, and the two channels for what merely deserves a word."""

import importlib
import logging
from types import ModuleType

TOO_LONG = "the horizon is too long to prove any answer in double precision. Lower the discount, or try --exact."

notice = logging.getLogger("lpsolve").warning
progress = logging.getLogger("lpsolve.progress").info


class Error(Exception):
    """The base of every error that a user can cause."""

    exit_status = 2


class InputError(Error, ValueError):
    """Bad input. `row` counts from 0 in the arrays given, so that a reader can name the line."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


class TooLargeError(InputError):
    """Input past a stated limit."""


class NoSolutionError(Error):
    """A value is infinite or undefined, or the constraints cannot be met."""

    exit_status = 3


class NotCertifiedError(Error):
    """The answer could not be proven accurate enough, or value iteration disagrees with it."""

    exit_status = 4


def require(module: str, package: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(f"this needs {package}, which is not installed. Run: pip install {package}") from error
