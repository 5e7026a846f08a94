"""Read Cassandra's .mdp and .pomdp files. A POMDP gives the fully observed MDP beneath it."""

from pathlib import Path

import numpy as np

from lpsolve.assembly import from_outcomes
from lpsolve.errors import InputError, notice
from lpsolve.formats.cassandra_grammar import CassandraFile
from lpsolve.formats.model_text import chosen_discount, read_text
from lpsolve.formats.spellings import Spellings
from lpsolve.formats.wildcards import ANY, Rules, runs
from lpsolve.mdp import MDP
from lpsolve.types import EPS, Floats, Ints, sum_by
from lpsolve.validation import ROW_SUM_TOLERANCE

MAX_EXACT_TERMS = 50_000  # beyond this, rewards are averaged over observations in floating point


def read(path: Path, discount: float | None = None) -> MDP:
    file = CassandraFile(read_text(path))
    states, actions, minimize = file.labels["states"], file.labels["actions"], file.minimize()
    moves, sights, rewards = (file.rules(table) for table in "TOR")
    discount = chosen_discount(discount, file.discount(checked=discount is None))
    _check_rows(file, "T", moves)
    if file.partially_observed:
        _check_rows(file, "O", sights)
    cells, mass = moves.nonzero()
    if file.partially_observed and (rewards.index[-1] != ANY).any():
        reward = _observed_rewards(cells, sights, rewards, file.words.spellings)
    else:
        reward = rewards.at(cells * rewards.shape[-1])
    action, state, next_state = (axis.astype(np.int32) for axis in np.unravel_index(cells, moves.shape))
    order = np.argsort(state, kind="stable")
    mdp = from_outcomes(
        states, actions, state[order], action[order], next_state[order], mass[order], reward[order],
        discount=discount, minimize=minimize, start=file.start, fractions=file.words.spellings.fractions(),
    )  # fmt: skip
    if file.partially_observed:
        notice(
            "this is a POMDP, read as the fully observed MDP beneath it: "
            f"its value is {'a lower' if minimize else 'an upper'} bound on the POMDP's."
        )
    return mdp


def _check_rows(file: CassandraFile, table: str, rules: Rules) -> None:
    rows, sums = rules.row_sums()
    wrong = np.append((rows != np.arange(len(rows))) | (np.abs(sums - 1) > ROW_SUM_TOLERANCE * (1 + 1e-9)), True)
    row = int(np.argmax(wrong))
    action, state = divmod(row, rules.shape[1])
    if action == rules.shape[0]:
        return
    total = sums[row] if row in rows else 0
    message = (
        f"the {table} probabilities of state {file.labels['states'][state]!r}, action "
        f"{file.labels['actions'][action]!r} sum to {total:.10g}. Add or correct entries so that they sum to 1."
    )
    place = rules.last_place(row)
    raise InputError(message) if place is None else file.words.fault(place, message)


def _observed_rewards(cells: Ints, sights: Rules, rewards: Rules, spellings: Spellings) -> Floats:
    """r(a,s,t) = sum over o of O(a,t,o) R(a,s,t,o)."""
    _, n_states, n_observations = sights.shape
    seen, chance = sights.nonzero()
    arrival = cells // n_states**2 * n_states + cells % n_states
    first, last = (np.searchsorted(seen, row * n_observations) for row in (arrival, arrival + 1))
    cell, step = runs(last - first)
    chance = chance[first[cell] + step]
    pay = rewards.at(cells[cell] * n_observations + seen[first[cell] + step] % n_observations)
    reward = pay[step == 0]
    varies = sum_by(cell, pay != reward[cell]) > 0
    terms = varies[cell]
    if np.count_nonzero(terms) > MAX_EXACT_TERMS:
        mean = sum_by(cell, chance * pay) / sum_by(cell, chance)
        mean[np.abs(mean) <= 2 * EPS * sum_by(cell, chance * np.abs(pay))] = 0.0
        return np.where(varies, mean, reward)
    weight, gain = (np.array(list(map(spellings.exact, column[terms].tolist())), object) for column in (chance, pay))
    starts = np.flatnonzero(step[terms] == 0)
    means = np.add.reduceat(weight * gain, starts) / np.add.reduceat(weight, starts)
    reward[varies] = spellings.read(list(map(str, means)))
    return reward
