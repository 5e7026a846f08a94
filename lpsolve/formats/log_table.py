"""Read every step of a log from a table."""

from dataclasses import dataclass

import numpy as np

from lpsolve.errors import InputError, notice
from lpsolve.formats import episodes
from lpsolve.formats.roles import LOG_ROLES, Choices, Roles, assign, is_model, plain
from lpsolve.formats.table import Table
from lpsolve.formats.table_labels import BLANK, read_labels, require_labels
from lpsolve.formats.table_numbers import (
    check_decimal_marks,
    check_flags,
    check_numbers,
    flag_sql,
    number_sql,
    time_sql,
)
from lpsolve.limits import MAX_MAGNITUDE
from lpsolve.log import UNRECORDED, Log
from lpsolve.types import ENDED, Floats, Ints, Labels, Mask

FLAGS = ("terminated", "truncated")
_SQL = {"reward": number_sql, "count": number_sql, "step": time_sql, "terminated": flag_sql, "truncated": flag_sql}


@dataclass(frozen=True)
class LogColumns:
    """What to read from a table, as SQL over its columns."""

    roles: Roles
    values: dict[str, str]  # by role
    costs: dict[str, str]  # by name

    @property
    def labels(self) -> list[str]:
        return [
            f"c{column}"
            for column in dict.fromkeys(self.roles["state"] + self.roles["action"] + self.roles["next_state"])
        ]

    def selection(self) -> str:
        """The labels under their own names, each value under its role, and the costs as cost0, cost1, ..."""
        named = {**self.values, **{f"cost{place}": sql for place, sql in enumerate(self.costs.values())}}
        return ", ".join([*self.labels, *(f"{sql} AS {name}" for name, sql in named.items())])


@dataclass(frozen=True, eq=False, kw_only=True)
class Steps:
    """Rows as the table gave them: a step that ends its episode may still name the state that it reached."""

    states: Labels
    actions: Labels
    state: Ints
    action: Ints
    target: Ints  # or BLANK
    ends: Mask
    first: Mask | None  # whether the row begins an episode
    reward: Floats
    count: Floats | None
    costs: dict[str, Floats]

    def as_log(self) -> Log:
        return Log(
            states=self.states, actions=self.actions, state=self.state, action=self.action, reward=self.reward,
            next_state=np.where(self.ends, ENDED, np.where(self.target == BLANK, UNRECORDED, self.target)),
            terminal=ending_states(len(self.states), self.state, self.target, self.ends),
            episode_offsets=None if self.first is None else np.flatnonzero(np.append(self.first, True)),
            count=self.count, costs=self.costs,
        )  # fmt: skip


def ending_states(n_states: int, state: Ints, target: Ints, ends: Mask) -> Mask:
    """The states that are never acted in, and that only rows which end the episode reach."""
    terminal = np.ones(n_states, bool)
    terminal[state] = False
    terminal[target[~ends & (target != BLANK)]] = False
    return terminal


def read(table: Table, choices: Choices) -> Log:
    if is_model(table.names, choices):
        raise InputError(
            "this table has a probability column, so it is a model, not a log. "
            "If those are the logger's probabilities, leave them out with --columns probability="
        )
    return read_steps(table, log_columns(table, choices)).as_log()


def log_columns(table: Table, choices: Choices) -> LogColumns:
    roles = assign(table.names, choices, LOG_ROLES, required=("state", "action", "reward"))
    if not any(role in roles for role in ("next_state", "episode", "step", *FLAGS)):
        raise InputError(
            "there is no next_state column, and no episode, step or terminated column to tell which row follows "
            "which. Add one, or name it as in --columns next_state=NAME."
        )
    usual = {plain(table.names[roles[role][0]]) for role in ("state", "step") if role in roles and role not in choices}
    if usual == {"s", "t"} and "next_state" not in roles and "episode" not in roles:
        raise InputError("t could be the next state or the time. Say which, with --columns next_state=t or step=t.")
    check_decimal_marks(table, roles["reward"] + roles["count"])
    values = {role: sql(table, roles[role][0]) for role, sql in _SQL.items() if role in roles}
    if "episode" in roles:
        values["episode"] = _episode_sql(table, roles["episode"])
    further = {table.names[column]: number_sql(table, column) for column in roles.others}
    opening = table.fetch(further, f"{table.rows} LIMIT 1") if further else {}
    costs = {name: sql for name, sql in further.items() if np.isfinite(opening[name]).all()}
    if further:
        notice(f"further columns, not used for the model unless as costs: {', '.join(map(repr, further))}.")
    if "next_state" not in roles:
        ending = ", and the last row terminates it. If some were still running, add a terminated column"
        ending = "" if "terminated" in roles else ending
        notice(f"there is no next_state column, so each row leads to the next row of its episode{ending}.")
    return LogColumns(roles, values, costs)


