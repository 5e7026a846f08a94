"""From a log to its empirical model, counting inside DuckDB so that memory follows the distinct transitions."""

from dataclasses import dataclass, replace

import numpy as np

from lpsolve.empirical import empirical_model
from lpsolve.errors import progress
from lpsolve.formats.log_table import FLAGS, LogColumns, Steps, flagged, read_costs, read_steps, terminations
from lpsolve.formats.table import Table
from lpsolve.formats.table_labels import BLANK, read_labels
from lpsolve.limits import MAX_MAGNITUDE
from lpsolve.mdp import MDP

SMALL_LOG_ROWS = 200_000  # up to here every reward is kept, as exact arithmetic needs


@dataclass(frozen=True)
class Counts:
    """Steps in any order. Where they are pooled, a row's reward is a mean, which hides the extremes."""

    steps: Steps
    extremes: tuple[float, float] = (0.0, 0.0)

    def model(self, discount: float, min_count: int) -> MDP:
        steps = self.steps
        mdp = empirical_model(replace(steps, first=None).as_log(), discount, min_count=min_count)
        start = None
        if steps.first is not None:
            weight = None if steps.count is None else steps.count[steps.first]
            start = np.bincount(steps.state[steps.first], weight, mdp.n_states)
        seen = (*mdp.seen_rewards, *self.extremes)
        return mdp.replace(start=start, seen_rewards=(min(seen), max(seen)))


def count_steps(table: Table, columns: LogColumns) -> Counts:
    """A small log is read row by row. So is one that is out of order, or has a fault whose line must be named."""
    if table.one(f"SELECT 1 FROM {table.rows} LIMIT 1 OFFSET {SMALL_LOG_ROWS}"):
        progress("counting the log's transitions")
        if counted := _pooled(table, columns):
            return counted
    return Counts(read_steps(table, columns))


def _pooled(table: Table, columns: LogColumns) -> Counts | None:
    roles = columns.roles
    # Without a next_state column, the following row's state stands in as columns past the table's own.
    following = roles["next_state"] or [len(table.names) + place for place in range(len(roles["state"]))]
    held = table.hold(_counting_query(table, columns, following))
    if not _in_order(table, columns, held):
        return None
    kept = ["reward", "count", "lowest", "highest", "first", "last", "broken", *(f for f in FLAGS if f in roles)]
    values = table.fetch({name: name for name in kept}, held)
    widened = replace(table, types=table.types + [table.types[column] for column in roles["state"]])
    states, (state, target) = read_labels(widened, held, roles["state"], following)
    actions, (action,) = read_labels(table, held, roles["action"])
    extremes = float(values["lowest"].min()), float(values["highest"].max())
    if min(state.min(), action.min(), *(values[flag].min() for flag in FLAGS if flag in roles)) < 0:
        return None
    if not (extremes[0] >= -MAX_MAGNITUDE and extremes[1] <= MAX_MAGNITUDE and np.isfinite(values["count"]).all()):
        return None
    values |= {flag: values[flag] > 0 for flag in FLAGS if flag in roles}
    chained = "count" not in roles and not values["broken"].any() and values["count"][values["first"]].sum() > 1
    has_episodes = "episode" in roles or "next_state" not in roles or chained
    if ((target == BLANK) & ~(values["last"] & has_episodes) & ~flagged(values)).any():
        return None
    steps = Steps(
        states=states, actions=actions, state=state, action=action, target=target,
        ends=terminations(table, roles, values, target), first=values["first"] if has_episodes else None,
        reward=values["reward"].clip(values["lowest"], values["highest"]), count=values["count"],
        costs=read_costs(table, columns, held),
    )  # fmt: skip
    return Counts(steps, extremes)


