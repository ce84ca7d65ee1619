import io
from pathlib import Path

import pytest

from albl.labeling.lookahead import Lookahead
from labeling_support import (
    CLASSES,
    TICKETS,
    Tab,
    answers,
    edit,
    fill_in,
    read_rows,
    tell,
    topic,
    write_rows,
)


def test_an_audit_of_everything_agrees_with_the_export(albl, project):
    albl.label(6)
    albl("ask p.albl -n 40 -o open.csv")
    tell(albl, {row["id"]: "?" for row in read_rows("open.csv")[:10]})
    albl("export p.albl -o all.csv --probabilities")
    rest = [row for row in read_rows("all.csv") if row["source"] == "predicted"]
    assert len(albl.label(500, "--audit")) == len(rest) == 74
    audited = albl.status()["accuracy"]
    assert audited["estimate"] == sum(row["label"] == topic(row["message"]) for row in rest) / 74
    for kept in audited["by_confidence"]:
        sure = [row for row in rest if float(row["confidence"]) >= kept["confidence"]]
        right = sum(row["label"] == topic(row["message"]) for row in sure)
        assert (kept["share"], kept["right"]) == (len(sure) / 74, right)
    assert "Confidence  Kept  Right" in albl("status p.albl")
    assert "Every row has a label" in albl("ask p.albl --audit -o audit.csv")


def test_an_audit_is_dated_and_goes_out_of_date(albl, project):
    albl.label(6)
    albl.label(10, "--audit")
    assert "at 6 labels. It is out of date, as the model has since" in albl("status p.albl")
    albl.label(10, "--audit")
    date = albl.status()["accuracy"]["date"]
    assert f"Taken on {date}, at 16 labels. Repeat it after 20 more" in albl("status p.albl")
    albl.label(40)
    assert "at 16 labels. Since then: 40 more labels. It is out of date" in albl("status p.albl")


def test_cancelling_puts_rows_back_and_keeps_the_last_result(albl, project):
    assert "no audit is open" in albl.refuses("ask p.albl --cancel-audit")
    albl.label(10)
    albl.label(10, "--audit")
    albl("ask p.albl -n 5 -o ann.csv --by ann")
    tell(albl, {read_rows("ann.csv")[0]["id"]: "?"})
    before, given = albl.status(), answers()
    albl("ask p.albl -n 500 --audit -o audit.csv --by bob")
    assert albl.status()["audit_pending"] == 60
    assert "from 10 audited rows" in albl("status p.albl")
    albl("ask p.albl --cancel-audit")
    after = albl.status()
    assert after["people"].pop("bob") == {"answered": 0, "pending": 0}
    assert (after, answers()) == (before, given)
    assert "kept as" not in albl("ask p.albl -o batch.csv")  # The finished audit's file.

    fill_in(Path("audit.csv"))
    albl("tell p.albl audit.csv")  # Its answers are ordinary ones now.
    assert albl.status()["accuracy"]["n"] == 10


def test_the_page_says_why_it_starts_no_audit(albl, app):
    tab = Tab(app)
    albl.label(80)
    assert "every row has a label" in tab.post("/audit", 400, size=5)


def test_an_undo_does_not_reopen_a_cancelled_audit(albl, app, settle, monkeypatch):
    albl.label(10)
    tab = Tab(app)
    tab.post("/audit", size=5)
    settle()
    monkeypatch.setattr(Lookahead, "catch_up", lambda *_: None)  # The model never sees the label.
    tab.answer("billing")
    tab.post("/audit/cancel", sure=1)
    tab.undo()
    assert albl.status()["audit_pending"] == 0
    assert len(albl.label(80)) == 70


