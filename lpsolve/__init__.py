"""Certified worst-case offline reinforcement learning on tabular problems."""

from importlib import import_module
from typing import Any

from lpsolve.errors import Error, InputError, NoSolutionError, NotCertifiedError, TooLargeError

# Loaded on first use, so that `lpsolve --help` imports no numerical library.
_HOMES = {
    "MDP": "mdp",
    "Log": "log",
    "Solution": "solution",
    "solve": "library",
    "evaluate": "library",
    "load": "formats",
    "load_log": "formats",
    "save": "formats",
    "write_report": "report",
    "learn": "offline",
    "sample": "offline",
    "certify": "verification",
    "program": "constrained",
}
_SUBMODULES = ("examples", "testing", "theory")

__all__ = ["Error", "InputError", "NoSolutionError", "NotCertifiedError", "TooLargeError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"lpsolve.{name}")
    if name in _HOMES:
        return getattr(import_module(f"lpsolve.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'lpsolve' has no attribute {name!r}")
