"""A team does everything in any order, on pages and in files that have long been out of date.

The test keeps its own record of who gave which label having seen what, and never reads a basis.
ALBL_TEAM_SEEDS sets the number of runs.
"""

import itertools
import os
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.review import doubt
from albl.labeling.web import create_app
from labeling_support import TICKETS, Tab, read_rows, write_rows
from labeling_support import field as form_field

SEEDS, STEPS = int(os.environ.get("ALBL_TEAM_SEEDS", "8")), 150
PEOPLE = ["ann", "bob", ""]


@dataclass
class View:
    """What a tab or a file shows: the time, and the class behind each name then."""

    time: int
    classes: dict[str, int]
    person: str
    is_review: bool = False
    past: dict[int, list[str]] = field(default_factory=dict)  # All that a file's line has said.


@dataclass(eq=False)
class Given:
    """An acknowledged answer. `label` is a class, which outlives its names, or None for a skip."""

    row: int
    label: int | None
    author: object
    view: View
    time: int

    def replaces(self, other):
        was_seen = other.time <= self.view.time or other.author is self.author
        is_own = other.view.person == self.view.person
        return other.time < self.time and was_seen and (is_own or self.view.is_review)


class Team:
    def __init__(self, albl, seed):
        self.albl, self.random, self.stale = albl, random.Random(seed), 0
        self.data, self.size = read_rows(TICKETS), 20
        write_rows("data.csv", self.data[: self.size])
        albl(f"init data.csv p.albl --id id --classes a,b,c,d,e --seed {seed}")
        self.project, self.clock = Project(Path("p.albl").absolute()), itertools.count()
        self.names = dict(enumerate("abcde"))  # Of each class. Merged ones share theirs.
        self.given, self.files, self.pages, self.views = [], {}, {}, {}
        for person in PEOPLE:
            self.start(person)

    # Pages

    def start(self, person):
        project = Project(self.project.path, person)
        self.pages[person] = lookahead = Lookahead(project)
        app = create_app(project, lookahead)
        self.views = {tab: view for tab, view in self.views.items() if view.person != person}
        for _ in range(2):
            self.saw(Tab(app), person)

    def restart(self):
        self.pages[person := self.random.choice(PEOPLE)].close()
        self.start(person)

    def saw(self, tab, person):
        self.views[tab] = self.view(person, 'id="confirm"' in tab.page)

    def view(self, person, is_review=False):
        classes = {name: number for number, name in self.names.items()}
        return View(next(self.clock), classes, person, is_review)

    def tab(self, showing=""):
        tabs = [tab for tab in self.views if showing in tab.page and 'name="basis"' in tab.page]
        return self.random.choice(tabs) if tabs else None

    def post(self, tab, address, **form):
        response = tab.client.post(address, data=tab.form(**form), follow_redirects=True)
        assert response.status_code in (200, 400), response.text
        if response.status_code == 200:
            tab.page = response.text
        return response.status_code == 200

    def look(self):
        tab = self.random.choice(list(self.views))
        tab.open(self.random.choice(["/", "/review", "/review", f"/rows/{self.any_row()}"]))
        self.saw(tab, self.views[tab].person)

    def any_row(self):
        return min(self.random.randrange(self.size), self.random.randrange(self.size))

    def answer(self):
        if not (tab := self.tab('id="row"')):
            return
        view, row = self.views[tab], tab.row
        text = self.random.choice([*view.classes, "?"])
        if view.is_review and self.random.random() < 0.6:
            text = re.search('id="confirm".*? value="(.*?)"', tab.page)[1]
        review = {"reviewed": 1, "back": form_field(tab.page, "back")} if view.is_review else {}
        assert self.post(tab, "/answer", row=row, label=text, **review)
        self.record(row, text, tab, view)
        self.saw(tab, view.person)
        return {row}

    def record(self, row, text, author, view):
        self.stale += any(g.row == row and g.time > view.time for g in self.given)
        self.given.append(Given(row, view.classes.get(text), author, view, next(self.clock)))

    def undo(self):
        if not (tab := self.tab('name="entry"')):
            return
        assert self.post(tab, "/undo", entry=form_field(tab.page, "entry"))
        self.given.remove(last := [given for given in self.given if given.author is tab][-1])
        self.saw(tab, self.views[tab].person)
        return {last.row}

    def press(self):
        """Start, join or cancel an audit, or take a colleague's rows."""
        tab = self.tab()
        address, form = self.random.choice(
            [
                ("/audit", {"size": 4}),
                ("/audit/cancel", {"sure": 1}),
                ("/take-over", {"sure": 1, "name": self.random.choice(PEOPLE)}),
            ]
        )
        if self.post(tab, address, **form):
            self.saw(tab, self.views[tab].person)

    # Files

    def write(self):
        person, path = self.random.choice(PEOPLE), f"file-{next(self.clock)}.csv"
        ledger = self.project.ledger()
        kinds = ["", "--suspects", "--search order", "export", "export --no-predictions"]
        kind = self.random.choice(kinds + ["--audit"] * (len(set(ledger.labels.values())) > 1))
        self.albl(
            f"{kind} p.albl -o {path}"
            if "export" in kind
            else f"ask p.albl -n 3 -o {path} --by '{person}' {kind}"
        )
        if rows := read_rows(path):
            self.files[path] = view = self.view(person, kind == "--suspects")
            view.past = {int(r["id"]) - 1: [r["label"]] for r in rows if r.get("source") == "given"}

    def tell(self):
        """Edit a few lines of any file, however old, and tell the whole of it."""
        if not self.files:
            return
        path = self.random.choice(list(self.files))
        view, rows, edits = self.files[path], read_rows(path), {}
        for line in self.random.sample(rows[:10], self.random.randint(0, min(2, len(rows)))):
            row, text = int(line["id"]) - 1, self.random.choice([*view.classes, "?"])
            if line.get("current_label") and self.random.random() < 0.5:
                text = line["current_label"]
            earlier = {self.today(view, said) for said in view.past.get(row, ())}
            if self.today(view, text) not in earlier:
                line.update({"source": ""} if "source" in line else {}, label=text)
                view.past.setdefault(row, []).append(text)
                edits[row] = text
        write_rows(path, rows)
        self.albl(f"tell p.albl {path} --by '{view.person}'")
        for row, text in edits.items():
            self.record(row, text, view, view)
        return set(edits)

    def today(self, view, text):
        return self.names.get(view.classes.get(text))

    def add(self):
        self.size += 2
        write_rows("data.csv", self.data[: self.size])
        self.albl("add p.albl data.csv")

    def rename(self):
        """A class gets a name that is free, so that names are swapped in time, or is merged."""
        names = sorted(set(self.names.values()))
        old, new = self.random.choice(names), self.random.choice("abcdef")
        if new == old or (new in names and (len(names) < 4 or self.random.random() < 0.7)):
            new = min(set("abcdef") - set(names))
        keys = self.project.ledger().keys
        self.albl(f"rename p.albl {old} {new}")
        self.names = {number: new if name == old else name for number, name in self.names.items()}
        after = self.project.ledger().keys
        assert all(after[name] == keys.get(name, keys[old]) for name in set(self.names.values()))

    # What must hold

    def step(self):
        actions = {
            **{self.answer: 10, self.look: 6, self.tell: 5, self.write: 3, self.undo: 3},
            **{self.press: 2, self.rename: 1, self.restart: 0.5, self.add: 0.3},
        }
        [action] = self.random.choices(list(actions), actions.values())
        classes = {name: number for number, name in self.names.items()}
        before = {row: classes[name] for row, name in self.project.ledger().labels.items()}
        touched = action() or set()
        for lookahead in self.pages.values():
            assert not lookahead.outlook.error
        labels = self.project.ledger().labels
        for row in set(range(self.size)) - touched:
            assert labels.get(row) == self.names.get(before.get(row)), action.__name__

    def check_labels(self):
        ledger = self.project.ledger()
        for row in range(self.size):
            given = [one for one in self.given if one.row == row and one.label is not None]
            assert ledger.labels.get(row) in ({self.names[one.label] for one in given} or {None})
            for one in given:
                name = self.names[one.label]
                if name != ledger.labels[row] and not any(later.replaces(one) for later in given):
                    assert row in ledger.disagreements
                    assert f": {name};" in f"{doubt(ledger, row, None)};"

    def check_that_every_row_can_be_had(self):
        """A newcomer gets all rows but those in files, and those too by taking them over."""

        def asked(options):
            self.albl(f"ask p.albl -n 1000 -o last.csv --by cy {options}")
            return {int(line["id"]) - 1 for line in read_rows("last.csv")}

        status, ledger = self.albl.status(), self.project.ledger()
        unanswered = set(range(self.size)) - ledger.answers.keys()
        in_files = [held for held in status["held"] if held["origin"] == "file"]
        assert len(asked("")) == len(unanswered) - sum(h["rows"] - h["in_review"] for h in in_files)
        for person in {held["person"] for held in in_files}:
            self.albl(f"ask p.albl --take-over '{person}'")
        assert asked("") == unanswered
        assert asked("--suspects") >= set(ledger.disagreements)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_label_is_lost_and_no_row_is_stranded(albl, monkeypatch, seed):
    catch_up = Lookahead.catch_up

    def catch_up_at_once(lookahead, ledger):
        """Have the model keep pace, so that a seed gives the same run."""
        if job := catch_up(lookahead, ledger):
            job.result()

    monkeypatch.setattr(Lookahead, "catch_up", catch_up_at_once)
    team = Team(albl, seed)
    try:
        for _ in range(team.random.randint(STEPS // 2, STEPS)):
            team.step()
            team.check_labels()
    finally:
        for lookahead in team.pages.values():
            lookahead.close()
    team.check_that_every_row_can_be_had()
    assert team.stale
