"""Each solver as a function from arrays and a time limit to its seconds and its values."""

from functools import partial
from itertools import pairwise

import cvxpy as cp
import mdpsolver
import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

import lpsolve
from benchmarks.timing import fastest

TOLERANCE = 1e-6


def ours(model, limit, **options):
    """From the arrays to a certified answer, validation included."""

    def job(_):
        arrays = model.state, model.action, model.reward, model.transitions
        return lpsolve.solve(lpsolve.MDP.from_pairs(*arrays, model.discount, data=model.data), **options).values

    return fastest(job, limit)


def quantecon(model, limit, **options):
    """Spelling out M~ is not timed. Its epsilon bounds the policy's loss, which is twice the error in the values."""
    model = model.truncated()
    arrays = np.array(model.reward), sparse.csr_matrix(model.transitions), model.discount
    pairs = model.state.astype(np.int64), model.action.astype(np.int64)
    return fastest(
        lambda _: DiscreteDP(*arrays, *pairs).solve(epsilon=2 * TOLERANCE, max_iter=10**6, **options).v, limit
    )


def mdp_solver(model, limit, **options):
    """Only its `solve` is timed: neither making nested lists nor loading them is."""
    model = model.truncated()
    matrix, offsets = model.transitions, np.searchsorted(model.state, np.arange(model.size + 1)).tolist()

    def split(items, pointers):
        return [items[begin:end] for begin, end in pairwise(pointers)]

    rewards = split(model.reward.tolist(), offsets)
    chances, columns = (
        split(split(part.tolist(), matrix.indptr.tolist()), offsets) for part in (matrix.data, matrix.indices)
    )

    def loaded():
        solver = mdpsolver.model()
        solver.mdp(discount=model.discount, rewards=rewards, tranMatProbs=chances, tranMatColumns=columns)
        return solver

    def job(solver):
        solver.solve(tolerance=TOLERANCE, **options)
        return solver

    seconds, solver = fastest(job, limit, loaded)
    return seconds, solver.getValueVector()


def plain_cvxpy(model, limit, regularized=False, nonnegative=True):
    """The primal LP, or K's QP, as it is printed, with a uniform start and Clarabel's defaults."""

    def job(_):
        pairs = np.arange(len(model.state)) if model.data is None else np.flatnonzero(model.data)
        picks, moves = sparse.eye_array(model.size, format="csr")[model.state[pairs]], model.transitions[pairs]
        lowest, g = min(0.0, model.reward.min()), model.discount
        v = cp.Variable(model.size, nonneg=nonnegative)
        objective = (1 - g) * cp.sum(v) / model.size
        if regularized:
            mu_state, mu_bar = picks.mean(axis=0), (picks + g * moves).mean(axis=0)
            objective = (1 - g) * mu_state @ v + (1 - g) ** 2 / 2 * mu_bar @ cp.square(v)
        bellman = (picks - g * moves) @ v >= model.reward[pairs] - lowest
        cp.Problem(cp.Minimize(objective), [bellman]).solve(solver=cp.CLARABEL)
        return v.value + lowest / (1 - g)

    return fastest(job, limit)


PEERS = {
    "QuantEcon": {
        "mpi 20": partial(quantecon, method="mpi", k=20),
        "mpi 100": partial(quantecon, method="mpi", k=100),
        "pi": partial(quantecon, method="pi"),
    },
    "MDPSolver": {
        "mpi": mdp_solver,
        "mpi 20": partial(mdp_solver, parIterLim=20),
        "mpi gs": partial(mdp_solver, update="gs"),
    },
    "CVXPY": {"lp": plain_cvxpy},
}
