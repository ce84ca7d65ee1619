from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albl.labeling.project import Project
from labeling_support import CLASSES, TICKETS, Tab, answers, read_rows, tell, topic, write_rows

ALL = read_rows(TICKETS)


def test_added_rows_are_asked_and_exported_and_the_rest_stays(albl, project):
    albl.label(20)
    albl.label(10, "--audit")
    albl("ask p.albl -n 3 -o open.csv")
    before, given = albl.status(), answers()
    write_rows("more.csv", ALL[70:120])
    assert "Added 40 rows, and left out 10 already known" in albl("add p.albl more.csv")
    stored = project.read_bytes()
    assert "Added 0 rows, and left out 50" in albl("add p.albl more.csv")
    assert project.read_bytes() == stored

    after = albl.status()
    assert (after["rows"], after["pending"], answers()) == (120, 3, given)
    assert after["accuracy"]["estimate"] == before["accuracy"]["estimate"]
    assert "Since then: 40 added rows. It is out of date" in albl("status p.albl")
    assert len(albl.label(200)) == 90
    albl("export p.albl -o all.csv")
    assert [{name: row[name] for name in ALL[0]} for row in read_rows("all.csv")] == ALL[:120]


@pytest.mark.parametrize("name", ["more.csv", "more.xlsx", "more.parquet"])
def test_another_format_and_order_give_the_same_project(albl, project, name):
    more = pd.read_csv(TICKETS, dtype={"id": str}, parse_dates=["opened"])[60:140].iloc[:, ::-1]
    more.columns = [column.upper() for column in more]
    if name == "more.csv":
        more.to_csv(name, sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    else:
        (more.to_excel if name == "more.xlsx" else more.to_parquet)(name, index=False)
    assert "Added 60 rows, and left out 20" in albl(f"add p.albl {name}")
    write_rows("whole.csv", ALL[:140])
    albl("init whole.csv q.albl --id id")
    write_rows("a.csv", [{"id": row["id"], "label": topic(row["message"])} for row in ALL[:140:5]])
    for which in "pq":
        albl(f"tell {which}.albl a.csv --new-classes")
        albl(f"export {which}.albl -o {which}.csv")
    columns = ["id", "order_value", "label", "margin"]
    assert pd.read_csv("p.csv")[columns].equals(pd.read_csv("q.csv")[columns])


def test_ids_that_lost_their_zeros_are_still_known(albl, project):
    write_rows("more.csv", [{**row, "id": str(int(row["id"]))} for row in ALL[75:85]])
    assert "Added 5 rows, and left out 5" in albl("add p.albl more.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "0003"}, "line 3: the project has the id '0003' with other cells"),
        ({**ALL[2], "order_value": "1"}, "'order_value' is"),
        ({**ALL[2], "message": ALL[2]["message"].upper()}, "'message' is"),
        ({**ALL[0], "message": ALL[0]["message"] + " Yet"}, "arrived. Yet' here"),
        ({"id": "0081"}, "line 3: duplicate id '0081'"),
        ({"id": ""}, "line 3: this line has no id"),
    ],
)
def test_a_bad_row_adds_nothing(albl, project, change, message):
    write_rows("more.csv", [ALL[80], ALL[81] | change])
    assert message in albl.refuses("add p.albl more.csv")


def test_texts_that_were_only_saved_anew_are_known(albl):
    write_rows("data.csv", [{"id": "1", "text": "caf\xe9\nau lait"}])
    albl("init data.csv p.albl --id id --text text")
    write_rows("more.csv", [{"id": "1", "text": "cafe\u0301\r\nau lait"}])
    assert "left out 1 already known" in albl("add p.albl more.csv")


def test_columns_that_differ_are_refused_or_named(albl):
    albl("init data.csv p.albl --id id --ignore channel --classes " + CLASSES)
    table = pd.read_csv(TICKETS, dtype=str)[70:90]
    table.drop(columns="message").to_csv("more.csv", index=False)
    assert "no column 'message'" in albl.refuses("add p.albl more.csv")
    table.rename(columns={"channel": "agent"}).to_csv("more.csv", index=False)
    output = albl("add p.albl more.csv")
    assert all(text in output for text in ("Added 10", "lacks 'channel'", "gains 'agent'"))
    albl("export p.albl -o all.csv")
    assert [row["agent"] for row in read_rows("all.csv")] == [""] * 70 + list(table["channel"])
    pd.read_csv(TICKETS, dtype=str)[:100][["id", "message"]].assign(agent="x")[90:].to_json(
        "more.jsonl", orient="records", lines=True
    )
    assert "lacks 'opened', 'channel', 'order_value'" in albl("add p.albl more.jsonl")
    assert len(albl.label(100)) == 100


