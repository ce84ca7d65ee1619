import numpy as np
import openpyxl
import pandas as pd
import pytest

from albl.tables.kinds import (
    Column,
    convert,
    guess_column,
    read_columns,
    respell,
    settle_styles,
    typed_frame,
)
from albl.tables.options import Reading
from albl.tables.read import read_table


@pytest.fixture
def typed(tmp_path):
    def typed(text, **flags):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        table = read_table(tmp_path / "t.csv", reading=Reading(**flags))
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
        ("x", ["5 kg", "300 g"] * 3, "category"),
        ("x", ["<=50K", ">50K"] * 3, "category"),
        ("x", ["0", "1", "2", ">2"] * 10, "category"),
        ("x", ["<0,5"] * 20 + [f"{n},5" for n in range(25)], "number"),
        ("x", ["SKU 12", "SKU 31"] * 3, "category"),
        ("x", [f"20240310-{n:04}" for n in range(30)], "unused"),
        ("x", ["10.1.12.15", "10.1.12.16"] * 3, "category"),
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
        'k,x\na,"$1,234.50"\na,($0.25)\nb,\n',
        "k;x\na;1.234,50 EUR\na;0,25- EUR\nb;\n",
        "k;x\na;R$ 1.234,50\na;-R$ 0,25\nb;\n",
        "k;x\na;CHF 1'234.50\na;CHF -0.25\nb;\n",
        "k,x\na,1234.5 km/h\na,-0.25km/h\nb,\n",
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
        ("01/02/24", "31/01/24"),
    ],
)
def test_dates_as_people_write_them(typed, days):
    frame, _ = typed("k,day\na,{}\na,{}\n".format(*days))
    assert frame["day"].tolist() == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 1, 31)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k;x\na;1.234\nb;2.500\n", "line 2: '1.234' in column 'x' is ambiguous"),
        ("k\tx\na\t750 €\nb\t1.200 €\n", "line 3: '1.200 €' in column 'x' is ambiguous"),
        ("k,x\na,01/02/2024\nb,03/04/2024\n", "line 2: .* the day or the month could come first"),
        ("k,x\na,24.03.01\nb,24.03.17\n", "line 2: .* --yearfirst"),
        ("k,x,y\n,kg,-\n" + "a,1,2\nb,3,4\n" * 2, "line 2: 'kg' looks like a unit"),
        ("x,y,k\n-,-,\n" + "1,2,a\n3,4,b\n" * 2, "line 2: '-' looks like a unit"),
        ("n,day,q\n,,Response\n" + "1,2024-01-31,yes\n" * 4, "line 2: 'Response' looks like a"),
        ("EndDate,Q1\nEnd Date,Why?\n" + "2024-01-31,Because\n" * 4, "pass --skip-rows 2,"),
        ("a,a,b\nx,y,x\n" + "1,2,3\n" * 3, "line 2: 'x' looks like a unit or a second header"),
    ],
)
def test_what_is_ambiguous_is_refused(typed, text, message):
    with pytest.raises(ValueError, match=message):
        typed(text)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-14T21:15:00.000-07:00",
        "20240314T211500Z",
        "2024-03-14 21:15:00 America/New_York",
        "2024/3/14 9:15 PM",
        "2024:03:14 21:15:00",
        "2024-03-14 21.15",
        "14.03.2024 kl. 21.15",
        "Mar 14, 2024 @ 21:15:00.000",
        "2024年03月14日 21時15分",
        "2024/3/14 下午 09:15:00",
        "2024-03-14_21-15-00",
        "2024-03-14-21.15.00.000000",
        "[2024-03-14 21:15:00]",
        "3/14/24 21:15",
        "21:15 14/03/2024",
        "14.03.2024, 21:15 Uhr",
        "14-MAR-24 09.15.00.000000 PM",
        "14/Mar/2024:21:15:00 -0700",
        "Thu Mar 14 21:15:00 +0000 2024",
        "Thu Mar 14 2024 21:15:00 GMT+0900 (Japan Standard Time)",
        "Thursday, March 14th, 2024 at 9:15pm",
        "14. März 2024 um 21:15",
        "jeudi 14 mars 2024 21h15",
        "2024年3月14日 下午9:15",
    ],
)
def test_a_time_is_read_as_the_clock_showed_it(typed, spelling):
    assert typed(f'k,t\na,"{spelling}"\n')[0]["t"].tolist() == [pd.Timestamp("2024-03-14 21:15")]


