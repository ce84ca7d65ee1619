"""What the screens share."""

import re
import unicodedata
from collections import Counter
from typing import Any

from flask import abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from albl.labeling.ledger import Ledger
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project

TAB_COOKIE = "albl-tab"
_OWN_ADDRESS = re.compile(r"/[a-z]*(\?[!-~]*)?")


class Site:
    def __init__(self, project: Project, lookahead: Lookahead) -> None:
        self.project, self.lookahead = project, lookahead
        self._notices: dict[str, list[str]] = {}

    def checked(self, row: int | None) -> int:
        if row is None or not 0 <= row < self.project.size:
            abort(404, "this project has no such row")
        return row

    def basis(self) -> int:
        """Return the last entry of the log that the page had seen which sent this form."""
        basis = request.form.get("basis", -1, type=int)
        if not 0 <= basis <= self.project.ledger().length:
            abort(400, "nothing was saved, because this tab shows another state; reload it")
        return basis

    def notify(self, *sentences: str) -> None:
        """Have this tab's next screen say something."""
        self._notices.setdefault(this_tab(), []).extend(sentences)

    def take_notices(self) -> list[str]:
        return self._notices.pop(this_tab(), [])

    def row_screen(self, template: str, ledger: Ledger, row: int | None, **more: Any) -> str:
        """Render a screen that shows one row and takes its answer."""
        project = self.project
        cells = [] if row is None else project.cells([row]).iloc[0].tolist()
        pairs = zip(project.settings.columns, cells, strict=False)
        return render_template(
            template,
            row=row,
            ledger=ledger,
            cells=sorted(pairs, key=lambda pair: pair[0].kind != "text"),  # It says the most.
            keys=ledger.keys,
            searching=bool(ledger.classes and not ledger.keys),
            **more,
        )


def this_tab() -> str:
    """The script names its tab in a header. Without it, a cookie names the whole browser."""
    return (request.headers.get("Albl-Tab") or request.cookies.get(TAB_COOKIE, ""))[:32]


def way_back() -> str:
    """Return the screen to show after a form, if the request names one of this page."""
    address = request.values.get("back", "")
    return address if _OWN_ADDRESS.fullmatch(address) else ""


def go_back(default: str = "question", **values: Any) -> Response:
    return redirect(way_back() or url_for(default, **values), 303)


def are_you_sure(
    message: str, *choices: tuple[str, dict[str, str]], way_out: str = "Cancel"
) -> Response:
    """Answer a form with a warning, and buttons that send it again with some fields changed."""
    forms = [(text, request.form.to_dict() | fields) for text, fields in choices]
    page = render_template("error.html", message=message, forms=forms, way_out=way_out)
    return Response(page, 409, mimetype="text/html")


def direction(text: str) -> str:
    """Return the way that most words run. A browser would go by the first letter alone."""
    kinds = (map(unicodedata.bidirectional, word) for word in text[:2000].split())
    counts = Counter(next((k for k in word if k in ("L", "R", "AL")), "") for word in kinds)
    backward = counts["R"] + counts["AL"]
    return "rtl" if backward and backward >= counts["L"] else "ltr"
