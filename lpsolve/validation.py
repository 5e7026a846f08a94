"""Refuse a model that is not one, and put the rest into the single form that later layers rely on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_csr, as_floats, as_number, as_state_mask, check_columns, compact_csr
from lpsolve.errors import InputError, notice
from lpsolve.limits import MAX_MAGNITUDE, MAX_STATES, check_size
from lpsolve.parallel import BLOCK_WORK, map_ranges, row_block
from lpsolve.types import EPS, Floats, Ints, Sparse

if TYPE_CHECKING:
    from lpsolve.mdp import MDP

ROW_SUM_TOLERANCE = 1e-5
SILENT_ROW_SUM_ERROR = 1e-12  # digits lost in printing, not a fault of the model


class PairError(InputError):
    """A fault in one pair; `row` is the pair's position."""


def checked_fields(mdp: MDP) -> dict[str, Any]:
    """Validate a new MDP, and return the fields to store, read-only."""
    check_size(mdp.n_states, MAX_STATES, "states")
    fields: dict[str, Any] = {"discount": as_number(mdp.discount, "the discount")}
    if not 0 <= fields["discount"] <= 1:
        raise InputError(f"the discount is {mdp.discount}. Give a number from 0 to 1.")
    if mdp.floor is not None:
        fields["floor"] = as_number(mdp.floor, "the floor")
    fields |= {name: _checked_labels(getattr(mdp, name), name) for name in ("states", "actions")}
    fields["terminal"] = as_state_mask(mdp.terminal, "terminal", mdp.n_states)
    if fields["terminal"].all():
        raise InputError("the model has no state that is not terminal. Add its transitions.")
    _check_pairs(mdp)
    fields |= {"pair_state": mdp.pair_state, "pair_action": mdp.pair_action}
    fields["reward"] = _per_pair(mdp, mdp.reward, "reward", -MAX_MAGNITUDE)
    fields["costs"] = {name: _per_pair(mdp, cost, name, -MAX_MAGNITUDE) for name, cost in mdp.costs.items()}
    fields["data"] = None if mdp.data is None else _per_pair(mdp, mdp.data, "data weight", 0)
    ending = None if mdp.ending is None else _per_pair(mdp, mdp.ending, "chance of ending", 0)
    fields["transitions"], fields["ending"] = _stochastic_rows(mdp, ending, fields["data"])
    _check_terminal(mdp, fields)
    if mdp.start is not None:
        start = fields["start"] = as_floats(mdp.start, "start", mdp.n_states)
        if not (start.min() >= 0 and 0 < start.max() <= MAX_MAGNITUDE):
            raise InputError("start weights must be finite, not negative and not all 0.")
    if mdp.coordinates is not None:
        fields["coordinates"] = np.asarray(mdp.coordinates)
        if fields["coordinates"].shape != (mdp.n_states, 2):
            raise InputError(f"coordinates must be a row and a column for each of {mdp.n_states:,} states.")
    return {name: _read_only(value) for name, value in fields.items()}


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _checked_labels(labels: Any, what: str) -> Any:
    if isinstance(labels, range):
        return labels
    labels = tuple(labels.tolist() if isinstance(labels, np.ndarray) else labels)
    if not set(map(type, labels)) <= {str, int}:
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if not set(map(type, labels)) <= {str, int} or len(set(labels)) < len(labels):
        raise InputError(f"the labels of the {what} must be distinct strings or integers.")
    return labels


def _check_pairs(mdp: MDP) -> None:
    state, action = mdp.pair_state, mdp.pair_action
    if len(action) != len(state) or mdp.transitions.shape != (len(state), mdp.n_states):
        raise InputError(
            f"{len(state):,} states, {len(action):,} actions and transitions of shape {mdp.transitions.shape} "
            f"do not match. Give one of each per pair, and one column for each of {mdp.n_states:,} states."
        )

    def rises(first: int, last: int) -> bool:
        s, a = state[first : last + 1], action[first : last + 1]
        for what, positions, labels in (("state", s, mdp.states), ("action", a, mdp.actions)):
            if positions.max(initial=-1) >= len(labels):
                raise InputError(f"{what} {positions.max()} is out of range: there are {len(labels):,} {what}s.")
        return bool(np.all((s[1:] > s[:-1]) | ((s[1:] == s[:-1]) & (a[1:] > a[:-1]))))

    if all(map_ranges(rises, len(state), len(state))):
        return
    keys = state.astype(np.int64) * len(mdp.actions) + action
    ordered = np.sort(keys)
    if (repeats := ordered[1:][ordered[1:] == ordered[:-1]]).size:
        pair = int(np.flatnonzero(keys == repeats[0])[1])
        raise PairError(f"{mdp.name_pair(pair)} is listed twice. Give each pair one row.", pair)


