import json
import shlex
import shutil
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from albl.cli import main
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from labeling_support import CLASSES, TICKETS, Tab, fill_in, read_rows, write_rows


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
def tab_of(project):
    """Start a page under a name, and return a tab of it."""
    with ExitStack() as stack:

        def tab_of(name):
            opened = Project(project, name)
            lookahead = stack.enter_context(closing(Lookahead(opened)))
            tab = Tab(create_app(opened, lookahead))
            tab.lookahead = lookahead
            return tab

        yield tab_of


@pytest.fixture
def settle(project, lookahead):
    """Wait until the model has taken in every answer."""

    def settle():
        if job := lookahead.catch_up(Project(project).ledger()):
            job.result()

    return settle


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the browser tests need chromium on the PATH")
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=30_000)
        yield (browser := driver.chromium.launch(executable_path=chromium))
        browser.close()


@pytest.fixture
def page(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert not errors


@pytest.fixture
def visit(page):
    """Serve p.albl from this process, and open one of its screens."""
    with ExitStack() as stack:

        def visit(path=""):
            project = Project(Path("p.albl").absolute())
            app = create_app(project, stack.enter_context(closing(Lookahead(project))))
            server = make_server("127.0.0.1", 0, app, threaded=True)
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            address = f"http://127.0.0.1:{server.port}/"
            page.request.get(f"{address}?secret={app.config['SECRET']}", max_redirects=0)
            page.goto(address + path)

        yield visit
