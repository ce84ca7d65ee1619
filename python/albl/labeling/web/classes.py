"""The screen that renames, merges and removes classes."""

from flask import Flask, render_template, request
from werkzeug.wrappers import Response

from albl.labeling import renaming, wording
from albl.labeling.web.site import Site, are_you_sure, go_back
from albl.tables.messages import quoted


def register(app: Flask, site: Site) -> None:
    @app.get("/classes")
    def classes() -> str:
        ledger = site.project.ledger()
        site.lookahead.catch_up(ledger)
        return render_template(
            "classes.html", ledger=ledger, done=request.args.get("done", type=int)
        )

    @app.post("/rename")
    def rename() -> Response:
        old, new = request.form["old"], request.form["new"]
        plan = renaming.plan(site.project.ledger(), old, new)
        if plan.merges and "sure" not in request.form:
            return are_you_sure(
                f"there is a class {quoted(plan.new)}. A merge gives it the "
                f"{wording.counted(plan.rows, 'row')} of {quoted(plan.old)}, and has no undo.",
                ("Merge", {"sure": "1"}),
            )
        if plan.twin and "sure" not in request.form:
            return are_you_sure(
                f"nothing was saved: {quoted(plan.new)} looks like the class {quoted(plan.twin)}.",
                (f"Merge into {plan.twin}", {"new": plan.twin}),
                ("Keep both", {"sure": "1"}),
            )
        renaming.rename(site.project, old, new, "page")
        return go_back("classes", done=site.project.ledger().renames[-1].number)

    @app.post("/remove")
    def remove() -> Response:
        renaming.remove(site.project, request.form["old"], "page")
        return go_back("classes")
