from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options


def command(
    claim: Annotated[
        str | None,
        Argument(
            metavar="[CLAIM]",
            help="worst-case, metric, classical-lp, saddle-points, stability, bound, rate or baselines. Default: all.",
        ),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Use far fewer models and samples.")] = False,
    seed: options.Seed = 0,
    *,
    delivery: options.Delivery,
) -> None:
    """Test the paper's claims by experiment. Exits with status 4 if one fails."""
    from lpsolve.theory import reproduce

    delivery.check()
    result = reproduce(claim, seed=seed, quick=quick)
    delivery.send(result)
    result.require()