def test_ids_that_differ_in_case_are_two_rows(albl):
    write_rows("data.csv", [{"id": "aB1", "text": "one and the same"}])
    albl("init data.csv p.albl --id id --classes a,b")
    write_rows("more.csv", [{"id": "Ab1", "text": "one and the same"}])
    assert "Added 1 row" in albl("add p.albl more.csv")
    tell(albl, {"Ab1": "a", "aB1": "b"})
    assert answers() == {"Ab1": "a", "aB1": "b"}
    write_rows("a.csv", [{"id": "ab1", "label": "a"}])
    assert "could be any of" in albl.refuses("tell p.albl a.csv")


def test_labels_come_along_as_at_init(albl):
    write_rows("data.csv", [{**row, "team": "billing"} for row in ALL[:5]])
    albl("init data.csv p.albl --id id --label team")
    labels = ["legal", "Billing", "", "?"]
    write_rows("more.csv", [{**r, "team": t} for r, t in zip(ALL[5:], labels, strict=False)])
    assert "--new-classes" in albl.refuses("add p.albl more.csv")
    assert "Added 4 rows with 2 labels" in albl("add p.albl more.csv --new-classes")
    assert list(answers().items())[5:] == [("0006", "legal"), ("0007", "billing"), ("0009", "?")]
    assert albl.status()["imported"] == 7


def test_without_ids_only_a_repeated_or_extended_file_has_known_rows(albl):
    def add(values):
        Path("more.csv").write_text("\n".join(["x,y", *(f"{value},1" for value in values)]))
        return albl("add p.albl more.csv")

    Path("data.csv").write_text("x,y\n1,1\n2,1\n2,1\n")
    albl("init data.csv p.albl")
    assert "Added 2 rows, and left out 3" in add([1, 2, 2, 2, 3])
    assert "count as new" in add([3, 4])
    assert "Added 0 rows" in add([3, 4])
    assert Project(Path("p.albl")).ids == list("0123456")


def test_own_features_are_added_with_their_rows(albl):
    topics = [topic(row["message"]) for row in ALL]
    features = pd.get_dummies(topics).to_numpy(float)
    np.save("x.npy", features[:80])
    albl(f"init data.csv p.albl --id id --classes {CLASSES} --features x.npy")
    albl.label(30)
    assert "was made with --features" in albl.refuses(f"add p.albl {TICKETS}")
    np.save("x.npy", features[:, :3])
    assert "has 3 features" in albl.refuses(f"add p.albl {TICKETS} --features x.npy")
    np.save("x.npy", features)
    albl(f"add p.albl {TICKETS} --features x.npy")
    albl("export p.albl -o all.csv")
    assert [row["label"] for row in read_rows("all.csv")] == topics


def test_an_open_page_takes_in_added_rows(albl, app, settle):
    tab = Tab(app)
    albl.label(200)
    assert "Every row is answered" in tab.open()
    write_rows("more.csv", [row | {"agent": "Ann"} for row in ALL[80:90]])
    albl("add p.albl more.csv")
    tab.open("/rows/89")
    tab.show_guess()
    settle()
    assert "Guess:" in tab.open()
    assert tab.answer("billing") > "0080"


@pytest.mark.parametrize("no_data", ["-3.4028235e+38", "-1.7976931348623157e+308"])
def test_the_largest_float_as_a_sentinel_does_not_stop_a_project_of_numbers(albl, no_data):
    rows = [
        {"id": i, "x": i % 20, "z": i % 7, "label": "ab"[i % 20 > 9] if i < 30 else ""}
        for i in range(60)
    ]
    write_rows("numbers.csv", rows)
    write_rows("more.csv", [{"id": 60, "x": 19, "z": no_data}])
    albl("init numbers.csv n.albl --id id --label label")
    albl("export n.albl -o clean.csv")
    albl("predict n.albl more.csv -o predicted.csv")
    albl("add n.albl more.csv")
    albl("export n.albl -o all.csv")
    exported = read_rows("all.csv")
    clean = [row["label"] for row in read_rows("clean.csv")]
    # Any added row may tip a row on the boundary, but this one must turn none wrong.
    for row, before in zip(exported, clean, strict=False):
        assert row["label"] in (before, "ab"[int(row["x"]) > 9])
    assert exported[60]["z"] == no_data
    assert exported[60]["label"] == read_rows("predicted.csv")[0]["label"] == "b"
