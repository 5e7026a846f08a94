"""The LP by block pivoting: policy iteration with inexact evaluation, on compiled kernels.

Each round makes the policy greedy and solves (I - gP_pi) x = Bv - v for the correction, loosely while many
states still switch. Whatever this leaves undone, the polish finishes, so nothing here has to be sure.
"""

import math
from dataclasses import replace

import numpy as np

from lpsolve import graph, linear
from lpsolve.bellman import greedy
from lpsolve.errors import progress
from lpsolve.linear.iterative import Need
from lpsolve.linear.kernels import gather
from lpsolve.linear.ordering import expands, is_scattered, local_order
from lpsolve.methods import Candidate
from lpsolve.methods.iterate import WIDE, Iterate, Round
from lpsolve.methods.polish import polish
from lpsolve.truncation import STOP, Model, largest
from lpsolve.types import EPS, ranges

HANDOVER = 64 * EPS  # the residual, relative to the values, below which only the polish can do better
MAX_ROUNDS = 2000
MAX_STALLS = 12  # rounds without halving the residual, once no state switches or it is near rounding
LOOSEST, TIGHTEST = 0.1, 1e-9  # how far one evaluation reduces the residual
FEW_TERMS = 10
SETTLED = 0.05  # the share of switches below which a policy is worth a stronger solver
EARLY_ROUNDS = 5  # after these it is in any case
WIDE_RELUCTANCE = 4.0
SWEEP_SHARE, MOST_SWEEPS = 0.2, 4  # of the evaluation's cost; both grow while progress stalls
FAR_SIGHTED = 0.97  # the discount from which news must travel far enough for a march to pay at once


def policy_iteration(model: Model, residual: float) -> Candidate:
    """Values with |Bv - v| <= `residual`, or exact to rounding if that is 0 or out of reach."""
    states = graph.state_graph(model)
    scattered = model.n_states > linear.ALWAYS_DIRECT and is_scattered(states)
    random = scattered and expands(states)
    if not scattered or random or states.nnz >= WIDE * model.n_states:
        return _iterate(model, residual, not scattered, random)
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
    answer = _iterate(renumbered, residual, local=True, random=False)
    return Candidate(answer.values[number], np.append(rows, np.int32(STOP))[answer.policy[number]])


@np.errstate(invalid="ignore", over="ignore")  # values that are not finite end the loop
def _iterate(model: Model, residual: float, local: bool, random: bool) -> Candidate:
    """`local` says that neighbouring states have nearby numbers, as sweeps and marches need.

    `random` says that no numbering would give them that.
    """
    now, rounds = Iterate(model, random), list[Round]()
    discounted = model.discount < 1
    may_march, record, stalls = local and discounted, math.inf, 0
    if not discounted:
        chain, reward = model.chain(graph.way_out(model))
        now.values += now.solver(chain, 1.0, False)(reward)
    while len(rounds) < MAX_ROUNDS:
        rounds.append(last := now.improve(discounted and not rounds, residual))
        progress(f"policy iteration, round {len(rounds)}: residual {last.error:.1e}")
        rounding = HANDOVER * (largest(now.values) + last.error) + 1e-300
        if not math.isfinite(rounding):
            return polish(model, greedy(model, np.zeros(model.n_states)))
        if not discounted and last.switched and graph.trapped(model, now.policy).any():
            break
        if last.error <= residual:
            now.shift(last.shift)
            return Candidate(now.values, now.policy)
        stalls, record = (0, last.error) if last.error < record / 2 else (stalls + 1, record)
        if last.error <= rounding or (stalls > MAX_STALLS and (not last.switched or record < 1e4 * rounding)):
            break
        goals = now.above_the_plain() if may_march and len(rounds) == 1 and model.discount > FAR_SIGHTED else None
        if goals is not None or (may_march and _front_creeps(rounds, model.discount)):
            now.march(last.lowest, goals)
            may_march, record = False, math.inf
        else:
            _evaluate(now, rounds, max(residual, rounding), stalls, local)
    policy, guess, solver = now.policy, now.values, now.solver
    del now
    return polish(model, policy, guess, solver if model.n_states > linear.EVER_DIRECT else None)


def _evaluate(now: Iterate, rounds: list[Round], goal: float, stalls: int, local: bool) -> None:
    """With no more accuracy than the next round's switches will undo, and no more than finishing needs."""
    model, last = now.model, rounds[-1]
    # With a factor, digits are cheap and the noise of a loose solve can be what stalls progress.
    caution = stalls if now.solver.slow else 0
    finishing = 0.3 * goal / last.error * 0.1**caution
    reduction = max(min(LOOSEST, last.switched) * 0.5**caution, finishing, TIGHTEST)
    if stalls and not now.solver.slow:
        reduction = max(reduction, LOOSEST**2)  # few switches say little of a policy that is hardly evaluated
    terms: float = FEW_TERMS * (1 if last.switched > 0.1 else 2 if last.switched > 0.01 else 6)
    settled = last.switched < SETTLED or len(rounds) > EARLY_ROUNDS
    now.shift(last.shift)
    # Where backups are dear, each should have a well evaluated policy to work on.
    terms, reluctance = (math.inf, WIDE_RELUCTANCE) if now.wide else (terms, math.inf)
    now.evaluate(Need(reduction, math.log10(last.error / goal) + 1, terms, 1.0 if settled else reluctance))
    if local and last.switched and reduction > finishing:
        affordable = SWEEP_SHARE * (1 + stalls / 2) * now.solver.work / max(model.transitions.nnz, 1)
        now.sweep(int(min(MOST_SWEEPS + stalls, affordable)))


def _front_creeps(rounds: list[Round], discount: float) -> bool:
    """Whether a thin front of switches moves on by a state a round, while the residual stays."""
    if len(rounds) < (2 if discount > FAR_SIGHTED else 12):
        return False
    before, last = rounds[-2:]
    thin = 0 < 0.7 * before.switched <= last.switched < (0.02 if len(rounds) > 8 else 0.001)
    return thin and last.error > max(0.3 * before.error, 1e-3 * rounds[0].error)
