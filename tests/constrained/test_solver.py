import numpy as np
import pytest

from lpsolve import MDP, InputError, NoSolutionError, NotCertifiedError, TooLargeError, evaluate, examples, load, solve
from lpsolve.constrained import solve_limited, solver
from lpsolve.constrained.problem import Point, Prices
from tests.constrained.reference import random_case

KINDS = {
    "plain": {},
    "episodic": {"low": -1, "ending": 0.3},
    "covered": {"coverage": 1, "states": 15},
    "far-sighted": {"discount": 0.9999},
    "uneven data": {"spread": 8},
}
NAMES = [["fuel"], ["leave"], ["f"], ["fuel", "wear", "leave"], ["fuel", "f"]]


def agrees(case, limits, unique_prices=True):
    optimum, prices = case.solve(limits)
    solution = solve_limited(case.mdp(), limits, check=False)
    visits = case.visits_of(solution.policy)
    assert [solution.expected_return, case.reward @ visits] == pytest.approx([optimum] * 2, rel=1e-9, abs=1e-12)
    for name, limit in solution.limits.items():
        assert limit.total == pytest.approx(case.totals(visits)[name], rel=1e-9, abs=1e-12)
        assert limit.total <= limits[name] + 1e-9 * abs(limits[name]) + 1e-13
        if unique_prices and limits[name]:
            assert limit.shadow_price == pytest.approx(prices[name], rel=1e-8, abs=1e-12)
    if "f" not in limits:
        assert sum(len(choice) - 1 for choice in solution.policy if isinstance(choice, dict)) <= len(limits)
    return solution


def one_state(discount, reward, stay, **fields):
    size = len(reward)
    moves = np.array(stay, float)[:, None]
    return MDP.from_pairs([0] * size, range(size), reward, moves, discount, ending=1 - moves[:, 0], **fields)


@pytest.mark.parametrize("names", NAMES, ids="+".join)
@pytest.mark.parametrize("kind", KINDS)
def test_optimum_and_prices_agree_with_highs(kind, names):
    for seed in range(3):
        case = random_case(seed, **KINDS[kind])
        agrees(case, case.binding_limits(names, seed))


@pytest.mark.parametrize("names", NAMES, ids="+".join)
@pytest.mark.parametrize("options", [{"ties": True, "one_start": True, "states": 20}, {"discount": 0.0}])
def test_degenerate_models(options, names):
    for seed in range(3):
        case = random_case(seed, **options)
        agrees(case, case.binding_limits(names, seed), unique_prices=False)


@pytest.mark.parametrize("names", [["fuel"], ["fuel", "wear"], ["fuel", "f"]], ids="+".join)
def test_discount_one(names):
    case = random_case(1, discount=1.0, ending=1, coverage=1, low=-1)
    assert agrees(case, case.binding_limits(names, 1)).normalized_return is None


def test_column_generation_needs_no_start_from_clarabel(monkeypatch):
    monkeypatch.setattr(solver, "automatic_method", lambda model: "pi")
    case = random_case(2, states=40, coverage=0.9)
    assert agrees(case, case.binding_limits(["fuel", "wear", "leave"], 2)).method == "pi"


@pytest.mark.parametrize("names", [["fuel", "wear"], ["fuel", "f"]], ids="+".join)
def test_clarabel_alone_is_nearly_right(names):
    case = random_case(1, coverage=1, states=15)
    limits = case.binding_limits(names, 1)
    optimum, prices = case.solve(limits)
    raw = solve_limited(case.mdp(), limits).raw
    assert raw.expected_return == pytest.approx(optimum, rel=1e-6)
    assert max(prices.values()) > 0.01 and raw.shadow_prices == pytest.approx(prices, abs=1e-4)


