from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lpsolve.commands import options
from lpsolve.errors import InputError, notice


def command(
    name: Annotated[str | None, Argument(metavar="[NAME", help="Leave it out to list the examples.")] = None,
    out: Annotated[Path | None, Argument(metavar="OUT]", help="A .json, .npz, .csv or .parquet file.")] = None,
    size: Annotated[int | None, Option(metavar="N", min=1, help="States, or the side of a grid.")] = None,
    coverage: Annotated[float, Option(metavar="SHARE", help="The share of pairs that have data.")] = 1.0,
    discount: Annotated[float, Option(metavar="G", help="The discount, from 0 to 1.")] = 0.99,
    seed: options.Seed = 0,
) -> None:
    """Write a generated model of any size."""
    from lpsolve import save
    from lpsolve.examples import GENERATORS

    if name is None:
        for known, generator in GENERATORS.items():
            print(f"{known:12}{(generator.__doc__ or '').splitlines()[0].replace('`size`', 'N')}")
        return
    name = name.replace("_", "-")
    if name not in GENERATORS:
        raise InputError(f"there is no example {name!r}. Choose from {', '.join(GENERATORS)}.")
    if out is None:
        raise InputError(f"name a file to write, as in: lpsolve example {name} {name}.json")
    mdp = GENERATORS[name](*([] if size is None else [size]), discount=discount, coverage=coverage, seed=seed)
    save(mdp, out)
    notice(f"wrote {mdp.n_states:,} states and {mdp.transitions.nnz:,} transitions to {out}.")
