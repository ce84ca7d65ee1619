import re
import shutil
from pathlib import Path

from labeling_support import ROOT, TICKETS, fill_in, read_rows, topic


def stop(server):
    server.task_dispatcher.shutdown()
    server.close()


def test_the_tutorial_runs_as_written(albl, monkeypatch):
    tutorial = (ROOT / "docs" / "labeling.md").read_text(encoding="utf-8")
    shutil.copytree(TICKETS.parent, "docs/examples")
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("waitress.server.BaseWSGIServer.run", stop)
    monkeypatch.setattr("sys.setswitchinterval", lambda seconds: None)
    printed = {}
    for command in re.findall(r"^albl (.*)$", tutorial, re.MULTILINE):
        name, *_, last = command.split()
        printed[name] = albl(command)
        if name == "ask":
            fill_in(Path(last))

    assert f"```text\n{printed['init']}```" in tutorial
    address = re.search(r"http://\S+secret=", printed["label"])[0]
    assert [one[: len(address)] for one in opened] == [address]
    assert "from 50 audited rows" in printed["status"]
    for name in ("labelled.csv", "predicted.csv"):
        right = [row["label"] == topic(row["message"]) for row in read_rows(name)]
        assert len(right) == 240
        assert sum(right) > 0.9 * 240
