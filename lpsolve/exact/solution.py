"""The saddle point in Fractions."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from lpsolve import graph
from lpsolve.exact import lifting
from lpsolve.exact.model import RationalModel, Row, chain_matrix, distribution, exact_floor, written
from lpsolve.exact.pivoting import compare_choices
from lpsolve.exact.rationals import Vector, fraction, fractions, nearest_float
from lpsolve.lagrangian import origin
from lpsolve.solution import Solution
from lpsolve.truncation import STOP
from lpsolve.types import Floats, Label


@dataclass(frozen=True, eq=False, repr=False)
class ExactSolution(Solution):
    """A `Solution` whose numbers are Fractions, in arrays of objects. Its certificate is 0."""

    view = "exact"

    values: np.ndarray
    model: RationalModel
    optimum: Vector  # the values to maximise, in the model's unit

    def __repr__(self) -> str:
        return f"<Exact solution: return {nearest_float(self.expected_return)}, {self.mdp.n_states:,} states>"

    @property
    def floor(self) -> Any:
        floor = exact_floor(self.mdp)
        return None if floor is None else fraction(floor)

    @cached_property
    def expected_return(self) -> Any:
        return fraction(self._return)

    @property
    def normalized_return(self) -> Any:
        return fraction(self._rate * self._return) if self._rate else None

    @cached_property
    def rounded_values(self) -> Floats:
        """The nearest floats; NaN past 1e308."""
        return np.array([nearest_float(value) for value in self.values], dtype=float)

    @cached_property
    def optimal_actions(self) -> list[list[Label]]:
        """Per state, every action whose q equals the value; those with data first.

        At discount 1 a step round a free loop is among them, though taking it for ever may not be optimal.
        """
        mdp = self.mdp
        pairs = np.arange(mdp.n_pairs)[self.truncation.selection]
        actions = []
        for state, choices in enumerate(compare_choices(self.model, self.optimum)[0]):
            best = mdp.pair_action[pairs[[choice for choice in choices if choice != STOP]]].tolist()
            if STOP in choices and self.truncation.blank[state] >= 0:
                best += mdp.pair_action[(mdp.pair_state == state) & ~mdp.has_data].tolist()
            actions.append([mdp.actions[action] for action in best])
        return actions

    @cached_property
    def q(self) -> np.ndarray:
        mdp, numerators, denominator = self.mdp, self.optimum.numerators, self.optimum.denominator
        unit = int(mdp.sign) * self.model.unit * denominator
        q = np.full(mdp.n_pairs, self.floor, dtype=object)
        q[mdp.terminal[mdp.pair_state]] = Fraction(0)
        q[self.truncation.selection] = fractions(
            fmpq(row.backup(numerators, denominator), row.scale * unit) for row in self.model.rows
        )
        return q

    @cached_property
    def occupancy(self) -> np.ndarray:
        return fractions(self._start_flow)

    @cached_property
    def f(self) -> np.ndarray:
        return self._density(self._start_flow)

    @cached_property
    def f_regularized(self) -> np.ndarray:
        origin(self.truncation)  # refuses discount 1
        model, lowest = self.model, self._origin()
        mu_state, inflow = [fmpq(0)] * self.mdp.n_states, [fmpq(0)] * self.mdp.n_states
        weights = np.array(self._mu, dtype=object)[self.truncation.selection]
        for state, row, mu in zip(model.outline.row_state.tolist(), model.rows, weights, strict=True):
            mu_state[state] += mu
            for successor, weight in zip(row.successors, row.weights, strict=True):
                inflow[successor] += mu * weight / row.scale
        source = [
            self._rate * own + self._rate**2 * (own + arriving) * (value - lowest) / model.unit
            for own, arriving, value in zip(mu_state, inflow, self.optimum.entries(), strict=True)
        ]
        return self._density(self._flow(source))

    def _origin(self) -> fmpq:
        """`lagrangian.origin`, exactly, in the model's unit."""

        def for_ever(state: int, choice: int) -> fmpq:
            row = self.model.row(state, choice)
            return fmpq(row.reward, row.scale) / (1 if choice == STOP else self._rate)

        assured = (max(for_ever(state, c) for c in self.model.choices(state)) for state in range(self.mdp.n_states))
        return min(fmpq(0), fmpq(self.model.floor), *assured)

    @cached_property
    def _rate(self) -> fmpq:
        return 1 - written(self.mdp, self.mdp.discount)

    @cached_property
    def _p0(self) -> list[fmpq]:
        return distribution(self.mdp, self.mdp.start, self.mdp.p0 > 0)

    @cached_property
    def _mu(self) -> list[fmpq]:
        return distribution(self.mdp, self.mdp.data, ~self.mdp.terminal[self.mdp.pair_state])

    @cached_property
    def _return(self) -> fmpq:
        return Vector.of(self._p0).dot(self.optimum) * fmpq(int(self.mdp.sign), self.model.unit)

    @cached_property
    def _start_flow(self) -> list[fmpq]:
        return self._flow([chance * (self._rate or 1) for chance in self._p0])

    def _flow(self, source: Sequence[fmpq]) -> list[fmpq]:
        """`occupancy.visits`, exactly, put on the pairs with data that the policy takes."""
        outline, rows = self.model.outline, self.model.chain(self.rows)
        if not self._rate:
            endless = graph.recurrent(outline.chain(self.rows)[0], graph.can_end(outline, self.rows))
            rows = [Row(1, 0) if stays else row for row, stays in zip(rows, endless, strict=True)]
        rhs = Vector.of(source)
        scaled = lifting.solve(chain_matrix(rows).transposed, rhs.numerators)
        denominator, flow = scaled.denominator * rhs.denominator, [fmpq(0)] * self.mdp.n_pairs
        for state in np.flatnonzero(self.rows != STOP).tolist():
            flow[self.pairs[state]] = fmpq(scaled.numerators[state] * rows[state].scale, denominator)
        return flow

    def _density(self, flow: Sequence[fmpq]) -> np.ndarray:
        return fractions(x / mu if x else x for x, mu in zip(flow, self._mu, strict=True))

    def to_dict(self) -> dict[str, Any]:
        """`values` are strings. The three single numbers stay numbers, and are spelt out under `exact`."""
        numbers = {name: getattr(self, name) for name in ("expected_return", "normalized_return", "floor")}
        return (
            super().to_dict()
            | {name: nearest_float(number) for name, number in numbers.items()}
            | {
                "values": self._texts,
                "optimal_actions": self.optimal_actions,
                "exact": {name: None if number is None else str(number) for name, number in numbers.items()},
            }
        )

    def columns(self) -> dict[str, np.ndarray]:
        return super().columns() | {"value": np.array(self._texts, dtype=object), "rounded": self.rounded_values}

    @cached_property
    def _texts(self) -> list[str]:
        return [str(value) for value in self.values]
