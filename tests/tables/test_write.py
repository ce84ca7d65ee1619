import csv

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from albl.tables.read import read_table
from albl.tables.write import write_table

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"]
PIECES = [*"ab1 ,;|\t\n\r\"'=-\\#_é語\x1b\u2028", '\\"', "_x000D_", "_x005F", "1.50", "sep=;"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", '=HYPERLINK("x")']
TRICKY = [
    *FORMULAS,
    "'=quoted",
    "007",
    "NA",
    "-1",
    "<=50K",
    "1e5",
    "#N/A",
    "TRUE",
    "a\nb",
    "a\r\nb\rc",
    "a\nb\tc",
    "p_x000D_q",
    "\x1b[0m",
    'é;\t,"',
]


def frame_of(texts):
    return pd.DataFrame({"key": [f"k{n}" for n in range(len(texts))], "=text": texts}, dtype=object)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_survives_the_round_trip(tmp_path, suffix):
    write_table(frame_of(TRICKY), tmp_path / f"t{suffix}")
    assert read_table(tmp_path / f"t{suffix}").cells["=text"].tolist() == TRICKY


AWKWARD = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "".join(parts).strip())


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(name=AWKWARD, pairs=st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=5))
def test_whatever_is_written_is_read_back(tmp_path_factory, suffix, name, pairs):
    names = ["key", f"{name}text", "label"]
    rows = [[f"{key}{n}", text, ""] for n, (key, text) in enumerate(pairs)]
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    write_table(pd.DataFrame(rows, columns=names, dtype=object), path)
    cells = read_table(path, ["key", "label"]).cells
    assert (list(cells), cells.to_numpy().tolist()) == (names, rows)


def test_json_lines_hold_numbers_as_spelled(tmp_path):
    frame = pd.DataFrame({"id": ["007"], "n": ["1.50"], "label": [""]})
    write_table(frame, tmp_path / "t.jsonl", numbers=["n"])
    assert (tmp_path / "t.jsonl").read_text() == '{"id": "007", "n": 1.50, "label": null}\n'


def test_csv_holds_no_live_formula(tmp_path):
    write_table(frame_of([*FORMULAS, "-1"]), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        cells = [row[1] for row in csv.reader(file)]
    assert cells == ["'=text", *(f"'{formula}" for formula in FORMULAS), "-1"]


def test_xlsx_holds_text_numbers_and_a_drop_down(tmp_path):
    frame = frame_of(FORMULAS).assign(n="1.5", label="")
    write_table(frame, tmp_path / "t.xlsx", numbers=["n"], choices=["a,b", "=c"])
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [cell.data_type for cell in book.active["B"]] == ["s"] * 6
    assert book.active["C2"].value == 1.5
    [drop_down] = book.active.data_validations.dataValidation
    assert ("D6" in drop_down.sqref, drop_down.formula1) == (True, "classes!$A$1:$A$2")
    assert [(c.value, c.data_type) for c in book["classes"]["A"]] == [("a,b", "s"), ("=c", "s")]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(ValueError, match="which xlsx cannot hold"):
        write_table(frame_of(["x" * 40_000]), tmp_path / "t.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
