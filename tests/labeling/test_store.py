import sqlite3
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import pytest

from albl.labeling.connection import address
from albl.labeling.holds import Holder
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.store import Store
from labeling_support import ROOT, answers, execute, fill_in, read_rows

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@contextmanager
def files_limited_to(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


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
    execute(project, "PRAGMA user_version = 4")
    assert "p.albl has project format 4" in albl.refuses("ask p.albl -o batch.csv")


@pytest.mark.parametrize("end", [100, 9000, 16384, -4096, -1000, -1])
def test_a_truncated_project_gets_a_message(albl, project, end):
    Path("cut.albl").write_bytes(project.read_bytes()[:end])
    for command in ("status cut.albl", "export cut.albl -o all.csv", "tell cut.albl data.csv"):
        assert "could not read cut.albl: it is damaged" in albl.refuses(command)


@pytest.mark.parametrize(
    "statement",
    ["DELETE FROM settings", "UPDATE settings SET value = '{'", "UPDATE rows SET cells = '['"],
)
def test_damaged_contents_get_a_message(albl, project, statement):
    execute(project, statement)
    assert "p.albl: it is damaged" in albl.refuses("export p.albl -o all.csv")


def test_windows_paths_give_sqlite_no_server():
    assert address(PureWindowsPath(r"\\nas\my\a b.albl")) == "file:////nas/my/a%20b.albl?mode=rw"
    assert address(PureWindowsPath(r"C:\ü#.albl")) == "file:///C:/%C3%BC%23.albl?mode=rw"


@pytest.mark.parametrize("statement", ["DELETE FROM log", "UPDATE log SET label = 'x'"])
def test_the_log_is_append_only(project, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        execute(project, statement)


@posix
def test_a_full_disk_loses_nothing(albl, project):
    albl.label(10)
    batch = f"{'b' * 100}.csv"  # Each answer holds this name, so the log needs a new page.
    albl(f"ask p.albl -n 60 -o {batch}")
    rows, before = fill_in(batch), answers()
    albl("export p.albl -o all.csv")
    with files_limited_to(project.stat().st_size):  # The journal fits, but the project cannot grow.
        assert "nothing was saved" in albl.refuses(f"tell p.albl {batch}")
    with files_limited_to(100):
        assert "nothing was saved" in albl.refuses(f"tell p.albl {batch}")
        assert "nothing was saved" in albl.refuses("ask p.albl -n 70 -o next.csv")
        assert "all.csv" in albl.refuses("export p.albl -o all.csv")
    with files_limited_to(20_000):
        assert "could not write q.albl" in albl.refuses("init data.csv q.albl")
    albl(f"tell p.albl {batch}")
    assert answers() == before | {row["id"]: row["label"] for row in rows}


@pytest.mark.parametrize("origin", ["page", "file"])
def test_two_processes_that_draw_at_once_keep_both_draws(albl, project, monkeypatch, origin):
    albl.label(10)
    writing = Store.writing

    def after_an_audit(store):
        monkeypatch.setattr(Store, "writing", writing)
        ProjectModel(Project(project)).draw(5, Holder("file"), audit=True)
        return writing(store)

    monkeypatch.setattr(Store, "writing", after_an_audit)
    ProjectModel(Project(project)).draw(8, Holder(origin))
    assert albl.status()["pending"] == 8
    albl.label(8)
    assert albl.status()["accuracy"]["n"] == 5


@posix
def test_kills_lose_no_acknowledged_answer():
    command = [sys.executable, ROOT / "benchmarks" / "labeling_kills.py", "--kills", "10"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = {name: int(n) for name, n in (line.split(": ") for line in output.splitlines())}
    assert counts["kills"] == 10
    assert counts["acknowledged answers"] >= 10
    assert counts["lost or partial"] == counts["damaged"] == 0


def test_a_reader_that_has_had_enough_gets_no_error(project):
    command = [sys.executable, "-m", "albl", "status", project]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as status:
        status.stdout.close()
        assert status.stderr.read() == b""
