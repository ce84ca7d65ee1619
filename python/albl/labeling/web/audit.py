"""Start an audit, join it, or cancel it."""

from flask import Flask, request
from werkzeug.wrappers import Response

from albl.labeling import audits, wording
from albl.labeling.web.site import Site, are_you_sure, go_back

_LARGEST = 1_000


def register(app: Flask, site: Site) -> None:
    app.jinja_env.globals["LARGEST_AUDIT"] = _LARGEST
    project, lookahead = site.project, site.lookahead

    @app.post("/audit")
    def audit() -> Response:
        size = request.form.get("size", 0, type=int)
        if not 1 <= size <= _LARGEST:
            raise ValueError(f"an audit takes 1 to {_LARGEST:,} rows")
        if "join" in request.form and not project.ledger().pending_audit:
            site.notify("The audit has ended meanwhile.")
            return go_back()
        share = lookahead.run(
            lambda model: audits.take_part(project, model, size, lookahead.holder)
        )
        if not share.rows:
            raise ValueError("there is nothing to audit: every row has a label")
        rows = wording.counted(len(share.rows), "row")
        if not share.is_new:
            site.notify(
                f"You have joined the open audit, with {rows}.", *wording.taken(share.taken)
            )
        elif share.taken:
            site.notify(f"The audit drew {rows}.", *wording.taken(share.taken))
        return go_back()

    @app.post("/audit/cancel")
    def cancel_audit() -> Response:
        if "sure" not in request.form:
            return are_you_sure(
                wording.cancelling(*audits.progress(project.ledger())),
                ("End the audit now", {"sure": "1"}),
                way_out="Keep it open",
            )
        audits.cancel_audit(project, "page", site.basis())
        return go_back()
