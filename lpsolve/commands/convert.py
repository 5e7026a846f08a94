from pathlib import Path
from typing import Annotated

from typer import Argument

from lpsolve.commands import options
from lpsolve.errors import notice


def command(
    source: Annotated[str, Argument(metavar="IN", help="A model, a log, or gymnasium:ID.", show_default=False)],
    out: Annotated[Path, Argument(metavar="OUT", help="A .json, .npz, .csv or .parquet file.", show_default=False)],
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
) -> None:
    """Write a model in another format. With --discount, a log becomes its empirical model."""
    from lpsolve.formats import is_log, load, load_log, save
    from lpsolve.formats.output import RESULT_SUFFIXES, check_destination
    from lpsolve.text import counted

    check_destination(out, RESULT_SUFFIXES, [path for path in (source, data) if path is not None])
    of_a_model = (discount, floor, minimize or None, start, data, min_count, layout, outcome)
    to_table = out.suffix.lower() in (".csv", ".parquet")
    if to_table and all(option is None for option in of_a_model) and is_log(source, columns):
        log = load_log(source, columns=columns, dead_ends=dead_ends)
        save(log, out)
        notice(f"wrote a log of {counted(len(log.state), 'row')} to {out}.")
        return
    mdp = load(
        source, discount=discount, floor=floor, minimize=minimize or None, dead_ends=dead_ends, start=start,
        data=data, columns=columns, min_count=min_count, layout=layout, outcome=outcome,
    )  # fmt: skip
    save(mdp, out)
    notice(f"wrote {counted(mdp.n_states, 'state')} and {counted(mdp.n_pairs, 'pair')} to {out}.")
