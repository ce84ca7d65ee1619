"""Who holds each open row, and which rows a person may get.

A file holds its rows until they are answered or taken over. A page holds its rows while it runs.
A question that nobody holds goes to the next person who asks.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import takewhile
from typing import NamedTuple, Self

from albl import _processes
from albl._messages import listing, quoted
from albl.labeling.entries import Action, Entry, Origin
from albl.labeling.finding import sought
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.tables.spelling import fold

# Nothing tells whether a page on another computer still runs, or whether anyone sits at it.
_PAGE_HOLDS_FOR = timedelta(hours=1)
_MANY_LABELS, _LARGE_SHARE = 10, 0.25


class Holder(NamedTuple):
    """Where the project's person gets rows: a running page, or a file."""

    origin: Origin
    page: str = ""
    file: str = ""

    @classmethod
    def new_page(cls) -> Self:
        return cls("page", f"{_processes.this_process()}-{secrets.token_hex(4)}")

    def entry(self, action: Action, row: int, detail: str = "", basis: int | None = None) -> Entry:
        origin, page, file = self
        return Entry(origin, action, row, file=file, tab=page, detail=detail, basis=basis)


class Holding(NamedTuple):
    """The rows of one person on a page or in one file, and when the last of them was given."""

    person: str
    origin: Origin
    file: str
    rows: int
    in_review: int
    since: str


def held(questions: Mapping[int, Entry]) -> dict[int, Entry]:
    """Return the questions that somebody holds."""
    is_running = cache(_processes.is_running)
    lapsed = f"{datetime.now(UTC) - _PAGE_HOLDS_FOR:%Y-%m-%dT%H:%M:%SZ}"
    return {
        row: entry
        for row, entry in questions.items()
        if entry.origin == "file"
        or (entry.tab and entry.time > lapsed and is_running(entry.tab) is not False)
    }


def of_others(project: Project, ledger: Ledger) -> dict[int, Entry]:
    """Return the questions and reviews that are held under another name than the project's."""
    everyone = held(ledger.questions | ledger.in_review)
    return {row: entry for row, entry in everyone.items() if entry.person != project.by}


def available(project: Project, ledger: Ledger) -> list[int]:
    """Return the open questions that the project's person holds or may take, in order."""
    barred = {*of_others(project, ledger), *outdated(project, ledger)}
    return [row for row in ledger.questions if row not in barred]


def holdings(entries: Iterable[Entry]) -> list[Holding]:
    places: dict[tuple[str, Origin, str], list[Entry]] = {}
    for entry in entries:
        places.setdefault((entry.person, entry.origin, entry.file), []).append(entry)
    return [
        Holding(
            *place, len(own), sum(e.action == "review" for e in own), max(e.time for e in own)[:10]
        )
        for place, own in places.items()
    ]


def take_over(project: Project, name: str, origin: Origin, basis: int | None = None) -> int:
    """Free the rows that a name holds, and return their number.

    Whoever has seen the log only up to `basis` frees no row that was handed out since.
    """
    with project.writing() as writer:
        ledger = project.ledger()
        if name and fold(name) not in map(fold, ledger.people):
            known = listing(list(ledger.people)) or "none yet"
            raise ValueError(f"nobody is called {quoted(name)}; the names are {known}")
        rows = [
            row
            for row, entry in held(ledger.questions | ledger.in_review).items()
            if fold(entry.person) == fold(name)
            and (basis is None or ledger.sent.get(row, [entry])[-1].number <= basis)
        ]
        writer.append(Entry(origin, "release", row, basis=basis) for row in rows)
    return len(rows)


def outdated(project: Project, ledger: Ledger) -> list[int]:
    """Return the rows that were drawn ahead by a model which has changed much since."""
    has_changed = cache(lambda basis, person: has_changed_much(project, ledger, basis, person))
    return [
        row
        for row, entry in ledger.questions.items()
        if (entry.origin, entry.action) == ("page", "ask")
        and has_changed(entry.basis or entry.number, entry.person)
    ]


def has_changed_much(project: Project, ledger: Ledger, since: int, person: str) -> bool:
    """Tell whether a first model, a first find, many labels or suggestions came after an entry.

    A person's own answers on the page are not many, as its rows are drawn with them in mind.
    """
    if any(entry.number > since for entry in ledger.sources.values()):
        return True
    recent = takewhile(lambda entry: entry.number > since, reversed(ledger.answers.values()))
    news = [e for e in recent if e.label and e.label != ledger.verdict_at(e.row, since).label]
    if not news:
        return False
    if project.settings.best and any(entry.person == person for entry in news):
        return True  # A measurement is dear, so each is chosen in the light of the last.
    now = Counter(ledger.labels.values())
    before, wanted = now - Counter(entry.label for entry in news), sought(project.settings, ledger)
    if len(before) < 2 <= len(now) or (wanted in now and wanted not in before):
        return True
    from_elsewhere = sum((entry.origin, entry.person) != ("page", person) for entry in news)
    return from_elsewhere >= max(_MANY_LABELS, _LARGE_SHARE * len(ledger.labels))
