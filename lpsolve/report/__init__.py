"""Show a result to a person. Each module in `views` turns one kind of result into a `Page`."""

from importlib import import_module
from pathlib import Path
from typing import Any

from lpsolve.errors import InputError, require
from lpsolve.report import webpage
from lpsolve.report.page import Page
from lpsolve.result import Result


def describe(result: Result) -> Page:
    return import_module(f"lpsolve.report.views.{result.view}").describe(result)


def print_summary(result: Result) -> None:
    from lpsolve.report.terminal import print_page

    print_page(describe(result))


def write_report(result: Result, path: str | Path) -> None:
    from lpsolve.formats.output import atomic

    html = webpage.document(describe(result))
    with atomic(Path(path)) as temporary:
        temporary.write_text(html, encoding="utf-8")


def notebook_view(result: Result) -> str:
    return webpage.fragment(describe(result))


def plot(result: Result, ax: Any, chart: int) -> Any:
    charts = describe(result).charts
    if chart not in range(len(charts)):
        titles = ", ".join(f"{number} ({known.title})" for number, known in enumerate(charts))
        raise InputError(f"there is no chart {chart!r}. This result has {titles or 'none'}.")
    if ax is None:
        ax = require("matplotlib.pyplot", "matplotlib").subplots(layout="constrained")[1]
    charts[chart].draw(ax)
    ax.set_title(charts[chart].title, parse_math=False)
    return ax
