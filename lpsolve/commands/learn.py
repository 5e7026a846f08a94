from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options


def command(
    log: Annotated[str, Argument(metavar="LOG", help="A table of steps, or a pattern of shards.", show_default=False)],
    discount: Annotated[float, Option(metavar="G", help="The discount, from 0 to 1.", show_default=False)],
    confidence: options.Confidence = 0.95,
    min_count: Annotated[
        int | None, Option(metavar="N", min=1, help="Never recommend an action seen fewer times. Default: automatic.")
    ] = None,
    floor: options.Floor = None,
    minimize: options.Minimize = False,
    dead_ends: options.DeadEnds = None,
    start: options.Start = None,
    columns: options.Columns = None,
    seed: options.Seed = 0,
    *,
    delivery: options.Delivery,
) -> None:
    """Learn a policy from a log, with a bound on its true return."""
    from lpsolve.offline import learn

    delivery.check(log)
    guarantee = learn(
        log, discount, confidence=confidence, min_count=min_count, floor=floor, minimize=minimize,
        dead_ends=dead_ends, start=start, columns=columns, seed=seed,
    )  # fmt: skip
    delivery.send(guarantee)
