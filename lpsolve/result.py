"""What every result can do: become JSON, a table, a page or a picture."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from lpsolve.errors import require


class Result(ABC):
    view: ClassVar[str]  # the module in `lpsolve.report.views` that describes it to a person

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain Python values, with no NaN or infinity."""

    @abstractmethod
    def columns(self) -> dict[str, np.ndarray]:
        """The table that `--output` writes. A column of labels may hold None."""

    def to_frame(self) -> Any:
        """That table as a pandas DataFrame."""
        return require("pandas", "pandas").DataFrame(self.columns())

    def plot(self, ax: Any = None, chart: int = 0) -> Any:
        """Draw one of the report's charts on a Matplotlib axis, and return the axis."""
        return import_module("lpsolve.report").plot(self, ax, chart)

    def _repr_html_(self) -> str:
        return import_module("lpsolve.report").notebook_view(self)
