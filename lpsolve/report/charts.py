"""Pictures of a model. Their size does not grow with the number of states."""

from functools import partial
from typing import Any

import numpy as np

from lpsolve.mdp import MDP
from lpsolve.report.page import Chart
from lpsolve.text import printable
from lpsolve.types import Floats, Ints, Labels

MAX_CELLS = 200  # along one side of an image; beyond that, cells are averaged
MAX_ARROWS = 32  # along one side
MAX_TICKS = 24
MAX_COLOURS = 10


def coverage_map(mdp: MDP) -> Chart:
    return Chart("Where there are data", partial(_draw_coverage, mdp))


def value_chart(mdp: MDP, values: Floats, pairs: Ints | None = None) -> Chart:
    """The values; on a grid, with an arrow for the likeliest move of each chosen pair."""
    if mdp.coordinates is None:
        return Chart("Values", partial(_draw_values, mdp, values))
    return Chart("Values" if pairs is None else "Values and policy", partial(_draw_value_grid, mdp, values, pairs))


def policy_chart(mdp: MDP, pairs: Ints) -> Chart:
    return Chart("Chosen actions", partial(_draw_policy, mdp, pairs))


def bar_chart(title: str, names: list[str], lengths: list[float], unit: str) -> Chart:
    return Chart(title, partial(_draw_bars, names, lengths, unit))


def _draw_coverage(mdp: MDP, ax: Any) -> None:
    if mdp.coordinates is not None:
        pairs = np.bincount(mdp.pair_state, minlength=mdp.n_states)
        choices = len(mdp.actions) if mdp.unlisted_no_data else np.maximum(pairs, 1)
        share = np.bincount(mdp.pair_state, mdp.has_data, mdp.n_states) / choices
        _show(ax, _grid(mdp, np.where(mdp.terminal, np.nan, share)), "share of actions with data", "RdYlBu", (0, 1))
        return
    shape = (min(len(mdp.actions), MAX_CELLS), min(mdp.n_states, MAX_CELLS))
    row, column = _bins(mdp.pair_action, len(mdp.actions)), _bins(mdp.pair_state, mdp.n_states)
    choice = ~mdp.terminal[mdp.pair_state]
    covered, listed = (_tally(row, column, weight, shape) for weight in (mdp.has_data & choice, choice))
    # A state without pairs, and every state of a log, could take any action.
    open_states = ~mdp.terminal if mdp.unlisted_no_data else mdp.dead_ends
    unlisted = np.outer(
        np.bincount(_bins(np.arange(len(mdp.actions)), len(mdp.actions))),
        np.bincount(_bins(np.arange(mdp.n_states), mdp.n_states), open_states),
    )
    total = unlisted if mdp.unlisted_no_data else listed + unlisted
    _show(ax, covered / np.where(total > 0, total, np.nan), "share with data (grey: no choice)", "RdYlBu", (0, 1))
    ax.set(aspect="auto")
    _name_axis(ax.xaxis, mdp.states, "state", shape[1])
    _name_axis(ax.yaxis, mdp.actions, "action", shape[0])


def _draw_values(mdp: MDP, values: Floats, ax: Any) -> None:
    if mdp.n_states <= MAX_TICKS:
        ax.bar(np.arange(mdp.n_states), values)
    else:
        starts = np.unique(np.linspace(0, mdp.n_states, 2 * MAX_CELLS, endpoint=False).astype(int))
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        ax.fill_between(starts, low, high, alpha=0.3, linewidth=0)
        ax.plot(starts, np.add.reduceat(values, starts) / np.diff(starts, append=mdp.n_states), linewidth=1)
    ax.set_ylabel("value" if mdp.n_states <= 2 * MAX_CELLS else "value (mean and range)")
    _name_axis(ax.xaxis, mdp.states, "state", mdp.n_states)


