"""The labeling screen: a row, its classes, and where the project stands."""

from typing import Any

from flask import Flask, render_template, request

from albl.labeling import holds
from albl.labeling.tasks import SHOWN_DIGITS
from albl.labeling.web.site import Site, way_back


def register(app: Flask, site: Site) -> None:
    @app.get("/")
    def question() -> str:
        return screen(site.lookahead.next_row())

    @app.get("/rows/<int:row>")
    def row(row: int) -> str:
        return screen(site.checked(row))

    @app.get("/model")
    def model() -> str:
        """Return the model's part of the page, which the script fetches until it is current."""
        row = site.checked(request.args.get("row", type=int)) if "row" in request.args else None
        ledger = site.project.ledger()
        return render_template("outlook.html", row=row, ledger=ledger, **_outlook(site, row))

    def screen(row: int | None) -> str:
        ledger, size = site.project.ledger(), site.project.size
        goal = min(site.project.settings.budget, ledger.spent + size - len(ledger.answers))
        more = {"size": size, "goal": goal, "back": way_back(), **_outlook(site, row)}
        own = set(holds.available(site.project, ledger))
        is_auditing = not own.isdisjoint(ledger.pending_audit)
        return site.row_screen("label.html", ledger, row, is_auditing=is_auditing, **more)


def _outlook(site: Site, row: int | None) -> dict[str, Any]:
    ledger, outlook = site.project.ledger(), site.lookahead.outlook
    site.lookahead.catch_up(ledger)
    cookie = f"albl-guess-{site.project.settings.token[:8]}"  # The choice is this project's.
    audited, wanted = row in ledger.audited, request.cookies.get(cookie) == "1"
    guess, suggested = "", {}

    def text(label: Any) -> str:
        return ledger.renamed(ledger.task.text(label, SHOWN_DIGITS), outlook.seen)

    # An audit is worth nothing if its answers lean on the model or on a source.
    if wanted and not audited and row is not None and row < len(outlook.guesses):
        guess = text(outlook.guesses[row])
        labels = {name: source.labels[row] for name, source in outlook.sources.items()}
        suggested = {name: text(label) for name, label in labels.items() if label is not None}
    return {
        "outlook": outlook,
        "behind": ledger.last_change != outlook.seen,
        "audited": audited,
        "guess_cookie": cookie,
        "guess_wanted": wanted,
        "guess": guess,
        "suggested": suggested,
    }
