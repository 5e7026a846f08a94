"""A policy's guarantee: the verdict, the bound beside the estimates, and what it rests on."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import partial
from typing import Any

import numpy as np

from lpsolve.labels import name_some
from lpsolve.offline.guarantee import BETTER, Guarantee, LogEvaluation
from lpsolve.report.charts import bar_chart, coverage_map
from lpsolve.report.facts import model_title
from lpsolve.report.page import ROWS, Chart, Page, Table
from lpsolve.text import counted

FOLLOWS = "(as the logger)"


def describe(result: Guarantee) -> Page:
    mdp = result.mdp
    worst, best = ("at most", "at least") if mdp.minimize else ("at least", "at most")
    noun, confidence = "cost" if mdp.minimize else "return", f"{100 * result.confidence:.10g}% confidence"
    margin = f", by at least {_rounded(result.improvement_bound, -1)}" if result.verdict == BETTER else ""
    acting, named = ~(mdp.terminal | mdp.dead_ends), np.diff(result.table.indptr) > 0
    facts = [
        ("Verdict", result.verdict + margin),
        ("Guarantee", f"the true {noun} is {worst} {_rounded(result.lower_bound, -mdp.sign)}, with {confidence}"),
        ("Estimate", f"{_figure(result.estimate)} on held-out data"),
        ("In-sample", f"{_figure(result.in_sample_return)}, which is usually too hopeful"),
        ("Logger", f"{_figure(result.logged_return)}; in truth {best} {_rounded(result.logger_bound, mdp.sign)}"),
        ("Policy", f"acts in {np.count_nonzero(named & acting):,} of {counted(int(acting.sum()), 'state')}"),
        ("Start", result.start),
        ("Replay", f"{counted(result.replayed_episodes, 'episode')}, seed {result.seed}"),
    ]
    notes = ["Assumed: " + " ".join(f"({number}) {text}" for number, text in enumerate(result.assumptions, 1))]
    if isinstance(result, LogEvaluation) and result.bound_if_not_fitted is not None:
        otherwise = (
            f"{worst} {_rounded(result.bound_if_not_fitted, -mdp.sign)} if the policy was chosen without this log"
        )
        facts.insert(2, ("If not fitted", f"{otherwise} (--no-fitted). It looks fitted, so the guarantee is wider"))
    if (dead := np.flatnonzero(mdp.dead_ends)).size:
        facts.append(("No data", f"in {counted(dead.size, 'state')}: {name_some(mdp.states, dead)}"))
        notes.append("If the episode ends in the states that have no data, add --dead-ends terminal.")
    tables, charts = [_policy_table(result)], [Chart(f"The {noun}", partial(_draw_figures, result)), coverage_map(mdp)]
    if needs := result.needs:
        title, unit = "Where more data would help most", f"{noun} in doubt"
        rows = [(need.state, need.count, f"{need.at_stake:.2g}") for need in needs]
        tables.append(Table(title, ["state", "steps", unit], rows, terminal_rows=5))
        charts.append(bar_chart(title, [str(need.state) for need in needs], [need.at_stake for need in needs], unit))
    return Page(model_title(mdp), facts, tables, charts, notes)


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.5g}"


def _rounded(value: float, direction: float) -> str:
    """Five digits, rounded up or down so that it is still a bound."""
    context = Context(prec=5, rounding=ROUND_CEILING if direction > 0 else ROUND_FLOOR)
    return _figure(float(context.create_decimal(repr(float(value)))))


def _policy_table(result: Guarantee) -> Table:
    shown = np.flatnonzero(~result.mdp.terminal)
    rows = [
        (result.states[state], FOLLOWS if action is None else action, int(result.counts[state]))
        for state, action in zip(shown[:ROWS].tolist(), result.policy[shown[:ROWS]].tolist(), strict=True)
    ]
    return Table("Policy", ["state", "action", "count"], rows, len(shown))


def _draw_figures(result: Guarantee, ax: Any) -> None:
    marks: list[tuple[str, str, list[float | None]]] = [
        ("bound", "|", [result.logger_bound, result.lower_bound]),
        ("estimate", "o", [result.logged_return, result.estimate]),
        ("in-sample", "x", [None, result.in_sample_return]),
    ]
    for row, (end, middle) in enumerate(zip(marks[0][2], marks[1][2], strict=True)):
        ax.plot([end, end if middle is None else middle], [row, row], color="grey", zorder=0)
    for name, marker, figures in marks:
        ax.plot(np.array(figures, float), [0, 1], marker, markersize=18 if name == "bound" else 8, mew=2, label=name)
    ax.set_yticks([0, 1], ["logger", "policy"])
    ax.set(ylim=(-0.6, 2), xlabel="cost" if result.mdp.minimize else "return")
    ax.legend(loc="upper center", ncols=3, markerscale=0.7)
