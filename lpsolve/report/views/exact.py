"""An exact solution: fractions, and every optimal action."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from lpsolve.exact.rationals import nearest_float
from lpsolve.exact.solution import ExactSolution
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Page, Table
from lpsolve.report.views.solution import METHOD_NAMES, policy_table, solution_charts
from lpsolve.text import bound, cell, counted

LONGEST = 45  # characters of a fraction that still fit in a table


def describe(solution: ExactSolution) -> Page:
    mdp, check = solution.mdp, solution.check
    total = solution.expected_return
    facts = [
        (return_name(mdp), f"{_spelt(total)}  ({cell(nearest_float(total))})"),
        ("Certificate", "exact: no action improves on the policy, in rational arithmetic"),
    ]
    if check:
        difference = f"value iteration differs by {check.max_difference:.2g}"
        facts.append(("Check", f"{difference} (its own bound: {bound(check.error_bound)})"))
    facts += [("First guess", f"{solution.method}: {METHOD_NAMES[solution.method]}"), *model_facts(mdp)]

    notes = model_notes(mdp)
    if any(len(str(value)) > LONGEST for value in (total, *solution.values[:ROWS])):
        notes.append("--json and --output give the fractions in full.")
    if mdp.discount == 1 and any(len(best) > 1 for best in solution.optimal_actions):
        notes.append(
            "At discount 1, tied actions may form a loop that never collects the value. The policy shown collects it."
        )
    charts = [] if np.isnan(solution.rounded_values).any() else solution_charts(solution)
    return Page(model_title(mdp), facts, [_policy_table(solution)], charts, notes)


def _policy_table(solution: ExactSolution) -> Table:
    table, rows = policy_table(solution), []
    for (state, action, value, remark), best in zip(table.rows, solution.optimal_actions, strict=False):
        others = ", ".join(str(tie) for tie in best if tie != action)
        remarks = filter(None, [remark, others and f"ties with {others}"])
        rows.append((state, action, _spelt(value), nearest_float(value), "; ".join(remarks)))
    return replace(table, header=["state", "action", "value", "rounded", ""], rows=rows)


def _spelt(number: Fraction) -> str:
    text = str(number)
    if len(text) <= LONGEST:
        return text
    return " / ".join(counted(len(part.lstrip("-")), "digit") for part in text.split("/"))
