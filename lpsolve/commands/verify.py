from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options
from lpsolve.errors import NotCertifiedError


def command(
    source: Annotated[str, Argument(metavar="MODEL", help="A model, or a folder of models.", show_default=False)],
    answer: Annotated[
        Path | None,
        Argument(metavar="ANSWER", help="Its values, policy or both. For a folder: MODEL/answers by default."),
    ] = None,
    tol: Annotated[
        float | None, Option(metavar="T", help="The error allowed. Default: a millionth of the largest value.")
    ] = None,
    discount: options.Discount = None,
    floor: options.Floor = None,
    minimize: options.Minimize = False,
    dead_ends: options.DeadEnds = None,
    start: options.Start = None,
    data: options.Data = None,
    columns: options.Columns = None,
    min_count: options.MinCount = None,
    layout: options.Layout = None,
    outcome: options.Outcome = None,
    as_json: options.Json = False,
    output: options.Output = None,
    report: options.Report = None,
) -> None:
    """Bound the error of anybody's answer, or check a folder of models against their stored answers."""
    from lpsolve.verification.files import inputs_of, verify

    delivery = options.Delivery(as_json, output, report, [*inputs_of(source, answer), data])
    result = verify(
        source, answer, tol=tol, discount=discount, floor=floor, minimize=minimize or None, dead_ends=dead_ends,
        start=start, data=data, columns=columns, min_count=min_count, layout=layout, outcome=outcome,
    )  # fmt: skip
    delivery.send(result)
    if misses := result.misses():
        more = f" (and {len(misses) - 1:,} more)" if len(misses) > 1 else ""
        raise NotCertifiedError(f"{misses[0]}{more}.")
