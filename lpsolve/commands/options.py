"""Options that several commands share, and what they do with their result."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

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
class Reading:
    """The keywords of `lpsolve.load`."""

    discount: Discount = None
    floor: Floor = None
    minimize: Minimize = False
    dead_ends: DeadEnds = None
    start: Start = None
    data: Data = None
    columns: Columns = None
    min_count: MinCount = None
    layout: Layout = None
    outcome: Outcome = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None and value is not False}


@dataclass(frozen=True)
class Delivery:
    """Where a result goes."""

    as_json: Json = False
    output: Output = None
    report: Report = None

    def check(self, *inputs: str | Path | None) -> None:
        """Refuse a bad destination before the work is done."""
        if self.output or self.report:
            from lpsolve.formats.output import RESULT_SUFFIXES, check_destination

            for path, suffixes in ((self.output, RESULT_SUFFIXES), (self.report, (".html", ".htm"))):
                if path is not None:
                    check_destination(path, suffixes, [source for source in inputs if source is not None])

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


def with_groups_spelt_out(command: Callable[..., None]) -> Callable[..., None]:
    """Typer knows no groups of options, so show it the fields of each parameter that is a dataclass."""
    own = signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation for name, parameter in own.items() if is_dataclass(parameter.annotation)
    }

    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in signature(group).parameters})
        command(**values)

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [parameter for group in groups.values() for parameter in signature(group).parameters.values()]
    vars(run)["__signature__"] = Signature([parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters])
    run.__doc__ = command.__doc__
    return run
