"""A policy's worth, and where it leaves the data."""

from functools import partial
from typing import Any

from lpsolve.evaluation import Evaluation
from lpsolve.report.charts import bar_chart, coverage_map, value_chart
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Chart, Page, Table
from lpsolve.text import bound, cell

BARS = 10
EXITS = "Where the policy leaves the data most"


def describe(evaluation: Evaluation) -> Page:
    mdp = evaluation.mdp
    facts = [
        (return_name(mdp), f"{cell(evaluation.expected_return)}  (within {bound(evaluation.value_error)})"),
        (
            "Suboptimality",
            f"{evaluation.suboptimality:.6g}, against a best of {cell(mdp.start_value(evaluation.optimal_values))}",
        ),
    ]
    if evaluation.true_return is not None:
        facts.append(("True cost" if mdp.minimize else "True return", cell(evaluation.true_return)))
    facts += [leaving_fact(evaluation), *model_facts(mdp)]
    columns = evaluation.columns()
    rows = list(zip(*(column[:ROWS].tolist() for column in columns.values()), strict=True))
    values = Table("Values", [name.replace("_", " ") for name in columns], rows, mdp.n_states)
    tables, charts = exits(evaluation)
    charts = [value_chart(mdp, evaluation.values), coverage_map(mdp), *charts]
    return Page(model_title(mdp), facts, [*tables, values], charts, model_notes(mdp))


def leaving_fact(evaluation: Evaluation) -> tuple[str, str]:
    ever, discounted = evaluation.chance_of_leaving, evaluation.discounted_chance_of_leaving
    parts = [] if ever is None else [f"with chance {ever:.6g}" if ever else "never"]
    if ever != discounted:
        parts.append(f"{discounted:.6g} when discounted")
    return "Leaves the data", "; ".join(parts)


def exits(evaluation: Evaluation) -> tuple[list[Table], list[Chart]]:
    rows = [(at.state, at.action, f"{at.chance:.4g}") for at in evaluation.exits()]
    if not rows:
        return [], []
    table = Table(EXITS, ["state", "action", _unit(evaluation)], rows, terminal_rows=5)
    return [table], [Chart(EXITS, partial(draw_exits, evaluation))]


def draw_exits(evaluation: Evaluation, ax: Any) -> None:
    if not (places := evaluation.exits(BARS)):
        ax.text(0.5, 0.5, "From the start, it never does.", ha="center")
        ax.set_axis_off()
        return
    names = [str(at.state) if at.action is None else f"{at.state}: {at.action}" for at in places]
    bar_chart(EXITS, names, [at.chance for at in places], _unit(evaluation)).draw(ax)


def _unit(evaluation: Evaluation) -> str:
    return "chance" if evaluation.mdp.discount == 1 else "discounted chance"
