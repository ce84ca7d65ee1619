"""Kill the commands that change a project, at random moments, and check what the project kept.

    python benchmarks/labeling_kills.py [--kills 1000] [--seed 0]

Each round starts from a project of format 1, so that its first command migrates it. Commands are
forked from this process, which has imported everything: kills then hit their work, not their start.
"""

import argparse
import csv
import http.client
import importlib
import logging
import logging.handlers
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urljoin

from labeling_page import fetch, field

from albl.cli import main as albl_main
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project

ROOT = Path(__file__).parent.parent
OLD_PROJECT = ROOT / "tests" / "fixtures" / "project-1.albl"
TICKETS = ROOT / "docs" / "examples" / "tickets.csv"
FAULTS = ("lost or partial", "damaged")


@dataclass(frozen=True)
class Contents:
    """What a user would miss."""

    ids: list[str]
    labels: dict[int, str]
    audit_is_open: bool


class Child:
    """A forked command."""

    def __init__(self, *arguments: object) -> None:
        reading, writing = os.pipe()
        self.pid, self.status = os.fork(), None
        if not self.pid:
            try:
                sys.stdout, sys.stderr = os.fdopen(writing, "w"), open(os.devnull, "w")  # noqa: SIM115
                sys.stdin = open(os.devnull)  # noqa: SIM115
                os._exit(albl_main(list(map(str, arguments))))
            finally:
                os._exit(1)
        os.close(writing)
        self.output = os.fdopen(reading)

    def is_running(self, wait: bool = False) -> bool:
        if self.status is None:
            pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status is None


