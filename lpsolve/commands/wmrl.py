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
    *,
    reading: options.Reading,
    delivery: options.Delivery,
) -> None:
    """Run the paper's algorithm, and compare its policy with the exact optimum."""
    from lpsolve.formats import load
    from lpsolve.theory import wmrl
    from lpsolve.theory.feature_files import read_features

    delivery.check(source, reading.data, features)
    mdp = load(source, **reading.given)
    classes = None if features is None else read_features(features, mdp)
    delivery.send(wmrl(mdp, classes, test_bound=test_bound, regularizer=regularizer))
