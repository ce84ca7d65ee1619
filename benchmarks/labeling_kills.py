"""Kill `albl tell` and `albl label` at random moments, and check what the project kept.

Part of labeling.py. The tests run a short version.
"""

import http.client
import random
import re
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.parse
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from albl.labeling.project import Project
from albl.labeling.status import status

ALBL = [sys.executable, "-m", "albl"]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def serving(project: Path, port: int = 0) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Run `albl label`, and yield its process and address. It ends by SIGKILL."""
    command = [*ALBL, "label", str(project), "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def fetch(address: str, **form: object) -> str:
    data = urllib.parse.urlencode(form).encode() if form else None
    with _DIRECT.open(address, data, timeout=60) as response:
        return str(response.read().decode())


def field(page: str, name: str) -> str:
    return re.findall(rf'name="{name}" value="([^"]*)"', page)[0]


class Kills:
    """Every other kill waits for a write to begin, since few random moments would hit one."""

    def __init__(self, project: Path, seed: int = 0) -> None:
        self._path, self._random = project, random.Random(seed)
        self._journal = project.with_name(f"{project.name}-journal")
        opened = Project(project)
        self._id_name, self._ids = opened.id_name, opened.ids
        self._classes, self._labels = list(opened.ledger().classes), opened.ledger().labels
        self._tell_seconds: float | None = None  # The first one runs to its end.
        self.counts = Counter[str]()

    def run(self, kills: int) -> Counter[str]:
        """Kill this often, and count kills, acknowledged answers and each kind of fault."""
        self._tell(aimed=False)
        while (done := self.counts["tell killed"] + self.counts["server killed"]) < kills:
            (self._serve if done % 2 else self._tell)(aimed=done % 4 < 2)
        return self.counts

    def _other_label(self, row: int) -> str:
        return self._random.choice([c for c in self._classes if c != self._labels.get(row)])

    def _tell(self, aimed: bool) -> None:
        # The same few rows each time, so that the model stays small.
        rows = self._random.sample(range(min(200, len(self._ids))), 20)
        sent = {row: self._other_label(row) for row in rows}
        file = self._path.with_name(f"answers-{self._random.getrandbits(32)}.csv")
        lines = [f"{self._id_name},label", *(f"{self._ids[r]},{sent[r]}" for r in rows)]
        file.write_text("\n".join(lines))
        start = time.monotonic()
        command = [*ALBL, "tell", str(self._path), str(file)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tell:
            if self._tell_seconds:
                self._kill(tell, self._tell_seconds, aimed)
            acknowledged = "Saved" in tell.communicate()[0]
        if tell.returncode == 0:
            self._tell_seconds = time.monotonic() - start
        elif tell.returncode > 0:
            raise RuntimeError("`albl tell` failed by itself")
        else:
            self.counts["tell killed"] += 1
        self._check(sent if acknowledged else {}, {} if acknowledged else sent)

    def _serve(self, aimed: bool) -> None:
        acknowledged: dict[int, str] = {}
        sent: dict[int, str] = {}
        with serving(self._path) as (server, address):
            page = fetch(address)
            killer = threading.Thread(target=self._kill, args=(server, 1.0, aimed, 1.0))
            killer.start()
            with suppress(OSError, http.client.HTTPException):
                while True:
                    row = int(field(page, "row"))
                    sent = {row: self._classes[row % len(self._classes)]}
                    token = field(page, "token")
                    page = fetch(f"{address}answer", token=token, row=row, label=sent[row])
                    acknowledged |= sent
                    time.sleep(0.02)
            killer.join()
        self.counts["server killed"] += 1
        self._check(acknowledged, sent)

    def _kill(
        self, process: subprocess.Popen[str], within: float, aimed: bool, after: float = 0.0
    ) -> None:
        leftover = self._journal_time()  # An earlier kill may have left an unused journal.
        if aimed:
            time.sleep(self._random.uniform(0, after))
            stale, deadline = self._journal_time(), time.monotonic() + 60
            while process.poll() is None and time.monotonic() < deadline:
                if self._journal_time() not in (None, stale):
                    break
                time.sleep(0.0001)
            time.sleep(self._random.uniform(0, 0.002))
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(self._random.uniform(0, within))
        process.kill()
        process.wait()
        self.counts["killed within a write"] += self._journal_time() not in (None, leftover)

    def _journal_time(self) -> int | None:
        with suppress(FileNotFoundError):
            return self._journal.stat().st_mtime_ns
        return None

    def _check(self, acknowledged: dict[int, str], in_doubt: dict[int, str]) -> None:
        """What was acknowledged must be there, and what was not must be there whole or not."""
        self.counts["acknowledged answers"] += len(acknowledged)
        project = Project(self._path)
        status(project)  # Reads the rows and the learner, or raises.
        with closing(sqlite3.connect(self._path)) as database:
            self.counts["damaged"] += database.execute("PRAGMA integrity_check").fetchone() != (
                "ok",
            )
        expected, self._labels = self._labels | acknowledged, project.ledger().labels
        self.counts["lost or partial"] += self._labels not in (expected, expected | in_doubt)
