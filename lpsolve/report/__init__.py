"""Show a result to a person. Each module in `views` turns one kind of result into a `Page`."""

from importlib import import_module

from lpsolve.report.page import Page
from lpsolve.result import Result


def describe(result: Result) -> Page:
    return import_module(f"lpsolve.report.views.{result.view}").describe(result)


def print_summary(result: Result) -> None:
    from lpsolve.report.terminal import print_page

    print_page(describe(result))
