from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options
from lpsolve.errors import notice


def command(
    source: options.Source,
    out: Annotated[Path, Argument(metavar="OUT", help="A .csv or .parquet file.", show_default=False)],
    episodes: Annotated[int | None, Option(metavar="N", min=1, help="Draw this many episodes.")] = None,
    steps: Annotated[int | None, Option(metavar="N", min=1, help="Draw this many independent steps instead.")] = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="The logger. Default: the model's data distribution.")
    ] = None,
    horizon: Annotated[
        int | None, Option(metavar="N", min=1, help="Cut episodes off here. Default: when 1% of the weight is left.")
    ] = None,
    discount: options.Discount = None,
    dead_ends: options.DeadEnds = None,
    start: options.Start = None,
    data: options.Data = None,
    columns: options.Columns = None,
    layout: options.Layout = None,
    outcome: options.Outcome = None,
    seed: options.Seed = 0,
) -> None:
    """Draw a log from a model, to rehearse where the truth is known."""
    from lpsolve.formats import load, read_policy, save
    from lpsolve.formats.output import check_destination
    from lpsolve.offline import sample
    from lpsolve.text import counted

    check_destination(out, (".csv", ".parquet"), [path for path in (source, policy, data) if path is not None])
    mdp = load(
        source, discount=discount, dead_ends=dead_ends, start=start, data=data, columns=columns, layout=layout,
        outcome=outcome,
    )  # fmt: skip
    logger = None if policy is None else read_policy(policy, mdp.states, mdp.actions)
    log = sample(mdp, logger, episodes=episodes, steps=steps, horizon=horizon, seed=seed)
    save(log, out)
    notice(f"wrote {counted(len(log.state), 'step')} to {out}.")
