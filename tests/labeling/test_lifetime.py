"""All that happens to a project over months, to a new one and to one of the first release."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from labeling_support import CLASSES, ROOT, TICKETS, answers, read_rows, tell, topic, write_rows

ALL = read_rows(TICKETS)
NAMES = {"account": "Customer", "billing": "Customer", "delivery": "shipping", "product": "product"}


def answer(albl, options, names, who=""):
    albl(f"ask p.albl -o batch.csv {options} {who}")
    rows = [row | {"label": names[topic(row["message"])]} for row in read_rows("batch.csv")]
    write_rows("batch.csv", rows)
    albl(f"tell p.albl batch.csv {who}")
    return {row["id"]: row["label"] for row in rows}


@pytest.mark.parametrize("start", ["init", "project-1.albl"])
def test_a_project_lives_through_it_all(albl, start):
    truth = {row["id"]: NAMES[topic(row["message"])] for row in ALL}
    if start == "init":
        albl(f"init data.csv p.albl --id id --classes {CLASSES}")
    else:
        shutil.copy(ROOT / "tests" / "fixtures" / start, "p.albl")
    answer(albl, "-n 15", {name: name for name in NAMES})
    albl(f"add p.albl {TICKETS}")
    for old, new in (("delivery", "shipping"), ("account", "customer"), ("billing", "customer")):
        albl(f"rename p.albl {old} {new}")
    albl("rename p.albl customer Customer")

    albl("ask p.albl -n 20 -o bob.csv --by bob")
    ann, bob = (answer(albl, "-n 20", NAMES, f"--by {name}") for name in ("ann", "bob"))
    assert len(ann | bob) == 40
    disputed, slip = [name for name, label in ann.items() if label != "product"][:2]
    tell(albl, {disputed: "product"}, "--by bob")
    tell(albl, {slip: "product"}, "--by ann")
    reviewed = list(answer(albl, "-n 8 --suspects", NAMES, "--by cy"))
    assert reviewed[0] == disputed
    assert slip in reviewed
    assert all(label in (truth[name], "?") for name, label in answers().items())

    answer(albl, "-n 50 --audit", NAMES)
    status = albl.status()
    assert (status["rows"], status["disagreements"], status["accuracy"]["n"]) == (240, 0, 50)
    assert status["accuracy"]["estimate"] > 0.85
    albl("export p.albl -o all.csv --probabilities")
    rows = read_rows("all.csv")
    assert sum(row["label"] == truth[row["id"]] for row in rows) > 0.93 * 240

    # The manual's script, in a new process. In place of listening, it gets one request.
    manual = (ROOT / "docs" / "projects.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)^app\.run\(.*?```", manual, re.DOTALL | re.MULTILINE)[1]
    Path("p.albl").rename("tickets.albl")
    rest = [row for row in rows if row["source"] == "predicted"]
    script += f"print(app.test_client().post('/', json={rest!r}).text)"
    run = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for served, row in zip(json.loads(run.stdout), rest, strict=True):
        assert served["label"] == row["label"]
        assert served["confidence"] == pytest.approx(float(row["confidence"]), abs=1e-4)
