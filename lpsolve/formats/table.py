"""The one reader of tables: CSV, Parquet, JSON Lines, shards of them and data frames, through DuckDB."""

import contextlib
import csv
import glob
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.csv_layout import Layout, find_layout, row_lines, tidied
from lpsolve.formats.roles import Choices, header_words, plain
from lpsolve.formats.sources import files_of, is_dask, is_frame, names_files, table_format
from lpsolve.formats.sql import Connection, connect, first_line, identifier, literal
from lpsolve.formats.step_arrays import as_columns

LINE_BYTES, BUFFER_BYTES = 2_000_000, 4_000_000  # a buffer that stays in the cache
UNTYPED = "untyped"  # the type of a CSV column


@dataclass
class Table:
    """`rows` is a query whose columns are c0, c1, ..., so that no user's name needs to appear in SQL."""

    connection: Connection
    rows: str
    names: list[str]
    types: list[str]  # DuckDB's, or UNTYPED
    layouts: dict[Path, Layout] = field(default_factory=dict)  # of CSV files

    def holds_text(self, column: int) -> bool:
        """Whether the source itself says that the column is text."""
        return self.types[column] == "VARCHAR" or self.types[column].startswith("ENUM")

    def fetch(self, expressions: Mapping[str, str], source: str | None = None) -> dict[str, np.ndarray]:
        """An array for each expression over the rows, or over a table that `hold` made, in order."""
        query = f"SELECT {', '.join(f'{sql} AS e{place}' for place, sql in enumerate(expressions.values()))}"
        arrays = self.connection.execute(f"{query} FROM {source or self.rows}").fetchnumpy()
        return dict(zip(expressions, arrays.values(), strict=True))

    def one(self, query: str) -> tuple[Any, ...]:
        """The first row of a query, or nothing."""
        return next(iter(self.connection.execute(query).fetchall()), ())

    def hold(self, query: str) -> str:
        """Keep a query's result in order, so that several passes read the source once."""
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE held AS {query}")
        return "held"

    def fault(self, row: int, column: int, expected: str) -> InputError:
        (cell,) = self.one(f"SELECT c{column}::VARCHAR FROM {self.rows} LIMIT 1 OFFSET {row}")
        shown = repr(cell[:60]) if cell and cell.strip() else "empty"
        return InputError(f"the column {self.names[column]!r} is {shown}. Give {expected}.", row)

    def place(self, row: int) -> str:
        """Where a person finds a row that is counted from 0."""
        lines = ((path, line) for path, layout in self.layouts.items() for line in row_lines(path, layout))
        with contextlib.suppress(csv.Error):
            for path, line in itertools.islice(lines, row, None):
                return f"line {line}" if len(self.layouts) == 1 else f"{path.name}, line {line}"
        return f"row {row + 1}"


@contextlib.contextmanager
def open_table(source: Any, choices: Choices) -> Iterator[Table]:
    """Within the block, DuckDB's errors become ours, and an error that carries a row gains its line."""
    with connect() as connection:
        try:
            table = (
                _from_files(connection, source, choices) if names_files(source) else _from_memory(connection, source)
            )
            try:
                yield table
            except InputError as error:
                if error.row is None:
                    raise
                raise type(error)(f"{table.place(error.row)}: {error}") from None
        except duckdb.OutOfMemoryException as error:
            raise MemoryError(first_line(error)) from error
        except duckdb.Error as error:
            raise InputError(_explain(error)) from error


def _explain(error: duckdb.Error) -> str:
    text = str(error)
    line = re.search(r"CSV Error on Line: (\d+)", text)
    if "state machine reached an invalid state" in text:
        return "its lines end in more than one way. Save it again with one kind of line end."
    if not line:
        return f"cannot read it as a table ({first_line(error)[:300]}). Check that it is whole, and save it again."
    if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        more = int(widths[2]) > int(widths[1])
        remedy = "Put quotes round a cell that holds the separator" if more else "Complete or remove the row"
        return (
            f"line {line[1]}: the row has {'more' if more else 'fewer'} cells than the header's {widths[1]}. {remedy}."
        )
    if "Invalid unicode" in text:
        return f"line {line[1]}: this is not UTF-8 text. Save it as UTF-8 (in Excel, CSV UTF-8)."
    return f"line {line[1]}: the row cannot be split into cells. Check its quotes and its length."


