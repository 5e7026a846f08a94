"""The occupancy LP in CVXPY, open to further constraints and regularisers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from lpsolve.coercion import as_number
from lpsolve.constrained.choices import Choices, list_choices, typical
from lpsolve.constrained.costs import DENSITY, cost_model, is_built_in, why_boundless
from lpsolve.errors import InputError, NotCertifiedError
from lpsolve.evaluation import Evaluation, evaluate_policy
from lpsolve.mdp import MDP
from lpsolve.occupancy import density
from lpsolve.optimum import optimum
from lpsolve.policies import mixed_policy
from lpsolve.truncation import largest
from lpsolve.types import Floats, Ints

if TYPE_CHECKING:
    import cvxpy as cp

NEGLIGIBLE = 1e-10  # of the whole flow: what an interior point leaves where the optimum has none
VIOLATION = 1e-5  # relative


class Program:
    """max r.x / (1-g)  s.t.  A'x = (1-g) p0,  x >= 0:  the dual of L (eq. 5), with leaving the data as a choice.

    flow: the variable, one entry for each pair with data and each way off the data.
    x, f: the occupancy and its density x / mu, per pair in the model's order; 0 where there are no data.
    expected_return: p0.v, in the user's units and sign.
    objective, constraints: what `cvxpy.Problem` takes.
    """

    def __init__(self, choices: Choices) -> None:
        import cvxpy as cp

        self.choices, self.mdp, self.mu = choices, choices.mdp, choices.mdp.mu
        mdp, model, rows = choices.mdp, choices.model, np.flatnonzero(~choices.leaves)
        picks = sparse.csr_array((np.ones(len(rows)), (choices.pair[rows], rows)), (mdp.n_pairs, len(choices.pair)))

        self.flow = cp.Variable(len(choices.pair), nonneg=True, name="flow")
        self.x = picks @ self.flow
        self.f = cp.multiply(density(np.ones(mdp.n_pairs), self.mu), self.x)
        self.expected_return = (mdp.sign * model.reward / choices.mass) @ self.flow
        self.objective = (cp.Minimize if mdp.minimize else cp.Maximize)(self.expected_return)
        self.constraints = [choices.balance @ self.flow == choices.mass * mdp.p0[model.live]]

    def __repr__(self) -> str:
        return f"<Program: {self.flow.size:,} variables, for {self.mdp!r}>"

    def total(self, name: str) -> cp.Expression:
        """The expected discounted total of a named cost or of `leave`; for `f`, the largest f."""
        import cvxpy as cp

        if is_built_in(self.mdp, name, DENSITY):
            return cp.max(self.f)
        cost = cost_model(self.mdp, name)
        if cost.worst_value is None and self.choices.leaves.any():
            raise InputError(
                f"{why_boundless(name)}. Use a discount below 1, or "
                "forbid leaving with limit('leave', 0) and bound x @ mdp.costs[...] instead."
            )
        return self.spending(cost)

    def spending(self, cost: MDP) -> cp.Expression:
        """The expected return in a copy of the model that has other rewards and its own floor."""
        return (self.choices.charges(cost) / self.choices.mass) @ self.flow

    def limit(self, name: str, bound: float) -> cp.Constraint:
        """The constraint behind `--limit name=bound`."""
        bound = as_number(bound, f"the limit on {name!r}")
        if is_built_in(self.mdp, name, DENSITY):
            return self.x <= bound * self.mu  # mu stays out of the matrix
        return self.total(name) <= bound

    def solve(self, *constraints: cp.Constraint, penalty: Any = 0.0) -> Evaluation:
        """Optimise with further constraints and a convex `penalty` on the return, and evaluate the policy.

        The evaluation is certified. That the policy is the best rests on Clarabel's word and tolerance.
        """
        status, _ = self.run(constraints, penalty)
        if self.flow.value is None or not status.startswith("optimal"):
            raise NotCertifiedError(
                f"Clarabel found no solution and reports {status!r}. If the constraints are limits, "
                "lpsolve.solve(mdp, limits=...) proves whether they can be met."
            )
        evaluation = self.evaluate()
        self.flow.value = self.choices.mass * evaluation.state_visits[self.choices.model.row_state] * self._shares()
        for constraint in (*self.constraints[1:], *constraints):
            size = max(largest(np.atleast_1d(side.value)) for side in constraint.args)
            if not (miss := largest(np.atleast_1d(constraint.violation()))) <= VIOLATION * max(size, 1.0):
                raise NotCertifiedError(
                    f"the policy read from Clarabel's answer misses a constraint by {miss:.2g}. "
                    "Rescale the constraint so that its numbers are near 1."
                )
        return evaluation

    def run(self, constraints: Sequence[cp.Constraint], penalty: Any = 0.0, **settings: Any) -> tuple[str, int]:
        """Run Clarabel and return its status and iterations. Dual values come back in units of the return."""
        import cvxpy as cp

        from lpsolve.methods.clarabel import run_clarabel

        unit = typical(self.choices.model.reward)
        objective = cp.Maximize((self.mdp.sign * self.expected_return - penalty) / unit)
        problem = cp.Problem(objective, [*self.constraints, *constraints])
        if not problem.is_dcp():
            raise InputError("CVXPY cannot tell that this program is convex. The penalty and constraints must be.")
        self.flow.value = None
        outcome = run_clarabel(problem, self.choices.model, **settings)
        for constraint in problem.constraints:
            for multiplier in constraint.dual_variables:
                if multiplier.value is not None:
                    multiplier.save_value(unit * multiplier.value)
        return outcome

    @property
    def policy(self) -> np.ndarray:
        """The policy of the variable's present value, whoever solved for it."""
        return mixed_policy(self.mdp, self.choices.on_pairs(self._shares()).probability)

    def evaluate(self) -> Evaluation:
        """That policy's certified worst-case values."""
        return evaluate_policy(self.mdp, self.choices.on_pairs(self._shares()))

    def _shares(self) -> Floats:
        flow = self.flow.value
        if flow is None:
            raise InputError("the program has no solution yet. Solve it first, and check the problem's status.")
        return self.choices.shares(flow * (flow > NEGLIGIBLE * flow.sum()), self._unconstrained)

    @cached_property
    def _unconstrained(self) -> Ints:
        model = self.choices.model
        return optimum(self.choices.reduction(model.reward, model.reward_error)).policy


def program(mdp: MDP) -> Program:
    """The CVXPY variables, objective and constraints of a model's worst-case LP."""
    if not isinstance(mdp, MDP):
        raise InputError(f"expected an MDP, not {type(mdp).__name__}. Read a file with lpsolve.load first.")
    return Program(list_choices(mdp, mdp.costs.values()))
