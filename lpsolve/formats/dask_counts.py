"""Count a Dask data frame where it lies, and bring back only the counts."""

from dataclasses import replace
from typing import Any

import numpy as np

from lpsolve.errors import InputError, require
from lpsolve.formats.log_counts import Counts
from lpsolve.formats.log_table import LogColumns, log_columns, read_steps
from lpsolve.formats.table import UNTYPED, Table, open_table

_KEYS = {"state": object, "action": object, "next_state": object, "terminated": bool, "first": bool}
_POSITION = "position in the log"


def count_steps(frame: Any, table: Table, columns: LogColumns) -> Counts:
    """`table` has the frame's header. Without an episode column, the rows are independent samples."""
    roles = columns.roles
    frame = frame.rename(columns=dict(zip(frame.columns, table.names, strict=True))).reset_index(drop=True)
    if "episode" in roles:
        numbered = frame.map_partitions(_numbered, meta=frame._meta.assign(**{_POSITION: 0}))
        frame = numbered.shuffle(on=[table.names[column] for column in roles["episode"]])
    elif "next_state" not in roles:
        raise InputError("a Dask frame needs a next_state or an episode column, since its partitions are read apart.")
    figures = {"count": "sum", "lowest": "min", "highest": "max", "reward": "sum"}
    figures |= {f"cost{place}": "sum" for place in range(len(columns.costs))}
    meta = (
        require("pandas", "pandas").DataFrame(columns=[*_KEYS, *figures]).astype(_KEYS | dict.fromkeys(figures, float))
    )
    parts = frame.map_partitions(_count_partition, columns, figures, meta, meta=meta)
    return _gathered(parts.groupby(list(_KEYS)).agg(figures).compute().reset_index(), table, columns)


def _numbered(part: Any, partition_info: Any = None) -> Any:
    """A shuffle loses the order of the rows, so note it first."""
    return part.assign(**{_POSITION: (partition_info["number"] << 32) + np.arange(len(part))})


def _count_partition(part: Any, columns: LogColumns, figures: dict[str, str], empty: Any) -> Any:
    """Runs on a worker: the partition is read as any log is, and pooled by label."""
    if part.empty:
        return empty
    if _POSITION in part:
        part = part.sort_values(_POSITION).drop(columns=_POSITION)
    with open_table(part, {}) as table:
        try:
            steps = read_steps(table, columns)
        except InputError as error:
            raise InputError(str(error)) from None  # without its row, which counts within one partition
    count = np.ones(len(steps.state)) if steps.count is None else steps.count
    rows = {
        "state": steps.state, "action": steps.action, "next_state": steps.target, "terminated": steps.ends,
        "first": steps.first if "episode" in columns.roles else False,
        "count": count, "lowest": steps.reward, "highest": steps.reward, "reward": steps.reward * count,
    }  # fmt: skip
    # A sum skips NaN, so infinity marks a further column that turned out not to be a cost.
    rows |= {f"cost{n}": steps.costs.get(name, np.inf) * count for n, name in enumerate(columns.costs)}
    pooled = type(empty)(rows)[count > 0].groupby(list(_KEYS)).agg(figures).reset_index()
    for role, labels in (("state", steps.states), ("action", steps.actions), ("next_state", steps.states)):
        pooled[role] = np.array([*map(str, labels), ""], dtype=object)[pooled[role]]
    return pooled.astype(empty.dtypes)


def _gathered(pooled: Any, source: Table, columns: LogColumns) -> Counts:
    """The cluster's counts, read as an aggregated log."""
    costs = {f"cost{place}": name for place, name in enumerate(columns.costs)}
    log = pooled[["state", "action", "next_state", "terminated", "count"]].assign(
        truncated=(pooled["next_state"] == "") & ~pooled["terminated"],
        reward=(pooled["reward"] / pooled["count"]).clip(pooled["lowest"], pooled["highest"]),
    )
    with open_table(log, {}) as table:
        for role in ("state", "action", "next_state"):
            given = columns.roles[role] or columns.roles["state"]
            if not source.holds_text(given[0]):
                table.types[table.names.index(role)] = UNTYPED
        steps = read_steps(table, log_columns(table, {}))
    means = {name: (pooled[key] / pooled["count"]).to_numpy(float) for key, name in costs.items()}
    steps = replace(
        steps,
        first=pooled["first"].to_numpy(bool) if "episode" in columns.roles else None,
        costs={name: mean for name, mean in means.items() if np.isfinite(mean).all()},
    )
    return Counts(steps, (float(pooled["lowest"].min()), float(pooled["highest"].max())))