def _per_pair(mdp: MDP, value: Any, what: str, lowest: float) -> Floats:
    array = as_floats(value, what, mdp.n_pairs)
    if not (array.min(initial=0) >= lowest and array.max(initial=0) <= MAX_MAGNITUDE):
        pair = int(np.argmin((array >= lowest) & (array <= MAX_MAGNITUDE)))
        raise PairError(
            f"the {what} of {mdp.name_pair(pair)} is {array[pair]}. "
            f"Give a finite number from {lowest:g} to {MAX_MAGNITUDE:g}.",
            pair,
        )
    return array


def _stochastic_rows(mdp: MDP, ending: Floats | None, data: Floats | None) -> tuple[Sparse, Floats | None]:
    """Rows that sum to 1 to rounding, with no stored zeros, since graph searches take those for edges."""
    matrix = as_csr(mdp.transitions)
    # With every entry in column 0, a product sums the rows without reading all over a vector of ones.
    origin = np.zeros(min(matrix.nnz, 2 * BLOCK_WORK), np.int32)

    def scan(first: int, last: int) -> tuple[float, Ints, Floats]:
        block = row_block(matrix, first, last)
        lengths = np.diff(block.indptr)
        if lengths.min(initial=0) < 0:
            raise InputError("the row pointers of the transition matrix must not decrease.")
        check_columns(block.indices, mdp.n_states)
        column = sparse.csr_array((last - first, 1))
        column.indptr, column.data = block.indptr, block.data
        column.indices = origin if block.nnz <= len(origin) else np.zeros(block.nnz, np.int32)
        sums = column @ np.ones(1) if ending is None else column @ np.ones(1) + ending[first:last]
        slack = EPS / 2 * (lengths.max(initial=0) + 1)
        rows = np.flatnonzero((sums < 1 - slack) | (sums > 1 + slack))
        return block.data.min(initial=1.0), rows + first, sums[rows]

    smallest, row_parts, sum_parts = zip(*map_ranges(scan, mdp.n_pairs, matrix.nnz), strict=True)
    if not np.min(smallest) >= 0:
        entry = int(np.argmin(matrix.data >= 0))
        pair = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        raise PairError(
            f"a probability of {mdp.name_pair(pair)} is {matrix.data[entry]}. Give a number from 0 to 1.", pair
        )
    if min(smallest) == 0:
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    rows, sums = np.concatenate(row_parts), np.concatenate(sum_parts)
    if data is not None:
        described = (sums != 0) | (data[rows] > 0)
        rows, sums = rows[described], sums[described]
    if rows.size:
        _report_row_sums(mdp, rows, sums)
        totals = np.ones(mdp.n_pairs)
        totals[rows] = sums
        scaled = matrix.data / np.repeat(totals, np.diff(matrix.indptr))
        matrix = compact_csr(scaled, matrix.indices, matrix.indptr, matrix.shape)
        ending = None if ending is None else ending / totals
    return matrix, ending if ending is not None and ending.any() else None


def _report_row_sums(mdp: MDP, rows: Ints, sums: Floats) -> None:
    misses = np.abs(sums - 1)
    if (refused := np.flatnonzero(misses > ROW_SUM_TOLERANCE * (1 + 1e-9))).size:
        pair, total = int(rows[refused[0]]), sums[refused[0]]
        remedy = "Add the missing outcome or correct" if total < 1 else "Remove a repeated outcome or correct"
        raise PairError(f"probabilities of {mdp.name_pair(pair)} sum to {total:.10g}. {remedy} them.", pair)
    if (count := np.count_nonzero(misses > SILENT_ROW_SUM_ERROR)) > 0:
        notice(f"renormalised {count:,} rows whose probabilities miss 1 by up to {misses.max():.1e}.")


def _check_terminal(mdp: MDP, fields: dict[str, Any]) -> None:
    """A terminal state may keep pairs that change nothing, such as an absorbing loop that pays 0."""
    terminal = fields["terminal"]
    if not terminal.any():
        return
    pairs = np.flatnonzero(terminal[mdp.pair_state])
    active = (fields["reward"][pairs] != 0) | (fields["transitions"][pairs] @ (1.0 - terminal) > 0)
    if active.any():
        pair = int(pairs[active][0])
        raise PairError(
            f"{mdp.name_pair(pair)} moves or pays, but the state is terminal. "
            "Remove its transitions, or do not mark it as terminal.",
            pair,
        )
