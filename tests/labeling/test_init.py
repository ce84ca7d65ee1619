from pathlib import Path

import numpy as np
import pytest

from albl.labeling.project import Project
from labeling_support import answers, read_rows, write_rows


def with_labels(labels, name="label"):
    rows = read_rows("data.csv")
    padded = [*labels, *[""] * (len(rows) - len(labels))]
    write_rows("data.csv", [{**row, name: text} for row, text in zip(rows, padded, strict=True)])


def kinds(output):
    return dict(line.split(maxsplit=1) for line in output.splitlines() if line.startswith("  "))


def test_it_says_how_it_read_each_column(albl):
    assert kinds(albl("init data.csv p.albl --id ID --ignore Channel")) == {
        "id": "id",
        "opened": "date",
        "channel": "not a feature: named by --ignore",
        "order_value": "number",
        "message": "text",
    }
    found = kinds(albl("init data.csv q.albl --text channel,opened"))
    assert (found["id"], found["opened"]) == ("not a feature: it looks like an id", "text")


def test_labels_are_imported_and_are_no_feature(albl):
    with_labels(["yes ", "Yes", "", "Yes", "NA", "?", "-1"], name="verdict")
    assert "took 'NA' for a class" in albl("init data.csv p.albl --id id --label verdict")
    assert list(answers().items()) == [
        *(("0001", "Yes"), ("0002", "Yes"), ("0004", "Yes")),
        *(("0005", "NA"), ("0006", "?"), ("0007", "-1")),
    ]
    assert "verdict" not in Project(Path("p.albl")).cells()
    status = albl.status()
    assert (status["labeled"], status["imported"], status["skipped"]) == (5, 5, 1)


def test_classes_may_be_negative_or_hold_a_comma(albl):
    albl("""init data.csv p.albl --classes '-1,<=50K, "a, b"'""")
    albl("init data.csv q.albl --classes -1,1")
    assert list(albl.status()["classes"]) == ["-1", "<=50K", "a, b"]
    assert list(albl.status("q.albl")["classes"]) == ["-1", "1"]


def test_a_project_is_never_overwritten(albl, project):
    assert "never overwritten" in albl.refuses("init data.csv p.albl")
    assert "never overwritten" in albl.refuses("init data.csv data.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "there is a column 'label': pass --label"),
        ("--label nope", "line 1: there is no column 'nope'"),
        ("--label label --classes a,c", "line 3: the label 'b' is not in --classes"),
        ("--label label --classes a,b,A", "'a' and 'A' are the same class"),
        ("--label label --classes a,b,?", "means a skip"),
        ("--label label --text label", "named by both --label and --text"),
        ("--label label --id channel", "duplicate id"),
        ("--label label --id order_value", "this line has no id"),
        ("--label label --ignore opened,channel,order_value,message", "no column to learn from"),
    ],
)
def test_bad_options_leave_no_project(albl, options, message):
    with_labels(["a", "b"])
    assert message in albl.refuses(f"init data.csv p.albl {options}")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((79, 2)), "has 79 rows, but data.csv has 80"),
        (np.zeros(80), "two-dimensional"),
        (np.full((80, 2), np.nan), "row 0: there is a NaN"),
        (np.full((80, 2), None), "not a .npy file of numbers"),
    ],
)
def test_bad_features_leave_no_project(albl, array, message):
    np.save("x.npy", array)
    assert message in albl.refuses("init data.csv p.albl --features x.npy")


def test_nothing_reaches_the_terminal_that_it_would_obey(albl):
    with_labels(["\x1b[2Jred", "b\x07"], name="\x1b]0;title")
    output = albl("init data.csv p.albl --label \x1b]0;title") + albl("status p.albl")
    assert "\\x1b[2Jred" in output
    assert output.replace("\n", "").isprintable()


def test_merged_spellings_and_slips_in_the_options_are_named(albl):
    with_labels(["mW", "MW", "mW"])
    assert "'mW', 'MW' count as one class" in albl("init data.csv p.albl --label label")
    assert "DATA comes before" in albl.refuses("init q.albl data.csv")
    assert "by commas" in albl.refuses("init data.csv q.albl --classes 'a;b'")
    albl("init data.csv q.albl --ignore label --classes a,b --classes c")
    assert list(albl.status("q.albl")["classes"]) == ["a", "b", "c"]
