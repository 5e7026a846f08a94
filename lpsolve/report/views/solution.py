"""A solution: the return, its proof, and what it rests on."""

import numpy as np

from lpsolve.evaluation import evaluate_policy
from lpsolve.labels import labels_at
from lpsolve.report.charts import coverage_map, policy_chart, value_chart
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Chart, Page, Table
from lpsolve.report.views.evaluation import EXITS, draw_exits
from lpsolve.solution import Solution
from lpsolve.text import bound, cell
from lpsolve.truncation import STOP

METHOD_NAMES = {
    "lp": "the LP through Clarabel, polished",
    "qp": "the regularised QP through Clarabel, polished",
    "pi": "policy iteration",
    "vi": "value iteration",
}


def describe(solution: Solution) -> Page:
    mdp, certificate, check = solution.mdp, solution.certificate, solution.check
    normalized = "" if mdp.discount == 1 else f"  (normalised J~ = {cell(solution.normalized_return)})"
    error, loss = bound(certificate.value_error), bound(certificate.policy_loss)
    facts = [
        (return_name(mdp), cell(solution.expected_return) + normalized),
        ("Certificate", f"values within {error}, policy within {loss} of optimal"),
    ]
    if check:
        facts.append(
            (
                "Check",
                f"value iteration differs by {check.max_difference:.2g} (its own bound: {bound(check.error_bound)})",
            )
        )
    elif solution.method != "vi":
        facts.append(("Check", "not compared with value iteration, which would be slow; --check does"))
    facts += [("Method", f"{solution.method}: {METHOD_NAMES[solution.method]}"), *model_facts(mdp)]
    return Page(model_title(mdp), facts, [policy_table(solution)], solution_charts(solution), model_notes(mdp))


def solution_charts(solution: Solution) -> list[Chart]:
    mdp, pairs = solution.mdp, solution.pairs
    charts = [value_chart(mdp, solution.values.astype(float), pairs), coverage_map(mdp), policy_chart(mdp, pairs)]
    if ((solution.rows == STOP) & ~mdp.terminal).any():
        charts.append(Chart(EXITS, lambda ax: draw_exits(evaluate_policy(mdp, solution.policy), ax)))
    return charts


def policy_table(solution: Solution) -> Table:
    mdp = solution.mdp
    shown = np.arange(min(ROWS, mdp.n_states))
    pairs = solution.pairs[shown]
    remarks = np.where(mdp.terminal[shown], "terminal", np.where(np.append(mdp.has_data, False)[pairs], "", "no data"))
    actions = labels_at(mdp.actions, np.append(mdp.pair_action, -1)[pairs])
    columns = [mdp.states[: len(shown)], actions.tolist(), solution.values[shown].tolist(), remarks.tolist()]
    return Table("Policy", ["state", "action", "value", ""], list(zip(*columns, strict=True)), mdp.n_states)
