"""Tell browser tabs apart, so that each reports and undoes only its own answers."""

import secrets
from typing import Any

from flask import Flask, Response, render_template, request

from albl.labeling.conflicts import settle
from albl.labeling.entries import Entry
from albl.labeling.ledger import Ledger
from albl.labeling.web.site import TAB_COOKIE, Site, this_tab, way_back


def register(app: Flask, site: Site) -> None:
    @app.get("/last")
    def last() -> str:
        """Return the line about the tab's last act, which a whole new page cannot know."""
        return render_template(
            "last.html",
            ledger=site.project.ledger(),
            list_address=way_back(),
            searching="searching" in request.args,
        )

    @app.template_global()
    def last_act(ledger: Ledger) -> dict[str, Any]:
        last = last_answer(ledger, site.project.by)
        withdrawn = ledger.withdrawn.get(this_tab())
        before = last and settle([e for e in ledger.history[last.row] if e.number < last.number])
        return {
            "answer": last,
            "replaced": before and before.answer and before.answer.answer,
            "counts": last and ledger.answer(last.row),
            "withdrawn": withdrawn,
            "restored": withdrawn and ledger.answer(withdrawn.row),
        }

    @app.after_request
    def name_the_browser(response: Response) -> Response:
        if not this_tab() and request.method == "GET":
            response.set_cookie(TAB_COOKIE, secrets.token_hex(8), httponly=True, samesite="Lax")
        return response


def last_answer(ledger: Ledger, person: str) -> Entry | None:
    own = ("page", this_tab(), person)
    return next(
        (e for e in reversed(ledger.standing.values()) if (e.origin, e.tab, e.person) == own), None
    )
