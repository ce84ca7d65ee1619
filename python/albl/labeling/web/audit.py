"""Start an audit, or cancel it."""

from flask import Flask, request
from werkzeug.wrappers import Response

from albl.labeling import audits
from albl.labeling.web.site import Site, go_back

_LARGEST = 1_000


def register(app: Flask, site: Site) -> None:
    app.jinja_env.globals["LARGEST_AUDIT"] = _LARGEST
    project = site.project

    @app.post("/audit")
    def audit() -> Response:
        size = request.form.get("size", 0, type=int)
        if not 1 <= size <= _LARGEST:
            raise ValueError(f"an audit takes 1 to {_LARGEST:,} rows")
        site.lookahead.run(lambda model: model.draw(size, "page", audit=True))
        ledger = project.ledger()
        if not ledger.pending_for(project.by, audit=True):
            cause = ", or is in the audit that is open" if ledger.pending_audit else ""
            raise ValueError(f"there is nothing to audit: every row has a label{cause}")
        return go_back()

    @app.post("/audit/cancel")
    def cancel_audit() -> Response:
        audits.cancel_audit(project, "page")
        return go_back()
