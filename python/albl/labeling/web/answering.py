"""Take an answer, or take it back."""

from flask import Flask, redirect, request, url_for
from werkzeug.wrappers import Response

from albl.labeling.classes import Classes, successor
from albl.labeling.ledger import REVIEWED, Entry, answer_entry
from albl.labeling.web.site import Site, are_you_sure, go_back, way_back
from albl.labeling.web.tabs import last_answer, this_tab
from albl.tables.messages import quoted


def register(app: Flask, site: Site) -> None:
    project = site.project

    @app.post("/answer")
    def answer() -> Response:
        form, row = request.form, site.checked(request.form.get("row", type=int))
        text, typed = form["label"], "typed" in form
        with project.writing() as writer:
            ledger = project.ledger()
            classes = Classes(ledger.classes)
            known = classes.find(text) or (None if typed else successor(ledger, text))
            if typed and not known and "sure" not in form and (twin := classes.twin(text)):
                return are_you_sure(
                    f"nothing was saved: {quoted(text)} looks like the class {quoted(twin)}.",
                    (f"Use {twin}", {"label": twin}),
                    (f"Add {text} too", {"sure": "1"}),
                )
            given = known or classes.add(text)
            entry = answer_entry("page", row, given, tab=this_tab(), reviewed=REVIEWED in form)
            # An answer that changes nothing is logged too: it confirms, and it is what undo takes.
            last = last_answer(ledger, project.by)
            if not last or last != ledger.answers.get(row) or _differ(last, entry):
                writer.append([entry])
        return go_back()

    @app.post("/undo")
    def undo() -> Response:
        with project.writing() as writer:
            entry = project.ledger().standing.get(request.form.get("entry", 0, type=int))
            if entry:
                writer.append(
                    [Entry("page", "undo", entry.row, undoes=entry.number, tab=this_tab())]
                )
        if entry and entry.detail == REVIEWED:
            return redirect(url_for("review", row=entry.row), 303)
        if way_back() or not entry or [entry.row] == project.ledger().pending_for(project.by)[:1]:
            return go_back()
        return go_back("row", row=entry.row)


def _differ(first: Entry, second: Entry) -> bool:
    return (first.answer, first.detail) != (second.answer, second.detail)
