"""The labeling page. Each screen is a module with `register(app, site)`."""

import mimetypes
from typing import Any

from flask import Flask, before_render_template, g, render_template
from werkzeug.exceptions import HTTPException

from albl.labeling import status_wording, wording
from albl.labeling.classes import MAX_LABEL_CHARACTERS
from albl.labeling.lookahead import Lookahead
from albl.labeling.measurements import best_so_far, spread
from albl.labeling.project import Project
from albl.labeling.web import (
    answering,
    audit,
    classes,
    download,
    finding,
    held,
    images,
    past,
    question,
    review,
    tabs,
)
from albl.labeling.web.guards import guard
from albl.labeling.web.site import Site, direction
from albl.tables.labels import SKIP


def create_app(project: Project, lookahead: Lookahead) -> Flask:
    # Windows takes these from its registry, where other programs leave "text/plain".
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask(__name__)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guard(app, project.settings.token)
    site = Site(project, lookahead)
    screens = question, answering, tabs, past, review, classes, audit, download, images, finding
    for screen in (*screens, held):
        screen.register(app, site)
    for kind in (HTTPException, ValueError, OSError):
        app.register_error_handler(kind, _error_page)
    before_render_template.connect(_note_basis, app)
    app.jinja_env.filters["direction"] = direction
    app.jinja_env.globals.update(
        take_notices=site.take_notices,
        project=project,
        settings=project.settings,
        task=project.task,
        spread=spread,
        best_so_far=best_so_far,
        wording=wording,
        status_wording=status_wording,
        SKIP=SKIP,
        MAX_LABEL_CHARACTERS=MAX_LABEL_CHARACTERS,
    )
    return app


def _note_basis(app: Flask, context: dict[str, Any], **_: object) -> None:
    """Every form carries the state that its screen was made from."""
    if "ledger" in context:
        g.basis = context["ledger"].length


def _error_page(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    else:
        message, status = str(error), 400 if isinstance(error, ValueError) else 503
    return render_template("error.html", message=message), status
