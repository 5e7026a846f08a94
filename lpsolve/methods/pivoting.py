"""The LP by block pivoting: policy iteration with inexact evaluation, on compiled kernels.

Each round makes the policy greedy and solves (I - gP_pi) x = Bv - v for the correction, loosely while many
states still switch. Whatever this leaves undone, the polish finishes, so nothing here has to be sure.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lpsolve import graph, linear
from lpsolve.bellman import greedy
from lpsolve.errors import progress
from lpsolve.linear.iterative import IterativeSolver
from lpsolve.linear.kernels import gather, indices
from lpsolve.linear.ordering import expands, is_scattered, local_order
from lpsolve.methods import Candidate, sweeps
from lpsolve.methods.polish import polish
from lpsolve.parallel import map_ranges
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, ranges

HANDOVER = 64 * EPS  # the residual, relative to the values, below which only the polish can do better
MAX_ROUNDS = 2000
MAX_STALLS = 12  # rounds without progress, once few states switch or the residual is near rounding
WIDE = 64  # transitions per state from which skipping actions pays, and renumbering the whole model does not
SWEEP_SHARE, MOST_SWEEPS = 0.2, 4  # of the evaluation's cost; both grow while progress stalls
WORTH_SKIPPING = 0.7  # of the rows; skipping fewer costs more in mispredictions than it saves
LOOSEST, TIGHTEST = 0.1, 1e-9


def policy_iteration(model: Model, residual: float) -> Candidate:
    """Values with |Bv - v| <= `residual`, or exact to rounding if that is 0 or out of reach."""
    states = graph.state_graph(model)
    scattered = model.n_states > linear.ALWAYS_DIRECT and is_scattered(states)
    random = scattered and expands(states)
    if not scattered or random or states.nnz >= WIDE * model.n_states:
        return _iterate(model, residual, local=not scattered)
    order, number = local_order(states)
    rows = ranges(model.offsets[order], model.offsets[order + 1]).astype(np.int32)
    renumbered = replace(
        model,
        offsets=np.concatenate([[0], np.diff(model.offsets)[order].cumsum()]).astype(np.int32),
        reward=model.reward[rows],
        transitions=gather(model.transitions, rows, number),
        stop=model.stop[order],
        leaks=None if model.leaks is None else model.leaks[rows],
    )
    answer = _iterate(renumbered, residual, local=True)
    return Candidate(answer.values[number], np.append(rows, np.int32(STOP))[answer.policy[number]])


@dataclass(frozen=True)
class Round:
    error: float  # |Bv - v|, after the best constant shift where one is allowed
    switched: float  # the share of states
    lowest: float  # min (Bv - v)
    shift: float


class Iterate:
    """The values and policy as they stand, and the steps that change them."""

    def __init__(self, model: Model) -> None:
        self.model, self.arrays, size = model, sweeps.arrays_of(model), model.n_states
        self.shiftable = model.endless and model.discount < 1
        self.values, self.gain, self.policy = np.zeros(size), np.empty(size), np.full(size, STOP, np.int32)
        self.solver = IterativeSolver(self.shiftable)
        self._ceiling = np.zeros(len(model.reward)) if model.transitions.nnz >= WIDE * size else None
        self._rise, self._seen = 0.0, np.zeros(0 if self._ceiling is None else size)
        self._backward = self._gathered = False

    def improve(self, cold: bool) -> Round:
        model = self.model
        if self._ceiling is not None:
            rise = float((self.values - self._seen).max())
            self._rise += model.discount * (rise if self.shiftable else max(rise, 0.0))
            self._seen[:] = self.values
            sample = np.arange(0, len(model.reward), len(model.reward) // 200 + 1, dtype=np.int32)
            owners = np.searchsorted(model.offsets, sample, side="right") - 1
            if np.mean(self._ceiling[sample] + self._rise < self.values[owners]) < WORTH_SKIPPING:
                self._ceiling.fill(np.inf)
        values = None if cold else self.values
        job = partial(sweeps.improve, self.arrays, values, self._rise, self._ceiling, self.policy, self.gain)
        work = 4 * len(model.reward) + (0 if cold else model.transitions.nnz)
        lows, highs, switches = zip(*map_ranges(job, model.n_states, work), strict=True)
        low, high = min(lows), max(highs)
        middle = (low + high) / 2 if self.shiftable else 0.0
        self._gathered &= not any(switches)
        return Round(max(high - middle, middle - low), sum(switches) / model.n_states, low, middle)

    def shift(self, gain: float) -> None:
        """Add the constant that takes `gain` off Bv - v."""
        if gain:
            self.values += gain / (1 - self.model.discount)
            self.gain -= gain

    def evaluate(self, reduction: float) -> None:
        if not self._gathered:
            self.solver.use(None, self.model.discount)  # frees the last policy's rows first
            self.solver.use(gather(self.model.transitions, self.policy), self.model.discount)
            self._gathered = True
        self.values += self.solver.solve(self.gain, reduction)

    def sweep(self, count: int) -> None:
        for _ in range(count):
            sweeps.gauss_seidel(self.arrays, self.values, self._backward)
            self._backward = not self._backward

    def march(self, lowest_gain: float) -> None:
        """Carry the best states' values across the whole model at once; policy iteration moves them a step a round."""
        self.shift(lowest_gain if self.shiftable else min(lowest_gain, 0.0))  # now below the optimum everywhere
        self.sweep(1)
        top = self.values.max()
        goals = self.values >= top - 1e-9 * (top - self.values.min())
        order = graph.nearest_first(graph.state_graph(self.model).T, goals)[np.count_nonzero(goals) :]
        sweeps.march(self.arrays, self.values, indices(order), np.zeros(len(goals), bool))


