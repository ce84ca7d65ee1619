import threading
from pathlib import Path

import pytest

from albl.labeling.model import ProjectModel
from labeling_support import answers, execute, field, read_rows, tell, topic, write_rows


def asked(albl, options):
    albl(f"ask p.albl -o batch.csv {options}")
    return [row["id"] for row in read_rows("batch.csv")]


@pytest.fixture
def mistaken(albl, project):
    """Label every row, two of them wrongly, and return those with their right labels."""
    truth = {row["id"]: topic(row["message"]) for row in read_rows("data.csv")}
    wrong = [name for name, label in truth.items() if label == "billing"][:2]
    tell(albl, truth | dict.fromkeys(wrong, "delivery"), name="first.csv")
    return wrong


def test_each_name_has_rows_of_its_own(albl, project):
    ann, bob, nobody = (asked(albl, f"-n 25 {by}") for by in ("--by Ann", "--by bob", ""))
    assert len({*ann, *bob, *nobody}) == 75
    assert asked(albl, "-n 25 --by ' ann'") == ann
    assert len(asked(albl, "-n 25 --by cy")) == 5
    assert "pending for someone else" in albl("ask p.albl -o batch.csv --by dee")
    assert "Ann: 25 rows in batch.csv" in albl.out
    assert "bob: 25 rows in batch.csv" in albl.out
    tell(albl, dict.fromkeys(ann[:2], "billing"), "--by ANN")
    assert execute(project, "SELECT person FROM log WHERE action = 'label'") == [("Ann",)] * 2
    assert albl.status()["people"]["Ann"] == {"answered": 2, "pending": 23}


@pytest.mark.parametrize("model_keeps_up", [True, False])
def test_two_pages_never_show_one_row(albl, tab_of, monkeypatch, model_keeps_up):
    in_a_file, release = asked(albl, "--by cy"), threading.Event()
    ann, bob = tab_of("ann"), tab_of("bob")
    if not model_keeps_up:
        monkeypatch.setattr(ProjectModel, "draw", lambda *_: release.wait(60))
    names = [
        tab.answer(label) for _ in range(7) for tab, label in ((ann, "billing"), (bob, "product"))
    ]
    release.set()
    assert len({*names, *in_a_file}) == 24
    people = albl.status()["people"]
    assert (people["ann"]["answered"], people["bob"]["answered"]) == (7, 7)


def test_disagreements_are_listed_until_they_are_reviewed(albl, project):
    tell(albl, {"0001": "billing", "0002": "billing", "0003": "billing", "0004": "?"}, "--by ann")
    second = {"0001": "product", "0002": "billing", "0003": "account", "0004": "product"}
    assert "People disagree on 2 rows" in tell(albl, second, "--by bob")
    assert "4 already known" in albl("tell p.albl a.csv --by bob")
    assert albl.status()["people"]["bob"]["answered"] == 4

    assert asked(albl, "--suspects -n 2 --by cy") == ["0001", "0003"]
    rows = read_rows("batch.csv")
    assert (rows[0]["current_label"], rows[0]["doubt"]) == ("product", "ann: billing; bob: product")
    assert not {"0001", "0003"} & set(asked(albl, "--suspects --by ann"))
    write_rows("review.csv", [rows[0] | {"label": "product"}, rows[1] | {"label": "billing"}])
    assert "1 changed, 1 confirmed" in albl("tell p.albl review.csv --by cy")
    assert "2 already known" in albl("tell p.albl review.csv --by cy")
    assert albl.status()["disagreements"] == 0
    assert "disagree on 1 row" in tell(albl, {"0001": "account"}, "--by ann")


def test_correcting_oneself_or_an_import_is_no_disagreement(albl):
    Path("data.csv").write_text("id,x,label\n1,1,a\n2,2,b\n3,3,\n")
    albl("init data.csv p.albl --id id --label label")
    tell(albl, {"1": "b", "3": "a"}, "--by ann")
    tell(albl, {"3": "b"}, "--by ann")
    assert albl.status()["disagreements"] == 0


def test_suspects_are_corrected_or_confirmed_in_a_file(albl, mistaken):
    assert sorted(asked(albl, "--suspects -n 2")) == mistaken
    assert all(row["doubt"].endswith("next choice: billing") for row in read_rows("batch.csv"))
    albl("tell p.albl first.csv")  # It holds these rows too, and confirms neither.
    assert sorted(asked(albl, "--suspects -n 2")) == mistaken
    assert albl.status()["pending"] == 0
    verdicts = dict(zip(mistaken, ["billing", "delivery"], strict=True))
    assert "1 changed, 1 confirmed" in tell(albl, verdicts, name="first.csv")
    assert not set(mistaken) & set(asked(albl, "--suspects -n 80"))


def test_the_review_screen_takes_disagreements_and_then_suspects(albl, mistaken, tab_of):
    tell(albl, {"0080": "legal"}, "--by bob --new-classes")
    tab = tab_of("ann")
    tab.open("/review")
    assert (tab.row, "bob: legal" in tab.text) == (79, True)
    seen = []
    for label in (topic(read_rows("data.csv")[79]["message"]), "billing", "delivery"):
        seen.append(f"{tab.row + 1:04}")
        tab.post("/answer", row=tab.row, label=label, reviewed=1, back=field(tab.page, "back"))
    assert sorted(seen[1:]) == mistaken
    assert [answers()[name] for name in seen[1:]] == ["billing", "delivery"]
    assert seen[2] not in tab.text.partition("Stop when")[2]
    tab.undo()
    assert (f"{tab.row + 1:04}", "Confirm delivery" in tab.text) == (seen[2], True)