@pytest.mark.parametrize("names", [["fuel"], ["fuel", "f"]], ids="+".join)
@pytest.mark.parametrize(("pay", "charge"), [(1e-9, 1e9), (1e12, 1e-10), (-1.0, 1.0)])
def test_units_and_sign_do_not_matter(names, pay, charge):
    case = random_case(3, low=-1, states=10)
    limits, mdp = case.binding_limits(names, 3), case.mdp()
    optimum, prices = case.solve(limits)
    scaled = mdp.replace(reward=pay * mdp.reward, costs={"fuel": charge * mdp.costs["fuel"]}, minimize=pay < 0)
    solution = solve_limited(scaled, limits | {"fuel": charge * limits["fuel"]})
    assert solution.expected_return / pay == pytest.approx(optimum, rel=1e-10)
    assert solution.limits["fuel"].shadow_price * charge / abs(pay) == pytest.approx(prices["fuel"], rel=1e-9)


def test_a_cost_that_equals_the_reward_ties_every_policy():
    mdp = examples.garnet(40)
    mdp = mdp.replace(costs={"same": mdp.reward, "steps": np.ones(mdp.n_pairs)})
    for limits in ({"same": 50, "steps": 100}, {"same": 50, "f": 3}):
        solution = solve_limited(mdp, limits)
        assert solution.expected_return == pytest.approx(50, rel=1e-12)
        assert [limit.shadow_price for limit in solution.limits.values()] == pytest.approx([1, 0])


def test_unreached_states_act_best_at_the_shadow_price():
    costs = {"fuel": [1, 3, 0, 4]}
    mdp = MDP.from_pairs([0, 0, 1, 1], [0, 1, 0, 1], [1, 2, 1, 2], np.eye(2)[[0, 0, 1, 1]], 0.9, 0, costs=costs)
    solution = solve_limited(mdp, {"fuel": 20})
    assert solution.policy.tolist() == [pytest.approx({0: 0.5, 1: 0.5}), 0]
    assert solution.q == pytest.approx([14.5, 15.5, 10, 11])
    assert solution.check.max_difference < 1e-11
    assert solve_limited(mdp, {"fuel": 10}).policy.tolist() == [0, 0]


def test_a_models_own_cost_hides_a_built_in():
    mdp = one_state(0.9, [1, 2], [1, 1], costs={"f": [1, 3], "leave": [1, 3]})
    assert [solve_limited(mdp, {name: 20}).expected_return for name in ("f", "leave")] == pytest.approx([15, 15])


@pytest.mark.parametrize("names", [["fuel"], ["f"], ["fuel", "wear"], ["fuel", "f"]], ids="+".join)
def test_the_smallest_feasible_bound_is_sharp(names):
    case = random_case(4, coverage=1, states=10)
    limits = case.binding_limits(names, 4) | {names[-1]: -5.0}
    with pytest.raises(NoSolutionError, match="smallest feasible bound") as caught:
        solve_limited(case.mdp(), limits)
    least = caught.value.smallest[names[-1]]
    assert case.solve(limits | {names[-1]: least - 1e-6}) is None
    assert case.solve(limits | {names[-1]: least + 1e-6}) is not None
    solve_limited(case.mdp(), limits | {names[-1]: least})
    with pytest.raises(NoSolutionError):
        solve_limited(case.mdp(), limits | {names[-1]: least - 1e-9})


def test_limits_that_are_infeasible_only_together():
    mdp = one_state(0.5, [0, 0], [1, 1], costs={"a": [1, 0], "b": [0, 1]})
    with pytest.raises(NoSolutionError, match=r"1\.25 for 'a', or 1\.5 for 'b'"):
        solve_limited(mdp, {"a": 0.5, "b": 0.75})
    with pytest.raises(NoSolutionError, match="bounds are a=0, b=2"):
        solve_limited(mdp, {"a": -1, "b": -1})


def test_at_discount_one_a_loop_that_only_costs_is_left():
    maze = examples.maze(8, discount=1.0)
    maze = maze.replace(costs={"steps": np.ones(maze.n_pairs)})
    fewest = -solve(maze.replace(reward=-1.0 * ~maze.terminal[maze.pair_state])).expected_return
    solution = solve_limited(maze, {"steps": fewest + 1})
    assert (solution.expected_return, solution.limits["steps"].shadow_price) == pytest.approx((1, 0))
    assert solve_limited(one_state(1, [0, -1], [1, 0], costs={"c": [1, 1]}), {"c": 5}).expected_return == -1
    assert solve_limited(one_state(1, [0, -1], [1, 0], costs={"c": [0, 1]}), {"c": 5}).expected_return == 0


