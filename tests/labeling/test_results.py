import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albl.experiments._sources import read
from labeling_support import CLASSES, TICKETS, answers, execute, read_rows, topic, write_rows


def test_export_has_every_row_in_its_first_order(albl, project):
    given = {row["id"] for row in albl.label(20) + albl.label(20)}
    assert "40 given, 40 predicted" in albl("export p.albl -o all.csv")
    rows, data = read_rows("all.csv"), read_rows("data.csv")
    assert list(rows[0]) == [*data[0], "label", "source", "margin"]
    assert [{name: row[name] for name in data[0]} for row in rows] == data
    assert {row["id"] for row in rows if row["source"] == "given"} == given
    right = [row["label"] == topic(row["message"]) for row in rows if row["id"] not in given]
    assert np.mean(right) > 0.6  # The commonest class has a third of the rows.
    assert all(float(row["margin"]) >= 0 for row in rows)


def test_export_before_a_model_gives_the_labels_back(albl, project):
    Path("a.csv").write_text("id,label\n0002,billing\n")
    albl("tell p.albl a.csv")
    assert "nothing is predicted" in albl("export p.albl -o all.csv")
    found = [(row["label"], row["source"]) for row in read_rows("all.csv")[:2]]
    assert found == [("", ""), ("billing", "given")]
    assert "two classes" in albl.refuses("predict p.albl data.csv -o new.csv")


def test_predictions_are_not_told_as_answers(albl, project):
    albl.label(10)
    albl("export p.albl -o all.csv")
    rows, before = read_rows("all.csv"), answers()
    checked = next(row for row in rows if row["source"] == "predicted")
    checked["source"] = ""
    write_rows("all.csv", [{k: v for k, v in row.items() if k != "margin"} for row in rows])
    assert "left out 69 labels" in albl("tell p.albl all.csv")
    assert answers() == {**before, checked["id"]: checked["label"]}


def test_the_users_own_columns_keep_their_cells(albl):
    Path("data.csv").write_text("row,Source,margin,label\nr,=1+1,5,a\ns,web,6,b\nt,web,7,\n")
    assert "--id row" in albl.refuses("init data.csv p.albl --label label")
    assert "cannot be called" in albl.refuses("init data.csv p.albl --label label --id margin")
    albl("init data.csv p.albl --label label --ignore row")
    albl("export p.albl -o all.csv")
    header, first, *_ = Path("all.csv").read_text().splitlines()
    assert header == "row,row_original,Source_original,margin_original,label,source,margin"
    assert first.startswith("0,r,'=1+1,5,a,given,")


