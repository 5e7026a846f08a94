"""For your own test suite: assertions, problems with known answers, and a Hypothesis strategy.

pytest and Hypothesis are imported only by the calls that need them.
"""

from lpsolve.testing.assertions import assert_near_optimal, assert_saddle_point, assert_values_close
from lpsolve.testing.known import Problem, known_problems, problem_params
from lpsolve.testing.strategies import mdps

__all__ = [
    "Problem",
    "assert_near_optimal",
    "assert_saddle_point",
    "assert_values_close",
    "known_problems",
    "mdps",
    "problem_params",
]
