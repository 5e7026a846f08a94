"""One seeded experiment per claim. Each takes a random generator and an effort, and returns a `Finding`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[ArrayLike, ArrayLike]]
    kind: Literal["lines", "points"] = "lines"  # points on two like axes come with the diagonal
    log: str = ""  # the logarithmic axes: "x", "y" or "xy"


@dataclass(frozen=True)
class Finding:
    claim: str
    measured: str
    holds: bool
    figures: Mapping[str, Any]  # numbers
    plots: Sequence[Plot]
    table: Mapping[str, Sequence[float | str]] = field(default_factory=dict)  # by column
