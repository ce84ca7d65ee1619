"""Refit and draw rows in the background, so that no key press waits for the model."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from albl.labeling.ledger import Ledger
from albl.labeling.model import Model
from albl.labeling.project import Project
from albl.labeling.status import assessment

_FEWEST_AHEAD, _MOST_AHEAD = 4, 30
_LONGEST_WAIT = 0.1  # Seconds.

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
        self._project, self._model = project, Model(project)
        self._ahead = _FEWEST_AHEAD
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._spare = np.random.default_rng(project.settings.seed).permutation(project.size)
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

    def next_row(self) -> int | None:
        """Return the oldest open question; for one who outruns the model, a random row."""
        ledger = self._project.ledger()
        job = self.catch_up(ledger)
        if job and not ledger.pending:
            wait([job], _LONGEST_WAIT)
            ledger = self._project.ledger()
        if ledger.pending:
            return ledger.pending[0]
        return next((int(row) for row in self._spare if row not in ledger.answers), None)

    def audit(self, size: int) -> None:
        self._worker.submit(self._model.draw, size, "page", audit=True).result()

    def _refresh(self) -> None:
        model = self._model
        try:
            seen = self._project.ledger().last_change
            model.draw(self._ahead, "page")
            guesses = model.learner.predict().tolist() if model.can_predict else []
            self.outlook = Outlook(seen, assessment(model), guesses)
            # Keep enough rows for two such refits at this pace. More would only be staler.
            answers = self._project.ledger().standing.values()
            meanwhile = sum(entry.number > seen and entry.origin == "page" for entry in answers)
            self._ahead = min(_MOST_AHEAD, _FEWEST_AHEAD + 2 * meanwhile)
        except Exception as error:  # Answers are saved without the model, so the page goes on.
            _logger.error("albl: the model could not be updated: %s", error)
            self.outlook = replace(self.outlook, error=str(error) or type(error).__name__)
