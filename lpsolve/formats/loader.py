"""Pick the reader or writer for a source, and apply the options that every format shares.

Readers are imported when they are needed, so that solving a JSON file does not load DuckDB.
"""

import contextlib
import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from lpsolve.empirical import empirical_model
from lpsolve.errors import InputError
from lpsolve.formats import overlays
from lpsolve.formats.output import RESULT_SUFFIXES, atomic, check_destination
from lpsolve.formats.roles import is_model, parse_choices
from lpsolve.formats.sources import GYMNASIUM, files_of, is_dask, is_path, kind_of
from lpsolve.log import Log
from lpsolve.mdp import MDP
from lpsolve.policies import policy_matrix
from lpsolve.types import Labels, Sparse

_ONLY_FOR = {
    "columns": ("tables and logs", {"model table", "log table"}),
    "min_count": ("logs", {"log", "log table"}),
    "layout": ("array files", {"npz", "arrays"}),
    "outcome": ("model tables with an idoutcome column", {"model table"}),
}


def load(
    source: Any,
    *,
    discount: float | None = None,
    floor: float | None = None,
    minimize: bool | None = None,
    dead_ends: str | None = None,
    start: Any = None,
    data: Any = None,
    columns: Any = None,
    min_count: int | None = None,
    layout: str | None = None,
    outcome: Any = None,
) -> MDP:
    """A model from a file, a pattern of shards, a data frame or "gymnasium:ID". A log gives its empirical model.

    discount, floor, minimize: override the file's.
    dead_ends: "terminal" or "unknown", for the states that are reached but never acted in.
    start: a state's label, or a dict of weights by label.
    data: the pairs with data: a table of state, action and optional weight, or a mask or weights, L or S x A.
    columns: which column plays which role, as {"state": ["age", "region"]} or "state=age+region".
    min_count: a pair seen fewer times in a log has no data.
    layout: the axis order of an array file.
    outcome: which model to take from a table with an idoutcome column.
    """
    _check_dead_ends(dead_ends)
    options = {"columns": parse_choices(columns) or None, "min_count": min_count, "layout": layout, "outcome": outcome}
    with blaming(source):
        mdp = _read(source, discount, dead_ends, options)
        mdp = overlays.with_settings(mdp, _name(source), floor, minimize, dead_ends, start)
    if data is None:
        return mdp
    with blaming(data):
        return overlays.with_data_from(mdp, data)


def load_log(source: Any, *, columns: Any = None, dead_ends: str | None = None) -> Log:
    """Every step of a log: a file, a pattern of shards, a data frame, a Minari dataset or D4RL-style arrays."""
    _check_dead_ends(dead_ends)
    choices = parse_choices(columns)
    with blaming(source):
        if isinstance(source, Log):
            _refuse_unused("log", {"columns": choices or None})
            log = source
        elif kind_of(source) == "table":
            with _module("table").open_table(source.compute() if is_dask(source) else source, choices) as table:
                log = _module("log_table").read(table, choices)
        else:
            raise InputError("this is a model, not a log. Solve it, or draw a log from it with `lpsolve sample`.")
    return log.ending_at_dead_ends() if dead_ends == "terminal" else log


def is_log(source: Any, columns: Any = None) -> bool:
    """Whether a source holds observed steps. A table does unless it has a probability column."""
    choices = parse_choices(columns)
    with blaming(source):
        if (kind := kind_of(source)) != "table":
            return kind == "log"
        with _module("table").open_table(source, choices) as table:
            return not is_model(table.names, choices)


def read_policy(path: Any, states: Labels, actions: Labels, columns: Any = None) -> Sparse:
    """S x A probabilities from a file that `--output` wrote, a table, or a file of one action per line."""
    with blaming(path):
        checked = partial(policy_matrix, states, actions)
        return _module("policy_file").read(path, states, actions, checked, parse_choices(columns))


def read_policy_rows(path: Any, states: Labels, actions: Labels, columns: Any = None) -> Any:
    """The same policy, unchecked and in a form that `policy_matrix` takes: it may name what a log never shows."""
    with blaming(path):
        return _module("policy_file").read(path, states, actions, lambda policy: policy, parse_choices(columns))


def save(model: MDP | Log, path: str | Path) -> None:
    """Write a model as .json, .npz, .csv or .parquet, or a log as .csv or .parquet."""
    if not isinstance(model, MDP | Log):
        raise InputError(f"only an MDP or a Log can be saved, not {type(model).__name__}.")
    check_destination(path, RESULT_SUFFIXES if isinstance(model, MDP) else (".csv", ".parquet"))
    if writer := {".json": "json_model", ".npz": "npz"}.get(Path(path).suffix.lower()):
        with atomic(path) as draft:
            _module(writer).write(model, draft)
    else:
        _module("export").write(model, Path(path))


def _read(source: Any, discount: float | None, dead_ends: str | None, options: dict[str, Any]) -> MDP:
    kind = kind_of(source)
    if kind == "table":
        return _read_table(source, discount, dead_ends, options)
    _refuse_unused(kind, options)
    if isinstance(source, Log):
        return empirical_model(source, _stated(discount), min_count=_min_count(options))
    if isinstance(source, MDP):
        return source if discount is None else source.replace(discount=discount)
    if kind == "gym":
        return _module(kind).from_gymnasium(source.removeprefix(GYMNASIUM), discount)
    layout = [options["layout"]] if kind in _ONLY_FOR["layout"][1] else []
    return _module(kind).read(files_of(source)[0], discount, *layout)


def _read_table(source: Any, discount: float | None, dead_ends: str | None, options: dict[str, Any]) -> MDP:
    choices = options["columns"] or {}
    with _module("table").open_table(source, choices) as table:
        model = is_model(table.names, choices)
        _refuse_unused("model table" if model else "log table", options)
        discount = _stated(discount)
        if model and is_dask(source):
            return _read_table(source.compute(), discount, dead_ends, options)
        if model:
            return _module("model_table").read(table, choices, discount, options["outcome"], dead_ends)
        columns = _module("log_table").log_columns(table, choices)
        if is_dask(source):
            counts = _module("dask_counts").count_steps(source, table, columns)
        else:
            counts = _module("log_counts").count_steps(table, columns)
    return counts.model(discount, _min_count(options))


def _module(name: str) -> ModuleType:
    return import_module(f"lpsolve.formats.{name}")


def _name(source: Any) -> str | None:
    return Path(source).stem if is_path(source) else None


def _min_count(options: dict[str, Any]) -> int:
    return 1 if options["min_count"] is None else options["min_count"]


def _stated(discount: float | None) -> float:
    if discount is None:
        raise InputError("a table or a log holds no discount. Give one with --discount (discount= in the library).")
    return discount


def _check_dead_ends(dead_ends: str | None) -> None:
    if dead_ends not in (None, "terminal", "unknown"):
        raise InputError(f"dead_ends is {dead_ends!r}. Give 'terminal' or 'unknown'.")


def _refuse_unused(kind: str, options: dict[str, Any]) -> None:
    for name, value in options.items():
        where, kinds = _ONLY_FOR[name]
        if value is not None and kind not in kinds:
            raise InputError(f"--{name.replace('_', '-')} applies only to {where}. Leave it out.")


@contextlib.contextmanager
def blaming(source: Any) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    prefix = f"{os.fspath(source)}: " if is_path(source) else ""
    try:
        yield
    except InputError as error:
        error.args = (f"{prefix}{error}",)
        raise
    except OSError as error:
        raise InputError(f"{prefix}cannot read it: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f"{prefix}this is not UTF-8 text. Save it as UTF-8 (in Excel, CSV UTF-8).") from error
