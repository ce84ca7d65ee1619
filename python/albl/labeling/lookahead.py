"""Refit and draw rows in the background, so that no key press waits for the model."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from albl.labeling import review
from albl.labeling.ledger import Entry, Ledger
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.status import assessment

_FEWEST_AHEAD, _MOST_AHEAD = 4, 30
_LONGEST_WAIT = 0.1  # Seconds.
_SUSPECTS = 20

_Result = TypeVar("_Result")

_logger = logging.getLogger("albl")


@dataclass(frozen=True)
class Outlook:
    """What the model last said, knowing the log up to the entry `seen`."""

    seen: int = -1
    assessment: dict[str, Any] = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)
    error: str = ""


class Lookahead:
    """Owns the model, and works on it in one thread of its own."""

    def __init__(self, project: Project) -> None:
        self._project, self._model = project, ProjectModel(project)
        self._ahead = _FEWEST_AHEAD
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._suspects: dict[int, str] = {}
        self.outlook = Outlook()
        self._model.update()  # A project that cannot be used fails here, in the terminal.
        self._refresh()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def catch_up(self, ledger: Ledger) -> Future[None] | None:
        """Have the model take in what it has not seen, and return the job if there is one."""
        if ledger.last_change == self.outlook.seen:
            return None
        job = self._job
        if job is None or job.running() or job.done():
            self._job = job = self._worker.submit(self._refresh)
        return job

    def run(self, job: Callable[[ProjectModel], _Result]) -> _Result:
        """Do something with the model once it is free, and wait for the result."""
        return self._worker.submit(job, self._model).result()

    def next_row(self) -> int | None:
        """Return the oldest open question; for one who outruns the model, a random row."""
        project = self._project
        job = self.catch_up(project.ledger())
        if job and not project.ledger().pending_for(project.by):
            wait([job], _LONGEST_WAIT)
        if waiting := project.ledger().pending_for(project.by):
            return waiting[0]
        if not project.by:
            return self._spare_row()
        with project.writing() as writer:  # So that no colleague gets it too.
            if (row := self._spare_row()) is not None:
                writer.append([Entry("page", "ask", row, detail="random")])
        return row

    def _spare_row(self) -> int | None:
        project, ledger = self._project, self._project.ledger()
        if waiting := ledger.pending_for(project.by):
            return waiting[0]
        rows = np.random.default_rng(project.settings.seed).permutation(project.size)
        free = (row for row in rows if row not in ledger.answers and row not in ledger.questions)
        return next(map(int, free), None)

    def suspects(self, *, afresh: bool) -> dict[int, str]:
        """Return the labels that the model doubts. Only a new or a finished list waits for it."""
        ledger = self._project.ledger()
        if afresh or not review.queue(ledger, self._suspects, self._project.by):
            count = _SUSPECTS + len(ledger.in_review)
            self._suspects = self.run(lambda model: review.suspects(model, count))
        return self._suspects

    def _refresh(self) -> None:
        model = self._model
        try:
            seen = self._project.ledger().last_change
            model.draw(self._ahead, "page")
            guesses = model.learner.predict().tolist() if model.can_predict else []
            self.outlook = Outlook(seen, assessment(model, self._project.ledger()), guesses)
            # Keep enough rows for two such refits at this pace. More would only be staler.
            answers = self._project.ledger().standing.values()
            meanwhile = sum(e.number > seen and e.origin == "page" for e in answers)
            self._ahead = min(_MOST_AHEAD, _FEWEST_AHEAD + 2 * meanwhile)
        except Exception as error:  # Answers are saved without the model, so the page goes on.
            _logger.error("albl: the model could not be updated: %s", error)
            self.outlook = replace(self.outlook, error=str(error) or type(error).__name__)
