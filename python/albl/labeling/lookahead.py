"""Refit and draw rows in the background, so that no key press waits for the model."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from albl.labeling import holds, review
from albl.labeling.entries import Entry
from albl.labeling.holds import Holder
from albl.labeling.ledger import Ledger
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.status import assessment
from albl.labeling.suggestions import Source

_FEWEST_AHEAD, _MOST_AHEAD = 4, 30
_LONGEST_WAIT, _WAIT_FOR_A_NEW_MODEL = 0.1, 2.0  # Seconds.
_SUSPECTS = 20

_Result = TypeVar("_Result")

_logger = logging.getLogger("albl")


@dataclass(frozen=True)
class Outlook:
    """What the model last said, knowing the log up to the entry `seen`."""

    seen: int = -1
    assessment: dict[str, Any] = field(default_factory=dict)
    guesses: list[Any] = field(default_factory=list)
    sources: dict[str, Source] = field(default_factory=dict)
    error: str = ""


class Lookahead:
    """Owns the model, and works on it in one thread of its own."""

    def __init__(self, project: Project) -> None:
        self._project, self._model = project, ProjectModel(project)
        self.holder, self._ahead = Holder.new_page(), _FEWEST_AHEAD
        self._has_waited = False
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._suspects: dict[int, str] = {}
        self.outlook = Outlook()
        self._model.update()  # A project that cannot be used fails here, in the terminal.
        self._refresh()

    def close(self) -> None:
        """Stop, and give the page's rows back. After a kill, they are free all the same."""
        self._worker.shutdown(cancel_futures=True)
        with suppress(OSError, ValueError), self._project.writing() as writer:
            ledger = self._project.ledger()
            rows = [r for r, e in (ledger.questions | ledger.in_review).items() if self._holds(e)]
            writer.append(self.holder.entry("release", row) for row in rows)

    def _holds(self, question: Entry) -> bool:
        return question.tab == self.holder.page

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
        project, ledger = self._project, self._project.ledger()
        job, rows = self.catch_up(ledger), holds.available(project, ledger)
        if job and not rows:
            wait([job], self._patience(ledger))
            ledger = project.ledger()
            rows = holds.available(project, ledger)
        if rows and holds.held({rows[0]: ledger.questions[rows[0]]}):
            return rows[0]
        with project.writing() as writer:  # So that no colleague gets it too.
            ledger = project.ledger()
            if rows := holds.available(project, ledger):
                writer.append([self.holder.entry("hold", rows[0])])
                return rows[0]
            if (row := self._spare_row(ledger)) is not None:
                writer.append([self.holder.entry("ask", row, "random", ledger.length)])
            return row

    def _patience(self, ledger: Ledger) -> float | None:
        """A model that has changed much is worth waiting for, once."""
        project, seen = self._project, self.outlook.seen
        if project.settings.best:  # A random row would waste a measurement.
            return None
        if self._has_waited or not holds.has_changed_much(project, ledger, seen, project.by):
            return _LONGEST_WAIT
        self._has_waited = True
        return _WAIT_FOR_A_NEW_MODEL

    def _spare_row(self, ledger: Ledger) -> int | None:
        project = self._project
        rows = np.random.default_rng(project.settings.seed).permutation(project.size)
        free = (row for row in rows if row not in ledger.answers and row not in ledger.questions)
        return next(map(int, chain(free, holds.outdated(project, ledger))), None)

    def suspects(self, *, afresh: bool) -> dict[int, str]:
        """Return the labels that the model doubts. Only a new or a finished list waits for it."""
        ledger = self._project.ledger()
        if afresh or not review.queue(self._project, ledger, self._suspects):
            count = _SUSPECTS + len(ledger.in_review)
            self._suspects = self.run(lambda model: review.suspects(model, count))
        return self._suspects

    def _refresh(self) -> None:
        model = self._model
        try:
            seen = self._project.ledger().last_change
            model.draw(self._ahead, self.holder)
            guesses = model.learner.predict().tolist() if model.can_predict else []
            found = assessment(model, self._project.ledger())
            self.outlook = Outlook(seen, found, guesses, model.sources)
            self._has_waited = False
            # Keep enough rows for two such refits at this pace. More would only be staler.
            answers = self._project.ledger().standing.values()
            meanwhile = sum(e.number > seen and e.origin == "page" for e in answers)
            self._ahead = min(_MOST_AHEAD, _FEWEST_AHEAD + 2 * meanwhile)
        except Exception as error:  # Answers are saved without the model, so the page goes on.
            _logger.error("albl: the model could not be updated: %s", error)
            self.outlook = replace(self.outlook, error=str(error) or type(error).__name__)
