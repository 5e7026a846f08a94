"""A solution under limits: the return, what each limit costs, and where the policy mixes."""

import numpy as np

from lpsolve.constrained import LimitedSolution
from lpsolve.constrained.costs import LEAVE, is_built_in
from lpsolve.report.charts import bar_chart, coverage_map, value_chart
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Page, Table
from lpsolve.report.views.evaluation import leaving_fact
from lpsolve.text import bound, cell, counted

METHOD_NAMES = {
    "lp": "the limited LP through Clarabel, polished",
    "pi": "column generation over policy iteration",
}


def describe(solution: LimitedSolution) -> Page:
    mdp, check, limits = solution.mdp, solution.check, solution.limits
    mixed = np.bincount(mdp.pair_state, solution.probability > 0, mdp.n_states) > 1
    normalized = "" if mdp.discount == 1 else f"  (normalised J~ = {cell(solution.normalized_return)})"
    compared = "not compared with value iteration, which would be slow; --check does"
    if check:
        compared = (
            f"value iteration on the penalised reward differs by {check.max_difference:.2g} "
            f"(its own bound: {bound(check.error_bound)})"
        )
    facts = [
        (return_name(mdp), cell(solution.expected_return) + normalized),
        ("Certificate", f"limits kept to rounding, policy within {bound(solution.certificate.policy_loss)} of optimal"),
        ("Check", compared),
        ("Method", f"{solution.method}: {METHOD_NAMES[solution.method]}"),
        ("Policy", f"mixes actions in {counted(int(mixed.sum()), 'state')}" if mixed.any() else "deterministic"),
        leaving_fact(solution.evaluation),
        *model_facts(mdp),
    ]
    rows = [(name, limit.bound, limit.total, limit.shadow_price) for name, limit in limits.items()]
    tables = [Table("Limits", ["name", "bound", "attained", "shadow price"], rows, terminal_rows=ROWS)]
    prices = [limit.shadow_price for limit in limits.values()]
    charts = [
        value_chart(mdp, solution.values),
        bar_chart("Shadow prices", list(limits), prices, "gain per unit added to the bound"),
        coverage_map(mdp),
    ]
    return Page(model_title(mdp), facts, [*tables, _policy_table(solution, mixed)], charts, _notes(solution))


def _policy_table(solution: LimitedSolution, mixed: np.ndarray) -> Table:
    shown = np.argsort(~mixed, kind="stable")[:ROWS].tolist()
    rows = [(solution.states[at], _choice(solution.policy[at]), float(solution.values[at])) for at in shown]
    title = "Policy, mixed states first" if mixed.any() else "Policy"
    return Table(title, ["state", "action", "value"], rows, len(mixed))


def _choice(choice: object) -> object:
    if not isinstance(choice, dict):
        return choice
    return ", ".join(f"{action} ({chance:.6g})" for action, chance in choice.items())


def _notes(solution: LimitedSolution) -> list[str]:
    mdp = solution.mdp
    notes = ["The limits hold in expectation from the start, not in each episode or from each state."]
    if mdp.discount < 1 and any(is_built_in(mdp, name, LEAVE) for name in solution.limits):
        notes.append(
            f"{LEAVE!r} limits the discounted chance, in which leaving at step t counts {mdp.discount:.15g}^t. "
            "The chance of ever leaving can be much higher."
        )
    return notes + model_notes(mdp)
