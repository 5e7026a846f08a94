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
    following = roles["next_state"] or [len(table.names) + part for part in range(len(roles["state"]))]
    linked = _may_have_episodes(table, columns)
    rows = _linked(columns, table.rows, following) if linked else f"SELECT {columns.selection()} FROM {table.rows}"
    held = table.hold(_counting_query(columns, rows, following, linked))
    flags = [flag for flag in FLAGS if flag in roles]
    names = ["reward", "count", "lowest", "highest", *flags, *(["first", "last", "broken"] if linked else [])]
    values = table.fetch({name: name for name in names}, held)
    widened = replace(table, types=table.types + [table.types[column] for column in roles["state"]])
    states, (state, target) = read_labels(widened, held, roles["state"], following)
    actions, (action,) = read_labels(table, held, roles["action"])

    extremes = float(values["lowest"].min()), float(values["highest"].max())
    readable = min(column.min() for column in (state, action, *(values[flag] for flag in flags))) >= 0
    finite = np.abs([*extremes, values["count"].max()]).max() <= MAX_MAGNITUDE
    if not (readable and finite and _in_order(table, columns, held, linked)):
        return None
    values |= {flag: values[flag] > 0 for flag in flags}
    has_episodes = linked and not values["broken"].any()
    if "next_state" in roles and "episode" not in roles:
        has_episodes = has_episodes and values["count"][values["first"]].sum() > 1
    if ((target == BLANK) & ~(values["last"] if has_episodes else flagged(values))).any():
        return None
    steps = Steps(
        states=states, actions=actions, state=state, action=action, target=target,
        ends=terminations(table, roles, values, target), first=values["first"] if has_episodes else None,
        reward=values["reward"].clip(values["lowest"], values["highest"]), count=values["count"],
        costs=read_costs(table, columns, held),
    )  # fmt: skip
    return Counts(steps, extremes)


def _may_have_episodes(table: Table, columns: LogColumns) -> bool:
    """Finding episodes takes the rows in order, on one core, so the opening rows are asked whether it is needed."""
    roles = columns.roles
    if "episode" in roles or "next_state" not in roles:
        return True
    if "count" in roles or not any(role in roles for role in ("step", *FLAGS)):
        return False
    opening = _linked(columns, f"(FROM {table.rows} LIMIT 1000)", roles["next_state"])
    return not table.one(f"SELECT bool_or(broken) FROM ({opening})")[0]


def _counting_query(columns: LogColumns, rows: str, following: list[int], linked: bool) -> str:
    """One row per transition and place in the episode, with its count and mean reward."""
    roles = columns.roles
    keys = [*dict.fromkeys([*columns.labels, *(f"c{column}" for column in following)])]
    keys += [flag for flag in FLAGS if flag in roles]
    weighted, total, seen = "", "count(*)::DOUBLE", ""
    if "count" in roles:
        weighted, total = " * steps.count", "fsum(CASE WHEN steps.count >= 0 THEN steps.count ELSE 'nan' END)"
        seen = " FILTER (steps.count > 0 OR NOT isfinite(steps.reward))"
    averaged = ["reward", *(f"cost{place}" for place in range(len(columns.costs)))]
    figures = [f"coalesce(fsum({name}{weighted}) / nullif({total}, 0), 0) AS {name}" for name in averaged]
    figures += [f"coalesce(min(steps.reward){seen}, 0) AS lowest", f"coalesce(max(steps.reward){seen}, 0) AS highest"]
    figures.append(f"{total} AS count")
    if "step" in roles:
        figures += ["min(step) AS earliest", "max(step) AS latest"]
    if linked:
        keys += ["first", "last", "broken"]
        figures += ["list(episode) FILTER (new_id) AS ids"] if "episode" in roles else []
        figures += ["max(step) FILTER (restart) AS restart"] if "step" in roles else []
    return f"SELECT {', '.join(keys + figures)} FROM ({rows}) AS steps GROUP BY {', '.join(keys)}"


def _linked(columns: LogColumns, rows: str, following: list[int]) -> str:
    """Each row with its place in the episode, judged from its neighbours alone, so that the rows stream.

    `broken` marks a row of a log without ids that does not lead to the row after it.
    """
    roles = columns.roles
    starts, stops, marks = [], ["lead(false, 1, true) OVER ()"], []
    if ended := " OR ".join(f"{flag} > 0" for flag in FLAGS if flag in roles):
        starts.append(f"lag({ended}) OVER ()")
        stops.append(ended)
    if "episode" in roles:
        marks.append("episode IS DISTINCT FROM lag(episode) OVER () AS new_id")
        starts.append("new_id")
        stops.append("episode <> lead(episode) OVER ()")
    if "step" in roles and "episode" in roles:
        marks.append("step <= lag(step) OVER () AND NOT new_id AS restart")
    elif "step" in roles:
        marks.append("step <= lag(step) OVER () AS restart")
        starts.append("restart")
        stops.append("lead(step) OVER () <= step")
    marks += [f"coalesce({' OR '.join(starts)}, true) AS first", f"{' OR '.join(stops)} AS last"]
    ahead = [f"lead(c{column}) OVER ()" for column in roles["state"]]
    broken = "false"
    if "next_state" not in roles:
        marks += [f"CASE WHEN NOT last THEN {cell} END AS c{n}" for n, cell in zip(following, ahead, strict=True)]
    elif "episode" not in roles:
        differs = [_differ(f"c{column}", cell) for column, cell in zip(following, ahead, strict=True)]
        broken = f"NOT last AND ({' OR '.join(differs)})"
    return f"SELECT *, {', '.join(marks)}, {broken} AS broken FROM (SELECT {columns.selection()} FROM {rows})"


def _differ(one: str, other: str) -> str:
    """Whether two cells are different labels; 3 and 3.0 are not."""
    texts = [f"({cell})::VARCHAR" for cell in (one, other)]
    tidy = [f"regexp_replace(trim({text}), '[.,]0+$', '')" for text in texts]
    return f"CASE WHEN {' = '.join(texts)} THEN false ELSE {' IS DISTINCT FROM '.join(tidy)} END"


def _in_order(table: Table, columns: LogColumns, held: str, linked: bool) -> bool:
    """Whether each episode's rows stood together and in step order, as `_linked` assumes."""
    roles, checks = columns.roles, []
    if "episode" in roles:
        checks.append(f"count(*) = count(DISTINCT id) AND min(id) > 0 FROM (SELECT unnest(ids) AS id FROM {held})")
    if "step" in roles:
        checks.append(f"isfinite(min(earliest) + max(latest)) FROM {held}")
    if "step" in roles and linked:
        from_the_start = "" if "episode" in roles else " OR max(restart) = min(earliest) AND max(restart) <= 1"
        checks.append(f"max(restart) IS NULL{from_the_start} FROM {held}")
    return all(table.one(f"SELECT {check}")[0] for check in checks)
