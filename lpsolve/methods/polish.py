"""Exact policy iteration: the crossover from any approximate answer to a vertex of the LP."""

from itertools import count

import numpy as np

from lpsolve import graph, linear
from lpsolve.bellman import TIE, backup, greedy
from lpsolve.errors import TOO_LONG, NotCertifiedError, progress
from lpsolve.methods import Candidate
from lpsolve.truncation import Model, largest
from lpsolve.types import EPS, Floats, Ints, Mask

MAX_ROUNDS = 1000
FINE_ROUNDS = 30  # spent on states whose values are far below the largest one's last digit
MAX_LOOKAHEAD = 128
NOISE = 16 * EPS  # of the largest value, where smaller ones are not told apart


class EndlessPolicyError(NotCertifiedError):
    """An improvement never ends the episode, so some cycle does not lose. `state` is on it."""

    def __init__(self, state: int) -> None:
        super().__init__("a cycle of this model loses too little to tell from rounding. Try --exact.")
        self.state = state


def polish(model: Model, policy: Ints, guess: Floats | None = None, solver: linear.Factory | None = None) -> Candidate:
    """Solve the policy's linear system and improve the policy, until it is stable."""
    policy, factory, cold = graph.made_to_end(model, policy), solver, guess is None and solver is None
    for round_number in count():
        progress(f"polishing, round {round_number + 1}")
        matrix, reward = model.chain(policy)
        if factory is None or (cold and round_number == 1):
            factory = linear.choose(matrix)  # twice from a cold start, whose first policy says little about fill
        values = linear.solve(matrix, model.discount, reward, guess, factory)
        del matrix
        if not np.isfinite(values).all():
            raise NotCertifiedError(TOO_LONG)
        noise = 0.0 if round_number < FINE_ROUNDS and factory in linear.DIRECT else NOISE * largest(values)
        improved = greedy(model, values, policy, noise=noise)
        if np.array_equal(improved, policy) or round_number == MAX_ROUNDS:
            break
        if round_number and not np.array_equal(greedy(model, values, policy, MAX_LOOKAHEAD * TIE, noise), policy):
            # One round moves news by one state. These two move it much further, and stay below the optimum.
            if round_number in (1, 4, 16) and model.discount < 1 and factory in linear.DIRECT:
                values = np.maximum(values, _heading_for(model, improved, improved != policy, values, factory))
            sweeps = min(2**round_number, MAX_LOOKAHEAD)
            for _ in range(sweeps):
                values = backup(model, values).best
            ahead = greedy(model, values, improved, sweeps * TIE, noise)  # each sweep adds its rounding
            improved = improved if np.array_equal(ahead, policy) else ahead
        policy, guess = improved, values
        if model.discount == 1:
            _check_that_it_ends(model, policy)
    first_listed = greedy(model, values)
    if model.discount == 1 and graph.trapped(model, first_listed).any():
        return Candidate(values, policy)
    return Candidate(values, first_listed)


def _heading_for(model: Model, policy: Ints, front: Mask, values: Floats, factory: linear.Factory) -> Floats:
    """The values if every state that is worth less than the front made straight for it."""
    routed = graph.route(model, np.arange(len(model.reward)), np.where(front, policy, graph.NO_PATH))
    matrix, reward = model.chain(np.where((values < values[front].max()) & (routed != graph.NO_PATH), routed, policy))
    return linear.solve(matrix, model.discount, reward, None, factory)


def _check_that_it_ends(model: Model, policy: Ints) -> None:
    endless = graph.recurrent(model.chain(policy)[0], graph.can_end(model, policy))
    if endless.any():
        raise EndlessPolicyError(int(np.argmax(endless)))
