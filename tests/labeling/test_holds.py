"""No row is kept from everyone, and none is shown on the word of an outdated model."""

from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from labeling_support import TICKETS, Tab, answers, fill_in, read_rows, serving, tell, topic


def obtainable(albl, by):
    albl(f"ask p.albl -n 100 -o {by}.csv --by {by}")
    return len(read_rows(f"{by}.csv"))


def test_the_rows_of_a_page_are_free_once_it_has_stopped(albl, tab_of):
    tab = tab_of("")
    assert obtainable(albl, "ann") == 76
    assert "someone without a name: 4 rows on the page" in albl("status p.albl")
    tab.lookahead.close()
    assert obtainable(albl, "ann") == 80


def test_the_rows_of_a_killed_page_are_free(albl, project):
    with serving(project):
        assert obtainable(albl, "ann") == 76
    assert [held["person"] for held in albl.status()["held"]] == ["ann"]
    assert obtainable(albl, "bob") == 4


def test_a_page_on_another_computer_holds_its_rows_for_a_while(albl, project, monkeypatch):
    with serving(project):
        pass
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    assert obtainable(albl, "ann") == 76
    monkeypatch.setattr("albl.labeling.holds._PAGE_HOLDS_FOR", timedelta(0))
    assert obtainable(albl, "ann") == 80


def test_an_audit_and_a_review_of_a_stopped_page_go_to_the_next(albl, tab_of):
    albl.label(10)
    disputed = next(iter(answers()))
    tell(albl, {disputed: "legal"}, "--by cy --new-classes")
    ann = tab_of("ann")
    ann.post("/audit", size=3)
    ann.open("/review")
    ann.lookahead.close()
    bob = tab_of("bob")
    for left in (3, 2, 1):
        assert f"audit: {left} to go" in bob.text
        bob.answer("billing")
    bob.open("/review")
    assert f"{bob.row + 1:04}" == disputed


def test_a_cancelled_audit_gives_no_row_back_to_a_stopped_page(albl, tab_of):
    albl.label(10)
    tab = tab_of("ann")
    albl("ask p.albl --audit -n 70 -o audit.csv --by bob")
    tab.lookahead.close()
    albl("ask p.albl --cancel-audit")
    assert obtainable(albl, "cy") == 70


def test_a_file_that_never_came_back_is_taken_over(albl, project):
    assert obtainable(albl, "bob") == 80
    [held] = albl.status()["held"]
    assert (held["person"], held["file"], held["rows"]) == ("bob", "bob.csv", 80)
    assert "the names are 'bob'" in albl.refuses("ask p.albl --take-over rob")
    assert "Freed 80 rows of Bob" in albl("ask p.albl --take-over Bob -n 5 -o ann.csv --by ann")
    rows = fill_in("ann.csv")
    albl("tell p.albl ann.csv --by ann")
    assert (len(rows), obtainable(albl, "cy")) == (5, 75)
    fill_in("bob.csv")
    assert "Saved 75 new labels, 5 confirmed" in albl("tell p.albl bob.csv --by bob")


def test_the_page_says_who_holds_what_and_takes_it_over(albl, project, tab_of):
    obtainable(albl, "bob")
    tab = tab_of("ann")
    assert "80 pending for someone else" in tab.text
    assert "bob: 80 rows in bob.csv, since" in tab.text
    assert "Take them over" in tab.post("/take-over", 409, name="bob")
    albl("ask p.albl -n 10 -o again.csv --by bob")  # The page has not seen this.
    tab.post("/take-over", name="bob", sure=1)
    assert "Freed 70 rows of bob" in tab.text
    assert tab.answer("billing") not in {row["id"] for row in read_rows("again.csv")}


@pytest.mark.parametrize("found_by", ["page", "file"])
def test_the_first_find_draws_again(albl, monkeypatch, found_by):
    monkeypatch.setattr("albl.labeling.lookahead._WAIT_FOR_A_NEW_MODEL", 60)
    monkeypatch.setattr("albl.labeling.lookahead._LONGEST_WAIT", 60)
    albl(f"init {TICKETS} p.albl --id id --classes billing,other --find billing")
    data, project = read_rows(TICKETS), Project(Path("p.albl").absolute())
    with closing(Lookahead(project)) as lookahead:
        tab = Tab(create_app(project, lookahead))
        ahead = project.ledger().pending
        assert {topic(data[row]["message"]) for row in ahead} != {"billing"}
        row = next(n for n, x in enumerate(data) if "invoice" in x["message"] and n not in ahead)
        if found_by == "page":
            tab.post("/answer", row=row, label="billing")
        else:
            tell(albl, {data[row]["id"]: "billing"})
            tab.open()
        for _ in range(4):
            assert topic(data[tab.row]["message"]) == "billing"
            tab.answer("billing")


def test_a_first_model_and_many_labels_draw_again_but_one_label_does_not(albl, app, settle):
    def is_drawn_again(labels):
        project = Project(Path("p.albl"))
        before = project.ledger()
        free = [row for row in range(80) if row not in before.questions | before.answers]
        tell(albl, {project.id_of(row): label for row, label in zip(free, labels, strict=False)})
        settle()
        questions = project.ledger().questions.values()
        assert len(questions) == 4
        return {entry.number > before.length for entry in questions}

    assert is_drawn_again(["billing"]) == {False}
    assert is_drawn_again(["account"]) == {True}
    assert is_drawn_again(["product"]) == {False}
    assert is_drawn_again(["product", "billing"] * 10) == {True}


def test_a_sorted_export_ranks_from_the_first_find(albl):
    albl(f"init {TICKETS} p.albl --id id --classes billing,other --find billing")
    albl.label(1, "--search invoice")
    albl("ask p.albl -n 3 -o open.csv")
    albl("export p.albl --sort -o all.csv")
    rows = read_rows("all.csv")
    assert [topic(row["message"]) for row in rows[:8]] == ["billing"] * 8
    assert (len(rows), rows[1]["id"]) == (240, read_rows("open.csv")[0]["id"])
