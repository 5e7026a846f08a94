"""A page as text."""

from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from lpsolve.report.page import Page
from lpsolve.text import cell, printable

WIDTH = 100  # where there is no terminal to ask


def print_page(page: Page) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = WIDTH
    with console.capture() as captured:
        console.print(_text(page.title, "bold"))
        facts = Grid.grid(padding=(0, 2))
        facts.add_column(style="bold", no_wrap=True)
        facts.add_column(overflow="fold")
        for name, statement in page.facts:
            facts.add_row(_text(name), _text(statement))
        console.print("", facts)
        for table in page.tables:
            title, shown = table.head(brief=True)
            grid = Grid(box=None, pad_edge=False)
            for name in table.header:
                grid.add_column(_text(name), overflow="fold")
            for row in shown:
                grid.add_row(*(_text(cell(value)) for value in row))
            console.print()
            console.print(_text(title, "bold"))
            console.print(grid)
        for note in page.notes:
            console.print()
            console.print(_text(note))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)
