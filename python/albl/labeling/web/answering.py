"""Take an answer, or take it back."""

from flask import Flask, redirect, request, url_for
from werkzeug.wrappers import Response

from albl._messages import quoted
from albl.labeling import holds, wording
from albl.labeling.classes import Classes
from albl.labeling.entries import Entry, answer_entry
from albl.labeling.ledger import Ledger
from albl.labeling.web.forms import LabelReader
from albl.labeling.web.site import Site, are_you_sure, go_back, this_tab, way_back
from albl.labeling.web.tabs import last_answer


def register(app: Flask, site: Site) -> None:
    project, task, reader = site.project, site.project.task, LabelReader(site.project)

    @app.post("/answer")
    def answer() -> Response:
        form, row = request.form, site.checked(request.form.get("row", type=int))
        basis, (label, typed) = site.basis(), reader.read()
        with project.writing() as writer:
            ledger = project.ledger()
            classes, text = Classes(ledger.classes, task), ledger.renamed(label, since=basis)
            changes = ledger.class_changes_since(basis)
            unknown = [name for name in task.names(text) if not classes.find(name)]
            if changes:
                site.notify(f"While this page was open, {wording.class_changes(changes)}.")
            if not typed and any(entry.label in unknown for entry in changes):
                site.notify("Nothing was saved.")
                return redirect(url_for("row", row=row, back=way_back() or None), 303)
            if typed and "sure" not in form and (warning := _typo_warning(text, unknown, classes)):
                return warning
            given, reviewed = task.respelled(text, classes.add), "reviewed" in form
            entry = answer_entry("page", row, given, tab=this_tab(), basis=basis, reviewed=reviewed)
            # An answer that changes nothing is logged too: it confirms, and it is what undo takes.
            if not _is_sent_twice(ledger, entry, project.by):
                writer.append([entry])
        ledger = project.ledger()
        if entry.label and _was_overtaken(ledger, row, basis):
            site.notify(
                f"{quoted(project.id_of(row))} was answered elsewhere while it was on your screen. "
                f"Both answers are kept, and {quoted(ledger.answer(row))} counts until a review."
            )
        return go_back()

    @app.post("/undo")
    def undo() -> Response:
        basis = site.basis()
        with project.writing() as writer:
            ledger = project.ledger()
            entry = ledger.standing.get(request.form.get("entry", 0, type=int))
            if not entry:  # It was sent twice.
                return go_back()
            if (entry.origin, entry.tab, entry.person) != ("page", this_tab(), project.by):
                raise ValueError("nothing was undone, because that answer came from elsewhere")
            row, number = entry.row, entry.number
            entries = [Entry("page", "undo", row, undoes=number, tab=this_tab(), basis=basis)]
            question = ledger.audited.get(row) or ledger.asked.get(row)
            if question and question.origin == "page" and len(ledger.by_row[row]) == 1:
                entries.append(site.lookahead.holder.entry("hold", row, basis=ledger.length))
            writer.append(entries)
        if entry.is_review:
            return redirect(url_for("review", row=row), 303)
        if way_back() or [row] == holds.available(project, project.ledger())[:1]:
            return go_back()
        return go_back("row", row=row)


def _typo_warning(label: str, unknown: list[str], classes: Classes) -> Response | None:
    task = classes.task
    for text in unknown:
        if meant := classes.meant_by(text):
            corrected = task.replaced(label, text, meant)
            return are_you_sure(
                f"nothing was saved: {quoted(text)} looks like the {task.noun} {quoted(meant)}.",
                (f"Use {meant}", {"label": corrected, "typed": "1"}),
                (f"Add {text} too", {"label": label, "sure": "1"}),
            )
    return None


def _is_sent_twice(ledger: Ledger, entry: Entry, person: str) -> bool:
    last = last_answer(ledger, person)
    if not last or last != ledger.history.get(entry.row, (None,))[-1]:
        return False
    return (last.answer, last.detail, last.basis) == (entry.answer, entry.detail, entry.basis)


def _was_overtaken(ledger: Ledger, row: int, basis: int) -> bool:
    verdict = ledger.verdicts[row]
    unseen = (entry for entry in verdict.opinions if entry.number > basis)
    return verdict.is_disputed and any(entry.tab != this_tab() for entry in unseen)
