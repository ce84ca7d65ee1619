import mimetypes
import socket
import threading
from contextlib import closing
from pathlib import Path

import pytest

from albl.labeling.lookahead import Lookahead
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.store import Writer
from albl.labeling.web import create_app
from labeling_support import Tab, answers, fill_in, read_rows, topic


def test_undo_goes_back_through_answers_and_corrections(app):
    tab = Tab(app)
    row, first = tab.row, tab.answer("billing")
    second = tab.answer("typo")
    tab.open(f"/rows/{row}")
    tab.answer("Product ")
    assert answers() == {first: "product", second: "typo"}
    tab.undo()
    assert (answers(), tab.row) == ({first: "billing", second: "typo"}, row)
    tab.undo()
    assert 'value="typo"' not in tab.page
    tab.undo()
    assert (answers(), tab.row) == ({}, row)
    assert "Undo" not in tab.page


def test_two_tabs_lose_nothing(app):
    one, two = Tab(app), Tab(app)
    name = one.answer("billing")
    assert two.answer("product") == name
    assert "in place of <b><bdi>billing" in two.page
    other = one.answer("account")
    stale = two.page
    for _ in range(2):  # A repeated undo takes back its own answer, and no other.
        two.page = stale
        two.undo()
    assert answers() == {name: "billing", other: "account"}


def test_ask_and_tell_beside_the_page(albl, app, settle):
    tab = Tab(app)
    albl("ask p.albl -n 20 -o batch.csv")
    told = {row["id"]: row["label"] for row in fill_in("batch.csv")}
    albl("tell p.albl batch.csv")
    assert "<b>20</b> of 80" in tab.open()
    name = tab.answer("billing")
    settle()
    assert name not in told
    assert answers() == {**told, name: "billing"}
    assert albl.status()["pending"] >= 3


def test_answers_do_not_wait_for_the_model(app, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(ProjectModel, "draw", lambda *_: release.wait(60))
    tab = Tab(app)
    names = [tab.answer("billing") for _ in range(6)]
    release.set()
    assert list(answers()) == names
    assert len(set(names)) == 6


def test_a_failed_save_is_not_acknowledged_and_the_model_recovers(app, settle, monkeypatch):
    tab = Tab(app)
    first = tab.answer("billing")
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "save_learner", lambda writer, *_: fill(writer))
        second = tab.answer("product")
        settle()
        assert "could not be updated: nothing was saved to p.albl" in tab.open()
        patch.setattr(Writer, "append", lambda writer, *_: fill(writer))
        assert "disk is full" in tab.post("/answer", 503, row=tab.row, label="billing")
        settle()
    third = tab.answer("account")
    settle()
    assert answers() == {first: "billing", second: "product", third: "account"}
    assert "could not be updated" not in tab.open()


def fill(writer):
    writer._database.execute("PRAGMA max_page_count = 1")
    writer._database.execute("INSERT INTO features VALUES (0, zeroblob(1000000))")


def test_the_guess_is_hidden_by_default_and_in_an_audit(albl, app, settle):
    albl.label(10)
    settle()
    tab = Tab(app)
    assert "Guess:" not in tab.page
    tab.show_guess()
    assert "Guess:" in tab.open()
    tab.post("/audit", size=3)
    for left in (3, 2, 1):
        assert f"audit: {left} to go" in tab.page
        assert "Guess:" not in tab.page
        tab.answer("billing")
    settle()
    tab.undo()
    settle()
    tab.answer("product")
    settle()
    assert "from 3 audited rows" in tab.open("/model")


def test_the_last_row(albl):
    Path("data.csv").write_text("x\n1\n2\n")
    albl("init data.csv p.albl --classes 1,0,x")
    project = Project(Path("p.albl"))
    with closing(Lookahead(project)) as lookahead:
        tab = Tab(create_app(project, lookahead))
        for name, key in (("1", "1"), ("0", "0"), ("x", "2")):
            assert f'value="{name}" data-key="{key}"' in tab.page
        tab.answer("0")
        tab.answer("1")
        assert "Every row is answered" in tab.page


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com:8765", "Origin": "http://localhost.example.com:8765"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(app, headers):
    tab = Tab(app)
    form = tab.form(row=0, label="billing")
    for response in (
        tab.client.get("/", headers=headers),
        tab.client.post("/answer", data=form, headers=headers),
    ):
        assert response.status_code == 403
        assert form["token"] not in response.text
    assert answers() == {}


def test_bad_forms_change_nothing(app):
    tab = Tab(app)
    assert "another project" in tab.post("/answer", 403, token="x", row=0, label="billing")
    assert "no such row" in tab.post("/answer", 404, row=80, label="billing")
    assert "needs a name" in tab.post("/answer", 400, row=0, label=" ")
    assert "too long" in tab.post("/answer", 400, row=0, label="x" * 201)
    assert "two classes" in tab.post("/audit", 400, size=5)
    assert "1 to 1,000 rows" in tab.post("/audit", 400, size="many")
    assert answers() == {}


def test_a_port_in_use_is_named(albl, project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in albl.refuses(f"label p.albl --port {port}")


def test_keys_stay_put_as_classes_come_and_go(app):
    tab = Tab(app)
    row = tab.row
    for label in ("typo", "other", "1"):
        tab.answer(label)
    tab.post("/answer", row=row, label="billing")
    for name, key in (("account", "1"), ("other", "6"), ("1", "7")):
        assert f'value="{name}" data-key="{key}"' in tab.page


def test_the_page_and_status_give_the_same_advice(albl, app, settle):
    tab, data = Tab(app), read_rows("data.csv")
    albl.label(20)
    for turn in range(30):
        if turn % 6 == 5:  # Corrections and undos change the order of the labels.
            tab.open(f"/rows/{int(next(iter(answers()))) - 1}")
            tab.answer("?")
            settle()
            tab.undo()
        tab.open()
        tab.answer(topic(data[tab.row]["message"]))
    settle()
    tab.open("/model")
    reason = albl.status()["stopping"]["reason"]
    assert "changed" in reason
    assert reason in tab.text


def test_scripts_have_their_type_whatever_the_system_says(project, lookahead):
    mimetypes.add_type("text/plain", ".js")
    client = Tab(create_app(Project(project), lookahead)).client
    with client.get("/static/page.js") as response:
        assert response.mimetype == "text/javascript"


@pytest.mark.parametrize("back", ["//example.com", "https://example.com", "/\\example.com"])
def test_a_form_leads_back_only_within_the_page(app, back):
    tab = Tab(app)
    form = tab.form(row=0, label="billing", back=back)
    assert tab.client.post("/answer", data=form).location == "/"
