"""A private DuckDB connection, and users' text made safe for its queries."""

import contextlib
import tempfile
from collections.abc import Iterator

import duckdb

Connection = duckdb.DuckDBPyConnection


@contextlib.contextmanager
def connect() -> Iterator[Connection]:
    """It downloads no extension, prints nothing, spills to a folder that goes away, and stops on Ctrl-C."""
    with tempfile.TemporaryDirectory(prefix="lpsolve-") as spill:
        settings = {"autoinstall_known_extensions": False, "python_enable_replacements": False}
        with duckdb.connect(config={**settings, "temp_directory": spill}) as connection:
            connection.execute("SET enable_progress_bar = false")
            # This optimiser would lift the rare spellings of a number out of their CASE and run them on every row.
            connection.execute("SET disabled_optimizers = 'common_subexpressions'")
            try:
                yield connection
            except RuntimeError as error:
                if str(error) != "Query interrupted":
                    raise
                connection.interrupt()
                raise KeyboardInterrupt from None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
