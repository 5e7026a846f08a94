"""Which policies never leave the data, and how far a policy's visits exceed the data's."""

from dataclasses import dataclass

import numpy as np

from lpsolve import graph
from lpsolve.evaluation import Evaluation
from lpsolve.lagrangian import occupancy_scale
from lpsolve.occupancy import density
from lpsolve.truncation import Model
from lpsolve.types import Ints, Mask

COMPILED_FROM = 200_000  # transitions; below this, starting Numba takes longer than the loop


@dataclass(frozen=True)
class Coefficients:
    """A policy's concentrability coefficients."""

    concentrable: bool
    plain: float | None  # max d(s,a) / mu(s,a), over all pairs; None if it is infinite
    truncated: float  # the same in M~, over the pairs with data: |f~|
    truncated_state: float  # max d(s) / mu_S(s) in M~: Theorem 6.1's |w~|


def coefficients(evaluation: Evaluation) -> Coefficients:
    """At discount 1, d counts expected visits, up to the entry into a loop that is never left."""
    reached = reached_states(evaluation.chain, evaluation.mdp.p0 > 0)
    # Decided on the graph, since the discounted chance of leaving can underflow.
    concentrable = not evaluation.leaving[reached].any()
    truncated = float(evaluation.f[reached[evaluation.mdp.pair_state]].max(initial=0.0))
    return Coefficients(concentrable, truncated if concentrable else None, truncated, state_coefficient(evaluation))


def state_coefficient(evaluation: Evaluation) -> float:
    """|w~^pi|_inf"""
    mdp = evaluation.mdp
    mu_state = np.bincount(mdp.pair_state, mdp.mu, mdp.n_states).astype(float)
    return float(density(occupancy_scale(mdp.discount) * evaluation.state_visits, mu_state).max())


def reached_states(model: Model, start: Mask) -> Mask:
    """The states that can be visited with some weight. At discount 0 only the first step has any."""
    return start if model.discount == 0 else graph.reachable(graph.state_graph(model), start)


def staying_rows(model: Model, rows: Mask, terminal: Mask) -> Mask:
    """The largest part of `rows` that leads only to terminal states and to states where one of its rows starts."""
    if model.discount == 0:
        return rows
    entering, kept = model.transitions.tocsc(), rows.copy()
    left = np.bincount(model.row_state[rows], minlength=model.n_states)
    peel = _peel
    if entering.nnz >= COMPILED_FROM:
        from numba import njit

        peel = njit(cache=True)(_peel)
    peel(entering.indptr, entering.indices, model.row_state, kept, left, np.flatnonzero((left == 0) & ~terminal))
    return kept


def _peel(offsets: Ints, entering: Ints, owner: Ints, kept: Mask, left: Ints, lost: Ints) -> None:
    """Drop each row that enters a lost state. A state is lost with its last row, so this is sequential."""
    pending = list(lost)
    while pending:
        state = pending.pop()
        for row in entering[offsets[state] : offsets[state + 1]]:
            if kept[row]:
                kept[row] = False
                left[owner[row]] -= 1
                if left[owner[row]] == 0:
                    pending.append(np.int64(owner[row]))


def finite_rows(model: Model, rows: Mask, terminal: Mask) -> Mask:
    """The part of the staying `rows` on which a policy can also avoid losing for ever, as it can at discount 1."""
    while model.discount == 1:
        free, _ = graph.end_components(model, rows & (model.reward == 0))
        goals = terminal.copy()
        goals[model.row_state[free]] = True
        if model.leaks is not None:
            goals[model.row_state[rows & model.leaks]] = True
        hopeful = graph.reachable(graph.state_graph(model, np.flatnonzero(rows)).T, goals)[model.row_state]
        if hopeful[rows].all():
            break
        rows = staying_rows(model, rows & hopeful, terminal)
    return rows
