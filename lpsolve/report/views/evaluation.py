"""A policy's worth, and where it leaves the data."""

from lpsolve.evaluation import Evaluation
from lpsolve.report.charts import bar_chart, coverage_map, value_chart
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Chart, Page, Table
from lpsolve.text import bound, cell

BARS = 10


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
    places = evaluation.exits()
    if not places:
        return [], []
    title = "Where the policy leaves the data most"
    unit = "chance" if evaluation.mdp.discount == 1 else "discounted chance"
    table = Table(
        title, ["state", "action", unit], [(at.state, at.action, f"{at.chance:.4g}") for at in places], terminal_rows=5
    )
    names = [str(at.state) if at.action is None else f"{at.state}: {at.action}" for at in places[:BARS]]
    return [table], [bar_chart(title, names, [at.chance for at in places[:BARS]], unit)]
