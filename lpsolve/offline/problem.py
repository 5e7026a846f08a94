"""The model that the fitting part describes, solved roughly: nothing here affects whether a bound holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab

from lpsolve import linear
from lpsolve.coercion import as_csr
from lpsolve.offline.split import Steps
from lpsolve.offline.tally import Tally
from lpsolve.optimum import by_size
from lpsolve.truncation import Model, offsets_of
from lpsolve.types import Floats, Sparse

DENSE_STATES = 150
KRYLOV_STEPS = 100
VALUE_ERROR, SMALLEST_RESIDUAL = 3e-3, 1e-7  # both relative
LARGEST_OPTIMISED_DISCOUNT = 1 - 1e-5
LARGEST_DISCOUNT = 1 - 1e-9  # keeps a loop that was never seen to end from making the system singular


@dataclass(frozen=True, eq=False)
class Outlook:
    """What a policy is expected to do."""

    values: Floats  # (S + 1,) one per target
    visits: Floats  # (S,) discounted, per episode


@dataclass(frozen=True, eq=False)
class Problem:
    """Rewards are to be maximised."""

    steps: Steps
    tally: Tally
    discount: float
    floor: float
    start: Floats  # (S,) as far as the fitting part knows it
    most_episodes: int  # how many starts there are to replay
    evidence: float  # -ln(the chance that the bound may fail)

    @cached_property
    def steps_can_lose(self) -> bool:
        """Whether a step and then the floor can be worth less than the floor, as with a stated floor and step costs."""
        lowest = self.steps.reward.min(initial=np.inf, where=self.steps.target != self.tally.n_states)
        return bool(lowest < (1 - self.discount) * (self.floor - 1e-9 * abs(self.floor)))

    @cached_property
    def clumps(self) -> Floats:
        """Per choice, the variance of the steps that a replay wants over their mean: twice the length of a stay."""
        tally = self.tally
        loops = tally.moves[np.arange(len(tally.count)), tally.state]
        return 2 / (1 - self.discount * loops * tally.count / (tally.count + 1))

    def negated(self, ceiling: float) -> "Problem":
        """Its lower bounds are minus this problem's upper bounds."""
        return replace(self, steps=self.steps.negated(), tally=self.tally.negated(), floor=-ceiling)

    def optimal_values(self) -> Floats:
        """One per target, taking every pair's frequencies for the truth."""
        tally, size, discount = self.tally, self.tally.n_states, min(self.discount, LARGEST_OPTIMISED_DISCOUNT)
        moves, offsets = tally.moves[: tally.n_pairs], offsets_of(tally.state[: tally.n_pairs], size)
        ends, reward = moves[:, size:].toarray()[:, 0], tally.reward[: tally.n_pairs]
        stop = np.where(np.diff(offsets) > 0, -np.inf, self.floor)
        model = Model(discount, offsets, reward, as_csr(moves[:, :size]), stop, ends > 0)
        return np.append(by_size(model, 0.0).values, 0.0)

    def outlook(self, policy: Sparse, near: Outlook | None = None) -> Outlook:
        """Evaluate a policy, starting from the outlook of a similar one."""
        size, discount = self.tally.n_states, min(self.discount, LARGEST_DISCOUNT)
        moves = policy @ self.tally.moves
        ends, moves = moves[:, [size]].toarray()[:, 0], moves[:, :size]
        # Counted from the floor, leaving the data pays nothing.
        kept = policy @ (self.tally.count > 0)
        gain = policy @ self.tally.reward - self.floor * (kept - discount * (kept - ends))
        height = _solve(moves, discount, gain, None if near is None else near.values[:size] - self.floor)
        visits = _solve(moves.T, discount, self.start, None if near is None else near.visits)
        return Outlook(np.append(height + self.floor, 0.0), np.maximum(visits, 0.0))


def _solve(matrix: Sparse, discount: float, rhs: Floats, guess: Floats | None) -> Floats:
    """x = b + g P x."""
    size, scale = len(rhs), np.abs(rhs).max()
    if size <= DENSE_STATES or scale == 0:
        return np.linalg.solve(np.eye(size) - discount * matrix.toarray(), rhs) if scale else rhs
    system = LinearOperator(matrix.shape, lambda x: x - discount * (matrix @ x), dtype=float)
    guess, residual = None if guess is None else guess / scale, max(VALUE_ERROR * (1 - discount), SMALLEST_RESIDUAL)
    with np.errstate(all="ignore"):
        x, failed = bicgstab(system, rhs / scale, guess, maxiter=KRYLOV_STEPS, rtol=residual)
    return linear.solve(sparse.csr_array(matrix), discount, rhs) if failed else scale * x
