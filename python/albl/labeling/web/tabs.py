"""Tell browser tabs apart, so that each reports and undoes only its own answers.

The script names its tab in a header. Without the script, a cookie names the whole browser.
"""

import secrets
from typing import Any

from flask import Flask, Response, render_template, request

from albl.labeling.ledger import Entry, Ledger
from albl.labeling.web.site import Site, way_back

_COOKIE = "albl-tab"


def register(app: Flask, site: Site) -> None:
    @app.get("/last")
    def last() -> str:
        """Return the line about the tab's last act, which a whole new page cannot know."""
        return render_template(
            "last.html", list_address=way_back(), searching="searching" in request.args
        )

    @app.template_global()
    def last_act() -> dict[str, Any]:
        ledger = site.project.ledger()
        last = last_answer(ledger, site.project.by)
        withdrawn = ledger.withdrawn.get(this_tab())
        return {
            "answer": last,
            "replaced": last and ledger.replaced(last),
            "withdrawn": withdrawn,
            "restored": withdrawn and ledger.answer(withdrawn.row),
        }

    @app.after_request
    def name_the_browser(response: Response) -> Response:
        if not this_tab() and request.method == "GET":
            response.set_cookie(_COOKIE, secrets.token_hex(8), httponly=True, samesite="Strict")
        return response


def this_tab() -> str:
    return (request.headers.get("Albl-Tab") or request.cookies.get(_COOKIE, ""))[:32]


def last_answer(ledger: Ledger, person: str) -> Entry | None:
    own = ("page", this_tab(), person)
    return next(
        (e for e in reversed(ledger.standing.values()) if (e.origin, e.tab, e.person) == own), None
    )
