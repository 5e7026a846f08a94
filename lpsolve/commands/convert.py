from pathlib import Path
from typing import Annotated

from typer import Argument

from lpsolve.commands import options
from lpsolve.errors import notice


def command(
    source: Annotated[str, Argument(metavar="IN", help="A model, a log, or gymnasium:ID.", show_default=False)],
    out: Annotated[Path, Argument(metavar="OUT", help="A .json, .npz, .csv or .parquet file.", show_default=False)],
    *,
    reading: options.Reading,
) -> None:
    """Write a model in another format. With --discount, a log becomes its empirical model."""
    from lpsolve.formats import is_log, load, load_log, save
    from lpsolve.formats.output import RESULT_SUFFIXES, check_destination
    from lpsolve.text import counted

    check_destination(out, RESULT_SUFFIXES, [path for path in (source, reading.data) if path is not None])
    to_table = out.suffix.lower() in (".csv", ".parquet")
    if to_table and reading.given.keys() <= {"columns", "dead_ends"} and is_log(source, reading.columns):
        log = load_log(source, **reading.given)
        save(log, out)
        notice(f"wrote a log of {counted(len(log.state), 'row')} to {out}.")
        return
    mdp = load(source, **reading.given)
    save(mdp, out)
    notice(f"wrote {counted(mdp.n_states, 'state')} and {counted(mdp.n_pairs, 'pair')} to {out}.")
