from pathlib import Path
from typing import Annotated

from typer import Option

from lpsolve.commands import options


def command(
    source: options.Source,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="The policy to examine. Default: the worst-case optimal one.")
    ] = None,
    discount: options.Discount = None,
    floor: options.Floor = None,
    ceiling: Annotated[
        float | None,
        Option(metavar="C", help="What leaving the data is worth at best. Default: the best reward, for ever."),
    ] = None,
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
    """Say whether a policy can stay on the data, and how much more data could gain."""
    from lpsolve.formats import load, read_policy
    from lpsolve.theory import coverage

    delivery = options.Delivery(as_json, output, report, [source, data, policy])
    mdp = load(
        source, discount=discount, floor=floor, minimize=minimize or None, dead_ends=dead_ends, start=start,
        data=data, columns=columns, min_count=min_count, layout=layout, outcome=outcome,
    )  # fmt: skip
    given = None if policy is None else read_policy(policy, mdp.states, mdp.actions)
    delivery.send(coverage(mdp, given, ceiling=ceiling))
