"""Exact policy iteration: the crossover from any approximate answer to a vertex of the LP."""

from itertools import count

import numpy as np

from lpsolve import graph, linear
from lpsolve.bellman import backup, greedy
from lpsolve.errors import NotCertifiedError, progress
from lpsolve.methods import Candidate
from lpsolve.truncation import Model, largest
from lpsolve.types import EPS, Floats, Ints

MAX_ROUNDS = 1000
FINE_WORK = 2e8  # multiply-adds spent on states whose values are far below the largest one's last digit
MAX_LOOKAHEAD = 128


class EndlessPolicyError(NotCertifiedError):
    """An improvement never ends the episode, so some cycle does not lose. `state` is on it."""

    def __init__(self, state: int) -> None:
        super().__init__("a cycle of this model loses too little to tell from rounding. Try --exact.")
        self.state = state


def polish(model: Model, policy: Ints, guess: Floats | None = None) -> Candidate:
    """Solve the policy's linear system and improve the policy, until it is stable."""
    policy = graph.made_to_end(model, policy)
    factory, values, work = None, guess, 0.0
    for round_number in count():
        progress(f"polishing, round {round_number + 1}")
        matrix, reward = model.chain(policy)
        if factory is None or round_number == 1:  # a first policy that mostly stops says little about fill
            factory = linear.choose(matrix)
        values = linear.solve(matrix, model.discount, reward, values, factory)
        del matrix
        fine = work < FINE_WORK and round_number < MAX_ROUNDS / 10 and factory in (linear.sparse_lu, linear.dense_lu)
        noise = 0.0 if fine else EPS * largest(values)
        improved = greedy(model, values, policy, noise=noise)
        if np.array_equal(improved, policy) or round_number == MAX_ROUNDS:
            break
        # One round moves news by one state. Backups move it as far for much less.
        sweeps = min(4**round_number - 1, MAX_LOOKAHEAD)
        if sweeps:
            for _ in range(sweeps):
                values = backup(model, values).best
            ahead = greedy(model, values, improved, noise=noise)
            improved = improved if np.array_equal(ahead, policy) else ahead
        work += (sweeps + 50) * model.transitions.nnz
        policy = improved
        if (
            model.discount == 1
            and (endless := graph.recurrent(model.chain(policy)[0], graph.can_end(model, policy))).any()
        ):
            raise EndlessPolicyError(int(np.argmax(endless)))
    first_listed = greedy(model, values)
    if model.discount == 1 and graph.trapped(model, first_listed).any():
        return Candidate(values, policy)
    return Candidate(values, first_listed)
