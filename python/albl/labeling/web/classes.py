"""The screen that renames, merges and removes classes or tags."""

from flask import Flask, render_template, request
from werkzeug.wrappers import Response

from albl._messages import quoted
from albl.labeling import renaming, wording
from albl.labeling.ledger import Ledger
from albl.labeling.web.site import Site, are_you_sure, go_back


def register(app: Flask, site: Site) -> None:
    noun = site.project.task.noun

    @app.get("/classes")
    def classes() -> str:
        ledger = site.project.ledger()
        site.lookahead.catch_up(ledger)
        return render_template(
            "classes.html", ledger=ledger, done=request.args.get("done", type=int)
        )

    def is_stale(ledger: Ledger, basis: int) -> bool:
        if changes := ledger.class_changes_since(basis):
            said = wording.class_changes(changes)
            site.notify(f"While this page was open, {said}. Your change was not made.")
        return bool(changes)

    @app.post("/rename")
    def rename() -> Response:
        old, new = request.form["old"], request.form["new"]
        ledger, basis = site.project.ledger(), site.basis()
        if is_stale(ledger, basis):
            return go_back("classes")
        plan = renaming.plan(ledger, old, new)
        if plan.merges and "sure" not in request.form:
            return are_you_sure(
                f"there is a {noun} {quoted(plan.new)}. A merge gives it the "
                f"{wording.counted(plan.rows, 'row')} of {quoted(plan.old)}, and has no undo.",
                ("Merge", {"sure": "1"}),
            )
        if plan.twin and "sure" not in request.form:
            return are_you_sure(
                f"nothing was saved: {quoted(plan.new)} looks like the {noun} {quoted(plan.twin)}.",
                (f"Merge into {plan.twin}", {"new": plan.twin}),
                ("Keep both", {"sure": "1"}),
            )
        renaming.rename(site.project, old, new, "page", basis)
        return go_back("classes", done=site.project.ledger().class_changes[-1].number)

    @app.post("/remove")
    def remove() -> Response:
        if not is_stale(site.project.ledger(), basis := site.basis()):
            renaming.remove(site.project, request.form["old"], "page", basis)
        return go_back("classes")
