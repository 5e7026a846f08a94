"""WMRL's policy, its exact loss, and the paper's bound on that."""

from lpsolve.report.charts import bar_chart, coverage_map, value_chart
from lpsolve.report.facts import model_facts, model_notes, model_title, return_name
from lpsolve.report.page import ROWS, Page, Table
from lpsolve.text import bound, cell
from lpsolve.theory.minimax import WMRL


def describe(result: WMRL) -> Page:
    mdp, evaluation = result.mdp, result.evaluation
    best = mdp.start_value(evaluation.optimal_values)
    promise = "does not apply: B is below max|q* - v*|" if result.bound is None else f"at most {bound(result.bound)}"
    facts = [
        (return_name(mdp), f"{cell(result.expected_return)}  (within {bound(evaluation.value_error)})"),
        ("Suboptimality", f"{result.suboptimality:.6g}, against a best of {cell(best)}"),
        ("Theorem 6.1", promise),
        ("Saddle-point loss", f"{result.saddle_loss:.8g}  (the tabular minimum is -U* = {-result.saddle_value:.8g})"),
        ("Extraction loss", f"{result.extraction_loss:.3g}  (B = {result.test_bound:.6g})"),
        ("Classes", f"{'tabular' if result.tabular else 'linear'}, with the {result.regularizer}'s regulariser"),
        *model_facts(mdp),
    ]
    columns = result.columns()
    rows = list(zip(*(column[:ROWS].tolist() for column in columns.values()), strict=True))
    returns = bar_chart("Against the optimum", ["WMRL", "optimum"], [result.expected_return, best], return_name(mdp))
    charts = [value_chart(mdp, evaluation.values), returns, coverage_map(mdp)]
    table = Table("Policy", list(columns), rows, len(columns["state"]))
    return Page(model_title(mdp), facts, [table], charts, model_notes(mdp))