def _episode_sql(table: Table, columns: list[int]) -> str:
    """A 64-bit hash of the id, since ids are many and are never shown; 0 where it is empty."""
    ids = [f"c{column}::VARCHAR" for column in columns]
    given = " AND ".join(f"{part} <> ''" for part in ids)
    return f"CASE WHEN {given} THEN hash({', '.join(f'trim({part})' for part in ids)}) ELSE 0 END"


def read_steps(table: Table, columns: LogColumns) -> Steps:
    roles = columns.roles
    held = table.hold(f"SELECT {columns.selection()} FROM {table.rows}")
    values = _checked_values(table, roles, table.fetch({role: role for role in columns.values}, held))
    states, (state, *targets) = read_labels(table, held, *filter(None, (roles["state"], roles["next_state"])))
    actions, (action,) = read_labels(table, held, roles["action"])
    require_labels(table, roles["state"], state)
    require_labels(table, roles["action"], action)
    order, last = _episodes(values, state, targets[0] if targets else None)
    values, state = {role: column[order] for role, column in values.items()}, state[order]
    target = targets[0][order] if targets else np.where(last, BLANK, np.roll(state, -1))
    if targets:
        excused = np.empty(len(state), bool)
        excused[order] = last | flagged(values)
        require_labels(table, roles["next_state"], targets[0], excused)
    has_episodes = "episode" in values or not targets or last[:-1].any()
    return Steps(
        states=states, actions=actions, state=state, action=action[order], target=target,
        ends=terminations(table, roles, values, target), first=np.roll(last, 1) if has_episodes else None,
        reward=values["reward"], count=values.get("count"),
        costs={name: cost[order] for name, cost in read_costs(table, columns, held).items()},
    )  # fmt: skip


def read_costs(table: Table, columns: LogColumns, held: str) -> dict[str, Floats]:
    """A further column is a cost only if it holds a number in every row."""
    expressions = {name: f"cost{place}" for place, name in enumerate(columns.costs)}
    costs = table.fetch(expressions, held) if expressions else {}
    return {name: cost for name, cost in costs.items() if (np.abs(cost) <= MAX_MAGNITUDE).all()}


def _checked_values(table: Table, roles: Roles, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if not len(values["reward"]):
        raise InputError("the table has a header but no rows. Add the logged steps.")
    check_numbers(table, roles["reward"][0], values["reward"])
    if "count" in roles:
        check_numbers(table, roles["count"][0], values["count"], lowest=0)
    if "step" in roles and not (timed := np.isfinite(values["step"])).all():
        expected = "a number or a time such as 2024-01-31 09:30, or leave the column out with --columns step="
        raise table.fault(int(np.argmin(timed)), roles["step"][0], expected)
    if "episode" in roles:
        require_labels(table, roles["episode"], np.where(values["episode"] == 0, BLANK, 0))
    return values | {flag: check_flags(table, roles[flag][0], values[flag]) for flag in FLAGS if flag in roles}


def flagged(values: dict[str, np.ndarray]) -> Mask:
    return np.zeros(len(values["reward"]), bool) | values.get("terminated", False) | values.get("truncated", False)


def _episodes(values: dict[str, np.ndarray], state: Ints, target: Ints | None) -> tuple[Ints | slice, Mask]:
    """The order of the rows, and in that order the last row of each episode; none for independent samples."""
    if "episode" in values:
        order, last = episodes.by_id(values["episode"], values.get("step"), order_matters=target is None)
        return order, last | flagged(values)[order]
    last, independent = flagged(values), np.zeros(len(state), bool)
    if "step" in values:
        if (restarts := episodes.by_counter(values["step"], order_matters=target is None)) is None:
            return slice(None), independent
        last |= restarts
    last[-1] = True
    # Without ids, rows form episodes only if each one starts where the one before it led.
    if target is not None and ("count" in values or not last[:-1].any() or (target != np.roll(state, -1))[~last].any()):
        return slice(None), independent
    return slice(None), last


def terminations(table: Table, roles: Roles, values: dict[str, np.ndarray], target: Ints) -> Mask:
    """The rows after which nothing more is earned."""
    cut_off = values.get("truncated", np.False_)
    if "terminated" not in roles:
        return (target == BLANK) & ~cut_off
    # By its old meaning, `done` is also set at a time limit.
    return (
        values["terminated"] & ~cut_off
        if "done" in plain(table.names[roles["terminated"][0]])
        else values["terminated"]
    )
