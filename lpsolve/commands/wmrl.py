from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from lpsolve.commands import options


def command(
    source: options.Source,
    features: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of state and group, or an .npz with the matrices value, density, policy and test. "
            "Default: tabular.",
        ),
    ] = None,
    test_bound: Annotated[
        float | None, Option(metavar="B", help="Bounds the discriminators. Default: the largest reward over 1-g.")
    ] = None,
    regularizer: Annotated[Literal["paper", "poster"], Option(help="K's weight: (1-g)^2 or 1-g.")] = "paper",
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
    """Run the paper's algorithm, and compare its policy with the exact optimum."""
    from lpsolve.formats import load
    from lpsolve.theory import wmrl
    from lpsolve.theory.feature_files import read_features

    delivery = options.Delivery(as_json, output, report, [source, data, features])
    mdp = load(
        source, discount=discount, floor=floor, minimize=minimize or None, dead_ends=dead_ends, start=start,
        data=data, columns=columns, min_count=min_count, layout=layout, outcome=outcome,
    )  # fmt: skip
    classes = None if features is None else read_features(features, mdp)
    delivery.send(wmrl(mdp, classes, test_bound=test_bound, regularizer=regularizer))
