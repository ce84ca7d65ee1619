"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial.md",
        "docs/find.md",
        "docs/tags.md",
        "docs/numbers.md",
        "docs/suggestions.md",
        "docs/own-strategy.md",
        "docs/adapters.md",
        "docs/strategies.md",
        "docs/experiments.md",
        "docs/experiments-reference.md",
        "docs/migrating.md",
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))
    exec(compile("\n".join(examples), page, "exec"), {"__name__": "example"})
    assert capsys.readouterr().out


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_modules_that_the_manual_names_need_no_import_of_their_own():
    code = "import albl; print(albl.datasets.NAMES[0], albl.experiments.Protocol().budget)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "breast 100\n"
