"""Write files whole or not at all, and never over an input."""

import contextlib
import glob
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from lpsolve.errors import InputError
from lpsolve.result import Result

RESULT_SUFFIXES = (".csv", ".json", ".parquet", ".npz")
MISSING_SUFFIX = "_missing"  # in .npz, the mask of a column's empty cells


def check_destination(path: str | Path, suffixes: Sequence[str], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a destination of the wrong kind, one that cannot be written, and one that is an input."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write this kind of file. End its name in {', '.join(suffixes)}.")
    with _writing(path):
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Choose another name.")
        if any(path.samefile(file) for source in inputs for file in matching_files(source)):
            raise InputError(f"{path} is also an input, and would be lost. Choose another name.")


def matching_files(source: str | Path) -> list[Path]:
    """The file of that name or, if there is none, the files that match it as a pattern."""
    name = os.path.expanduser(source)  # noqa: PTH111 (Path's raises for an unknown user)
    if os.path.exists(name):  # noqa: PTH110 (Path's raises for a name that is too long)
        return [Path(name)]
    matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path's takes no absolute pattern)
    # Numbers are padded for the sort, so that shard 2 comes before shard 10.
    return [Path(m) for m in sorted(matches, key=lambda match: re.sub(r"[0-9]+", lambda n: n[0].zfill(20), match))]


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}.") from error


@contextlib.contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which takes the place of `path` if the block succeeds."""
    path = Path(path)
    with _writing(path):
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".lpsolve-", dir=target.parent) as folder:
            draft = Path(folder, "draft" + path.suffix.lower())
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)


def write_result(result: Result, path: str | Path) -> None:
    """JSON holds what `--json` prints; the other kinds hold the result's table."""
    if Path(path).suffix.lower() != ".json":
        write_table(result.columns(), path)
        return
    with atomic(path) as draft:
        draft.write_text(json.dumps(result.to_dict(), allow_nan=False) + "\n", encoding="utf-8")


def write_table(columns: Mapping[str, np.ndarray], path: str | Path) -> None:
    """Write equally long columns. A column of objects holds labels or numbers, and None for an empty cell."""
    check_destination(path, RESULT_SUFFIXES)
    columns = {name: np.asarray(column) for name, column in columns.items()}
    with atomic(path) as draft:
        if draft.suffix == ".json":
            lists = {name: column.tolist() for name, column in columns.items()}
            draft.write_text(json.dumps(lists, allow_nan=False) + "\n", encoding="utf-8")
        elif draft.suffix == ".npz":
            _write_npz(columns, draft)
        else:
            from lpsolve.formats.table_writer import write_columns

            write_columns({name: one_type(column) for name, column in columns.items()}, draft)


def one_type(column: np.ndarray) -> np.ma.MaskedArray:
    """A column as numbers or, failing that, as text objects, with its empty cells masked."""
    if column.dtype.kind not in "OU":
        return np.ma.masked_array(column)
    column = column.astype(object)
    missing = np.equal(column, np.array(None))
    kinds = set(map(type, column[~missing]))
    if all(issubclass(kind, int | float | np.number) for kind in kinds):
        numbers = np.array(np.where(missing, 0, column).tolist())
        if numbers.dtype.kind == "i" or any(issubclass(kind, float) for kind in kinds):
            return np.ma.masked_array(numbers, missing)
    if kinds != {str}:
        given = set(column[~missing])
        if len(set(map(str, given))) < len(given):
            raise InputError("a table cannot tell labels such as 7 and '7' apart. Write .json instead.")
        column = np.array(list(map(str, column)), dtype=object)
    return np.ma.masked_array(np.where(missing, "", column), missing)


def _write_npz(columns: Mapping[str, np.ndarray], path: Path) -> None:
    arrays = {}
    for name, column in columns.items():
        typed = one_type(column)
        arrays[name] = typed.data.astype(str) if typed.dtype == object else typed.data
        if np.ma.is_masked(typed):
            arrays[name + MISSING_SUFFIX] = np.ma.getmaskarray(typed)
    np.savez(path, allow_pickle=False, **arrays)
