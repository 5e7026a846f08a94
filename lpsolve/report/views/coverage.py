"""Whether the data can be kept to, what that costs, and where more data would help."""

from lpsolve.report.charts import bar_chart, coverage_map
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import Page, Table
from lpsolve.report.views.evaluation import exits
from lpsolve.text import bound, cell
from lpsolve.theory.support import Coverage


def describe(result: Coverage) -> Page:
    mdp = result.mdp
    facts = [
        ("Coverage", _verdict(result)),
        (return_name(mdp), f"{cell(result.expected_return)}  (within {bound(result.value_error)}, as are the others)"),
        ("Classical LP", _classical(result)),
        ("Best case", _best_case(result)),
    ]
    if result.price_of_pessimism is not None:
        kept = "is" if result.true_optimum_concentrable else "is not"
        price = f"the price of pessimism is {result.price_of_pessimism:.6g}; its optimum {kept} concentrable"
        facts.append(("Full model", f"{cell(result.true_return)}, so {price}"))
    facts += [*_policy_facts(result), *model_facts(mdp)]
    tables, charts = exits(result.evaluation)
    if result.promising and result.possible_gain:
        rows = [(at.state, at.action, f"{at.chance:.4g}") for at in result.promising]
        title = "Where the best case leaves the data most, so more data could help"
        tables.append(Table(title, ["state", "action", "discounted chance"], rows, terminal_rows=5))
    returns = {
        "classical LP": result.classical_return,
        "worst case": result.expected_return,
        "full model": result.true_return,
        "best case": result.best_case_return,
    }
    known = {name: value for name, value in returns.items() if value is not None}
    optima = bar_chart("The optimum, by assumption", list(known), list(known.values()), "expected total")
    return Page(model_title(mdp), facts, tables, [optima, coverage_map(mdp), *charts], model_notes(mdp))


def _verdict(result: Coverage) -> str:
    if not result.concentrable_policy_exists:
        return "every policy can leave the data: none is concentrable"
    if result.optimal_policy_concentrable:
        return "an optimal policy stays on the data: it is concentrable"
    return "a concentrable policy exists, but the optimal one leaves the data"


def _classical(result: Coverage) -> str:
    if result.classical_return is not None:
        return f"{cell(result.classical_return)}, that of the best concentrable policy"
    return "unbounded" + (": every concentrable policy loses for ever" if result.concentrable_policy_exists else "")


def _best_case(result: Coverage) -> str:
    if result.possible_gain is None:
        return "unknown at discount 1; state the best possible return with --ceiling"
    gain = f"at most {result.possible_gain:.6g}" if result.possible_gain else "nothing"
    basis = f", if leaving the data is worth {cell(result.ceiling)} at best" if result.promising else ""
    return f"{cell(result.best_case_return)}, so data on the unknown pairs could gain {gain}{basis}"


def _policy_facts(result: Coverage) -> list[tuple[str, str]]:
    evaluation, found = result.evaluation, result.coefficients
    stance = "concentrable"
    if not found.concentrable:
        stance = f"leaves the data with a discounted chance of {evaluation.discounted_chance_of_leaving:.6g}"
    plain = "infinite" if found.plain is None else f"{found.plain:.6g}"
    pairs, states = f"{found.truncated:.6g}", f"{found.truncated_state:.6g}"
    return [
        ("Given policy" if result.policy_given else "Optimal policy", f"{cell(evaluation.expected_return)}; {stance}"),
        ("Its coefficients", f"plain {plain}; truncated {pairs} over pairs, {states} over states"),
    ]
