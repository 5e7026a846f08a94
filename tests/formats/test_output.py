import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lpsolve import InputError
from lpsolve.formats.cells import protect, restore
from lpsolve.formats.output import RESULT_SUFFIXES, atomic, check_destination, write_table
from tests.formats.tables import written


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = written(tmp_path, "old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_write_keeps_the_link_and_the_permissions(tmp_path):
    (path := written(tmp_path, "old")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_table({"x": np.arange(1)}, link)
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("x\n0\n", 0o600, True)


def test_bad_destinations(tmp_path):
    path = written(tmp_path, "input")
    (tmp_path / "link.csv").symlink_to(path)
    (tmp_path / "folder.csv").mkdir()
    faults = {
        "table.csv": "input",
        "link.csv": "input",
        "folder.csv": "ordinary",
        "no/x.csv": "folder",
        "x.xlsx": "kind",
    }
    for name, message in faults.items():
        with pytest.raises(InputError, match=message):
            check_destination(tmp_path / name, RESULT_SUFFIXES, [tmp_path / "t*.csv"])


def test_csv_cells_are_no_formulas_and_numbers_are_exact(tmp_path):
    labels = np.array(["=1+1", "-2+3", "@x", "\t=y", "-1", None], dtype=object)
    write_table({"=name": labels, "value": -np.arange(6) / 7}, path := tmp_path / "it's.csv")
    header, *rows = csv.reader(path.read_text().splitlines())
    assert [header[0]] + [row[0] for row in rows] == ["'=name", "'=1+1", "'-2+3", "'@x", "'\t=y", "-1", ""]
    assert [float(row[1]) for row in rows] == [-n / 7 for n in range(6)]


def test_parquet_keeps_types_and_gaps(tmp_path):
    write_table({"a": np.array([7, None], object), "b": np.array(["=x", "7"])}, tmp_path / "t.parquet")
    frame = pd.read_parquet(tmp_path / "t.parquet", dtype_backend="numpy_nullable")
    assert (frame.a.tolist(), frame.b.tolist()) == ([7, pd.NA], ["=x", "7"])


def test_labels_that_a_table_would_merge_are_refused(tmp_path):
    with pytest.raises(InputError, match="apart"):
        write_table({"state": np.array([7, "7"], object)}, tmp_path / "t.csv")
    with pytest.raises(InputError, match="gap"):
        write_table({"state": np.array(["", None], object)}, tmp_path / "t.parquet")


@settings(derandomize=True, database=None)
@given(st.text("'=+-@ \t1a"))
def test_protected_text_reads_back(text):
    assert restore(protect(text)) == text
