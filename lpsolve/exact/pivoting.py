"""Policy iteration in integers. Its last round, which finds nothing to improve, is the proof of optimality."""

from collections import deque
from dataclasses import dataclass, replace
from itertools import count
from operator import itemgetter

import numpy as np
from flint import fmpz

from lpsolve import graph
from lpsolve.errors import progress
from lpsolve.exact import lifting
from lpsolve.exact.model import RationalModel, chain_matrix
from lpsolve.exact.rationals import Vector
from lpsolve.truncation import STOP
from lpsolve.types import Ints, Mask

LOOKAHEAD = 16  # the most backups between two linear solves, per state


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
        ties, gains = compare_choices(model, values)
        if not gains.any():
            break
        policy = _improved(model, policy, values, gains)
        if model.outline.discount == 1:
            _refuse_gain(model, policy)
    if model.outline.discount == 1:
        _refuse_balanced_cycle(model, ties)
    return Vertex(values, np.array([choices[0] for choices in ties], np.int32))


def compare_choices(model: RationalModel, values: Vector) -> tuple[list[list[int]], Mask]:
    """Per state, the choices whose q equals its value, and whether any q is higher."""
    ties, gains = [list[int]() for _ in values.numerators], np.zeros(len(values.numerators), bool)
    for state, value in enumerate(values.numerators):
        for choice in model.choices(state):
            row = model.row(state, choice)
            advantage = row.backup(values.numerators, values.denominator) - row.scale * value
            gains[state] |= advantage > 0
            if advantage == 0:
                ties[state].append(choice)
    return ties, gains


def _improved(model: RationalModel, policy: Ints, values: Vector, gains: Mask) -> Ints:
    """A strictly better policy than the one that has these values.

    A state passes its first gain, and any that changes its choice, on to its predecessors at once; otherwise a
    chain would take one linear solve per state. Backups round down, so they stay below the new policy's
    values, and the extra bits keep that from hiding a gain.
    """
    options = [[(choice, model.row(state, choice)) for choice in model.choices(state)] for state in range(len(policy))]
    extra_bits = sum(max(row.scale for _, row in rows).bit_length() for rows in options)
    heights, denominator = [n << extra_bits for n in values.numerators], values.denominator << extra_bits
    entering = graph.state_graph(model.outline).tocsc()
    policy, queue, waiting, risen = policy.copy(), deque(np.flatnonzero(gains).tolist()), gains.copy(), set()
    for _ in range(LOOKAHEAD * len(policy)):
        if not queue:
            break
        state = queue.popleft()
        waiting[state] = False
        backups = ((row.backup(heights, denominator) // row.scale, choice) for choice, row in options[state])
        height, choice = max(backups, key=itemgetter(0))
        if height <= heights[state]:
            continue
        if state not in risen or choice != policy[state]:
            sources = np.unique(entering.indices[entering.indptr[state] : entering.indptr[state + 1]])
            queue.extend(sources[~waiting[sources]].tolist())
            waiting[sources] = True
        heights[state], policy[state] = height, choice
        risen.add(state)
    return policy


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
