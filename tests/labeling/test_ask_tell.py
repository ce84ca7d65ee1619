from pathlib import Path

import openpyxl
import pytest

from labeling_support import CLASSES, answers, fill_in, read_rows, topic, write_rows


def ids(path="batch.csv"):
    return [row["id"] for row in read_rows(path)]


def test_ask_writes_whole_rows_and_an_empty_label(albl, project):
    albl("ask p.albl -n 5 -o batch.csv")
    data = {row["id"]: row for row in read_rows("data.csv")}
    assert read_rows("batch.csv") == [{**data[name], "label": ""} for name in ids()]
    assert len(set(ids())) == albl.status()["pending"] == 5


def test_a_file_may_come_back_resorted_partly_filled_and_twice(albl, project):
    albl("ask p.albl -n 5 -o batch.csv")
    asked, rows = ids(), read_rows("batch.csv")
    for row, text in zip(rows, [" Billing", "?", "", "DELI VERY", ""], strict=True):
        row["label"] = text
    write_rows("batch.csv", rows[::-1])
    assert "Saved 2 new labels, 1 skipped, 2 left empty." in albl("tell p.albl batch.csv")
    told = project.read_bytes()
    assert "Saved 0 new labels, 3 already known" in albl("tell p.albl batch.csv")
    assert project.read_bytes() == told
    assert answers() == {asked[0]: "billing", asked[1]: "?", asked[3]: "delivery"}
    status = albl.status()
    assert (status["labeled"], status["pending"], status["skipped"]) == (2, 2, 1)

    albl("ask p.albl -n 100 -o batch.csv")
    assert ids()[:2] == [asked[2], asked[4]]
    assert sorted([*ids(), *answers()]) == ids("data.csv")


def test_telling_again_corrects(albl, project):
    for old, new in (("", "?"), ("?", "billing"), ("billing", "product")):
        Path("a.csv").write_text(f"id,label\n0007,{new}\n0008,account\n")
        assert (f"'0007' was '{old}' and is now '{new}'" in albl("tell p.albl a.csv")) == bool(old)
        albl("ask p.albl -n 100 -o batch.csv")
        assert answers()["0007"] == new
        assert "0007" not in ids()


def test_new_classes_need_the_flag(albl, project):
    Path("a.csv").write_text("id,label\n0001,billing\n0002,NA\n0003,-1\n0004,<=50K\n0005,na\n")
    message = albl.refuses("tell p.albl a.csv")
    assert "line 3: 'NA' is not a known class" in message
    assert "--new-classes" in message
    albl("tell p.albl a.csv --new-classes")
    albl("export p.albl -o all.csv")
    labels = [row["label"] for row in read_rows("all.csv")[:5]]
    assert labels == ["billing", "NA", "-1", "<=50K", "NA"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\n0001,billing\n0001,\n", "line 3: duplicate id '0001': it is on line 2 too"),
        ("id,label\n0001,billing\n9999,billing\n", "line 3: unknown id '9999'"),
        ("id,label\n0001,billing\n1.23E+15,billing\n", "a spreadsheet rounded it"),
        ("id,label\n0001,billing\n,billing\n", "line 3: this line has no id"),
        ("id,answer\n0001,billing\n", "line 1: there is no column 'label'"),
        ("key,label\n0001,billing\n", "line 1: there is no column 'id'"),
    ],
)
def test_a_bad_file_changes_nothing(albl, project, text, message):
    Path("a.csv").write_text(text)
    assert message in albl.refuses("tell p.albl a.csv")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf ID ;Label \r\n0007;billing\r\n;\r\n0012;?\r\n",
        b"Batch of Monday\n\nlabel,id,remark\nbilling,7,\n?,12.0,ask J\xfcrgen\n",
        "id\tlabel\n0007\tbilling\n0012\t?\n0013\n".encode("utf-16"),
    ],
)
def test_answers_as_a_spreadsheet_saves_them(albl, project, content):
    Path("a.csv").write_bytes(content)
    albl("tell p.albl a.csv")
    assert answers() == {"0007": "billing", "0012": "?"}


def test_lost_zeros_are_not_guessed_where_two_ids_could_be_meant(albl):
    Path("data.csv").write_text("id,x\n007,1\n7,2\n08,3\n")
    albl("init data.csv p.albl --id id --classes a,b")
    albl("ask p.albl -o batch.csv")
    Path("a.csv").write_text("id,label\n7,a\n08,a\n")
    albl("tell p.albl a.csv")
    Path("a.csv").write_text("id,label\n7,b\n")
    assert "could be any of '007', '7'" in albl.refuses("tell p.albl a.csv")


def test_ids_sorted_apart_from_their_rows_are_refused(albl, project):
    albl("ask p.albl -o batch.csv")
    rows = fill_in("batch.csv")
    mixed = [{**row, "id": name} for row, name in zip(rows, sorted(ids()), strict=True)]
    write_rows("batch.csv", mixed)
    assert "Was one column sorted alone?" in albl.refuses("tell p.albl batch.csv")
    write_rows("batch.csv", [{**row, "message": "edited", "opened": "45000"} for row in rows[:3]])
    albl("tell p.albl batch.csv")


