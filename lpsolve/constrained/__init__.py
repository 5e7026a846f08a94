"""Side constraints in the occupancy LP, and that LP itself for users to extend."""

from lpsolve.constrained.infeasible import InfeasibleError
from lpsolve.constrained.occupancy_program import Program, program
from lpsolve.constrained.solution import Limit, LimitedSolution
from lpsolve.constrained.solver import solve_limited

__all__ = ["InfeasibleError", "Limit", "LimitedSolution", "Program", "program", "solve_limited"]