def test_flags_settle_marks_orders_and_kinds(typed):
    text = "x;day;zip;when\n1.234;01/02/2024;12345;20240131\n"
    kinds = (("ZIP", "category"), ("when", "date"))
    first = typed(text, decimal=",", dayfirst=True, kinds=kinds)[0].iloc[0]
    assert first.tolist() == [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 1, 31), 1234, "12345"]
    second = typed(text, decimal=".", dayfirst=False)[0].iloc[0]
    assert second.tolist() == [pd.Timestamp(2024, 1, 2), 20240131, 1.234, 12345]
    with pytest.raises(ValueError, match="line 2: column 'k' holds no number, but 'a'"):
        typed("k,x\na,1\n", kinds=(("k", "number"),))
    with pytest.raises(ValueError, match="'colour' is none of number, date"):
        typed("k,x\na,1\n", kinds=(("k", "colour"),))


@pytest.mark.parametrize(
    ("first", "flags", "later", "expected"),
    [
        ("k;x\na;1.234\n", {"decimal": "."}, "k;x\na;2.500\n", 2.5),
        ("k;x\na;1.234,5\n", {}, "k,x\na,2.500\n", 2500),
        ("k;x\na;1,5\n", {}, "k,x\na,2.25\n", 2.25),
        ("k,x\na,1.5\n", {}, "k;x\na;(2,25 zł)\n", -2.25),
        ("k,x\na,80%\n", {}, "k,x\na,0.8\n", 0.8),
        ("k,x\na,0.5\n", {}, "k;x\na;80,0 %\n", 0.8),
        ("k,x\na,1/31/24\n", {}, "k;x\na;01.11.2024\n", pd.Timestamp(2024, 11, 1)),
        ("k,x\na,24/03/01\n", {"yearfirst": True}, "k,x\na,25/01/02\n", pd.Timestamp(2025, 1, 2)),
        ("k,x\na,1.31.2024\n", {}, "k;x\na;01.11.2024\n", pd.Timestamp(2024, 1, 11)),
        ("k,x\na,1/31/24\n", {}, "k,x\na,2/3/24\n", pd.Timestamp(2024, 2, 3)),
        ("k,x\na,1/31/24\n", {}, "k,x\na,2/3/24\nb,31/3/24\n", pd.Timestamp(2024, 3, 2)),
    ],
)
def test_a_later_file_is_read_like_the_first(tmp_path, first, flags, later, expected):
    (tmp_path / "first.csv").write_text(first, encoding="utf-8")
    (tmp_path / "later.csv").write_text(later, encoding="utf-8")
    _, stored = read_columns(read_table(tmp_path / "first.csv", reading=Reading(**flags)))
    table = read_table(tmp_path / "later.csv")
    [now] = settle_styles(table, [stored], known=True)
    assert convert(table.cells["x"], now).iloc[0] == expected
    assert convert(respell(table.cells["x"], now, stored), stored).iloc[0] == expected


@pytest.mark.parametrize(
    ("first", "later", "cause"),
    [
        ("5%", "5", "no percent sign"),
        ("80%", "1", "no percent sign"),
        ("90%", "1.5", "no percent sign"),
        ("12.5%", "7.5", "no percent sign"),
        ("0.7%", "0.5", "no percent sign"),
        ("5", "5%", "has a percent sign"),
    ],
)
def test_percentages_and_plain_numbers_are_different_units(tmp_path, first, later, cause):
    (tmp_path / "first.csv").write_text(f"k,x\na,{first}\n")
    (tmp_path / "later.csv").write_text(f"k,x\na,0\nb,{first}\nc,{later}\n")
    _, stored = read_columns(read_table(tmp_path / "first.csv"))
    with pytest.raises(ValueError, match=f"line 4: '{later}' in column 'x' .*{cause}"):
        settle_styles(read_table(tmp_path / "later.csv"), [stored], known=True)


def test_a_spreadsheets_percentages_are_fractions_of_any_size(tmp_path):
    book = openpyxl.Workbook()
    for line in (["k", "x"], ["a", 1], ["b", 3]):
        book.active.append(line)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save(tmp_path / "later.xlsx")
    table = read_table(tmp_path / "later.xlsx")
    [now] = settle_styles(table, [Column("x", "number", ".¤%", largest=1)], known=True)
    assert convert(table.cells["x"], now).tolist() == [1, 3]


def test_dates_with_points_do_not_settle_those_with_slashes(tmp_path):
    (tmp_path / "first.csv").write_text("k;x\na;31.01.2024\n")
    (tmp_path / "later.csv").write_text("k,x\na,2/3/2024\n")
    _, stored = read_columns(read_table(tmp_path / "first.csv"))
    with pytest.raises(ValueError, match="--dayfirst or --monthfirst"):
        settle_styles(read_table(tmp_path / "later.csv"), [stored], known=True)


