import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albl import open_project
from labeling_support import CLASSES, answers, read_rows


def test_the_model_predicts_like_the_command_from_any_rows(albl):
    table = pd.read_csv("data.csv", dtype={"id": str}, parse_dates=["opened"])
    table.to_csv("local.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    albl(f"init local.csv p.albl --id id --classes {CLASSES}")
    albl.label(30)
    albl("predict p.albl local.csv -o out.csv --probabilities")
    expected, stored = pd.read_csv("out.csv"), Path("p.albl").read_bytes()
    project = open_project("p.albl")
    assert project.labels == answers()
    assert project.table.loc["0003", "message"] == table["message"][2]
    model = pickle.loads(pickle.dumps(project.model))
    chances = expected[[f"p_{name}" for name in model.classes_]]
    for rows in (
        project.table,
        table.iloc[:, ::-1],
        table.to_dict("records"),
        read_rows("data.csv"),
    ):
        assert model.predict(rows).tolist() == expected["label"].tolist()
        np.testing.assert_allclose(model.predict_proba(rows), chances, atol=1e-4)
    for position in range(5):  # A day before the 13th could be a month.
        one = project.table.iloc[[position]]
        np.testing.assert_allclose(model.predict_proba(one)[0], chances.iloc[position], atol=1e-4)
    with pytest.raises(ValueError, match="lack the column 'message'"):
        model.predict(table.drop(columns="message"))
    assert Path("p.albl").read_bytes() == stored


def test_one_column_needs_no_table_and_gaps_are_filled(albl):
    Path("data.csv").write_text("x,label\n0,low\n1,low\n8,high\n9,high\n0.5,\n")
    albl("init data.csv p.albl --label label")
    assert open_project("p.albl").model.predict([8.5, "0.2", None]).tolist() == [
        "high",
        "low",
        "low",
    ]


def test_labels_and_rows_need_no_model(albl, project):
    opened = open_project(project)
    assert (opened.labels, len(opened.table)) == ({}, 80)
    with pytest.raises(ValueError, match="two classes"):
        opened.model  # noqa: B018
