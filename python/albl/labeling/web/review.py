"""The review screen: disagreements and doubtful labels, to confirm or correct."""

from flask import Flask, request

from albl.labeling.review import doubt, queue
from albl.labeling.web.site import Site


def register(app: Flask, site: Site) -> None:
    @app.get("/review")
    def review() -> str:
        doubted = site.lookahead.suspects(afresh="row" not in request.args)
        ledger = site.project.ledger()
        rows = queue(ledger, doubted, site.project.by)
        wanted = request.args.get("row", type=int)
        row = wanted if wanted in rows else next(iter(rows), None)
        others = [] if row is None else rows[rows.index(row) + 1 :] + rows[: rows.index(row)]
        return site.row_screen(
            "review.html",
            row,
            others=others,
            doubts={row: doubt(ledger, row, doubted.get(row)) for row in rows},
        )
