import json
import shlex
from contextlib import closing
from pathlib import Path

import pytest

from albl.cli import main
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from labeling_support import CLASSES, TICKETS, fill_in, read_rows, write_rows


class Shell:
    """Runs `albl` commands in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, command, status=0):
        """Return all that a command printed."""
        self._capsys.readouterr()
        found = main(shlex.split(command))
        self.out, self.err = self._capsys.readouterr()
        assert found == status, self.err
        return self.out + self.err

    def refuses(self, command):
        """Return the message of a command that must fail and leave every file as it was."""
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        self(command, status=2)
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
        return self.err

    def status(self, project="p.albl"):
        self(f"status {project} --json")
        return json.loads(self.out)

    def label(self, count, options=""):
        self(f"ask p.albl -n {count} -o batch.csv {options}")
        rows = fill_in("batch.csv")
        self("tell p.albl batch.csv")
        return rows


@pytest.fixture
def albl(tmp_path, monkeypatch, capsys):
    """A shell in a folder that holds data.csv: the first 80 of the example tickets."""
    monkeypatch.chdir(tmp_path)
    write_rows("data.csv", read_rows(TICKETS)[:80])
    return Shell(capsys)


@pytest.fixture
def project(albl):
    albl(f"init data.csv p.albl --id id --classes {CLASSES}")
    return Path("p.albl").absolute()


@pytest.fixture
def lookahead(project):
    with closing(Lookahead(Project(project))) as lookahead:
        yield lookahead


@pytest.fixture
def app(project, lookahead):
    return create_app(Project(project), lookahead)


@pytest.fixture
def settle(project, lookahead):
    """Wait until the model has taken in every answer."""

    def settle():
        if job := lookahead.catch_up(Project(project).ledger()):
            job.result()

    return settle
