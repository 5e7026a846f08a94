from pathlib import Path
from typing import Annotated

from typer import Option

from lpsolve.commands import options


def command(
    source: options.Source,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="The policy to examine. Default: the worst-case optimal one.")
    ] = None,
    ceiling: Annotated[
        float | None,
        Option(metavar="C", help="What leaving the data is worth at best. Default: the best reward, for ever."),
    ] = None,
    *,
    reading: options.Reading,
    delivery: options.Delivery,
) -> None:
    """Say whether a policy can stay on the data, and how much more data could gain."""
    from lpsolve.formats import load, read_policy
    from lpsolve.theory import coverage

    delivery.check(source, reading.data, policy)
    mdp = load(source, **reading.given)
    given = None if policy is None else read_policy(policy, mdp.states, mdp.actions)
    delivery.send(coverage(mdp, given, ceiling=ceiling))
