"""Discount 1: reduce a model to one where every endless policy loses without limit, or refuse it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from lpsolve import graph
from lpsolve.bellman import action_values
from lpsolve.certificate import Certificate, backup_rounding, certify_total
from lpsolve.errors import NoSolutionError
from lpsolve.methods import Candidate
from lpsolve.methods.polish import EndlessPolicyError, polish
from lpsolve.truncation import STOP, Model, largest, offsets_of
from lpsolve.types import Floats, Ints, Labels, sum_by

BALANCED = 1e-10  # a cycle whose gains and losses agree to this relative precision has no total
WITNESS_ROUNDS = 20


@dataclass(frozen=True)
class Merger:
    group: Ints  # the reduced state of each original one
    rows: Ints  # the original row of each reduced one
    loops: Ints  # the original rows inside free loops


@dataclass(frozen=True)
class Reduction:
    """A model whose free loops, the end components that pay 0, are each one state that may stop with 0."""

    original: Model
    model: Model
    merger: Merger | None = None  # None: nothing was collapsed

    def summed(self, per_state: Floats) -> Floats:
        return per_state if self.merger is None else sum_by(self.merger.group, per_state)

    def per_state(self, reduced: np.ndarray) -> np.ndarray:
        return reduced if self.merger is None else reduced[self.merger.group]

    def per_row(self, reduced: Floats) -> Floats:
        return reduced if self.merger is None else sum_by(self.merger.rows, reduced, len(self.original.reward))

    def no_value(self, states: Labels, reduced_state: int, reason: str) -> NoSolutionError:
        label = states[int(np.argmax(self.per_state(np.arange(self.model.n_states)) == reduced_state))]
        return NoSolutionError(
            f"state {label!r} has no finite value at discount 1: {reason}. "
            "Use a discount below 1, or make the episode end there."
        )

    def policy(self, reduced: Ints) -> Ints:
        """Inside a free loop, walk to the state whose choice the loop took, or stay for ever."""
        if self.merger is None:
            return reduced
        original, loops, chosen = self.original, self.merger.loops, self.per_state(reduced)
        policy: Ints = np.full(original.n_states, STOP, np.int32)
        taken = self.merger.rows[reduced[reduced != STOP]]
        policy[original.row_state[taken]] = taken
        worth = self.per_state(self.model.stop)
        decided = np.where(chosen == STOP, (worth > 0) & (original.stop == worth), policy != STOP)
        looping = original.row_state[loops]
        policy[looping[~decided[looping]]] = graph.NO_PATH
        policy = graph.route(original, loops, policy)
        staying = np.flatnonzero(policy[looping] == graph.NO_PATH)[::-1]
        policy[looping[staying]] = loops[staying]
        return policy


def reduce(model: Model, states: Labels) -> Reduction:
    """Collapse the free loops. Raises `NoSolutionError`, naming one of `states`, if a value is not finite."""
    if model.discount < 1:
        return Reduction(model, model)
    reduction = collapse(model)
    if (state := _cycle_that_gains(reduction.model, BALANCED)) is not None:
        if (gaining := _cycle_that_gains(reduction.model, -BALANCED)) is not None:
            raise reduction.no_value(states, gaining, "it is on a cycle that gains for ever")
        raise reduction.no_value(
            states, state, "it is on a cycle whose gains and losses cancel, so the total does not converge"
        )
    if (stuck := graph.way_out(reduction.model) == graph.NO_PATH).any():
        raise reduction.no_value(states, int(np.argmax(stuck)), "it loses for ever, with no way out")
    return reduction


def collapse(model: Model) -> Reduction:
    loops, component = graph.end_components(model, model.reward == 0)
    if not loops.size:
        return Reduction(model, model)
    stop = model.stop.copy()
    np.maximum.at(stop, model.row_state[loops], 0.0)
    return replace(merge(replace(model, stop=stop), component, loops), original=model)


def merge(model: Model, component: Ints, inner: Ints) -> Reduction:
    """Make each component one state with all its members' choices, except the `inner` rows."""
    rows = np.delete(np.arange(len(model.reward)), inner)
    _, first, group = np.unique(component, return_index=True, return_inverse=True)
    group = np.argsort(np.argsort(first))[group].astype(np.int32)  # keeps the states' order, and so their locality
    size = len(first)
    stop = np.full(size, -np.inf)
    np.maximum.at(stop, group, model.stop)
    rows = rows[np.argsort(group[model.row_state[rows]], kind="stable")]
    kept = model.transitions[rows]
    transitions = sparse.csr_array((kept.data, group[kept.indices], kept.indptr), shape=(len(rows), size))
    offsets = offsets_of(group[model.row_state[rows]], size)
    leaks = None if model.leaks is None else model.leaks[rows]
    reduced = replace(
        model, offsets=offsets, reward=model.reward[rows], transitions=transitions, stop=stop, leaks=leaks
    )
    return Reduction(model, reduced, Merger(group, rows, inner))


def _cycle_that_gains(model: Model, tilt: float) -> int | None:
    """A state on a cycle that gains once each reward is raised by `tilt` of its size.

    Where the player may also stop at will, policy iteration gives up stopping only for such a cycle.
    """
    positive = model.reward > 0
    if not (positive if model.leaks is None else positive & ~model.leaks).any():
        return None
    rows, _ = graph.end_components(model, np.ones(len(model.reward), bool))
    if not positive[rows].any():
        return None
    reward = model.reward[rows] + tilt * np.abs(model.reward[rows])
    try:
        polish(model.restricted(rows, reward, np.zeros(model.n_states)), np.full(model.n_states, STOP, np.int32))
    except EndlessPolicyError as endless:
        return endless.state
    return None


def certify_undiscounted(model: Model, answer: Candidate, most_steps: Callable[[Model], Floats]) -> Certificate:
    """Find the witness that `certify_total` needs: the longest expected episode on the rows that nearly tie.

    `most_steps` solves a model to a residual well below 1.
    """
    advantage = action_values(model, answer.values) - answer.values[model.row_state]
    chosen = answer.policy[answer.policy != STOP]
    near = advantage >= -2 * (largest(advantage[chosen]) + backup_rounding(model, answer.values, answer.values))
    for _ in range(WITNESS_ROUNDS):
        rows = np.flatnonzero(near)
        steps = most_steps(model.restricted(rows, np.ones(len(rows)), np.where(np.isfinite(model.stop), 1.0, -np.inf)))
        certificate, spoilers = certify_total(model, answer.values, answer.policy, steps)
        if not (spoilers & ~near).any():
            break
        near |= spoilers
    return certificate
