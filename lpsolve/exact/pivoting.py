"""Policy iteration in integers. Its last round, which finds nothing to improve, is the proof of optimality."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from flint import fmpz

from lpsolve import graph
from lpsolve.errors import progress
from lpsolve.exact import lifting
from lpsolve.exact.model import RationalModel, chain_matrix
from lpsolve.exact.rationals import Vector
from lpsolve.truncation import STOP
from lpsolve.types import Ints

LOOKAHEAD = 16  # backups per state between two linear solves, on average


class EndlessError(Exception):
    """At discount 1, `state` has no finite value."""

    def __init__(self, state: int, reason: str) -> None:
        super().__init__(reason)
        self.state = state


@dataclass(frozen=True)
class Vertex:
    values: Vector  # in the model's unit
    policy: Ints  # the first best choice of each state


def optimal_vertex(model: RationalModel, guess: Ints) -> Vertex:
    """The optimum, from any first policy. At discount 1, the model's free loops must have been collapsed."""
    if model.outline.discount == 1 and (stuck := graph.way_out(model.outline) == graph.NO_PATH).any():
        # There is no value. With a way out added, the solve tells whether that is for a gain.
        opened = replace(model.outline, stop=np.where(stuck, 0.0, model.outline.stop))
        optimal_vertex(replace(model, outline=opened), guess)
        raise EndlessError(int(np.argmax(stuck)), "it loses for ever, with no way out")
    policy = graph.made_to_end(model.outline, guess)
    for round_number in count(1):
        progress(f"solving exactly, round {round_number}")
        rows = model.chain(policy)
        values = lifting.solve(chain_matrix(rows), [fmpz(row.reward) for row in rows])
        if (improved := _improved(model, policy, values)) is None:
            break
        policy = improved
        if model.outline.discount == 1:
            _refuse_gain(model, policy)
    ties = best_choices(model, values)
    if model.outline.discount == 1:
        _refuse_balanced_cycle(model, ties)
    return Vertex(values, np.array([choices[0] for choices in ties], np.int32))


def best_choices(model: RationalModel, values: Vector) -> list[list[int]]:
    """Per state, the choices whose q equals its value."""

    def ties(state: int, choice: int) -> bool:
        row = model.row(state, choice)
        return row.backup(values.numerators, values.denominator) == row.scale * values.numerators[state]

    return [[c for c in model.choices(state) if ties(state, c)] for state in range(model.outline.n_states)]


def _improved(model: RationalModel, policy: Ints, values: Vector) -> Ints | None:
    """A strictly better policy than the one that has these values; None if no single choice gains.

    A gain is passed on to the state's predecessors at once, or a chain would take one linear solve per state.
    Backups round down, so they stay below the new policy's values; the extra bits keep that from hiding a gain.
    """
    n_states = len(policy)
    options = [[(choice, model.row(state, choice)) for choice in model.choices(state)] for state in range(n_states)]
    extra_bits = sum(max(row.scale for _, row in rows).bit_length() for rows in options)
    heights, denominator = [n << extra_bits for n in values.numerators], values.denominator << extra_bits
    entering = graph.state_graph(model.outline).tocsc()
    policy, queue, waiting, gained = policy.copy(), deque(range(n_states)), np.ones(n_states, bool), False
    for _ in range(LOOKAHEAD * n_states):
        if not queue:
            break
        state = queue.popleft()
        waiting[state], before = False, heights[state]
        for choice, row in options[state]:
            if (height := row.backup(heights, denominator) // row.scale) > heights[state]:
                heights[state], policy[state], gained = height, choice, True
        if heights[state] > before:
            sources = np.unique(entering.indices[entering.indptr[state] : entering.indptr[state + 1]])
            queue.extend(sources[~waiting[sources]].tolist())
            waiting[sources] = True
    return policy if gained else None


def _refuse_gain(model: RationalModel, improved: Ints) -> None:
    """Strict improvements of a policy that ends can close a cycle only if that cycle gains."""
    endless = graph.recurrent(model.outline.chain(improved)[0], graph.can_end(model.outline, improved))
    if endless.any():
        raise EndlessError(int(np.argmax(endless)), "it is on a cycle that gains for ever")


def _refuse_balanced_cycle(model: RationalModel, ties: list[list[int]]) -> None:
    """A cycle of best choices gains exactly 0. It is no free loop, so its partial totals never settle."""
    best = np.zeros(len(model.rows), bool)
    best[[choice for choices in ties for choice in choices if choice != STOP]] = True
    rows, _ = graph.end_components(model.outline, best)
    if rows.size:
        reason = "it is on a cycle whose gains and losses cancel, so the total does not converge"
        raise EndlessError(int(model.outline.row_state[rows[0]]), reason)
