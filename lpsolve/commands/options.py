"""Options that several commands share, and what they do with their result."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from lpsolve.commands.console import clear_progress

if TYPE_CHECKING:
    from lpsolve.result import Result

Source = Annotated[str, Argument(metavar="FILE", help="A model, a log, or gymnasium:ID.", show_default=False)]
Discount = Annotated[float | None, Option(metavar="G", help="The discount, from 0 to 1. Overrides the file's.")]
Floor = Annotated[
    float | None, Option(metavar="F", help="What leaving the data is worth. Default: the worst reward, for ever.")
]
Minimize = Annotated[bool, Option("--minimize", help="The rewards are costs.")]
DeadEnds = Annotated[
    Literal["terminal", "unknown"] | None, Option(help="What a state is that is reached but never acted in.")
]
Start = Annotated[str | None, Option(metavar="LABEL", help="Start in this state.")]
Data = Annotated[
    Path | None, Option(metavar="FILE", help="A table of state, action and optional weight: the pairs with data.")
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="ROLE=NAME", help="Which column plays which role, as in state=age+region,reward=profit."),
]
MinCount = Annotated[int | None, Option(metavar="N", min=1, help="A pair seen fewer times in a log has no data.")]
Layout = Annotated[str | None, Option(metavar="AXES", help="The axis order of an array file: ast, sat or sta.")]
Outcome = Annotated[str | None, Option(metavar="ID", help="Which model to take from a table with idoutcome.")]
Confidence = Annotated[float, Option(metavar="C", help="The chance that the bound holds.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of the summary.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write the result as .csv, .json, .parquet or .npz.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained page.")]


@dataclass(frozen=True)
class Delivery:
    """Where a result goes. Make it before the work, so that a bad destination is refused at once."""

    as_json: bool
    output: Path | None
    report: Path | None
    inputs: Sequence[str | Path | None]

    def __post_init__(self) -> None:
        if self.output or self.report:
            from lpsolve.formats.output import RESULT_SUFFIXES, check_destination

            inputs = [path for path in self.inputs if path is not None]
            for path, suffixes in ((self.output, RESULT_SUFFIXES), (self.report, (".html", ".htm"))):
                if path is not None:
                    check_destination(path, suffixes, inputs)

    def send(self, result: "Result") -> None:
        from lpsolve import report

        if self.output:
            from lpsolve.formats.output import write_result

            write_result(result, self.output)
        if self.report:
            report.write_report(result, self.report)
        clear_progress()
        if self.as_json:
            sys.stdout.write(json.dumps(result.to_dict(), allow_nan=False) + "\n")
        else:
            report.print_summary(result)
