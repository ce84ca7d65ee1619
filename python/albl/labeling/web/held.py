"""Show which rows others hold, and take them over."""

from flask import Flask, request
from werkzeug.wrappers import Response

from albl.labeling import holds, wording
from albl.labeling.ledger import Ledger
from albl.labeling.web.site import Site, are_you_sure, go_back


def register(app: Flask, site: Site) -> None:
    project = site.project

    @app.template_global()
    def held_by_others(ledger: Ledger) -> list[holds.Holding]:
        return holds.holdings(holds.of_others(project, ledger).values())

    @app.post("/take-over")
    def take_over() -> Response:
        name = request.form.get("name", "")
        if "sure" not in request.form:
            return are_you_sure(
                f"the rows of {wording.person(name)} will go to whoever asks next. "
                "If their answers come after all, they still count.",
                ("Take them over", {"sure": "1"}),
            )
        rows = holds.take_over(project, name, "page", site.basis())
        site.notify(f"Freed {wording.counted(rows, 'row')} of {wording.person(name)}.")
        return go_back()
