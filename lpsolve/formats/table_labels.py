"""Turn the label columns of a table into labels and positions. Python sees each distinct cell once."""

from collections.abc import Sequence

import numpy as np

from lpsolve.formats.cells import as_labels, one_spelling, resolve, restore
from lpsolve.formats.table import Table
from lpsolve.labels import name_some, positions
from lpsolve.types import Ints, Label, Labels

BLANK = -1


def read_labels(table: Table, held: str, *groups: Sequence[int]) -> tuple[list[Label], list[Ints]]:
    """The sorted labels that some groups of columns share, and for each group the position of every row's label.

    A label made of several columns joins their cells with |. A row with an empty cell gets BLANK.
    """
    parts = [_read_part(table, held, columns) for columns in zip(*groups, strict=True)]
    labels, codes = parts[0]
    if len(parts) > 1:
        labels = [_escaped(label) for label in labels]
    for more, more_codes in parts[1:]:
        filled = (codes != BLANK) & (more_codes != BLANK)
        keys, inverse = np.unique(codes[filled].astype(np.int64) * len(more) + more_codes[filled], return_inverse=True)
        labels = [f"{labels[key // len(more)]}|{_escaped(more[key % len(more)])}" for key in keys.tolist()]
        codes = np.full(codes.shape, BLANK, np.int32)
        codes[filled] = inverse
    return labels, list(codes)


def spelt_labels(table: Table, held: str, column: int, labels: Labels) -> np.ndarray:
    """Each cell of a column as one of a model's labels, or as it stands if it is none. An empty one is None."""
    cells, (codes,) = read_cells(table, held, [column])
    return resolve(labels, cells)[codes]


def find_labels(table: Table, held: str, column: int, labels: Labels, what: str) -> Ints:
    """The position among a model's labels of each cell of a column."""
    places = positions(labels, spelt_labels(table, held, column, labels))
    if (places < 0).any():
        expected = f"one of the model's {what}: {name_some(labels, np.arange(len(labels)))}"
        raise table.fault(int(np.argmin(places)), column, expected)
    return places


def read_cells(table: Table, held: str, columns: Sequence[int]) -> tuple[list[str | None], Ints]:
    """The distinct texts of some columns, None for an empty cell, and a row of positions in them for each column."""
    cells = [_text_sql(table, column) for column in columns]
    distinct = " UNION ".join(f"SELECT DISTINCT {cell} AS text FROM {held}" for cell in cells)
    table.connection.execute(f"CREATE OR REPLACE TEMP TABLE cells AS {distinct}")
    codes = np.empty((len(cells), *table.one(f"SELECT count(*) FROM {held}")), np.int32)
    for place, cell in enumerate(cells):
        wanted = {"row": f"{held}.rowid", "code": "cells.rowid::INTEGER"}
        joined = table.fetch(wanted, f"{held} JOIN cells ON {cell} = cells.text")
        codes[place, joined["row"]] = joined["code"]
    texts = table.fetch({"text": "text"}, "cells")["text"].tolist()
    return [restore(text) for text in texts] if table.layouts else [text or None for text in texts], codes


def require_labels(table: Table, columns: Sequence[int], codes: Ints, excused: np.ndarray | bool = False) -> None:
    if (blank := (codes == BLANK) & np.logical_not(excused)).any():
        row = int(np.argmax(blank))
        cells = table.one(
            f"SELECT {', '.join(_text_sql(table, c) for c in columns)} FROM {table.rows} OFFSET {row} LIMIT 1"
        )
        raise table.fault(row, columns[int(np.argmin([len(cell.strip()) for cell in cells]))], "a label")


def _text_sql(table: Table, column: int) -> str:
    cell = f"nullif(c{column}, 'nan') + 0" if table.types[column] in ("FLOAT", "DOUBLE") else f"c{column}"
    return f"coalesce(({cell})::VARCHAR, '')"


def _read_part(table: Table, held: str, columns: Sequence[int]) -> tuple[list[Label], Ints]:
    cells, codes = read_cells(table, held, columns)
    texts = [cell for cell in cells if cell is not None]
    typed = texts if all(map(table.holds_text, columns)) else as_labels(texts)
    if typed is texts:
        typed = one_spelling(texts)
    labels = sorted(set(typed))
    position = dict(zip(labels, range(len(labels)), strict=True))
    places = np.full(len(cells), BLANK, np.int32)
    places[[cell is not None for cell in cells]] = [position[label] for label in typed]
    return labels, places[codes]


def _escaped(label: Label) -> str:
    return str(label).replace("\\", "\\\\").replace("|", "\\|")
