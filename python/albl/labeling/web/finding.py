"""The screen that searches the rows without an answer, and the curve of finds."""

from flask import Flask, render_template, request, url_for

from albl.labeling.finding import Finds, finds
from albl.labeling.searching import ProjectSearch, has_text
from albl.labeling.web.site import Site

_MOST_MATCHES = 20
_MOST_POINTS = 300


def register(app: Flask, site: Site) -> None:
    project, rows = site.project, ProjectSearch(site.project)
    app.jinja_env.globals.update(can_search=has_text(project), finds_of=finds, points=_points)

    @app.get("/search")
    def search() -> str:
        text = request.args.get("text", "").strip()
        ledger = project.ledger()  # The forms carry it, so it must not be newer than the matches.
        found = rows.matches(text, _MOST_MATCHES) if text else []
        site.lookahead.catch_up(ledger)
        return render_template(
            "search.html",
            ledger=ledger,
            text=text,
            matches=found,
            is_cut=len(found) == _MOST_MATCHES,
            list_address=url_for("search", text=text or None),
        )


def _points(progress: Finds) -> str:
    """Return the curve as the points of a polyline in a square of 100."""
    width, height = max(progress.read, 1), max(progress.found, 1)
    shown = [*range(0, progress.read, progress.read // _MOST_POINTS + 1), progress.read]
    return " ".join(
        f"{100 * at / width:.1f},{100 - 100 * progress.curve[at] / height:.1f}" for at in shown
    )
