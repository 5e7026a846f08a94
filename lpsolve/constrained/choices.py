"""M~ with a row for every choice, so that leaving the data can be priced and mixed like any other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lpsolve import graph
from lpsolve.errors import NoSolutionError, NotCertifiedError
from lpsolve.lagrangian import occupancy_scale
from lpsolve.mdp import MDP
from lpsolve.policies import PairPolicy
from lpsolve.truncation import STOP, Model, offsets_of, truncate
from lpsolve.types import Floats, Ints, Mask, Sparse
from lpsolve.undiscounted import Reduction, reduce


@dataclass(frozen=True, eq=False)
class Choices:
    """Each state's pairs with data, then its way off the data, then its ways to rest.

    Resting exists only at discount 1: it is staying for ever in a loop that neither pays nor costs.
    """

    mdp: MDP
    model: Model  # only terminal states stop
    pair: Ints  # (R,) -1 in a state that has no data at all
    leaves: Mask  # (R,)
    rests: Mask  # (R,)

    @property
    def mass(self) -> float:
        """Turns expected discounted visits into the occupancy x."""
        return occupancy_scale(self.mdp.discount)

    @cached_property
    def room(self) -> Floats:
        """The visits to each row at which its f is 1. It is 0 off the data, where there is no f."""
        return np.append(self.mdp.mu, 0.0)[self.pair] / self.mass

    @cached_property
    def balance(self) -> Sparse:
        """A' = (E - gP)', with a row for each state that is not terminal."""
        model, size = self.model, len(self.pair)
        picks = sparse.csr_array((np.ones(size), model.row_state, np.arange(size + 1)), model.transitions.shape)
        return sparse.csr_array((picks - model.discount * model.transitions).T)[model.live]

    def charges(self, cost: MDP) -> Floats:
        """What each row adds to the total of a cost model."""
        return np.where(self.leaves, cost.worst_value or 0.0, np.append(cost.reward, 0.0)[self.pair])

    def reduction(self, reward: Floats, reward_error: float) -> Reduction:
        """The model with other rewards, ready for a method."""
        try:
            reduction = reduce(replace(self.model, reward=reward, reward_error=reward_error), self.mdp.states)
        except NoSolutionError as error:
            raise NotCertifiedError(
                f"limits need every cycle to lose or be free, in reward and in cost alike, but {error}"
            ) from None
        if reduction.merger is None:
            return reduction
        # A loop that is free at these prices may still cost without end. Where it does not, there is a row to rest.
        stop = np.where(reduction.summed(self.mdp.terminal.astype(float)) > 0, 0.0, -np.inf)
        return replace(reduction, model=replace(reduction.model, stop=stop))

    def shares(self, visits: Floats, elsewhere: Ints) -> Floats:
        """The probability of each row: in proportion to its visits, or as the policy `elsewhere` where none come."""
        state = self.model.row_state
        weight, unreached = visits.copy(), np.bincount(state, visits, self.model.n_states) == 0
        if (visits[self.rests] > 0).any():
            # Who rests in a loop passes through its other states, and must not be led out of it there.
            elsewhere = elsewhere.copy()
            elsewhere[state[self.rests]] = np.flatnonzero(self.rests)
        weight[elsewhere[unreached & (elsewhere != STOP)]] = 1.0
        return weight / np.bincount(state, weight)[state]

    def on_pairs(self, shares: Floats) -> PairPolicy:
        mdp, listed = self.mdp, self.pair >= 0
        probability = np.bincount(self.pair[listed], shares[listed], mdp.n_pairs).astype(float)
        return PairPolicy(probability, sparse.csr_array((mdp.n_states, len(mdp.actions))))


def list_choices(mdp: MDP, costs: Iterable[Floats]) -> Choices:
    """`costs`, one number per pair each, are those whose totals must stay finite."""
    truncation = truncate(mdp)
    inner, pairs = truncation.model, np.arange(mdp.n_pairs)[truncation.selection]
    exits = np.flatnonzero(np.isfinite(inner.stop) & ~mdp.terminal)
    loops: Ints = np.zeros(0, int)
    if mdp.discount == 1:
        free = np.all([inner.reward == 0, *(cost[pairs] == 0 for cost in costs)], axis=0)
        loops, _ = graph.end_components(inner, free)
    state = np.concatenate([inner.row_state, exits, inner.row_state[loops]])
    order = np.argsort(state, kind="stable")
    added, rests = order >= len(pairs), order >= len(pairs) + len(exits)
    leaks = added if inner.leaks is None else np.pad(inner.leaks, (0, len(order) - len(pairs)))[order] | added
    moves = inner.transitions
    indptr = np.pad(moves.indptr, (0, len(order) - len(pairs)), mode="edge")
    indptr = np.append(0, np.diff(indptr)[order].cumsum()).astype(np.int32)  # the new rows are empty
    model = replace(
        inner,
        offsets=offsets_of(state, mdp.n_states),
        reward=np.concatenate([inner.reward, inner.stop[exits], np.zeros(len(loops))])[order],
        transitions=sparse.csr_array((moves.data, moves.indices, indptr), shape=(len(order), mdp.n_states)),
        stop=np.where(mdp.terminal, 0.0, -np.inf),
        leaks=leaks if leaks.any() else None,
    )
    if mdp.discount == 1 and (stuck := graph.way_out(model) == graph.NO_PATH).any():
        raise NotCertifiedError(
            f"state {mdp.states[int(np.argmax(stuck))]!r} has no finite totals at discount 1: it pays or costs "
            "for ever, with no way out. Use a discount below 1, or make the episode end there."
        )
    pair = np.concatenate([pairs, truncation.blank[exits], pairs[loops]])[order]
    return Choices(mdp, model, pair, added & ~rests, rests)


def typical(numbers: Floats) -> float:
    """A size to scale by. Unlike the largest, it is not set by a few huge penalties."""
    sizes = np.abs(numbers[numbers != 0])
    return float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 1.0
