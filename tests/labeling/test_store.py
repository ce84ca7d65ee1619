import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from albl.labeling.model import Model
from albl.labeling.project import Project
from albl.labeling.store import Store
from labeling_support import KILLS, ROOT, answers, fill_in, read_rows

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


@contextmanager
def files_limited_to(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_project_of_format_1_opens_and_goes_on(albl):
    shutil.copy(ROOT / "tests" / "fixtures" / "project-1.albl", "p.albl")
    status = albl.status()
    counts = [status[name] for name in ("rows", "labeled", "imported", "pending", "skipped")]
    assert counts == [40, 21, 2, 3, 1]
    assert status["accuracy"]["n"] == 8
    assert answers()["0001"] == "NA"
    pending = Project(Path("p.albl")).ledger().pending
    assert [int(row["id"]) - 1 for row in albl.label(5)][:3] == pending
    assert "26 given, 14 predicted" in albl("export p.albl -o all.csv")


def test_a_project_is_one_file_that_needs_nothing_else(albl, project):
    albl.label(10)
    albl("export p.albl -o before.csv")
    Path("data.csv").unlink()
    Path("new place").mkdir()
    assert [path.name for path in Path().glob("*p.albl*")] == ["p.albl"]
    project.rename("new place/ü #1?.db")
    albl("export 'new place/ü #1?.db' -o after.csv")
    assert read_rows("after.csv") == read_rows("before.csv")


def test_what_is_not_a_project_of_a_known_format_is_refused(albl, project):
    assert "there is no project file" in albl.refuses("status q.albl")
    assert "data.csv is not an albl project" in albl.refuses("tell data.csv p.albl")
    execute("other.db", "CREATE TABLE t (x)")
    assert "other.db is not an albl project" in albl.refuses("status other.db")
    Path("cut.albl").write_bytes(project.read_bytes()[:9000])
    assert "could not read cut.albl" in albl.refuses("status cut.albl")
    execute(project, "PRAGMA user_version = 2")
    assert "p.albl has project format 2" in albl.refuses("ask p.albl -o batch.csv")


@pytest.mark.parametrize("statement", ["DELETE FROM log", "UPDATE log SET label = 'x'"])
def test_the_log_is_append_only(project, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(project, statement)


@posix
def test_a_full_disk_loses_nothing(albl, project):
    albl.label(10)
    albl("ask p.albl -n 60 -o batch.csv")
    rows, before = fill_in("batch.csv"), answers()
    albl("export p.albl -o all.csv")
    # No room for the journal; room for the journal, but none for the project to grow.
    for size in (100, project.stat().st_size):
        with files_limited_to(size):
            assert "nothing was saved" in albl.refuses("tell p.albl batch.csv")
    with files_limited_to(100):
        assert "nothing was saved" in albl.refuses("ask p.albl -n 70 -o next.csv")
        assert "all.csv" in albl.refuses("export p.albl -o all.csv")
        assert "could not write q.albl" in albl.refuses("init data.csv q.albl")
    albl("tell p.albl batch.csv")
    assert answers() == before | {row["id"]: row["label"] for row in rows}


@pytest.mark.parametrize("origin", ["page", "file"])
def test_two_processes_that_draw_at_once_keep_both_draws(albl, project, monkeypatch, origin):
    albl.label(10)
    writing = Store.writing

    def after_an_audit(store):
        monkeypatch.setattr(Store, "writing", writing)
        Model(Project(project)).draw(5, "file", audit=True)
        return writing(store)

    monkeypatch.setattr(Store, "writing", after_an_audit)
    Model(Project(project)).draw(8, origin)
    assert albl.status()["pending"] == 8
    albl.label(8)
    assert albl.status()["accuracy"]["n"] == 5


@posix
def test_kills_lose_no_acknowledged_answer(project):
    counts = KILLS["Kills"](project).run(2)
    assert counts["tell killed"] == counts["server killed"] == 1
    assert counts["acknowledged answers"] >= 20
    assert counts["lost or partial"] == counts["damaged"] == 0