def test_predict_agrees_with_export_however_the_file_is_saved(albl, project):
    albl.label(20)
    albl("export p.albl -o all.csv")
    new = pd.read_csv("data.csv", parse_dates=["opened"]).drop(columns="id").iloc[:, ::-1]
    new.columns = [f"{name.upper()} " for name in new]
    new.to_csv("new.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    albl("predict p.albl new.csv -o out.csv")
    exported, predicted = pd.read_csv("all.csv"), pd.read_csv("out.csv")
    rest = exported["source"] == "predicted"
    assert predicted["label"][rest].equals(exported["label"][rest])
    np.testing.assert_allclose(predicted["margin"], exported["margin"], atol=2e-4)


def test_predict_refuses_what_it_cannot_use(albl, project):
    albl.label(10)
    Path("new.csv").write_text("opened,channel,message\n2025-01-01,chat,Hello\n")
    assert "no column 'order_value'" in albl.refuses("predict p.albl new.csv -o out.csv")
    assert "is an input" in albl.refuses("predict p.albl data.csv -o data.csv")
    write_rows("new.csv", [{**row, "order_value": "high"} for row in read_rows("data.csv")])
    assert "'order_value' holds no number" in albl.refuses("predict p.albl new.csv -o out.csv")


def test_predict_mentions_cells_that_it_can_take_nothing_from(albl, project):
    albl.label(10)
    Path("new.csv").write_text("opened,channel,order_value,message\n2025-01-01,fax,,Hello\n")
    output = albl("predict p.albl new.csv -o out.csv")
    assert "column 'channel' has new categories: 'fax'" in output
    assert "column 'order_value' is empty" in output


@pytest.mark.parametrize("cell", ["", "0"])
def test_predict_fills_gaps_in_a_table_of_numbers(albl, cell):
    Path("data.csv").write_text("x,y,label\n0,0,low\n1,1,low\n8,0,high\n9,1,high\n5,0,\n")
    albl("init data.csv p.albl --label label")
    Path("new.csv").write_text(f"x,y\n0.5,{cell}\n8.5,{cell}\n")
    albl("predict p.albl new.csv -o out.csv")
    assert [row["label"] for row in read_rows("out.csv")] == ["low", "high"]


def test_own_features_stand_in_for_the_columns(albl, monkeypatch):
    monkeypatch.setattr("albl.labeling.store._PART_BYTES", 1000)
    topics = [topic(row["message"]) for row in read_rows(TICKETS)]
    features = pd.get_dummies(topics).to_numpy(float)
    np.save("x.npy", features[:80])
    albl(f"init data.csv p.albl --id id --classes {CLASSES} --features x.npy")
    np.save("x.npy", features)
    albl.label(30)
    assert "was made with --features" in albl.refuses(f"predict p.albl {TICKETS} -o out.csv")
    albl(f"predict p.albl {TICKETS} -o out.csv --features x.npy")
    assert [row["label"] for row in read_rows("out.csv")] == topics


def test_an_export_is_replaced_only_if_nobody_edited_it(albl, project):
    for _ in range(2):
        albl.label(10)
        albl("export p.albl -o all.csv")
    assert not list(Path().glob("*.old-*"))
    rows = [{**row, "label": "billing"} for row in read_rows("all.csv")]
    write_rows("all.csv", rows)
    albl("export p.albl -o all.csv")
    assert read_rows("all.old-1.csv") == rows


def test_init_and_compare_take_no_predictions_from_an_export(albl, project):
    albl.label(20)
    albl("export p.albl -o all.csv")
    output = albl("init all.csv q.albl --id id --label label")
    assert answers("q.albl") == answers()
    assert "margin" not in output
    rows = read_rows("all.csv")
    next(row for row in rows if row["source"] == "given")["label"] = "?"
    write_rows("all.csv", rows)
    data = read("all.csv", ignore=["id,opened"])
    assert (len(data.codes), list(data.X)) == (19, ["channel", "message", "order_value"])


@pytest.mark.parametrize("is_stored", [True, False])
def test_percentages_are_refused_where_the_project_has_plain_numbers(albl, is_stored):
    pd.DataFrame({"rate": range(80), "label": ["a", "b"] * 40}).to_csv("t.csv", index=False)
    pd.DataFrame({"rate": ["9%", "80%"], "other": [1, 2]}).to_csv("new.csv", index=False)
    albl("init t.csv t.albl --label label")
    if not is_stored:  # As in the earlier formats.
        with closing(sqlite3.connect("t.albl")) as file, file:
            file.execute(
                "UPDATE settings SET value = json_remove(value, '$[0].largest') "
                "WHERE name = 'columns'"
            )
    for command in ("predict t.albl new.csv -o out.csv", "add t.albl new.csv"):
        assert "'9%' in column 'rate' has a percent sign" in albl.refuses(command)


def test_the_confidence_is_that_of_the_label_in_the_row(albl):
    labels = ["low"] * 20 + ["high"] + ["low"] * 19 + ["high"] * 35 + [""] * 5
    pd.DataFrame({"size": np.arange(80) / 2, "label": labels}).to_csv("t.csv", index=False)
    albl("init t.csv t.albl --label label")
    albl("export t.albl -o all.csv --probabilities")
    rows = pd.read_csv("all.csv")
    assert rows["confidence"].tolist() == [row[f"p_{row['label']}"] for _, row in rows.iterrows()]
    assert rows["confidence"][20] < 0.5


def test_probabilities_are_written_and_never_come_back_as_features(albl, project):
    albl.label(30)
    albl("rename p.albl billing 'Card Fees'")
    albl("export p.albl -o all.parquet --probabilities")
    albl("predict p.albl data.csv -o new.csv --probabilities")
    exported, new = pd.read_parquet("all.parquet"), pd.read_csv("new.csv")
    names = [f"p_{name}" for name in albl.status()["classes"]]
    assert list(exported)[-5:] == list(new)[-5:] == ["confidence", *names]
    np.testing.assert_allclose(exported[names], new[names], atol=1e-4)
    np.testing.assert_allclose(new[names].sum(axis=1), 1, atol=1e-5)
    assert new["confidence"].equals(new[names].max(axis=1))
    assert new[names].idxmax(axis=1).tolist() == [f"p_{label}" for label in new["label"]]
    output = albl("init all.parquet q.albl --id id --label label")
    assert "confidence" not in output
    assert "p_" not in output


@pytest.mark.parametrize("state", ["x'00'", "substr(state, 1, 200)", "'text'"])
def test_a_damaged_learner_starts_again_from_the_labels(albl, project, state):
    albl.label(20)
    albl("export p.albl -o before.csv")
    execute(project, f"UPDATE learner SET state = {state}")
    assert "saved state is damaged" in albl("export p.albl -o after.csv")
    assert read_rows("after.csv") == read_rows("before.csv")
    albl.label(5)
    assert "damaged" not in albl("status p.albl")


@pytest.mark.parametrize("cause", ["no such table", "MemoryError", ""])
def test_given_labels_are_exported_without_a_model(albl, project, monkeypatch, cause):
    def exhausted(*_):
        raise MemoryError

    albl.label(20)
    if cause == "no such table":
        execute(project, "DROP TABLE learner")
    else:
        monkeypatch.setattr("albl.labeling.model.stored_pool", exhausted)
    output = albl(f"export p.albl -o all.csv {'' if cause else '--no-predictions'}")
    assert ("the model failed" in output, cause in output) == (bool(cause), True)
    assert {row["id"]: row["label"] for row in read_rows("all.csv") if row["label"]} == answers()
