"""The labeling page's routes. They are private to the page, and may change."""

import string
from typing import Any

from flask import Flask, abort, redirect, render_template, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from albl.labeling import wording
from albl.labeling.classes import MAX_LABEL_CHARACTERS
from albl.labeling.guards import guard
from albl.labeling.ledger import Ledger
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.tables.labels import SKIP
from albl.tables.spelling import fold

_KEYS = string.digits[1:] + "0"
_ANSWERS_PER_PAGE = 50
_LARGEST_AUDIT = 1_000


def create_app(project: Project, lookahead: Lookahead) -> Flask:
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guard(app, project.settings.token)
    pages = _Pages(project, lookahead)
    app.get("/")(pages.question)
    app.get("/rows/<int:row>")(pages.row)
    app.get("/answers")(pages.answers)
    app.get("/model")(pages.model)
    app.post("/answer")(pages.answer)
    app.post("/undo")(pages.undo)
    app.post("/audit")(pages.audit)
    for kind in (HTTPException, ValueError, OSError):
        app.register_error_handler(kind, _error_page)
    app.jinja_env.globals.update(
        name=project.path.name,
        settings=project.settings,
        project=project,
        wording=wording,
        SKIP=SKIP,
        MAX_LABEL_CHARACTERS=MAX_LABEL_CHARACTERS,
        LARGEST_AUDIT=_LARGEST_AUDIT,
    )
    return app


class _Pages:
    def __init__(self, project: Project, lookahead: Lookahead) -> None:
        self._project, self._lookahead = project, lookahead

    def question(self) -> str:
        return self._labeling_page(self._lookahead.next_row())

    def row(self, row: int) -> str:
        return self._labeling_page(self._checked(row))

    def answers(self) -> str:
        project, search = self._project, request.args.get("search", "")
        entries = list(reversed(project.ledger().answers.values()))
        if key := fold(search):
            entries = [
                e for e in entries if key in fold(e.answer) or key == fold(project.ids[e.row])
            ]
        start = max(0, request.args.get("start", 0, type=int))
        shown = entries[start : start + _ANSWERS_PER_PAGE]
        cells = project.cells([entry.row for entry in shown])
        # Text says most about a row, so it comes first.
        columns = sorted(project.settings.columns, key=lambda column: column.kind != "text")
        texts = cells[[column.name for column in columns if column.kind != "id"]].to_numpy()
        lines = [
            (entry, project.ids[entry.row], " · ".join(filter(None, text))[:200])
            for entry, text in zip(shown, texts, strict=True)
        ]
        return render_template(
            "answers.html",
            lines=lines,
            search=search,
            start=start,
            step=_ANSWERS_PER_PAGE,
            total=len(entries),
        )

    def model(self) -> str:
        """Return the model's part of the page, which the script fetches until it is current."""
        row = self._checked(request.args.get("row", type=int)) if "row" in request.args else None
        return render_template("model.html", **self._outlook(self._project.ledger(), row))

    def answer(self) -> Response:
        row = self._checked(request.form.get("row", type=int))
        self._project.answer(row, request.form["label"])
        return redirect(url_for("question"), 303)

    def undo(self) -> Response:
        row = self._project.undo(request.form.get("entry", 0, type=int))
        if row is None or row in self._project.ledger().pending[:1]:
            return redirect(url_for("question"), 303)
        return redirect(url_for("row", row=row), 303)

    def audit(self) -> Response:
        size = request.form.get("size", 0, type=int)
        if not 1 <= size <= _LARGEST_AUDIT:
            raise ValueError(f"an audit takes 1 to {_LARGEST_AUDIT:,} rows")
        self._lookahead.audit(size)
        return redirect(url_for("question"), 303)

    def _checked(self, row: int | None) -> int:
        if row is None or not 0 <= row < self._project.size:
            abort(404, "this project has no such row")
        return row

    def _labeling_page(self, row: int | None) -> str:
        project = self._project
        ledger = project.ledger()
        last = next((e for e in reversed(ledger.standing.values()) if e.origin == "page"), None)
        cells = [] if row is None else project.store.cells([row])[0]
        return render_template(
            "label.html",
            ids=project.ids,
            cells=list(zip(project.settings.columns, cells, strict=False)),
            keys=_keys(ledger),
            last=last,
            replaced=last and ledger.replaced(last),
            **self._outlook(ledger, row),
        )

    def _outlook(self, ledger: Ledger, row: int | None) -> dict[str, Any]:
        outlook = self._lookahead.outlook
        behind = ledger.last_change != outlook.seen
        self._lookahead.catch_up(ledger)
        audited = row is not None and row in ledger.audited
        wanted = request.cookies.get("albl-guess") == "1"
        # An audit is worth nothing if its answers lean on the model.
        shown = wanted and not audited and outlook.guesses
        return {
            "row": row,
            "ledger": ledger,
            "outlook": outlook,
            "behind": behind,
            "audited": audited,
            "guess_wanted": wanted,
            "guess": outlook.guesses[row] if shown and row is not None else "",
        }


def _keys(ledger: Ledger) -> dict[str, str]:
    """Give each class a digit, its own if it is one. Too many classes get none.

    A class that is gone keeps its key while there are enough, so that no other key moves.
    """
    names = ledger.named if len(ledger.named) <= len(_KEYS) else ledger.classes
    if len(names) > len(_KEYS):
        return {}
    free = sorted(_KEYS, key=lambda key: ledger.named.get(key, False))  # Declared digits last.
    keys = {}
    for name in names:
        keys[name] = name if name in free else free[0]
        free.remove(keys[name])
    return keys


def _error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    else:
        message, status = str(error), 400 if isinstance(error, ValueError) else 503
    return render_template("error.html", message=message), status
