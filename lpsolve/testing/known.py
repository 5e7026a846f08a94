"""The problems whose answers were derived without the solver."""

import json
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from lpsolve import formats
from lpsolve.errors import require
from lpsolve.labels import positions
from lpsolve.mdp import MDP
from lpsolve.types import Floats, Label
from lpsolve.verification.files import answered_models


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A model and its worst-case optimum, in the order of `mdp.states`."""

    name: str
    path: Path
    mdp: MDP
    exact_values: list[Fraction]
    policy: list[Label | None]  # one optimal policy; others may tie with it

    def __repr__(self) -> str:
        return f"<Problem {self.name}>"

    @property
    def values(self) -> Floats:
        return np.array(self.exact_values, dtype=float)


def known_problems() -> list[Problem]:
    """The models of problems/, by name."""
    package = Path(__file__).parents[1]
    # A wheel carries the folder inside the package. In a checkout it lies beside it.
    folder = package / "problems" if (package / "problems").is_dir() else package.parent / "problems"
    return [_problem(model, answer) for model, answer in answered_models(folder)]


def problem_params() -> list[Any]:
    """For `@pytest.mark.parametrize("problem", problem_params())`: each `Problem`, with its name as the id."""
    pytest = require("pytest", "pytest")
    return [pytest.param(problem, id=problem.name) for problem in known_problems()]


def _problem(model: Path, answer: Path) -> Problem:
    mdp, stored = formats.load(model), json.loads(answer.read_bytes())
    order = positions(stored["states"], mdp.states).tolist()
    values, policy = [Fraction(stored["values"][row]) for row in order], [stored["policy"][row] for row in order]
    return Problem(model.stem, model, mdp, values, policy)