def test_at_discount_one_a_cost_forbids_leaving():
    mdp = one_state(1, [1, 0], [0, 0], data=[1, 0], floor=5, costs={"c": [1, 0]})
    assert solve_limited(mdp, {"c": 9}).expected_return == 1
    assert solve_limited(mdp, {"leave": 0.25}).expected_return == pytest.approx(2)
    trapped = MDP.from_pairs([0], [0], [1], [[0, 1]], 1, 0, costs={"c": [1]})
    with pytest.raises(NoSolutionError, match="no bound on 'c'"):
        solve_limited(trapped, {"c": 9})


@pytest.mark.parametrize(
    ("reward", "cost", "reason"), [([0, 1], [0, 1], "only some episodes"), ([1, 0], [1, 0], "gains for ever")]
)
def test_at_discount_one_what_cannot_be_certified_is_refused(reward, cost, reason):
    with pytest.raises(NotCertifiedError, match=reason):
        solve_limited(one_state(1, reward, [1, 0], costs={"c": cost}), {"c": 0.5})


@pytest.mark.parametrize(
    ("visits", "price", "reason"),
    [([4.999, 5.001], 0.5, "over the limit"), ([5.001, 4.999], 0.5, "optimal only"), ([5, 5], 0.501, "optimal only")],
)
def test_the_certificate_catches_a_wrong_answer(monkeypatch, visits, price, reason):
    monkeypatch.setattr(solver, "search", lambda *_: Point(np.array(visits, float), Prices(np.array([price]))))
    with pytest.raises(NotCertifiedError, match=reason):
        solve_limited(one_state(0.9, [1, 2], [1, 1], costs={"fuel": [1, 3]}), {"fuel": 20})


@pytest.mark.parametrize(
    ("limits", "reason"), [({"feul": 1}, "Did you mean 'fuel'"), ({"fuel": np.nan}, "finite"), (["fuel"], "each name")]
)
def test_bad_limits(limits, reason):
    with pytest.raises(InputError, match=reason):
        solve_limited(random_case(0).mdp(), limits)


def test_a_cap_on_a_huge_factor_is_refused():
    with pytest.raises(TooLargeError, match="cap on f"):
        solve_limited(examples.garnet(20_000, 2, 5), {"f": 2})


def test_the_written_policy_reads_back(cli, cases, tmp_path):
    model, policy = cases / "leave_or_stay.json", tmp_path / "policy.csv"
    answer = cli("solve", model, "--limit", "leave=0.45", "--json", "--output", policy).json
    assert answer["expected_return"] == pytest.approx(0.75)
    assert answer["limits"]["leave"]["shadow_price"] == pytest.approx(0.5 / 0.9)
    assert cli("evaluate", model, "--policy", policy, "--json").json["values"] == pytest.approx(answer["values"])
    assert "discounted chance" in cli("solve", model, "--limit", "leave=0.45", "--report", tmp_path / "a.html").out
    assert cli("solve", model, "--limit", "leave=-1").status == 3


def test_a_solution_is_a_policy():
    case = random_case(0)
    solution = solve_limited(case.mdp(), case.binding_limits(["fuel"], 0))
    assert evaluate(solution.mdp, solution).values == pytest.approx(solution.values)


def test_leaving_a_log_is_charged_its_dearest_step(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("state,action,reward,next_state,fuel\na,x,1,b,1\na,x,1,b,5\n")
    solution = solve_limited(load(path, discount=0.5, start="a"), {"fuel": 100})
    assert solution.limits["fuel"].total == pytest.approx(3 + 0.5 * 5 / 0.5)


def test_a_tiny_chance_of_leaving_is_not_taken_for_none():
    mdp = MDP.from_pairs([0], [0], [1], [[1, 1e-20]], 0.5, 0)
    with pytest.raises(NoSolutionError, match="smallest feasible bound is 1e-20"):
        solve_limited(mdp, {"leave": 0})