def test_joining_shares_the_open_rows_and_cancelling_keeps_the_answered(albl, project):
    albl.label(10)
    albl("export p.albl -o before.csv")
    albl("ask p.albl -n 50 --audit -o ann.csv --by ann")
    rows = fill_in("ann.csv")
    write_rows("ann.csv", rows[:45])
    albl("tell p.albl ann.csv --by ann")
    assert "takes 3 rows from ann" in albl("ask p.albl -n 50 --audit -o bob.csv --by bob")
    assert [row["id"] for row in read_rows("bob.csv")] == [row["id"] for row in rows[47:]]
    assert "2 rows of the audit that is open" in albl("ask p.albl -n 50 --audit -o a.csv --by ann")
    assert albl.status()["audit_pending"] == 5

    albl("ask p.albl --cancel-audit --by bob")
    fill_in("bob.csv")
    albl("tell p.albl bob.csv --by bob")  # It comes too late for the audit.
    frozen = {row["id"]: row["label"] for row in read_rows("before.csv")}
    right = sum(frozen[row["id"]] == row["label"] for row in rows[:45])
    for _ in range(2):  # Before and after the learner is saved again.
        audited = albl.status()["accuracy"]
        assert (audited["n"], audited["estimate"], audited["unanswered"]) == (45, right / 45, 5)
        albl("ask p.albl -o next.csv")
    assert "Of its 50 rows, 5 were left without an answer" in albl("status p.albl")


def test_the_page_joins_an_audit_and_asks_before_it_cancels(albl, tab_of):
    albl.label(10)
    ann, bob = tab_of("ann"), tab_of("bob")
    ann.post("/audit", size=6)
    ann.answer("billing")
    assert "Join the audit" in bob.open()
    bob.post("/audit", size=50, join=1)
    assert "takes 3 rows from ann" in bob.text
    assert "audit: 5 to go" in bob.text
    assert bob.row != ann.row
    assert "5 rows to go" in bob.post("/audit/cancel", 409)
    assert albl.status()["audit_pending"] == 5

    albl.label(5, "--audit --take-over ann --by bob")
    albl("ask p.albl --audit -o next.csv")
    assert "another audit has begun" in bob.post("/audit/cancel", 400, sure=1)
    assert albl.status()["audit_pending"] == 10


@pytest.mark.parametrize(("typed", "left"), [("\n", 5), ("no\n", 5), ("", 5), ("Y\n", 0)])
def test_a_terminal_is_asked_before_an_audit_is_cancelled(albl, project, monkeypatch, typed, left):
    albl.label(10)
    albl("ask p.albl -n 5 --audit -o audit.csv")
    monkeypatch.setattr("sys.stdin", type("Tty", (io.StringIO,), {"isatty": lambda _: True})(typed))
    assert "5 rows to go" in albl("ask p.albl --cancel-audit", 2 if left else 0)
    assert albl.status()["audit_pending"] == left


def test_an_audit_names_whose_rows_it_takes_and_counts_its_skips(albl, project):
    albl.label(10)
    albl("ask p.albl -n 70 -o bob.csv --by bob")
    assert "takes 20 rows from bob" in albl("ask p.albl -n 20 --audit -o audit.csv --by ann")
    rows = fill_in("audit.csv")
    edit("audit.csv", {row["id"]: "?" for row in rows[:3]})
    albl("tell p.albl audit.csv --by ann")
    assert "Of its 20 rows, 3 were skipped" in albl("status p.albl")
    assert albl.status()["accuracy"]["skipped"] == 3


@pytest.mark.parametrize("answered", [0, 3])
def test_a_cancelled_audit_does_not_count_against_the_recall(albl, answered):
    albl(f"init {TICKETS} p.albl --id id --classes {CLASSES} --find billing")
    albl.label(5, "--search invoice")
    for _ in range(6):
        albl.label(30)
    claimed = albl.status()["stopping"]["recall"]
    albl("ask p.albl -n 30 --audit -o audit.csv")
    edit("audit.csv", {r["id"]: topic(r["message"]) for r in read_rows("audit.csv")[:answered]})
    albl("tell p.albl audit.csv")
    albl("ask p.albl --cancel-audit")
    assert albl.status()["stopping"]["recall"] >= claimed > 0.9
