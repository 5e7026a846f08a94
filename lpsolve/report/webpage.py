"""A page as HTML that needs no network and runs no script."""

import base64
import io
import warnings
from html import escape
from importlib.util import find_spec

from lpsolve.errors import notice
from lpsolve.report.page import Chart, Page, Table
from lpsolve.text import cell, printable

LONGEST_TEXT = 2000

STYLE = """
.lpsolve { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; overflow-wrap: anywhere }
.lpsolve h1 { font-size: 1.3rem }
.lpsolve h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem }
.lpsolve dl { display: grid; grid-template-columns: max-content 1fr; gap: .35rem 1.4rem; align-items: baseline;
              padding: 1rem 1.2rem; background: #4a7fc11a; border-radius: .5rem }
.lpsolve dt { font-weight: 600 }
.lpsolve dd { margin: 0 }
.lpsolve dd:first-of-type { font-size: 1.25rem }
.lpsolve .charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 0 2rem }
.lpsolve img { width: 100% }
.lpsolve table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.lpsolve th, .lpsolve td { padding: .15rem 1.6rem .15rem 0; text-align: left; border-bottom: 1px solid #8884 }
"""


def document(page: Page) -> str:
    if page.charts and not find_spec("matplotlib"):
        notice("the report has no pictures, since Matplotlib is not installed. Run: pip install matplotlib")
    charts = page.charts if find_spec("matplotlib") else ()
    figures = "".join(f"<section><h2>{_text(chart.title)}</h2>{_image(chart)}</section>" for chart in charts)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(page.title)}</title></head>\n"
        '<body style="max-width: 68rem; margin: 2rem auto; padding: 0 1rem">'
        f"{fragment(page, figures, brief=False)}</body></html>\n"
    )


def fragment(page: Page, figures: str = "", brief: bool = True) -> str:
    facts = "".join(f"<dt>{_text(name)}</dt><dd>{_text(statement)}</dd>" for name, statement in page.facts)
    notes = "".join(f"<p>{_text(note)}</p>" for note in page.notes)
    tables = "\n".join(_table(table, brief) for table in page.tables)
    # The two classes keep a notebook from reading dollar signs in labels as mathematics.
    return (
        f'<style>{STYLE}</style><div class="lpsolve tex2jax_ignore mathjax_ignore"><h1>{_text(page.title)}</h1>\n'
        f'<dl>{facts}</dl>{notes}\n<div class="charts">{figures}</div>\n{tables}</div>'
    )


def _table(table: Table, brief: bool) -> str:
    title, rows = table.head(brief)
    header = "".join(f"<th>{_text(name)}</th>" for name in table.header)
    body = "".join("<tr>" + "".join(f"<td>{_text(cell(value))}</td>" for value in row) + "</tr>" for row in rows)
    return f"<h2>{_text(title)}</h2><table><tr>{header}</tr>{body}</table>"


def _image(chart: Chart) -> str:
    from matplotlib.figure import Figure

    figure, picture = Figure(figsize=(5.6, 4.0), layout="constrained"), io.BytesIO()
    chart.draw(figure.subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a label in a script that the font lacks
        figure.savefig(picture, format="png", dpi=150)
    return (
        f'<img alt="{_text(chart.title)}" src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
    )


def _text(content: str) -> str:
    return escape(printable(content if len(content) <= LONGEST_TEXT else content[:LONGEST_TEXT] + "…"))
