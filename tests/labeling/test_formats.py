import json
import shutil
from pathlib import Path

import pytest

from albl.labeling import schema
from albl.labeling.project import Project
from labeling_support import ROOT, answers, execute, read_rows

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def old(albl):
    return Path(shutil.copy(FIXTURES / "project-1.albl", "p.albl"))


def test_a_project_of_format_1_opens_and_goes_on(albl, old):
    status = albl.status()
    counts = [status[name] for name in ("rows", "labeled", "imported", "pending", "skipped")]
    assert counts == [40, 21, 2, 3, 1]
    assert status["accuracy"]["n"] == 8
    assert status["task"] == "classes"
    assert answers()["0001"] == "NA"
    pending = Project(Path("p.albl")).ledger().pending
    assert [int(row["id"]) - 1 for row in albl.label(5)][:3] == pending
    assert "26 given, 14 predicted" in albl("export p.albl -o all.csv")


def test_only_a_change_migrates_and_it_keeps_everything(albl, old):
    before, log, rows = albl.status(), Project(old).store.log(0), Project(old).cells()
    Path("a.csv").write_text("id,label\n0001,no such class\n")
    albl.refuses("tell p.albl a.csv")
    assert old.read_bytes() == (FIXTURES / "project-1.albl").read_bytes()

    assert "now has project format 3" in albl("export p.albl -o all.csv")
    assert execute(old, "PRAGMA user_version") == [(3,)]
    assert albl.status() == before
    assert Project(old).store.log(0)[: len(log)] == log
    assert Project(old).cells().equals(rows)
    assert "format" not in albl("export p.albl -o all.csv")

    albl("init data.csv new.albl")
    columns = "SELECT m.name, c.* FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
    assert execute(old, columns) == execute("new.albl", columns)


def test_a_migration_that_fails_at_its_end_changes_nothing(albl, old, monkeypatch):
    *first, last = schema._STEPS
    monkeypatch.setattr(schema, "_STEPS", [*first, [*last, "DROP TABLE missing"]])
    assert "nothing was saved" in albl.refuses("ask p.albl -o batch.csv")


@pytest.mark.parametrize("name", ["project-2", "project-2-embedded", "project-3"])
def test_a_project_of_a_later_format_opens_whole_and_goes_on(albl, name):
    shutil.copy(FIXTURES / f"{name}.albl", "p.albl")
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    assert "note" not in albl("status p.albl")
    status = albl.status()
    assert status["task"] == "classes"
    assert answers() == expected["answers"]
    assert {key: status[key] for key in expected["status"]} == expected["status"]
    assert {key: status["accuracy"][key] for key in expected["audit"]} == expected["audit"]
    albl("ask p.albl -n 3 -o batch.csv")
    id_name = Project(Path("p.albl")).id_name
    assert len({row[id_name] for row in read_rows("batch.csv")} - set(answers())) == 3
    albl("export p.albl -o all.csv")
    assert {row["label"] for row in read_rows("all.csv")} <= set(status["classes"])


@pytest.mark.parametrize("name", ["project-3-tags", "project-3-number"])
def test_a_stored_project_of_another_task_opens_whole_and_goes_on(albl, name):
    shutil.copy(FIXTURES / f"{name}.albl", "p.albl")
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    assert "note" not in albl("status p.albl")
    status = albl.status()
    assert answers() == expected["answers"]
    assert {key: status[key] for key in expected["status"]} == expected["status"]
    audit = {key: status["accuracy"][key] for key in expected["audit"]}
    assert audit == pytest.approx(expected["audit"])
    albl("ask p.albl -n 5 -o batch.csv")
    assert len({row["id"] for row in read_rows("batch.csv")} - set(answers())) == 5
    assert f"{status['labeled']} given, {30 - status['labeled']} predicted" in albl(
        "export p.albl -o all.csv"
    )


def test_a_task_of_a_later_release_is_refused_by_name(albl, project):
    execute(project, """UPDATE settings SET value = '"spans"' WHERE name = 'task'""")
    assert "the task 'spans'; upgrade albl" in albl.refuses("status p.albl")


def test_the_rows_that_an_old_page_drew_ahead_are_free(albl):
    shutil.copy(FIXTURES / "project-2.albl", "p.albl")
    albl("ask p.albl -n 100 -o batch.csv --by cy")
    status = albl.status()
    assert [(held["person"], held["rows"]) for held in status["held"]] == [("bob", 3), ("cy", 35)]
    assert status["pending"] == status["rows"] - len(answers())
