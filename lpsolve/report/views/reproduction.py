"""Each claim, what was measured, and whether it holds."""

from functools import partial
from typing import Any

from lpsolve.report.page import ROWS, Chart, Page, Table
from lpsolve.text import counted
from lpsolve.theory.claims import Finding, Plot
from lpsolve.theory.reproduction import Reproduction

MARKERS = "osD^v"


def describe(result: Reproduction) -> Page:
    findings, facts = result.findings, []
    for name, finding in findings.items():
        facts += [(name, f"{'Holds' if finding.holds else 'FAILS'}. {finding.claim}"), ("", finding.measured)]
    return Page(
        f"{len(findings) - len(result.failed)} of {counted(len(findings), 'claim')} reproduced "
        f"(seed {result.seed}{', quick form' if result.quick else ''})",
        facts,
        [_table(name, finding) for name, finding in findings.items() if finding.table],
        [Chart(plot.title, partial(_draw, plot)) for finding in findings.values() for plot in finding.plots],
    )


def _table(name: str, finding: Finding) -> Table:
    rows = zip(*finding.table.values(), strict=True)
    shown = [[f"{value:.2g}" if isinstance(value, float) else value for value in row] for row in rows]
    return Table(name, list(finding.table), shown, terminal_rows=ROWS)


def _draw(plot: Plot, ax: Any) -> None:
    style = {"markerfacecolor": "none"} if plot.kind == "lines" else {"linestyle": "", "markersize": 3, "alpha": 0.6}
    for (name, (x, y)), marker in zip(plot.series.items(), MARKERS, strict=False):
        ax.plot(x, y, marker=marker, label=name, **style)
    ax.set(xlabel=plot.x_label, ylabel=plot.y_label, **{f"{axis}scale": "log" for axis in plot.log})
    if plot.kind == "points" and len(plot.log) != 1:
        ends = ax.get_xlim()
        ax.plot(ends, ends, color="grey", linewidth=1, label="equal")
    ax.legend()
