from pathlib import Path

import pytest

from labeling_support import Tab, answers, fill_in, read_rows, tell, topic


def test_a_rename_keeps_labels_predictions_and_the_audit(albl, project):
    albl.label(20)
    albl.label(20, "--audit")
    albl("export p.albl -o before.csv")
    before = albl.status()
    for old, new in (
        ("billing", "x"),
        ("account", "billing"),
        ("x", "zoo"),
        ("PRODUCT", "Product"),
    ):
        assert "Renamed" in albl(f"rename p.albl {old} {new}")
    names = {"account": "billing", "billing": "zoo", "delivery": "delivery", "product": "Product"}
    for _ in range(2):  # Before and after the learner is saved again.
        after = albl.status()
        assert list(after["classes"].items()) == [
            (names[n], c) for n, c in before["classes"].items()
        ]
        for key in ("estimate", "n", "by_confidence"):
            assert after["accuracy"][key] == before["accuracy"][key]
        albl("ask p.albl -o next.csv")
    albl("export p.albl -o after.csv")
    expected = [names[row["label"]] for row in read_rows("before.csv")]
    assert [row["label"] for row in read_rows("after.csv")] == expected


def test_a_merge_holds_for_an_open_audit_and_for_a_file_that_is_still_out(albl, project):
    albl.label(8)
    albl("export p.albl -o before.csv")
    albl("ask p.albl -n 40 --audit -o audit.csv")
    rows = fill_in("audit.csv")
    assert "Merged 'account' into 'billing'" in albl("rename p.albl account Billing")
    assert "'account' has become 'billing'" in albl("tell p.albl audit.csv")
    status = albl.status()
    assert list(status["classes"]) == ["billing", "delivery", "product"]
    frozen = {
        row["id"]: row["label"].replace("account", "billing") for row in read_rows("before.csv")
    }
    right = sum(frozen[r["id"]] == topic(r["message"]).replace("account", "billing") for r in rows)
    assert status["accuracy"]["estimate"] == right / 40
    assert "kept as" not in albl("ask p.albl -o audit.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing x", "there is no class 'nothing'"),
        ("billing ?", "means a skip"),
        ("? billing", "there is no class '?'"),
        ("billing ' '", "needs a name"),
        ("billing billing", "already"),
        ("billing --remove", "is the label of 1 of the rows"),
    ],
)
def test_a_bad_rename_changes_nothing(albl, project, arguments, message):
    tell(albl, {"0001": "billing"})
    assert message in albl.refuses(f"rename p.albl {arguments}")


def test_an_empty_class_is_removed_and_a_twin_is_named(albl, project):
    albl("rename p.albl account --remove")
    assert list(albl.status()["classes"]) == ["billing", "delivery", "product"]
    albl("rename p.albl billing card_arrival")
    assert "looks like 'card_arrival'" in albl("rename p.albl product 'Card arrival'")
    Path("a.csv").write_text("id,label\n0001,deli-very\n")
    assert "did you mean 'delivery'?" in albl.refuses("tell p.albl a.csv")
    assert "looks like 'delivery'" in albl("tell p.albl a.csv --new-classes")
    assert "looks like" not in tell(
        albl, {"0002": "-1", "0003": "1", "0004": "1.5", "0005": "15"}, "--new-classes"
    )


def test_the_page_renames_merges_and_removes(albl, app):
    tab, stale = Tab(app), Tab(app)
    first = tab.answer("account")
    tab.open(f"/rows/{int(first) - 1}")
    tab.answer("product")
    tab.open("/classes")
    tab.post("/rename", old="account", new="Login")
    assert "account is now Login" in tab.text
    assert "has no undo" in tab.post("/rename", 409, old="Login", new="billing")
    assert "Login" in albl.status()["classes"]
    tab.post("/rename", old="Login", new="billing", sure=1)
    tab.post("/remove", old="delivery")
    tab.open()
    tab.undo()
    stale.post("/answer", row=79, label="account")
    assert answers() == {first: "billing", "0080": "billing"}
    assert albl.status()["classes"] == {"billing": 2, "product": 0}