def test_a_later_file_in_another_unit_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("k,x\na,300 g\nb,500 g\n")
    with pytest.raises(ValueError, match="holds no number, but '300 g'"):
        settle_styles(read_table(tmp_path / "t.csv"), [Column("x", "number", ".¤kg")], known=True)


def test_the_styles_of_the_first_release_read_as_they_did():
    cells = pd.Series(
        ["2024-01-01T03:00:00+09:00", "(5.00)", "31/01/24", "now", "8%"], dtype=object
    )
    styles = [("date", "ISO8601"), ("date", "%d/%m/%y"), ("number", ".")]
    read = [convert(cells, Column("x", *style)).dropna().tolist() for style in styles]
    assert read == [[pd.Timestamp("2023-12-31 18:00")], [pd.Timestamp("2024-01-31")], [8]]


@pytest.mark.parametrize("style", ["ISO8601", "%d/%m/%Y"])
@pytest.mark.parametrize("cell", ["", "n/a", "soon", "2024-01-03", "2024-01-03T10:00:00.123456789"])
def test_the_first_release_s_dates_take_a_later_file(tmp_path, style, cell):
    (tmp_path / "t.csv").write_text(f"id,day\n1,{cell}\n")
    table = read_table(tmp_path / "t.csv")
    (column,) = settle_styles(table, [Column("day", "date", style)], known=True)
    days = convert(table.cells["day"], column).dropna().dt.date.astype(str)
    assert days.tolist() == ["2024-01-03"] * cell.startswith("2024")


def test_an_earlier_file_settles_only_what_it_showed(tmp_path):
    (tmp_path / "t.csv").write_text("x;day\n1,234;01/02/2024\n2,500;03/04/2024\n")
    table = read_table(tmp_path / "t.csv")
    known = [Column("x", "number", ","), Column("day", "date", "%m/%d/%Y")]
    assert settle_styles(table, known, known=True) == known
    for column in (Column("x", "number", "."), Column("day", "date", "ISO8601")):
        with pytest.raises(ValueError, match="is ambiguous"):
            settle_styles(table, [column], known=True)


@pytest.mark.parametrize(
    "text",
    [
        "n,text\n,where is it\n1,too late\n2,thanks\n3,no\n",
        "n,m,colour\n,,red\n1,2,blue\n3,4,red\n5,6,red\n",
        "text,spam\nbuy now,spam\nwin big,spam\nlunch?,\nsee you,\n",
    ],
)
def test_a_first_row_with_gaps_is_a_row(typed, text):
    assert len(typed(text)[0]) == 4


TICKETS = "".join(f"my parcel {'very ' * n}late,{('post', 'bank')[n % 2]}\n" for n in range(16))


@pytest.mark.parametrize(
    "top",
    [
        "Support tickets,March\ntext,label\n",
        "Support tickets,March\nBeschwerde,Thema\n",
        "Q1,Q2\nComplaint,What is it about?\n",
    ],
)
def test_words_that_name_columns_of_text_are_no_row(typed, top):
    with pytest.raises(ValueError, match=r"line 2: .* pass --skip-rows 2, or else --header-row 2"):
        typed(top + TICKETS)
    assert len(typed(top + TICKETS, header_row=2)[0]) == 16
    assert len(typed(top + TICKETS, skip_rows=(range(2, 3),))[0]) == 16


def test_a_first_row_with_one_odd_cell_is_kept_with_a_note(typed):
    frame, [note] = typed("Q1,Q2\nWhat went wrong there?,Topic\n" + TICKETS)
    assert (len(frame), note[:24]) == (17, "line 2 was read as a row")
    assert typed("Q1,Q2\n" + TICKETS)[1] == []


def test_a_stray_word_among_numbers_is_reported(typed):
    frame, notes = typed("k,x\na,1\na,2\nb,about 3\nb,4\n")
    np.testing.assert_array_equal(frame["x"], [1, 2, np.nan, 4])
    assert "such as 'about 3' on line 4" in notes[0]


def test_bare_numbers_among_percentages_are_reported(typed):
    frame, notes = typed("k,x\na,10%\na,20%\nb,0.5\n")
    assert (frame["x"].tolist(), notes) == (
        [0.1, 0.2, 0.5],
        ["column 'x': 12% counts as 0.12, but 12 as 12"],
    )
