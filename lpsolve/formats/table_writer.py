"""Write CSV and Parquet through DuckDB."""

import json
from collections.abc import Mapping
from pathlib import Path

import duckdb
import numpy as np

from lpsolve.errors import InputError
from lpsolve.formats.cells import protect
from lpsolve.formats.sql import connect, first_line, identifier, literal


def write_columns(columns: Mapping[str, np.ma.MaskedArray], path: Path) -> None:
    """Each column holds numbers or text objects. CSV cells and names are kept from running as formulas."""
    as_cell = protect if path.suffix == ".csv" else str
    arrays, selected, joins, parameters = {}, [], [], {}
    for place, (name, column) in enumerate(columns.items()):
        key = value = f"c{place}"
        arrays[key] = np.ascontiguousarray(column.data)
        if column.dtype == object:
            # Each distinct text crosses once, in one string: DuckDB needs pandas to read an array of objects.
            texts = column.data.tolist()
            codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
            if path.suffix != ".csv" and "" in codes and (column == "").any():
                raise InputError("in Parquet, an empty label would read back as a gap. Write .csv or .json.")
            arrays[key] = np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts))
            parameters[key] = json.dumps([as_cell(text) for text in codes])
            texts_sql = f"unnest(${key}::JSON::VARCHAR[]) AS text, unnest(range({len(codes)})) AS code"
            joins.append(f"JOIN (SELECT {texts_sql}) AS texts{place} ON {key} = texts{place}.code")
            value = f"texts{place}.text"
        if np.ma.is_masked(column):
            arrays[f"missing{place}"] = np.ma.getmaskarray(column)
            value = f"CASE WHEN NOT missing{place} THEN {value} END"
        selected.append(f"{value} AS {identifier(as_cell(name))}")
    if joins:
        arrays["position"] = np.arange(len(arrays["c0"]))
        joins.append("ORDER BY arrays.position")
    with connect() as connection:
        try:
            connection.register("arrays", arrays)
            query = f"SELECT {', '.join(selected)} FROM arrays {' '.join(joins)}"
            connection.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT {path.suffix[1:]})", parameters)
        except duckdb.Error as error:
            raise OSError(first_line(error)) from error