def _counting_query(table: Table, columns: LogColumns, following: list[int]) -> str:
    """One row per transition and place in the episode, with its count and mean reward."""
    roles = columns.roles
    keys = [*dict.fromkeys([*columns.labels, *(f"c{column}" for column in following)]), "first", "last"]
    keys += [flag for flag in FLAGS if flag in roles]
    weight = "count" if "count" in roles else "1"
    total = "fsum(CASE WHEN count >= 0 THEN count ELSE 'nan' END)" if "count" in roles else "count(*)::DOUBLE"
    averaged = ["reward", *(f"cost{place}" for place in range(len(columns.costs)))]
    figures = [f"coalesce(fsum({name} * {weight}) / nullif({total}, 0), 0) AS {name}" for name in averaged]
    figures += [f"{total} AS count", "min(steps.reward) AS lowest", "max(steps.reward) AS highest"]
    figures.append("bool_or(broken) AS broken")
    if "episode" in roles:
        figures.append("list(episode) FILTER (new_id) AS ids")
    if "step" in roles:
        restart = "max(step) FILTER (restart) AS restart"
        figures += ["min(step) AS earliest", "max(step) AS latest", restart]
    return f"SELECT {', '.join(keys + figures)} FROM ({_linked(table, columns, following)}) AS steps GROUP BY ALL"


def _linked(table: Table, columns: LogColumns, following: list[int]) -> str:
    """Each row with its place in the episode, judged from its neighbours alone, so that the rows stream."""
    roles, rows = columns.roles, f"(SELECT {columns.selection()} FROM {table.rows})"
    ended = " OR ".join(f"{flag} > 0" for flag in FLAGS if flag in roles)
    starts, stops, marks = [], [], []
    if ended:
        starts.append(f"lag({ended}) OVER ()")
        stops.append(ended)
    if "episode" in roles:
        marks.append("episode IS DISTINCT FROM lag(episode) OVER () AS new_id")
        starts.append("new_id")
        stops.append("episode <> lead(episode) OVER ()")
    if "step" in roles:
        marks.append(f"step <= lag(step) OVER (){' AND NOT new_id' if 'episode' in roles else ''} AS restart")
        if "episode" not in roles:
            starts.append("restart")
            stops.append("lead(step) OVER () <= step")
    if not starts:
        return f"SELECT *, false AS first, false AS last, false AS broken FROM {rows}"
    marks += [f"coalesce({' OR '.join(starts)}, true) AS first", f"coalesce({' OR '.join(stops)}, true) AS last"]
    if "episode" in roles and "next_state" in roles:
        return f"SELECT *, {', '.join(marks)}, false AS broken FROM {rows}"
    marks += [f"lead(c{column}) OVER () AS ahead{part}" for part, column in enumerate(roles["state"])]
    if "next_state" in roles:
        differs = " OR ".join(_differ(f"c{column}", f"ahead{part}") for part, column in enumerate(following))
        derived = [f"NOT last AND ahead0 IS NOT NULL AND ({differs}) AS broken"]
    else:
        derived = [f"CASE WHEN NOT last THEN ahead{part} END AS c{column}" for part, column in enumerate(following)]
        derived.append("false AS broken")
    at_end = "* REPLACE (last OR ahead0 IS NULL AS last)"
    return f"SELECT {at_end}, {', '.join(derived)} FROM (SELECT *, {', '.join(marks)} FROM {rows})"


def _differ(one: str, other: str) -> str:
    """Whether two cells are different labels; 3 and 3.0 are not."""
    texts = [f"{cell}::VARCHAR" for cell in (one, other)]
    tidy = [f"regexp_replace(trim({text}), '[.,]0+$', '')" for text in texts]
    return f"CASE WHEN {' = '.join(texts)} THEN false ELSE {' IS DISTINCT FROM '.join(tidy)} END"


def _in_order(table: Table, columns: LogColumns, held: str) -> bool:
    """Whether each episode's rows stood together and in step order, as `_linked` assumes."""
    checks = []
    if "episode" in columns.roles:
        checks.append(
            f"SELECT count(*) = count(DISTINCT id) AND min(id) > 0 FROM (SELECT unnest(ids) AS id FROM {held})"
        )
    if "step" in columns.roles:
        allowed = "max(restart) IS NULL" + ("" if "episode" in columns.roles else " OR max(restart) = min(earliest)")
        checks.append(f"SELECT isfinite(min(earliest) + max(latest)) AND ({allowed}) FROM {held}")
    return all(table.one(check)[0] for check in checks)
