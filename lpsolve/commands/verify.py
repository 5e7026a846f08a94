from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options
from lpsolve.errors import NotCertifiedError


def command(
    source: Annotated[str, Argument(metavar="MODEL", help="A model, or a folder of models.", show_default=False)],
    answer: Annotated[
        Path | None,
        Argument(metavar="ANSWER", help="Its values, policy or both. For a folder: MODEL/answers by default."),
    ] = None,
    tol: Annotated[
        float | None, Option(metavar="T", help="The error allowed. Default: a millionth of the largest value.")
    ] = None,
    *,
    reading: options.Reading,
    delivery: options.Delivery,
) -> None:
    """Bound the error of anybody's answer, or check a folder of models against their stored answers."""
    from lpsolve.verification.files import inputs_of, verify

    delivery.check(*inputs_of(source, answer), reading.data)
    result = verify(source, answer, tol=tol, **reading.given)
    delivery.send(result)
    if misses := result.misses():
        more = f" (and {len(misses) - 1:,} more)" if len(misses) > 1 else ""
        raise NotCertifiedError(f"{misses[0]}{more}.")