@np.errstate(invalid="ignore", over="ignore")  # values that are not finite end the loop
def _iterate(model: Model, residual: float, local: bool) -> Candidate:
    now, rounds = Iterate(model), list[Round]()
    undiscounted = model.discount == 1
    may_march, least, stalls = local and not undiscounted, math.inf, 0
    if undiscounted:
        chain, reward = model.chain(graph.way_out(model))
        now.values += now.solver(chain, 1.0, False)(reward)
    while len(rounds) < MAX_ROUNDS:
        rounds.append(last := now.improve(cold=not rounds and not undiscounted))
        progress(f"policy iteration, round {len(rounds)}: residual {last.error:.1e}")
        rounding = HANDOVER * (largest(now.values) + last.error)
        goal = max(residual, rounding)
        stalls, least = 0 if last.error < least / 2 else stalls + 1, min(least, last.error)
        if undiscounted and last.switched and graph.trapped(model, now.policy).any():
            break
        if last.error <= residual:
            now.shift(last.shift)
            return Candidate(now.values, now.policy)
        if not goal < last.error < math.inf or (stalls > MAX_STALLS and (not last.switched or least < 1e4 * rounding)):
            break
        if may_march and _news_is_slow(now, rounds):
            now.march(last.lowest)
            may_march, least = False, math.inf
            continue
        # No more accuracy than the next round's switches will undo, and no more than finishing needs.
        needed = 0.3 * goal / last.error * 0.1**stalls
        reduction = max(min(LOOSEST, last.switched) * 0.5**stalls, needed, TIGHTEST)
        now.shift(last.shift)
        now.evaluate(reduction)
        if now.solver.slow and local and last.switched and reduction > needed:
            affordable = SWEEP_SHARE * (1 + stalls / 2) * now.solver.work / model.transitions.nnz
            now.sweep(int(min(MOST_SWEEPS + stalls, affordable)))
    if not math.isfinite(rounding):
        return polish(model, greedy(model, np.zeros(model.n_states)))
    policy, guess, solver = now.policy, now.values, now.solver
    del now
    return polish(model, policy, guess, solver if model.n_states > linear.EVER_DIRECT else None)


def _news_is_slow(now: Iterate, rounds: list[Round]) -> bool:
    """Whether nearly all states pay alike, or a thin front of switches creeps on while the residual stays."""
    last = rounds[-1]
    if len(rounds) == 1:
        sample = now.gain[:: len(now.gain) // 500 + 1]
        return bool(np.mean(sample == np.median(sample)) > 0.8)
    thin = 0.7 * rounds[-2].switched <= last.switched < (0.02 if len(rounds) > 8 else 0.001)
    return thin and last.error > max(0.3 * rounds[-2].error, 1e-3 * rounds[0].error)
