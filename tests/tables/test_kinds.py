import numpy as np
import pandas as pd
import pytest

from albl.tables.kinds import Column, guess_column, read_columns, settle_styles, typed_frame
from albl.tables.read import read_table


@pytest.fixture
def typed(tmp_path):
    def typed(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        table = read_table(tmp_path / "t.csv")
        return typed_frame(table.cells, read_columns(table)), table.notes

    return typed


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["1", "2.5", "", "n/a", "-3e2"], "number"),
        ("x", ["2024-01-31", "2024-02-01 10:30", ""], "date"),
        ("x", ["red", "green", "red", "red"], "category"),
        ("zip", ["01067", "20095", "01067", "01067"], "category"),
        ("x", ["0", "1", "2", "3+"] * 10, "category"),
        ("x", ["Where is my parcel now?", "Please send me the invoice"], "text"),
        ("x", ["我的包裹还没有到", "请把发票寄给我", "无法登录我的账户"], "text"),
        ("customer_id", ["1", "2", "3"], "unused"),
        ("customer_id", ["1", "", "3", "n/a"], "unused"),
        ("store_id", ["1", "", "3", "3"], "number"),
        ("code", [f"A-{n}" for n in range(30)], "unused"),
        ("x", [f"7:{n:02}" for n in range(30)], "text"),
        ("x", ["", ""], "unused"),
    ],
)
def test_kinds(name, cells, kind):
    assert guess_column(name, pd.Series(cells, dtype=object)).kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "k,x\na,1234.5\na,-0.25\nb,\n",
        "k;x\na;1234,5\na;-0,25\nb;\n",
        "k;x\na;1.234,5\na;-,25\nb;#N/A\n",
        'k,x\na,"1,234.50"\na,-2.5e-1\nb,NaN\n',
        "k;x\na;1\u00a0234,50 €\na;\u22120,25 €\nb;-\n",
    ],
)
def test_numbers_as_people_write_them(typed, text):
    np.testing.assert_array_equal(typed(text)[0]["x"], [1234.5, -0.25, np.nan])


def test_another_column_settles_a_doubtful_mark(typed):
    assert typed("x;y\n1.234;0,5\n2.000;1,25\n")[0]["x"].tolist() == [1234, 2000]
    assert typed("x;y\n1.234;0.5\n2.000;1.25\n")[0]["x"].tolist() == [1.234, 2]


@pytest.mark.parametrize(
    "days",
    [
        ("2024-02-01", "2024-01-31"),
        ("01/02/2024", "31/01/2024"),
        ("2/1/2024", "1/31/2024"),
        ("01.02.2024", "31.01.2024"),
        ("1 Feb 2024", "31 Jan 2024"),
    ],
)
def test_dates_as_people_write_them(typed, days):
    frame, _ = typed("k,day\na,{}\na,{}\n".format(*days))
    assert frame["day"].tolist() == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 1, 31)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k;x\na;1.234\nb;2.500\n", "line 2: '1.234' in column 'x' is ambiguous"),
        ("k,x\na,01/02/2024\nb,03/04/2024\n", "line 2: .* the day or the month could come first"),
        ("k,x,y\n,kg,-\n" + "a,1,2\nb,3,4\n" * 2, "line 2: 'kg' looks like a unit"),
    ],
)
def test_what_is_ambiguous_is_refused(typed, text, message):
    with pytest.raises(ValueError, match=message):
        typed(text)


def test_an_earlier_file_settles_only_what_it_showed(tmp_path):
    (tmp_path / "t.csv").write_text("x;day\n1,234;01/02/2024\n2,500;03/04/2024\n")
    table = read_table(tmp_path / "t.csv")
    known = [Column("x", "number", ","), Column("day", "date", "%m/%d/%Y")]
    assert settle_styles(table, known, known=True) == known
    for column in (Column("x", "number", "."), Column("day", "date", "ISO8601")):
        with pytest.raises(ValueError, match="is ambiguous"):
            settle_styles(table, [column], known=True)


def test_a_stray_word_among_numbers_is_reported(typed):
    frame, notes = typed("k,x\na,1\na,2\nb,about 3\nb,4\n")
    np.testing.assert_array_equal(frame["x"], [1, 2, np.nan, 4])
    assert "such as 'about 3' on line 4" in notes[0]