def _from_memory(connection: Connection, source: Any) -> Table:
    if is_dask(source):
        source = source._meta  # only its header: the rows stay on the cluster
    elif hasattr(source, "read_all"):  # a stream of Arrow batches can be read only once
        source = source.read_all()
    elif not is_frame(source):
        source = as_columns(source)
    # DuckDB would otherwise type a column of objects from a sample, and round the numbers that do not fit.
    connection.execute("SET pandas_analyze_sample = 4000000000")
    connection.register("frame", source)
    table = _typed(connection, "frame")
    if (
        hasattr(source, "iloc") and source.ndim == 2
    ):  # DuckDB renames a repeated column of pandas, which would hide the tie
        table.names = [str(name) for name in source.columns]
    return table


def _typed(connection: Connection, relation: str) -> Table:
    names, types, *_ = zip(*connection.execute(f"DESCRIBE FROM {relation}").fetchall(), strict=True)
    aliases = ", ".join(f"c{place}" for place in range(len(names)))
    return Table(connection, f"(FROM {relation} AS source({aliases}))", list(names), list(types))


def _from_files(connection: Connection, source: Any, choices: Choices) -> Table:
    files = [file for file in files_of(source) if file.stat().st_size]
    if not files:
        raise InputError("the file is empty. Give it a header and at least one row.")
    formats = {table_format(file) for file in files}
    if formats == {"csv"}:
        words = header_words(choices)
        return _from_csv(connection, {file: find_layout(file, words) for file in files})
    if formats == {"parquet"}:
        return _typed(connection, f"read_parquet({_paths(files)}, union_by_name = true, hive_partitioning = false)")
    if formats != {"jsonl"}:
        raise InputError("a table must be .csv, .parquet or .jsonl, and its shards all of one kind.")
    reader = f"read_json({_paths(files)}, hive_partitioning = false"
    guess = _typed(connection, f"{reader}, sample_size = -1, union_by_name = true, map_inference_threshold = -1)")
    # Read as text, so that a label that looks like a date keeps its spelling.
    columns = ", ".join(f"{identifier(name)}: 'VARCHAR'" for name in guess.names)
    table = _typed(connection, f"{reader}, columns = {{{columns}}})")
    table.types = ["VARCHAR" if kind == "VARCHAR" else UNTYPED for kind in guess.types]
    return table


def _from_csv(connection: Connection, layouts: dict[Path, Layout]) -> Table:
    names = next(iter(layouts.values())).names
    (scratch,) = connection.execute("SELECT current_setting('temp_directory')").fetchall()[0]
    parts = []
    for layout, group in itertools.groupby(layouts, layouts.__getitem__):
        files = list(group)
        readable = _paths([tidied(file, layout, scratch) for file in files])
        columns = ", ".join(f"c{place}: 'VARCHAR'" for place in _matching_places(names, layout.names, files[0]))
        parts.append(
            f"FROM read_csv({readable}, auto_detect = false, columns = {{{columns}}}, header = false, "
            f"skip = {layout.header_line}, delim = {literal(layout.separator)}, quote = '\"', escape = '\"', "
            f"hive_partitioning = false, buffer_size = {BUFFER_BYTES}, max_line_size = {LINE_BYTES})"
        )
    filled = " OR ".join(f"c{place} IS NOT NULL" for place in range(len(names)))
    rows = f"(FROM ({' UNION ALL BY NAME '.join(parts)}) WHERE {filled})"
    return Table(connection, rows, list(names), [UNTYPED] * len(names), layouts)


def _matching_places(names: tuple[str, ...], shard_names: tuple[str, ...], shard: Path) -> list[int]:
    """Where each column of a shard stands in the first shard."""
    first, own = [plain(name) for name in names], [plain(name) for name in shard_names]
    if own == first:
        return list(range(len(names)))
    if sorted(own) != sorted(set(first)):
        raise InputError(f"{shard.name} has other columns than the first shard. Give all shards the same header.")
    return [first.index(name) for name in own]


def _paths(files: list[Path]) -> str:
    # Absolute and escaped, so that DuckDB takes a name for neither an address nor a pattern.
    return f"[{', '.join(literal(glob.escape(str(file.absolute()))) for file in files)}]"