class Kills:
    """Every other kill waits for a write to begin, since few random moments would hit one."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._path, self._random = folder / "p.albl", random.Random(seed)
        self._journal = folder / "p.albl-journal"
        self._seconds: dict[str, float] = {}  # The first run of each kind goes to its end.
        with TICKETS.open(encoding="utf-8") as file:
            self._tickets = list(csv.DictReader(file))
        self.kills, self.counts = Counter[str](), Counter(dict.fromkeys(FAULTS, 0))

    def run(self, kills: int) -> None:
        steps = [self._tell, self._add, self._rename, self._ask, self._audit, self._cancel]
        steps += [self._review, self._serve]
        while self.kills.total() < kills:
            self._journal.unlink(missing_ok=True)
            shutil.copyfile(OLD_PROJECT, self._path)
            self._now = self._contents()
            for step in [self._tell, *self._random.sample(steps, len(steps))]:
                if self.kills.total() < kills:
                    step()

    def _tell(self) -> None:
        rows, classes = self._random.sample(range(len(self._now.ids)), 10), self._classes()
        sent = {row: self._random.choice(classes) for row in rows}
        file = self._file([{"id": self._now.ids[row], "label": sent[row]} for row in rows])
        waiting = set(Project(self._path).ledger().pending_audit) - set(rows)
        after = replace(self._now, labels=self._now.labels | sent, audit_is_open=bool(waiting))
        arguments = ("tell", file, "--by", self._random.choice("ab"))
        if not self._command("tell", after, *arguments):
            self._command("tell", after, *arguments, spared=True)  # As its user would.
        self.counts["acknowledged answers"] += len(sent)

    def _add(self) -> None:
        rows = [row for row in self._tickets if row["id"] not in self._now.ids][:50]
        after = replace(self._now, ids=self._now.ids + [row["id"] for row in rows])
        self._command("add", after, "add", self._file(rows))

    def _rename(self) -> None:
        old, other = self._random.sample(self._classes(), 2)
        new = self._random.choice([other, "renamed"])
        labels = {row: new if name == old else name for row, name in self._now.labels.items()}
        self._command("rename", replace(self._now, labels=labels), "rename", old, new)

    def _ask(
        self, kind: str = "ask", *options: str, audit: bool = False, spared: bool = False
    ) -> None:
        after = replace(self._now, audit_is_open=self._now.audit_is_open or audit)
        self._command(
            kind, after, "ask", "-n", 3, "-o", self._file([]), "--by", "a", *options, spared=spared
        )

    def _audit(self, spared: bool = False) -> None:
        if len(self._now.labels) < len(self._now.ids):
            self._ask("audit", "--audit", audit=True, spared=spared)

    def _review(self) -> None:
        self._ask("review", "--suspects")

    def _cancel(self) -> None:
        if not self._now.audit_is_open:
            self._audit(spared=True)
        if self._now.audit_is_open:
            after = replace(self._now, audit_is_open=False)
            self._command("cancel", after, "ask", "--cancel-audit")

    def _serve(self) -> None:
        classes, sent = self._classes(), dict[int, str]()
        server = Child("label", self._path, "--no-browser", "--port", 0, "--by", "b")
        address, labels = server.output.readline().split()[-1], dict(self._now.labels)
        page = fetch(address)
        killer = threading.Thread(target=self._kill, args=(server, 0.3, 0.3))
        with suppress(OSError, http.client.HTTPException):
            while 'id="row"' in page:
                row = int(field(page, "row"))
                sent = {row: self._random.choice(classes)}
                form = {name: field(page, name) for name in ("token", "basis")}
                page = fetch(urljoin(address, "answer"), **form, row=row, label=sent[row])
                labels |= sent
                self.counts["acknowledged answers"] += 1
                if not killer.ident:
                    killer.start()
                time.sleep(0.02)
        if not killer.ident:  # No row was left to answer.
            killer.start()
        killer.join()
        server.output.close()
        self.kills["page"] += 1
        self._check(
            lambda found: found.labels in (labels, labels | sent) and found.ids == self._now.ids
        )

    def _command(
        self, kind: str, after: Contents, name: str, *arguments: object, spared: bool = False
    ) -> bool:
        """Run a command that leads to `after`, and return whether it said that it had."""
        migrates, start = self._format() == 1, time.monotonic()
        child = Child(name, self._path, *arguments)
        if kind in self._seconds and not spared:
            self._kill(child, self._seconds[kind])
        with child.output:
            acknowledged = bool(child.output.read())
        child.is_running(wait=True)
        if child.status == 0:
            self._seconds[kind] = time.monotonic() - start
        elif child.status == -signal.SIGKILL:
            self.kills["migration" if migrates else kind] += 1
        else:
            raise RuntimeError(f"`albl {name}` failed by itself, with {arguments}")
        # What was acknowledged must be there, and what was not must be there whole or not at all.
        allowed = [after] if acknowledged else [after, self._now]
        self._check(allowed.__contains__)
        return acknowledged

    def _kill(self, child: Child, within: float, after: float = 0.0) -> None:
        leftover = self._journal_time()  # An earlier kill may have left an unused journal.
        if self._random.random() < 0.5:
            time.sleep(self._random.uniform(0, after))
            stale, deadline = self._journal_time(), time.monotonic() + (2 if after else 60)
            while child.is_running() and time.monotonic() < deadline:
                if self._journal_time() not in (None, stale):
                    break
                time.sleep(0.0005)
            time.sleep(self._random.uniform(0, 0.002))
        else:
            time.sleep(self._random.uniform(0, within))
        if child.is_running():
            os.kill(child.pid, signal.SIGKILL)
            child.is_running(wait=True)
        self.counts["killed within a write"] += self._journal_time() not in (None, leftover)

    def _check(self, is_allowed: Callable[[Contents], bool]) -> None:
        found = self._contents()
        self.counts["lost or partial"] += not is_allowed(found)
        self._now = found
        logger, notes = logging.getLogger("albl"), logging.handlers.BufferingHandler(100)
        logger.addHandler(notes)
        model = ProjectModel(Project(self._path))
        ledger = model.update()  # It notes a damaged state.
        logger.removeHandler(notes)
        agrees = set(ledger.pending_audit) <= set(model.learner.pending) <= set(ledger.pending)
        is_sound = self._query("PRAGMA integrity_check") == "ok"
        self.counts["damaged"] += not (agrees and is_sound and not notes.buffer)

    def _contents(self) -> Contents:
        project = Project(self._path)
        return Contents(project.ids, project.ledger().labels, bool(project.ledger().pending_audit))

    def _classes(self) -> list[str]:
        return list(Project(self._path).ledger().classes)

    def _format(self) -> int:
        return int(self._query("PRAGMA user_version"))

    def _query(self, statement: str) -> str:
        with closing(sqlite3.connect(self._path)) as database:
            return str(database.execute(statement).fetchone()[0])

    def _file(self, rows: list[dict[str, str]]) -> Path:
        path = self._path.with_name(f"{self._random.getrandbits(48)}.csv")
        if rows:
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        return path

    def _journal_time(self) -> int | None:
        with suppress(FileNotFoundError):
            return self._journal.stat().st_mtime_ns
        return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for module in ("additions", "questions", "server", "web"):
        importlib.import_module(f"albl.labeling.{module}")
    importlib.import_module("waitress")
    with tempfile.TemporaryDirectory() as folder:
        kills = Kills(Path(folder), args.seed)
        kills.run(args.kills)
    print(f"kills: {kills.kills.total()}")
    for name, count in [*sorted(kills.kills.items()), *kills.counts.items()]:
        print(f"{name}: {count}")
    return int(any(kills.counts[fault] for fault in FAULTS))


if __name__ == "__main__":
    raise SystemExit(main())
