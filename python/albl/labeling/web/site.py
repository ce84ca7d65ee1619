"""What the screens share."""

import re
import string
from functools import cached_property
from itertools import compress
from typing import Any

from flask import abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from albl.labeling.ledger import Ledger
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project

_KEYS = string.digits[1:] + "0"
_OWN_ADDRESS = re.compile(r"/[a-z]*(\?[!-~]*)?")
_SAMPLE_ROWS = 200


class Site:
    def __init__(self, project: Project, lookahead: Lookahead) -> None:
        self.project, self.lookahead = project, lookahead

    def checked(self, row: int | None) -> int:
        if row is None or not 0 <= row < self.project.size:
            abort(404, "this project has no such row")
        return row

    def row_screen(self, template: str, row: int | None, **more: Any) -> str:
        """Render a screen that shows one row and takes its answer."""
        project, ledger = self.project, self.project.ledger()
        cells = [] if row is None else project.store.cells([row])[0]
        keys = _keys(ledger)
        return render_template(
            template,
            row=row,
            ledger=ledger,
            cells=list(zip(project.settings.columns, cells, strict=False)),
            roomy=self._has_long_rows,
            keys=keys,
            searching=bool(ledger.classes and not keys),
            **more,
        )

    @cached_property
    def _has_long_rows(self) -> bool:
        """Whether to give rows a tall box. It is the same for all, so that no button moves."""
        size = self.project.size
        sample = self.project.store.cells(range(0, size, max(1, size // _SAMPLE_ROWS)))
        shown = [column.kind != "vector" for column in self.project.settings.columns]
        long = sum(len(c) > 8 or sum(map(len, compress(c, shown))) > 350 for c in sample)
        return long > len(sample) / 10


def way_back() -> str:
    """Return the screen to show after a form, if the request names one of this page."""
    address = request.values.get("back", "")
    return address if _OWN_ADDRESS.fullmatch(address) else ""


def go_back(default: str = "question", **values: Any) -> Response:
    return redirect(way_back() or url_for(default, **values), 303)


def are_you_sure(message: str, *choices: tuple[str, dict[str, str]]) -> Response:
    """Answer a form with a warning, and buttons that send it again with some fields changed."""
    forms = [(text, request.form.to_dict() | fields) for text, fields in choices]
    return Response(
        render_template("error.html", message=message, forms=forms), 409, mimetype="text/html"
    )


def _keys(ledger: Ledger) -> dict[str, str]:
    """Give each class a digit, its own if it is one. Too many classes get none.

    A class that is gone keeps its key while there are enough, so that no other key moves.
    """
    names = ledger.named if len(ledger.named) <= len(_KEYS) else ledger.classes
    if len(names) > len(_KEYS):
        return {}
    free = sorted(_KEYS, key=lambda key: ledger.named.get(key, False))  # Declared digits last.
    keys = {}
    for name in names:
        keys[name] = name if name in free else free[0]
        free.remove(keys[name])
    return keys