def _draw_value_grid(mdp: MDP, values: Floats, pairs: Ints | None, ax: Any) -> None:
    _show(ax, _grid(mdp, values), "value", "viridis")
    if pairs is None:
        return
    place = _places(mdp)
    stride = int(place.max()) // MAX_ARROWS + 1
    states = np.flatnonzero((pairs >= 0) & (place % stride == stride // 2).all(axis=1))[: 4 * MAX_ARROWS**2]
    known = mdp.has_data[pairs[states]]
    moving, leaving = states[known], states[~known]
    edges = mdp.transitions[pairs[moving]].tocoo()
    elsewhere = np.flatnonzero((place[edges.col] != place[moving[edges.row]]).any(axis=1))
    drift = np.zeros((len(moving), 2))
    np.add.at(
        drift, edges.row[elsewhere], (edges.data[:, None] * (place[edges.col] - place[moving[edges.row]]))[elsewhere]
    )
    length = np.hypot(*drift.T)
    drift *= 0.7 * stride / np.where(length > 1e-9, length, np.inf)[:, None]
    scale = min(1.0, MAX_CELLS / (int(place.max()) + 1))
    arrows = {
        "angles": "xy",
        "scale_units": "xy",
        "scale": 1,
        "pivot": "middle",
        "color": "white",
        "edgecolor": "black",
        "linewidth": 0.3,
    }
    if moving.size:
        ax.quiver(*(scale * place[moving].T[::-1]), *(scale * drift.T[::-1]), **arrows)
    ax.plot(*(scale * place[leaving].T[::-1]), "x", color="red", markersize=4)
    ax.set_xlabel("arrow: the mean move under the policy" + ("; cross: leaves the data" if leaving.size else ""))


def _draw_policy(mdp: MDP, pairs: Ints, ax: Any) -> None:
    used, counts = np.unique(mdp.pair_action[pairs[pairs >= 0]], return_counts=True)
    top = np.argsort(-counts, kind="stable")[:MAX_COLOURS]
    _draw_bars([str(mdp.actions[action]) for action in used[top]], counts[top].tolist(), "states", ax)


def _draw_bars(names: list[str], lengths: list[float], unit: str, ax: Any) -> None:
    ax.barh(np.arange(len(names)), lengths)
    ax.set_yticks(np.arange(len(names)), [_short(name, 32) for name in names], parse_math=False)
    ax.invert_yaxis()
    ax.set_xlabel(unit)


def _places(mdp: MDP) -> Ints:
    assert mdp.coordinates is not None
    return (mdp.coordinates - mdp.coordinates.min(axis=0)).astype(np.int64)


def _grid(mdp: MDP, per_state: Floats) -> Floats:
    """The mean over the states in each cell; NaN where there is none."""
    place = _places(mdp)
    row, column = _bins(place, int(place.max()) + 1).T
    shape, shown = (int(row.max()) + 1, int(column.max()) + 1), np.isfinite(per_state)
    counts = _tally(row, column, shown, shape)
    return _tally(row, column, np.where(shown, per_state, 0.0), shape) / np.where(counts > 0, counts, np.nan)


def _bins(positions: Ints, count: int) -> Ints:
    return positions.astype(np.int64) * min(count, MAX_CELLS) // count


def _tally(row: Ints, column: Ints, weight: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(row * shape[1] + column, weight, shape[0] * shape[1]).reshape(shape)


def _show(ax: Any, image: Floats, legend: str, colours: str, limits: tuple[int, int] | None = None) -> None:
    shown = ax.imshow(image, cmap=colours, clim=limits, interpolation="nearest")
    ax.set(facecolor="#ccc", xticks=[], yticks=[])
    ax.figure.colorbar(shown, ax=ax, label=legend)


def _name_axis(axis: Any, labels: Labels, noun: str, cells: int) -> None:
    """Name every label if there are few, else a handful spread over the `cells` that show them."""
    places = np.arange(cells) if len(labels) <= MAX_TICKS else np.linspace(0, cells - 1, 6).astype(int)
    names = [_short(str(labels[place * len(labels) // cells]), 16) for place in places.tolist()]
    crowded = axis.axis_name == "x" and sum(map(len, names)) > 40
    axis.set_ticks(places, names, parse_math=False, **({"rotation": 45, "ha": "right"} if crowded else {}))
    axis.set_label_text(noun)


def _short(name: str, width: int) -> str:
    name = printable(name)
    return name if len(name) <= width else name[: width - 1] + "…"
