from pathlib import Path
from typing import Annotated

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
    confidence: Annotated[
        float | None, Option(metavar="C", help="For a log: the chance that the bound holds. Default: 0.95.")
    ] = None,
    fitted: Annotated[
        bool | None, Option(help="For a log: whether the policy was chosen with its help. Default: if it looks so.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="For a log: how it is split. Default: 0.")] = None,
    *,
    reading: options.Reading,
    delivery: options.Delivery,
) -> None:
    """Find what any policy is worth in a model, or bound that from a log."""
    from lpsolve import evaluate

    delivery.check(source, reading.data, policy, otherwise)
    settings = {"otherwise": otherwise, "confidence": confidence, "fitted": fitted, "seed": seed, **reading.given}
    delivery.send(evaluate(source, policy, **{name: value for name, value in settings.items() if value is not None}))
