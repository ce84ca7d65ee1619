"""The review screen: disagreements and doubtful labels, to confirm or correct."""

from flask import Flask, request

from albl.labeling import holds
from albl.labeling.review import doubt, queue
from albl.labeling.web.site import Site


def register(app: Flask, site: Site) -> None:
    project = site.project

    @app.get("/review")
    def review() -> str:
        doubted = site.lookahead.suspects(afresh="row" not in request.args)
        wanted = request.args.get("row", type=int)
        with project.writing() as writer:  # So that no colleague gets the same row.
            ledger = project.ledger()
            rows = queue(project, ledger, doubted)
            row = wanted if wanted in rows else next(iter(rows), None)
            if row is not None and row not in holds.held(ledger.in_review):
                writer.append([site.lookahead.holder.entry("review", row)])
        others = [] if row is None else rows[rows.index(row) + 1 :] + rows[: rows.index(row)]
        return site.row_screen(
            "review.html",
            ledger,
            row,
            others=others,
            doubts={row: doubt(ledger, row, doubted.get(row)) for row in rows},
        )
