from pathlib import Path

from labeling_support import Tab, answers, fill_in, read_rows, tell, topic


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


def test_an_undo_does_not_reopen_a_cancelled_audit(albl, app):
    albl.label(10)
    tab = Tab(app)
    tab.post("/audit", size=5)
    tab.answer("billing")
    tab.post("/audit/cancel")
    tab.undo()
    assert albl.status()["audit_pending"] == 0
