"""Certified worst-case offline reinforcement learning on tabular problems."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lpsolve.errors import Error, InputError, NoSolutionError, NotCertifiedError, TooLargeError

if TYPE_CHECKING:
    from lpsolve import examples, testing, theory
    from lpsolve.constrained import program
    from lpsolve.formats import load, load_log, save
    from lpsolve.library import evaluate, solve
    from lpsolve.log import Log
    from lpsolve.mdp import MDP
    from lpsolve.offline import learn, sample
    from lpsolve.report import write_report
    from lpsolve.solution import Solution
    from lpsolve.verification import certify

__version__ = "0.1.0"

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


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
