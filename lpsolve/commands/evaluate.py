from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lpsolve.commands import options


def command(
    source: options.Source,
    policy: Annotated[
        Path, Option(metavar="FILE", help="Columns state, action and optionally probability.", show_default=False)
    ],
    otherwise: Annotated[
        Path | None, Option(metavar="FILE", help="For a model: the policy to follow where the first has no action.")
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
    confidence: Annotated[
        float | None, Option(metavar="C", help="For a log: the chance that the bound holds. Default: 0.95.")
    ] = None,
    fitted: Annotated[
        bool | None, Option(help="For a log: whether the policy was chosen with its help. Default: if it looks so.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="For a log: how it is split. Default: 0.")] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    report: options.Report = None,
) -> None:
    """Find what any policy is worth in a model, or bound that from a log."""
    from lpsolve import evaluate

    delivery = options.Delivery(as_json, output, report, [source, data, policy, otherwise])
    settings: dict[str, Any] = {
        "otherwise": otherwise, "discount": discount, "floor": floor, "minimize": minimize or None,
        "dead_ends": dead_ends, "start": start, "data": data, "columns": columns, "min_count": min_count,
        "layout": layout, "outcome": outcome, "confidence": confidence, "fitted": fitted, "seed": seed,
    }  # fmt: skip
    delivery.send(evaluate(source, policy, **{name: value for name, value in settings.items() if value is not None}))