def test_xlsx_round_trip_without_an_id(albl):
    albl(f"init data.csv p.albl --classes {CLASSES}")
    albl("ask p.albl -n 4 -o batch.xlsx")
    book = openpyxl.load_workbook("batch.xlsx")
    assert [cell.value for cell in book["classes"]["A"]] == [*CLASSES.split(","), "?"]
    header, *lines = book.active.rows
    assert (header[0].value, header[-1].value) == ("row", "label")
    data, expected = read_rows("data.csv"), {}
    for row, name, *_, message, label in lines:
        assert name.value == data[row.value]["id"]
        label.value = expected[str(row.value)] = topic(message.value)
    book.save("batch.xlsx")
    albl("tell p.albl batch.xlsx")
    assert answers() == expected


def test_ask_replaces_only_a_file_that_holds_nothing_new(albl, project):
    albl.label(3)
    albl("ask p.albl -o batch.csv")
    assert not list(Path().glob("*.old-*"))
    untold, data = fill_in("batch.csv"), read_rows("data.csv")
    assert "kept as batch.old-1.csv" in albl("ask p.albl -o batch.csv")
    albl("ask p.albl -o data.csv")
    assert (read_rows("batch.old-1.csv"), read_rows("data.old-1.csv")) == (untold, data)


@pytest.mark.parametrize(
    ("output", "message"), [("b.txt", "must end in one of"), ("no/b.csv", "there is no folder")]
)
def test_a_bad_output_draws_nothing(albl, project, output, message):
    assert message in albl.refuses(f"ask p.albl -o {output}")


def test_the_seed_decides_the_questions(albl):
    asked = []
    for seed in (1, 1, 2):
        Path("p.albl").unlink(missing_ok=True)
        albl(f"init data.csv p.albl --id id --classes {CLASSES} --seed {seed}")
        asked.append(albl.label(8) + albl.label(4) + albl.label(5, "--audit"))
    assert asked[0] == asked[1]
    assert asked[0] != asked[2]


def test_an_audit_scores_the_predictions_made_before_it(albl, project):
    assert "two classes" in albl.refuses("ask p.albl --audit -o audit.csv")
    albl.label(8)
    albl("export p.albl -o before.csv")
    before = {row["id"]: row["label"] for row in read_rows("before.csv")}
    albl("ask p.albl -n 30 --audit -o audit.csv")
    rows = fill_in("audit.csv")
    write_rows("half.csv", rows[:15])
    albl("tell p.albl half.csv")
    assert albl.status()["accuracy"] is None
    assert "An audit is open, with 15 rows to go." in albl("status p.albl")
    albl("tell p.albl audit.csv")
    status = albl.status()
    right = sum(before[row["id"]] == row["label"] for row in rows)
    assert (status["accuracy"]["estimate"], status["accuracy"]["n"]) == (right / 30, 30)
    assert sum(status["experts"].values()) == pytest.approx(1)
    assert f"Accuracy: {right / 30:.0%} (95% interval" in albl("status p.albl")


@pytest.mark.parametrize("column", ["answer", "channel", "order_value"])
def test_answers_in_the_wrong_column_are_named_and_kept(albl, project, column):
    albl("ask p.albl -o batch.csv")
    rows = [{**row, column: "billing"} for row in read_rows("batch.csv")]
    write_rows("batch.csv", rows)
    assert f"column '{column}' holds class names" in albl("tell p.albl batch.csv")
    albl("ask p.albl -o batch.csv")
    assert read_rows("batch.old-1.csv") == rows


def test_an_old_file_does_not_undo_a_correction(albl, project):
    Path("a.csv").write_text("id,label\n0007,billing\n")
    Path("b.csv").write_text("id,label\n0007,product\n")
    albl("tell p.albl a.csv")
    albl("tell p.albl b.csv")
    assert "left out line 2" in albl("tell p.albl a.csv")
    assert answers() == {"0007": "product"}
    for label in ("billing", "product"):  # Within one file, each edit counts.
        Path("b.csv").write_text(f"id,label\n0007,{label}\n")
        albl("tell p.albl b.csv")
        assert answers() == {"0007": label}


def test_decimal_ids_and_thousands_stay_apart(albl):
    Path("data.csv").write_text("id,x,label\n1.1,1,1\n1.10,2,\n2.50,3,\n")
    albl("init data.csv p.albl --id id --label label")
    albl("ask p.albl -o batch.csv")
    Path("a.csv").write_text("id,label\n1.1,1\n")
    assert "could be any of '1.1', '1.10'" in albl.refuses("tell p.albl a.csv")
    Path("a.csv").write_text('id,label\n2.5,"1,000"\n')
    albl("tell p.albl a.csv --new-classes")
    assert answers() == {"1.1": "1", "2.50": "1,000"}
