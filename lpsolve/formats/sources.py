"""Tell what kind of thing a source is, without reading it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lpsolve.errors import InputError
from lpsolve.formats.output import matching_files
from lpsolve.log import Log
from lpsolve.mdp import MDP

GYMNASIUM = "gymnasium:"
TABLE_SUFFIXES = {
    ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".txt": "csv",
    ".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl",
}  # fmt: skip
_READERS = {
    ".json": "json_model", ".npz": "npz", ".mat": "arrays", ".npy": "arrays",
    ".mdp": "cassandra", ".pomdp": "cassandra",
}  # fmt: skip
_CS747_KEYWORDS = (b"numStates", b"numActions")
_JSON_RECORDS = re.compile(rb'\s*(\[\s*\{\s*"[^0-9]|\{[^{}\n]*\}\s*\{)')  # a list of flat objects, or one on each line


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_frame(source: Any) -> bool:
    """A pandas, Polars, Arrow or Dask table."""
    return not isinstance(source, Mapping) and any(
        hasattr(type(source), name) for name in ("columns", "schema", "__arrow_c_stream__")
    )


def is_dask(source: Any) -> bool:
    return hasattr(type(source), "map_partitions")


def table_format(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    return TABLE_SUFFIXES.get(Path(name).suffix)


def files_of(source: Any) -> list[Path]:
    """The files behind a name, a pattern or a list of them."""
    if not is_path(source):
        return [file for part in source for file in files_of(part)]
    files = matching_files(source)
    if not files:
        raise InputError("there is no such file. Check its name and folder.")
    if files[0].is_dir():
        raise InputError(f"this is a folder. Name a file, or its shards as in '{files[0] / '*.csv'}'.")
    return files


def names_files(source: Any) -> bool:
    return is_path(source) or (isinstance(source, list | tuple) and bool(source) and all(map(is_path, source)))


def kind_of(source: Any) -> str:
    """The name of a model reader's module, "table", or for an object of ours "mdp" or "log"."""
    if isinstance(source, MDP | Log):
        return "mdp" if isinstance(source, MDP) else "log"
    if isinstance(source, str) and source.startswith(GYMNASIUM):
        return "gym"
    if not names_files(source):
        return "table"
    first, *others = files_of(source)
    kind = _kind_of_file(first)
    if others and kind != "table":
        raise InputError(f"{len(others) + 1:,} files match, but only a table can come in shards. Name one file.")
    return kind


def _kind_of_file(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in (".json", ".txt"):
        with path.open("rb") as file:
            opening = file.read(4096)
        if suffix == ".txt" and any(keyword in opening for keyword in _CS747_KEYWORDS):
            return "cs747"
        if _JSON_RECORDS.match(opening):
            return "table"
    if suffix in _READERS:
        return _READERS[suffix]
    if table_format(path):
        return "table"
    known = ", ".join(_READERS | TABLE_SUFFIXES)
    raise InputError(f"cannot tell the format from the name. Save it as one of {known}.")
