import numpy as np
import pandas as pd
import pytest

from albl.tables.features import column_kinds
from albl.tables.kinds import read_columns, typed_frame
from albl.tables.read import read_table
from albl.tables.vectors import as_matrix

VECTORS = np.random.default_rng(0).normal(size=(24, 30)).round(3)


@pytest.mark.parametrize("form", [np.array, list, tuple, lambda vector: vector[None]])
def test_cells_of_a_frame(form):
    cells = pd.Series([*map(form, VECTORS), None, [], np.nan])
    assert column_kinds(pd.DataFrame({"v": cells}))["v"].kind == "vector"
    matrix = as_matrix(cells, "v", 30)
    np.testing.assert_allclose(matrix[:24], VECTORS, rtol=1e-6)
    assert np.isnan(matrix[24:]).all()


@pytest.mark.parametrize(
    "cells",
    [
        [list(range(size)) for size in range(24)],
        [["a", "b"]] * 24,
        ["[1]", "[2]"] * 12,
        ["[see below]"] * 24,
        ["[1, 2] and more"] * 24,
        [{"a": 1, "b": 2}] * 24,
    ],
)
def test_what_is_no_vector(cells):
    assert column_kinds(pd.DataFrame({"v": cells}))["v"].kind != "vector"


@pytest.mark.parametrize(
    ("name", "form"), [("a.parquet", list), ("a.csv", np.ndarray.tolist), ("a.csv", np.array)]
)
def test_files_that_pandas_writes(tmp_path, name, form):
    frame = pd.DataFrame({"size": range(24), "v": list(map(form, VECTORS))})
    getattr(frame, f"to_{name[2:]}")(tmp_path / name, index=False)
    table = read_table(tmp_path / name)
    typed = typed_frame(table.cells, read_columns(table))
    np.testing.assert_allclose(np.stack(typed["v"]), VECTORS, rtol=1e-6)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[1, 2, 3]", "has 3 numbers, not 4"),
        ("[1, NaN, 3, 4]", "holds NaN"),
        ("[1 2 ... 3 4]", "middle was left out"),
        ("failed", "'failed' is no vector"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, cell, message):
    cells = [str(vector[:4].tolist()) for vector in VECTORS]
    cells[5] = cell
    pd.DataFrame({"size": range(24), "v": cells}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=f"line 7: column 'v': .*{message}"):
        read_columns(read_table(tmp_path / "a.csv"))
