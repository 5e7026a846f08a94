"""Reference answers that share no code with the package: dense, slow, and in rational arithmetic."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np


@dataclass
class Dense:
    """P[s, a, t] may miss mass, which ends the episode. Weight 0 is no data; `available` False is no pair."""

    P: np.ndarray
    R: np.ndarray
    weight: np.ndarray
    available: np.ndarray
    discount: float
    start: np.ndarray
    floor: float | None = None

    @property
    def pairs(self):
        return np.nonzero(self.available)

    @property
    def worst(self):
        if self.floor is not None:
            return Fraction(self.floor)
        lowest = min(0, Fraction(self.R[self.available].min()))
        return lowest and lowest / (1 - Fraction(self.discount))

    def choices(self, state):
        """(action, reward, row) in M~, as fractions: the pairs with data first."""
        nothing = [Fraction(0)] * len(self.P)
        actions = np.flatnonzero(self.available[state])
        known = [
            (a, Fraction(self.R[state, a]), [Fraction(p) for p in self.P[state, a]])
            for a in actions
            if self.weight[state, a] > 0
        ]
        unknown = [(a, self.worst, nothing) for a in actions if self.weight[state, a] == 0]
        return known + unknown or [(None, self.worst, nothing)]


def random_model(seed, states=6, actions=3, discount=0.9, coverage=0.75, low=0.0, ending=0.0, scale=1.0, spread=1):
    """Probabilities are multiples of 1/64, so that rows sum to 1 exactly. Weights span `spread` decades."""
    rng = np.random.default_rng(seed)
    P = np.zeros((states, actions, states + 1))
    for s, a in product(range(states), range(actions)):
        targets = rng.integers(states, size=3)
        targets[0] = states if rng.random() < ending else targets[0]
        np.add.at(P[s, a], targets, rng.multinomial(64, rng.dirichlet(np.ones(3))) / 64)
    available = rng.random((states, actions)) < 0.85
    available[0, 0] = True
    weight = 10.0 ** -rng.uniform(0, spread, (states, actions)) * (rng.random((states, actions)) < coverage)
    weight[0, 0] = 1.0
    R = scale * rng.uniform(low, 1, (states, actions))
    return Dense(P[:, :, :states], R, weight * available, available, discount, rng.dirichlet(np.ones(states)))


def eliminate(rows):
    """Gauss-Jordan on an augmented matrix of fractions."""
    for i in range(len(rows)):
        pivot = next(k for k in range(i, len(rows)) if rows[k][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for k in range(len(rows)):
            if k != i and rows[k][i]:
                rows[k] = [x - rows[k][i] * y for x, y in zip(rows[k], rows[i], strict=True)]
    return [row[-1] for row in rows]


def chain_values(chosen, discount):
    g = Fraction(discount)
    return eliminate([[(s == t) - g * p for t, p in enumerate(row)] + [r] for s, (_, r, row) in enumerate(chosen)])


def exact_optimum(model):
    """Values and the first best action of each state, by policy iteration in fractions."""
    choices = [model.choices(s) for s in range(len(model.P))]
    chosen = [options[0] for options in choices]
    while True:
        values = chain_values(chosen, model.discount)

        def q(choice, values=values):
            return choice[1] + Fraction(model.discount) * sum(p * v for p, v in zip(choice[2], values, strict=True))

        best = [max(options, key=q) for options in choices]
        if all(q(choice) == value for choice, value in zip(best, values, strict=True)):
            return values, [choice[0] for choice in best]
        chosen = best


def exact_policy_values(model, policy):
    chosen = [next(c for c in model.choices(s) if c[0] == action) for s, action in enumerate(policy)]
    return chain_values(chosen, model.discount)


def mixed_policy_values(model, policy, truncated=True):
    has_data = (model.weight > 0) | (not truncated)
    reward = (policy * np.where(has_data, model.R, float(model.worst))).sum(axis=1)
    reward[~model.available.any(axis=1)] = float(model.worst)
    moves = np.einsum("sa,sat->st", policy * has_data, model.P)
    return np.linalg.solve(np.eye(len(moves)) - model.discount * moves, reward)


def total_rewards(chosen):
    """At discount 1: a chain's totals, with +-inf where it gains or loses for ever and NaN where it oscillates."""
    P = np.array([row for _, _, row in chosen], float)
    r = np.array([reward for _, reward, _ in chosen], float)
    size = len(r)
    reach = np.linalg.matrix_power(np.eye(size) + (P > 0), size) > 0
    recurrent = np.array([reach[reach[s], s].all() and (P[reach[s]].sum(axis=1) == 1).all() for s in range(size)])
    moves = P * ~recurrent[:, None]
    totals = np.linalg.solve(np.eye(size) - moves, r * ~recurrent)
    for s in np.flatnonzero(recurrent):
        if r[reach[s]].any():
            block = P[np.ix_(reach[s], reach[s])]
            system = np.vstack([block.T - np.eye(len(block)), np.ones(len(block))])
            gain = np.linalg.lstsq(system, np.eye(len(system))[-1])[0] @ r[reach[s]]
            with np.errstate(invalid="ignore"):
                totals[reach[:, s]] += np.nan if abs(gain) < 1e-12 else gain * np.inf
            if gain > -1e-12:
                return np.full(size, totals[s])
    return totals


def best_totals(model):
    """The best total over all deterministic policies; not finite if any of them gains for ever or oscillates."""
    return np.max([total_rewards(chosen) for chosen in product(*map(model.choices, range(len(model.P))))], axis=0)
