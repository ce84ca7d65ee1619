import threading
from contextlib import ExitStack, closing

import pytest

from albl.labeling.lookahead import Lookahead
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.web import create_app
from labeling_support import Tab, execute, read_rows, tell, topic


def asked(albl, options):
    albl(f"ask p.albl -o batch.csv {options}")
    return [row["id"] for row in read_rows("batch.csv")]


@pytest.fixture
def tab_of(project):
    with ExitStack() as stack:

        def tab_of(name):
            opened = Project(project, name)
            return Tab(create_app(opened, stack.enter_context(closing(Lookahead(opened)))))

        yield tab_of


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
    assert "someone else (25 for Ann, 25 for bob" in albl("ask p.albl -o batch.csv --by dee")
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
