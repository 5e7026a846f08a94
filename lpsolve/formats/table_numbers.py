"""Numbers, flags and times in the cells of a table. Each `*_sql` gives NaN or NULL for a cell that is not one."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import compress

import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.spellings import Spellings
from lpsolve.formats.table import UNTYPED, Table
from lpsolve.formats.table_labels import read_cells
from lpsolve.limits import MAX_MAGNITUDE
from lpsolve.types import Floats

_GROUPED = r"\s*[-+]?[1-9][0-9]{0,2}%s[0-9]{3}\s*"  # 1,234 or 1.234: thousands, or a decimal mark?
_THOUSANDS_AND_POINT = "[-+]?[1-9][0-9]{0,2}([, \u00a0\u202f][0-9]{3})+[.][0-9]+"
_THOUSANDS_AND_COMMA = "[-+]?[1-9][0-9]{0,2}([. \u00a0\u202f][0-9]{3})+,[0-9]+"
_FRACTION = r"\s*[-+]?[0-9]{1,300}\s*/\s*[0-9]{1,300}\s*"
_PLAIN = re.compile(r"[-+]?([0-9]+/[0-9]+|([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?)")
MAX_EXACT_ROWS = 100_000  # past this, a decimal is taken as its float, to keep Python out of the loop
A_NUMBER = "a finite number, such as 0.25 or 1/4, with no unit or thousands separator"


def _is_text(table: Table, column: int) -> bool:
    return table.types[column] == UNTYPED or table.holds_text(column)


def _has_semicolons(table: Table) -> bool:
    return any(layout.separator == ";" for layout in table.layouts.values())


def number_sql(table: Table, column: int) -> str:
    """Also reads 1/3, 25%, 0,5 and 1,234.5. A number such as 1,234 is a decimal only between semicolons."""
    if not _is_text(table, column):
        return f"coalesce(try_cast(c{column} AS DOUBLE), 'nan')"
    cell = f"c{column}::VARCHAR"
    tidy = f"trim(replace({cell}, '\u2212', '-'), ' \t\u00a0')"
    doubtful = "false" if _has_semicolons(table) else f"regexp_full_match({tidy}, '{_GROUPED % ','}')"
    above, below = (f"try_cast(split_part({cell}, '/', {part}) AS DOUBLE)" for part in (1, 2))
    return f"""coalesce(try_cast({cell} AS DOUBLE), CASE
        WHEN regexp_full_match({cell}, '{_FRACTION}') THEN {above} / nullif({below}, 0)
        WHEN regexp_full_match({tidy}, '{_THOUSANDS_AND_POINT}')
            THEN try_cast(regexp_replace({tidy}, '[^-0-9.]', '', 'g') AS DOUBLE)
        WHEN regexp_full_match({tidy}, '{_THOUSANDS_AND_COMMA}')
            THEN try_cast(replace(regexp_replace({tidy}, '[^-0-9,]', '', 'g'), ',', '.') AS DOUBLE)
        WHEN NOT {doubtful} THEN try_cast(regexp_replace(replace({tidy}, ',', '.'), '\\s*%$', 'e-2') AS DOUBLE)
        END, 'nan')"""


def flag_sql(table: Table, column: int) -> str:
    """1 for true, 0 for false and -1 for anything else."""
    spelt = f"try_cast(c{column} AS BOOLEAN), try_cast(trim(c{column}::VARCHAR, ' \t') AS BOOLEAN), "
    as_number = f"CASE {number_sql(table, column)} WHEN 0 THEN false WHEN 1 THEN true END"
    return f"coalesce({spelt if _is_text(table, column) else ''}{as_number}, -1)::TINYINT"


def time_sql(table: Table, column: int) -> str:
    """A step's place in time: a number, or an ISO date or time."""
    cell = f"c{column}::VARCHAR"
    # DuckDB would read 01/02/24 as the year 1.
    moment = f"CASE WHEN regexp_matches({cell}, '^\\s*[0-9]{{4}}') THEN epoch(try_cast({cell} AS TIMESTAMP)) END"
    clock = f"epoch(try_cast({cell} AS INTERVAL))"
    return f"coalesce(nullif({number_sql(table, column)}, 'nan'), {moment}, {clock}, 'nan')"


def check_numbers(table: Table, column: int, values: Floats, lowest: float = -MAX_MAGNITUDE) -> Floats:
    if not (valid := (values >= lowest) & (values <= MAX_MAGNITUDE)).all():
        row = int(np.argmin(valid))
        raise table.fault(
            row, column, "a number that is not negative" if -np.inf < values[row] < 0 == lowest else A_NUMBER
        )
    return values


def check_flags(table: Table, column: int, values: np.ndarray) -> np.ndarray:
    if (values < 0).any():
        raise table.fault(int(np.argmin(values)), column, "true or false, or 1 or 0")
    return values > 0


def check_decimal_marks(table: Table, columns: Iterable[int]) -> None:
    """Between semicolons either mark can be the decimal one, but then the other must not group thousands."""
    cells = ", ".join(f"c{column}" for column in columns)
    if not (cells and _has_semicolons(table)):
        return
    marked = f"SELECT unnest([{cells}]) AS cell FROM {table.rows}"
    for mark, other in (",.", ".,"):
        grouped, decimal = table.one(
            f"SELECT min(cell) FILTER (regexp_full_match(cell, '{_GROUPED % f'[{mark}]'}')), "
            f"min(cell) FILTER (regexp_matches(cell, '[{other}][^.,]*$')) FROM ({marked})"
        )
        if grouped and decimal:
            raise InputError(
                f"the numbers include both {grouped!r} and {decimal!r}, so the decimal mark is in doubt. "
                "Save them with one kind of mark and no thousands separator."
            )


def as_written(table: Table, held: str, numbers: dict[int, Floats]) -> Mapping[float, Fraction]:
    """The fractions and long decimals behind checked columns, for exact arithmetic.

    `numbers` is updated, since two spellings that round alike must be moved apart.
    """
    spellings = Spellings()
    for column, values in numbers.items():
        if not _is_text(table, column):
            continue
        if len(values) > MAX_EXACT_ROWS and not table.one(
            f"FROM {held} WHERE contains(c{column}::VARCHAR, '/') LIMIT 1"
        ):
            continue
        cells, (codes,) = read_cells(table, held, [column])
        words = ["".join((cell or "").split()) for cell in cells]
        plain = np.array([bool(_PLAIN.fullmatch(word)) for word in words])
        spelt = np.zeros(len(words))
        spelt[plain] = spellings.read(list(compress(words, plain)))
        numbers[column] = np.where(plain[codes], spelt[codes], values)
    return spellings.fractions()
