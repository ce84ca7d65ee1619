"""What other accounts of the same computer can see."""

import os
import queue
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from albl._caches import KEPT_FOR, cache_folder
from embedding_support import topic_texts
from labeling_support import CLASSES, Tab, answers, edit, execute, read_rows, write_rows

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")

KILLED = """
import os, signal, sys, tempfile
from albl.cli import main

def die(*_):
    tempfile.NamedTemporaryFile(delete=False).write(b"as a library might")
    os.kill(os.getpid(), signal.SIGKILL)

os.fsync = die
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def _open_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_the_page_needs_its_secret(app):
    form, stranger = Tab(app).form(row=0, label="billing"), app.test_client()
    screens = [rule.rule for rule in app.url_map.iter_rules() if not rule.arguments]
    for address in [*screens, "/rows/0", "/export.csv", "/?secret=", "/?secret=%C3%A9", "/no"]:
        for response in (stranger.get(address), stranger.post(address, data=form)):
            assert response.status_code == 403
            assert "p.albl" not in response.text
    assert answers() == {}
    response = stranger.get(f"/?secret={app.config['SECRET']}", follow_redirects=True)
    assert (response.status_code, response.request.query_string) == (200, b"")
    assert app.config["SECRET"] not in response.text


def test_the_address_on_the_browsers_command_line_works_once(app):
    address, browser = f"/?secret={app.config['TICKET']}", app.test_client()
    assert browser.get(address, follow_redirects=True).status_code == 200
    assert app.test_client().get(address, follow_redirects=True).status_code == 403
    assert browser.get(address, follow_redirects=True).status_code == 200


def test_the_browser_is_not_given_the_lasting_secret(albl, project, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    apps = []

    def create_server(app, sockets):
        apps.append(app)
        return SimpleNamespace(run=lambda: None)

    monkeypatch.setattr("waitress.create_server", create_server)
    printed = albl("label p.albl --port 0").splitlines()[0].split()[-1]
    addresses = {printed, opened.get(timeout=60)}
    assert len(addresses) == 2
    for address in addresses:
        assert apps[0].test_client().get(address).status_code == 303


@posix
@pytest.mark.parametrize(("data", "expected"), [(0o600, 0o600), (0o440, 0o660), (0o644, 0o664)])
def test_nothing_is_more_readable_than_the_data(albl, data, expected):
    Path("data.csv").chmod(data)
    albl(f"init data.csv p.albl --id id --classes {CLASSES}")
    albl.label(10)
    Path("old.csv").touch()
    for name in ("all.csv", "all.xlsx", "all.ris", "old.csv"):
        albl(f"export p.albl -o {name}")
    albl("ask p.albl -o tasks.json")
    albl("predict p.albl data.csv -o new.csv")
    edit("all.csv", {"0001": "x"})
    albl("export p.albl -o all.csv")
    modes = {path.name: mode(path) for path in Path().iterdir() if path.name != "data.csv"}
    assert "all.old-1.csv" in modes
    assert modes == dict.fromkeys(modes, expected)


@posix
def test_a_closed_folder_and_later_data_count_too(albl, project):
    Path("closed").mkdir(0o700)
    write_rows("closed/more.csv", [read_rows("data.csv")[0] | {"id": "new"}])
    albl.label(10)
    albl("predict p.albl closed/more.csv -o out.csv")
    assert (mode("out.csv"), mode(project)) == (0o600, 0o664)
    albl("add p.albl closed/more.csv")
    assert mode(project) == 0o600


@posix
@pytest.mark.parametrize("command", ["export p.albl -o all.xlsx", "init data.csv q.albl"])
def test_a_killed_command_leaves_nothing_readable_and_the_next_removes_it(
    albl, project, monkeypatch, command
):
    (temporary := Path("tmp").absolute()).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", None)
    before = set(Path().rglob("*"))
    killed = subprocess.run([sys.executable, "-c", KILLED, *command.split()])
    assert killed.returncode == -signal.SIGKILL
    left = set(Path().rglob("*")) - before
    assert sum(path.is_file() for path in left) >= 2
    assert all(mode(path) == 0o700 for path in left if path.parent not in left)
    albl("status p.albl")
    assert set(Path().rglob("*")) == before


@posix
def test_caches_are_private_and_expire(albl, stand_in, monkeypatch):
    monkeypatch.setattr("albl.labeling.model._WORTH_CACHING", -1)
    cache_folder().mkdir(0o777)
    users, old = cache_folder() / "notes.txt", cache_folder() / f"text-{'a' * 40}.sqlite"
    users.touch()
    old.touch()
    write_rows("t.csv", [{"text": text} for text in topic_texts(30)[0]])
    albl("init t.csv p.albl --embed")
    albl("status p.albl")
    [features], [vectors] = ((cache_folder() / part).iterdir() for part in ("features", "vectors"))
    assert {mode(features), mode(vectors), mode(old)} == {0o600}
    assert {mode(features.parent), mode(vectors.parent)} == {0o700}

    execute(vectors, f"UPDATE vectors SET used = used - {KEPT_FOR + 1}")
    write_rows("t.csv", [{"text": f"another text, number {n} of them"} for n in range(12)])
    albl("init t.csv q.albl --embed --text text")
    assert execute(vectors, "SELECT count(*) FROM vectors") == [(12,)]

    for path in (features, vectors, old, users):
        os.utime(path, (time.time() - KEPT_FOR - 1,) * 2)
    albl("rename q.albl a b", status=2)
    assert [path for path in cache_folder().rglob("*") if path.is_file()] == [users]
