"""Read the label in a form: a button's, the ticked tags, or a typed number."""

from math import isfinite

from flask import abort, request

from albl._messages import quoted
from albl.labeling import status_wording
from albl.labeling.measurements import far_out, spread
from albl.labeling.project import Project
from albl.labeling.tasks import NUMBER, TAGS
from albl.labeling.web.site import are_you_sure, this_tab
from albl.tables.labels import SKIP
from albl.tables.tags import tags_of
from albl.tables.values import number

_MARKS = {".": "decimal point", ",": "decimal comma"}


class LabelReader:
    """It remembers each tab's decimal mark, so as to ask about 1.234 only once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._marks: dict[str, str] = {}

    def read(self) -> tuple[str, bool]:
        """Return the request's label, and whether its author typed a name in it."""
        task, form = self._project.task, request.form
        if task is TAGS and "label" not in form:
            typed = [name for text in form.getlist("new") for name in tags_of(text) or ()]
            return task.text({*form.getlist("tag"), *typed}), bool(typed)
        if task is NUMBER and "label" not in form:
            return self._number(form["number"].strip()), False
        if not (label := form["label"]):
            raise ValueError("nothing was saved, because the label is empty")
        return label if label == SKIP else task.text(task.value(label)), "typed" in form

    def _number(self, text: str) -> str:
        if text == SKIP:
            return SKIP
        readings = {mark: number(text, f"{mark}¤") for mark in _MARKS}
        # 1.1% is not quite 0.011 otherwise.
        digits = 15 if "%" in text else None
        labels = {mark: NUMBER.text(one, digits) for mark, one in readings.items() if isfinite(one)}
        if not labels:
            raise ValueError(f"nothing was saved: {quoted(text)} is not a number")
        if len(set(labels.values())) > 1:
            labels = self._settled(text, labels)
        if len(labels) == 1:
            [self._marks[this_tab()]] = labels
        label, ledger = NUMBER.text(NUMBER.value(labels.popitem()[1])), self._project.ledger()
        if known := spread(ledger):
            known.check_percent(text)
            if far_out(ledger, [label]):
                so_far = status_wording.spread(*known)
                warning = f"nothing was saved: {label} is far from the labels so far, {so_far}."
                abort(are_you_sure(warning, (f"Save {label}", {"label": label})))
        return label

    def _settled(self, text: str, labels: dict[str, str]) -> dict[str, str]:
        """Return the one reading that is meant, or else ask. Thousands are never guessed."""
        own, other = sorted(_MARKS, key=lambda mark: mark not in text)
        mark = request.form.get("mark") or (own if self._marks.get(this_tab()) == own else "")
        if mark not in labels:
            abort(
                are_you_sure(
                    f"nothing was saved: {quoted(text)} can be read in two ways.",
                    (f"Save {labels[own].replace('.', own)} ({_MARKS[own]})", {"mark": own}),
                    (f"Save {labels[other]} (thousands)", {"mark": other}),
                )
            )
        return {mark: labels[mark]}
