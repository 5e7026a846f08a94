from typing import Annotated, Literal

from typer import Option

from lpsolve.commands import options
from lpsolve.errors import InputError


def command(
    source: options.Source,
    method: Annotated[
        Literal["auto", "lp", "qp", "pi", "vi"], Option(help="auto: lp where that is quick, else pi.")
    ] = "auto",
    tol: Annotated[float | None, Option(metavar="T", help="The error allowed in a value. Default: rounding.")] = None,
    check: Annotated[bool, Option("--check", help="Compare with value iteration, however long that takes.")] = False,
    exact: Annotated[bool, Option("--exact", help="Solve in rational arithmetic.")] = False,
    limit: Annotated[
        list[str] | None,
        Option(metavar="COST=BOUND", help="Bound a named cost, `leave` (the chance of leaving the data) or `f`."),
    ] = None,
    *,
    reading: options.Reading,
    delivery: options.Delivery,
) -> None:
    """Find the best worst-case policy of a model or a log, with a certificate."""
    from lpsolve import load, solve
    from lpsolve.api import CHEAP_SECONDS

    limits = _limits(limit or [])
    delivery.check(source, reading.data)
    mdp = load(source, **reading.given)
    delivery.send(solve(mdp, method, tol, check=check or CHEAP_SECONDS, exact=exact, limits=limits))


def _limits(texts: list[str]) -> dict[str, float]:
    limits: dict[str, float] = {}
    for text in texts:
        name, _, bound = (part.strip() for part in text.rpartition("="))
        try:
            number = float(bound)
        except ValueError:
            name = ""
        if not name or name in limits:
            raise InputError(f"cannot use --limit {text}. Give each cost once, with a number, as in --limit fuel=20.")
        limits[name] = number
    return limits
