import subprocess
import sys

import pytest

import lpsolve
from lpsolve.exact import solve_exact
from lpsolve.testing import assert_near_optimal, assert_saddle_point, problem_params


@pytest.mark.parametrize("method", ["lp", "pi", "vi"])
@pytest.mark.parametrize("problem", problem_params())
def test_every_method_finds_the_known_answer(problem, method):
    solution = lpsolve.solve(problem.mdp, method)
    assert solution.values == pytest.approx(problem.values, rel=1e-12, abs=1e-12)
    assert_near_optimal(problem.mdp, problem.policy)
    assert_saddle_point(problem.mdp, solution.values, solution.f)


@pytest.mark.parametrize("problem", problem_params())
def test_the_known_answer_is_exact(problem):
    pytest.importorskip("flint")
    solution = solve_exact(problem.mdp)
    assert list(solution.values) == problem.exact_values
    assert list(solution.policy) == problem.policy


def test_it_imports_without_its_extras():
    code = "import sys; sys.modules.update(pytest=None, hypothesis=None, flint=None); import lpsolve.testing as t; "
    run = subprocess.run([sys.executable, "-c", code + "t.known_problems(); t.mdps()"], capture_output=True, text=True)
    assert run.stderr.strip().endswith("pip install hypothesis")
