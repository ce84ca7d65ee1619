"""The list of past answers, with a search and a filter by class."""

import re
import unicodedata

from flask import Flask, render_template, request, url_for

from albl.labeling.entries import Entry
from albl.labeling.ids import loose_id
from albl.labeling.project import Project
from albl.labeling.tasks import Task
from albl.labeling.web.site import Site
from albl.tables.labels import SKIP

_PER_PAGE = 50
_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[\s_-]+")


def register(app: Flask, site: Site) -> None:
    @app.get("/answers")
    def answers() -> str:
        project, ledger = site.project, site.project.ledger()
        search, label = request.args.get("search", ""), request.args.get("label", "")
        counted = (ledger.answers.get(row) for row in reversed(ledger.by_row))
        # A correction moves none.
        entries = [e for e in counted if e and (not label or _has(project.task, e.answer, label))]
        if search.strip():
            entries = _matching(project, entries, search)
        last_page = max(0, len(entries) - 1) // _PER_PAGE * _PER_PAGE
        start = min(max(0, request.args.get("start", 0, type=int)), last_page)
        shown = entries[start : start + _PER_PAGE]
        # Text says most about a row, so it comes first.
        columns = sorted(project.settings.columns, key=lambda column: column.kind != "text")
        names = [column.name for column in columns if column.kind not in ("id", "vector")]
        cells = project.cells([entry.row for entry in shown])[names].to_dict("records")

        def address(start: int) -> str:
            return url_for(
                "answers", search=search or None, label=label or None, start=start or None
            )

        return render_template(
            "answers.html",
            ledger=ledger,
            lines=list(zip(shown, cells or [{}] * len(shown), strict=True)),
            search=search,
            label=label,
            total=len(entries),
            list_address=address(start),
            newer=start and address(max(0, start - _PER_PAGE)),
            older=start < last_page and address(start + _PER_PAGE),
        )


def _has(task: Task, answer: str, name: str) -> bool:
    """An answer without names, which is a skip or no tag, is chosen by its text."""
    return name in (task.names(answer) or [answer])


def _matching(project: Project, entries: list[Entry], search: str) -> list[Entry]:
    """Return the answers with this id, then those of this class, then those with every word."""
    ids, name, words = project.ids, loose_id(search), _plain(search).split()
    ranks = {}
    for entry, cells in zip(entries, project.store.cells([e.row for e in entries]), strict=True):
        if loose_id(ids[entry.row]) == name:
            ranks[entry] = 0
        elif _plain(search) in map(_plain, [entry.answer, *project.task.names(entry.answer)]):
            ranks[entry] = 1
        elif words != [SKIP]:
            text = _plain(" ".join([entry.answer, entry.person, *cells]))
            if words and all(word in text for word in words):
                ranks[entry] = 2
    return sorted(ranks, key=ranks.__getitem__)


def _plain(text: str) -> str:
    """Drop case, accents and what joins words."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _SEPARATORS.sub(" ", _ACCENTS.sub("", letters)).strip()
