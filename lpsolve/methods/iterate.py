"""The values and policy of `pivoting` as they stand, and the steps that change them."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lpsolve import graph
from lpsolve.linear.iterative import IterativeSolver, Need
from lpsolve.linear.kernels import gather, indices
from lpsolve.methods import sweeps
from lpsolve.parallel import map_ranges
from lpsolve.truncation import STOP, Model
from lpsolve.types import Mask

WIDE = 64  # transitions per state from which skipping actions pays
MANY_ACTIONS = 16
REFRESH = 1e-3  # the fall in the residual after which every action is priced again
SAMPLE = 200


@dataclass(frozen=True)
class Round:
    error: float  # max |Bv - v - shift|
    shift: float  # the constant that makes it least, where values can be shifted at all
    lowest: float  # min (Bv - v)
    switched: float  # the share of states


class Iterate:
    def __init__(self, model: Model, random: bool) -> None:
        self.model, size = model, model.n_states
        self.values, self.gain, self.policy = np.zeros(size), np.empty(size), np.full(size, STOP, np.int32)
        self._arrays, self._shiftable = sweeps.arrays_of(model), model.endless and model.discount < 1
        self.solver = IterativeSolver(self._shiftable)
        self.wide = not random and model.transitions.nnz >= WIDE * size and len(model.reward) >= MANY_ACTIONS * size
        self._lags = np.zeros(len(model.reward), np.float32) if self.wide else None
        self._window = self._fully_priced = math.inf
        self._backward = self._gathered = False

    def improve(self, from_zero: bool, goal: float) -> Round:
        """Make the policy greedy, and set gain = Bv - v.

        Among many actions, those that trailed by more than the last residual are passed over (partial pricing).
        All are looked at again whenever the residual has fallen far, and before it counts as down to `goal`.
        """
        result = self._price(from_zero, self._window)
        if self._window < math.inf and not (result.switched and result.error > max(goal, REFRESH * self._fully_priced)):
            again = self._price(False, math.inf)
            result, self._window = replace(again, switched=result.switched + again.switched), math.inf
        if self._window == math.inf:
            self._fully_priced = result.error
        self._window = result.error if self.wide and not from_zero else math.inf
        return result

    def _price(self, from_zero: bool, window: float) -> Round:
        model = self.model
        values, lags = (None, None) if from_zero else (self.values, self._lags)
        job = partial(sweeps.improve, self._arrays, values, lags, window, self.policy, self.gain)
        work = 2 * len(model.reward) + (0 if from_zero else model.transitions.nnz)
        lows, highs, switches = zip(*map_ranges(job, model.n_states, work), strict=True)
        low, high = min(lows), max(highs)
        middle = (low + high) / 2 if self._shiftable else 0.0
        self._gathered &= not any(switches)
        return Round(max(high - middle, middle - low), middle, low, sum(switches) / model.n_states)

    def shift(self, gain: float) -> None:
        """Add the constant that takes `gain` off Bv - v."""
        if gain:
            self.values += gain / (1 - self.model.discount)
            self.gain -= gain

    def evaluate(self, need: Need) -> None:
        if not self._gathered:
            self.solver.use(None, self.model.discount)  # frees the last policy's rows first
            self.solver.use(gather(self.model.transitions, self.policy), self.model.discount)
            self._gathered = True
        self.values += self.solver.solve(self.gain, need)

    def sweep(self, count: int) -> None:
        for _ in range(count):
            sweeps.gauss_seidel(self._arrays, self.values, self._backward)
            self._backward = not self._backward

    def march(self, lowest_gain: float, goals: Mask | None) -> None:
        """Carry the values of the goals, by default the best states, across the whole model at once."""
        self.shift(lowest_gain if self._shiftable else min(lowest_gain, 0.0))  # now below the optimum everywhere
        self.sweep(1)
        if goals is None:
            goals = self.values >= self.values.max() - 1e-9 * np.ptp(self.values)
        order = graph.nearest_first(graph.state_graph(self.model).T, goals)[np.count_nonzero(goals) :]
        sweeps.march(self._arrays, self.values, indices(order), np.zeros(len(goals), bool))
        self.solver.expect_slow_mixing()

    def above_the_plain(self) -> Mask | None:
        """The few states that gain more than the rest, if nearly all gain exactly alike."""
        sample = self.gain[:: len(self.gain) // SAMPLE + 1]
        usual = np.median(sample)
        return self.gain > usual if np.mean(sample == usual) > 0.8 and usual < self.gain.max() else None
