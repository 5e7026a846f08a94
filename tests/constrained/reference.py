"""The limited LP written densely from an oracle model and solved by SciPy. It shares no code with the package."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from tests.builders import as_mdp
from tests.oracle import Dense, random_model

TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


@dataclass
class Case:
    model: Dense
    costs: dict  # name: S x A

    def mdp(self, **fields):
        return as_mdp(self.model, costs={name: cost[self.model.pairs] for name, cost in self.costs.items()}, **fields)

    def __post_init__(self):
        """One variable per available pair, and one for each state without any."""
        model, g = self.model, self.model.discount
        idle = np.flatnonzero(~model.available.any(axis=1))
        self.state, self.action = np.append(model.pairs[0], idle), np.append(model.pairs[1], 0 * idle)
        at = self.state, self.action
        self.known = model.weight[at] > 0
        self.flow = (np.eye(len(model.P))[self.state] - g * model.P[at] * self.known[:, None]).T
        self.reward = np.where(self.known, model.R[at], float(model.worst) if not self.known.all() else 0)
        self.room = model.weight[at] / model.weight.sum() / (1 - g or 1)
        self.rows = {"leave": 1.0 * ~self.known}
        for name, cost in self.costs.items():
            self.rows[name] = np.where(self.known, cost[at], max(0, cost[model.pairs].max()) / (1 - g or 1))

    def solve(self, limits, objective=None):
        """The optimum and each limit's price; None if infeasible."""
        names = [name for name in limits if name != "f"]
        upper = np.where(self.known, limits["f"] * self.room, np.inf) if "f" in limits else np.inf + self.room
        found = linprog(
            -(self.reward if objective is None else objective),
            [self.rows[name] for name in names] or None, [limits[name] for name in names] or None,
            self.flow, self.model.start, np.c_[0 * self.room, upper], options=TIGHT,
        )  # fmt: skip
        if found.status == 2:
            return None
        assert found.status == 0, found.message
        prices = dict(zip(names, -found.ineqlin.marginals, strict=True))
        self.visits = found.x
        return -found.fun, prices | ({"f": -found.upper.marginals @ self.room} if "f" in limits else {})

    def totals(self, visits):
        most = (visits[self.known] / self.room[self.known]).max()
        return {name: row @ visits for name, row in self.rows.items()} | {"f": most}

    def visits_of(self, policy):
        """Of a policy as the package prints it."""
        choices = [c if isinstance(c, dict) else {c or 0: 1.0} for c in policy]
        share = np.array([choices[s].get(a, 0.0) for s, a in zip(self.state, self.action, strict=True)])
        spread = np.eye(len(policy))[self.state] * share[:, None]
        return spread @ np.linalg.solve(self.flow @ spread, self.model.start)

    def binding_limits(self, names, seed):
        """Bounds that a random mixed policy attains, so that they are feasible together."""
        rng = np.random.default_rng(seed)
        self.solve(
            {}, -sum(self.rows[name] / (self.rows[name].max() or 1) for name in names if name != "f") - self.known
        )
        thrifty = self.visits
        self.solve({})
        share = rng.uniform(0.1, 0.9)
        totals = self.totals(share * thrifty + (1 - share) * self.visits)
        return {name: totals[name] for name in names}


def random_case(seed, ties=False, one_start=False, **options):
    model, rng = random_model(seed, **options), np.random.default_rng(seed + 1000)
    costs = {"fuel": rng.random(model.R.shape), "wear": rng.uniform(-0.3, 1, model.R.shape)}
    if model.discount == 1:
        model.floor = -3.0
    if ties:
        model.R, costs = np.round(2 * model.R), {name: np.round(cost) + 0.0 for name, cost in costs.items()}
    if one_start:
        model.start = np.eye(len(model.start))[0]
    return Case(model, costs)
