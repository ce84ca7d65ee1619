"""What the labeling tests share: the example table, and a person who labels it."""

import csv
import html
import re
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

from albl.labeling.project import Project

ROOT = Path(__file__).parent.parent
TICKETS = ROOT / "docs" / "examples" / "tickets.csv"
CLASSES = "account,billing,delivery,product"
TAGS = "billing,delivery,phone,product"
_PAGE = runpy.run_path(str(ROOT / "benchmarks" / "labeling_page.py"))
field, serving = _PAGE["field"], _PAGE["serving"]

_TOPICS = {
    "account": "log in|password|account|newsletter",
    "billing": "charged|invoice|refund|price|payment",
    "delivery": "parcel|Tracking|courier|delivered|shipping",
    "product": "broken|missing|warranty|colour|working|manual",
}


def topic(message):
    return next(name for name, words in _TOPICS.items() if re.search(words, message))


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def fill_in(path):
    """Answer every row in a file that `albl ask` wrote."""
    rows = [{**row, "label": topic(row["message"])} for row in read_rows(path)]
    write_rows(path, rows)
    return rows


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def answers(path="p.albl"):
    """Return what a project holds for each answered id."""
    project = Project(Path(path))
    ids = project.ids
    return {ids[row]: entry.answer for row, entry in project.ledger().answers.items()}


class Tab:
    """A browser without scripts."""

    def __init__(self, app):
        self.client = app.test_client()
        self.client.get(f"/?secret={app.config['SECRET']}")
        self.open()

    def open(self, address="/"):
        self.page = self.client.get(address).text
        return self.page

    @property
    def row(self):
        return int(field(self.page, "row"))

    def form(self, **fields):
        return {name: field(self.page, name) for name in ("token", "basis")} | fields

    def show_guess(self):
        self.client.set_cookie(re.search('data-cookie="(.*?)"', self.page)[1], "1")

    def post(self, address, status=200, **form):
        form = self.form(**form)
        response = self.client.post(address, data=form, follow_redirects=True)
        assert response.status_code == status, response.text
        if status == 200:
            self.page = response.text
        return response.text

    def answer(self, label, status=200):
        """Answer the row on show, and return its id."""
        row = self.row
        self.post("/answer", status, row=row, label=label)
        return f"{row + 1:04}"

    def confirm(self):
        """Press Review's button that confirms the label on show."""
        label = html.unescape(re.search('id="confirm".*? value="(.*?)"', self.page)[1])
        self.review(label)
        return label

    def review(self, label):
        self.post("/answer", row=self.row, label=label, reviewed=1, back=field(self.page, "back"))

    @property
    def keys(self):
        return dict(re.findall(r'value="([^"]*)" data-key="(\d)"', self.page))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]*>", "", self.page)).split())

    def undo(self):
        self.post("/undo", entry=field(self.page, "entry"))


def edit(path, labels, to=None):
    """Change the labels of some ids in a file, as one would in a spreadsheet."""
    rows = read_rows(path)
    for row in rows:
        if row["id"] in labels:
            row.update({"source": ""} if "source" in row else {}, label=labels[row["id"]])
    write_rows(to or path, rows)


def tell(albl, labels, options="", name="a.csv"):
    """Tell a file of ids and labels, and return what was printed."""
    write_rows(name, [{"id": key, "label": label} for key, label in labels.items()])
    return albl(f"tell p.albl {name} {options}")


def tags_in(row):
    """Return a ticket's true tags: its topic unless that is the account, and how it came."""
    tags = {topic(row["message"])} - {"account"}
    return tags | {"phone"} if row["channel"] == "phone" else tags


def number_in(row):
    """Return a ticket's true number, which is negative for a small order."""
    return round(float(row["order_value"] or 40) / 10 - 3, 2)


def fill_in_with(path, label_of):
    rows = [{**row, "label": label_of(row)} for row in read_rows(path)]
    write_rows(path, rows)
    return {row["id"]: row["label"] for row in rows}
