"""Small made-up files, each with a fault that people report of tools like this one."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albl.cli import main
from albl.tables.kinds import Column, read_columns, typed_frame
from albl.tables.labels import take_labels
from albl.tables.options import Reading
from albl.tables.read import read_table

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
FIRST_ROWS = {
    "tab_unquoted.txt": {"kind": "J", "title": "Soil moisture in orchard 0", "year": "2000"},
    "semicolons_in_cells.csv": {"id": "r0", "tags": "x;y;z0;w"},
    "commas_in_cells.tsv": {"id": "0", "address": "0 Elm Row, Flat 2, Oldtown, Northland"},
    "code_in_cells.csv": {"id": "0", "code": "int x = f(0);\nx++;\nreturn x;"},
    "repeated_names.csv": {
        "key": "APP-0",
        "summary": "The screen number 0 is blank",
        "tag": "ui0",
        "tag_2": "web0",
    },
    "thai_cp874.csv": {"id": "0", "text": "พัสดุยังมาไม่ถึงเลยครับ พัสดุยังมาไม่ถึงเลยครับ"},
    "terminal_colours.csv": {"id": "0", "line": "\x1b[31merror\x1b[0m disk 0 is not ready"},
    "records.jsonl": {"id": "t0", "text": "The parcel number 0 came late", "meta.channel": "mail"},
    "records.ris": {
        "type_of_reference": "JOUR",
        "title": "Soil moisture in orchard 0",
        "abstract": "We measured how wet plot 0 was over a dry year.",
        "year": "2000",
    },
}


def typed(name):
    table = read_table(INPUTS / name)
    return typed_frame(table.cells, read_columns(table))


@pytest.mark.parametrize("name", FIRST_ROWS)
def test_all_rows_and_columns_are_there(name):
    cells = read_table(INPUTS / name).cells
    assert (len(cells), cells.iloc[0].to_dict()) == (24, FIRST_ROWS[name])


def test_quotes_stay_as_written():
    lines = (INPUTS / "tab_unquoted.txt").read_text().splitlines()[1:]
    assert any('\t"' in line for line in lines)
    assert list(map("\t".join, read_table(INPUTS / "tab_unquoted.txt").cells.to_numpy())) == lines


def test_more_headers_are_refused_with_the_flag_that_leaves_them_out(tmp_path, capsys):
    command = ["init", str(INPUTS / "survey_three_headers.csv"), str(tmp_path / "p.albl")]
    assert main(command) == 2
    assert "to leave lines 2 and 3 out, pass --skip-rows 2,3" in capsys.readouterr().err
    assert main([*command, "--skip-rows", "2,3"]) == 0
    assert "with 24 rows" in capsys.readouterr().out


def test_timestamps():
    written = pd.read_csv(INPUTS / "timestamps.csv", parse_dates=["iso"])["iso"].tolist()
    assert list(typed("timestamps.csv").to_dict("list").values()) == [written] * 6


def test_amounts():
    frame = typed("amounts.csv")
    expected = {"dollars": 751.05, "ledger": -250.11, "rupees": 351.47, "weight": 86.4}
    assert frame.iloc[1].to_dict() == expected
    assert frame.notna().all(axis=None)


def test_vectors():
    stored = np.stack(pd.read_parquet(INPUTS / "vectors.parquet")["embedding"])
    assert stored.shape == (24, 8)
    np.testing.assert_allclose(np.stack(typed("vectors.parquet")["embedding"]), stored, rtol=1e-6)


def test_an_index_that_is_stored_as_a_range():
    assert list(map(int, read_table(INPUTS / "indexed.parquet").cells["id"])) == [
        *range(1001, 1025)
    ]


def test_formulas_without_values_are_noted():
    [note] = read_table(INPUTS / "unsaved_formulas.xlsx").notes
    assert "the formulas in 'double' have no saved values" in note


def test_lists_of_one_label_or_none(tmp_path):
    labels = take_labels(read_table(INPUTS / "list_labels.jsonl"), "label")
    assert (list(labels[:2]), set(labels)) == (["happy", "angry"], {"happy", "angry", ""})
    (path := tmp_path / "t.csv").write_text("id;label\n1;['a b']\n2;[0, 10]\n3;[other]\n4;[7]\n")
    assert list(take_labels(read_table(path), "label")) == ["a b", "[0, 10]", "[other]", "7"]
    path.write_text("id;label\n1;['a']\n2;['a', 'b']\n")
    with pytest.raises(ValueError, match="line 3: a row takes one label"):
        take_labels(read_table(path), "label")


@pytest.mark.parametrize(
    ("name", "message", "flags"),
    [
        ("year_first.csv", "line 2: .* pass --yearfirst", "--yearfirst"),
        ("totals_unnamed.csv", "line 26: .* totals; .* --skip-rows 26", "--skip-rows 26"),
        ("tilde.txt", "pass --delimiter '~'", "--delimiter ~"),
        ("bare_line_breaks.csv", "line 6: 'Thanks' stands among ids", "--skip-rows 6,15,24"),
    ],
)
def test_a_doubtful_file_names_the_flag_that_reads_it(tmp_path, capsys, name, message, flags):
    command = ["init", str(INPUTS / name), str(tmp_path / "p.albl")]
    assert main(command) == 2
    assert re.search(message, capsys.readouterr().err)
    assert main([*command, *flags.split()]) == 0
    assert "with 24 rows" in capsys.readouterr().out


def test_a_short_year_may_come_first():
    table = read_table(INPUTS / "year_first.csv", reading=Reading(yearfirst=True))
    days = typed_frame(table.cells, read_columns(table))["day"]
    assert days.tolist() == pd.date_range("2024-03-01", periods=24).tolist()


def test_a_table_of_r():
    cells = read_table(INPUTS / "r_table.txt").cells
    assert len(cells) == 24
    assert cells.iloc[0].to_dict() == {
        "unnamed 1": "1",
        "region": "south",
        "qty": "98",
        "price": "89.0",
    }


def test_measurements_beyond_a_range_count_as_their_bounds():
    table = read_table(INPUTS / "censored.csv")
    values = typed_frame(table.cells, read_columns(table))["crp"]
    assert (values[0], values[7], values.count()) == (200, 5, 24)
    assert table.notes == ["column 'crp': a value such as '>200' counts as its bound"]
    stored_by_an_earlier_release = [Column("crp", "number", ".¤")]
    assert typed_frame(table.cells, stored_by_an_earlier_release)["crp"].count() == 19


def test_periods_and_bytes():
    first = read_table(INPUTS / "period_and_bytes.parquet").cells.iloc[0]
    assert (first["month"], first["text"]) == ("2020-01", "café number 0 was closed")


def test_predictions_stay_out_when_a_source_cell_holds_another_word(tmp_path):
    lines = "x,label,source,margin", "1,a,given,", "2,b,predicted,0.2", "3,b,checked,0.1"
    (tmp_path / "export.csv").write_text("\n".join(lines))
    table = read_table(tmp_path / "export.csv")
    assert take_labels(table, "label").tolist() == ["a", "", "b"]
    assert list(table.cells.columns) == ["x"]
