"""The ways to solve a model. Each returns a candidate; none is trusted."""

from dataclasses import dataclass

from lpsolve.types import Floats, Ints


@dataclass(frozen=True)
class Candidate:
    values: Floats
    policy: Ints
