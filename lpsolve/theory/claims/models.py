"""The models, policies and samples that the experiments draw."""

import numpy as np

from lpsolve.examples import garnet
from lpsolve.mdp import MDP
from lpsolve.types import Floats

DISCOUNT = 0.9
ROUNDING = 1e-9  # what two exact computations of one return may differ by
SOLVER = 1e-5  # the same where one is Clarabel's


def random_model(rng: np.random.Generator, states: int, coverage: float, successors: int = 3) -> MDP:
    """Three actions, rewards in [0, 1], a uniform start, and uneven data on a share of the pairs."""
    mdp = garnet(states, 3, successors, discount=DISCOUNT, seed=int(rng.integers(2**32)))
    covered = rng.random(mdp.n_pairs) < coverage
    covered[0] = True
    return mdp.replace(data=covered * rng.uniform(0.2, 1, mdp.n_pairs))


def random_policy(rng: np.random.Generator, mdp: MDP, allowed: np.ndarray | bool = True) -> Floats:
    """S x A probabilities, on the `allowed` pairs in every state that has one."""
    weight = (rng.exponential(size=mdp.n_pairs) ** 3 * allowed).reshape(mdp.n_states, -1)
    weight[~weight.any(axis=1)] = 1
    return weight / weight.sum(axis=1, keepdims=True)


def sampled(rng: np.random.Generator, mdp: MDP, n: int) -> MDP:
    """The empirical model of n independent steps from mu, with rewards of 0 or 1. The start is known."""
    counts = rng.multinomial(n, mdp.mu)
    seen = np.maximum(counts, 1)
    moves = rng.multinomial(counts, mdp.transitions.toarray().clip(max=1)) / seen[:, None]
    reward = rng.binomial(counts, mdp.reward) / seen
    return MDP.from_pairs(mdp.pair_state, mdp.pair_action, reward, moves, mdp.discount, mdp.p0, counts, empirical=True)
