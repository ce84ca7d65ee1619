import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import rispy

import albl as library
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from embedding_support import pictures, topic_texts
from labeling_support import CLASSES, ROOT, TICKETS, Tab, read_rows, tell, topic, write_rows

RIS = """\
TY  - JOUR
TI  - {topic} in orchard {n}
AU  - Müller, A.
AU  - Author{n}, B.
AB  - We measured the {topic} of plot {n} over a dry year.
PY  - 20{n:02}
KW  - soil
KW  - trees
N1  - Cited by: {n}
DO  - 10.1000/{n}
UR  - https://example.org/{n}
ZZ  - private {n}
ER  -

"""


@pytest.fixture
def seeking(albl):
    albl(f"init data.csv p.albl --id id --classes {CLASSES} --find Billing --recall 80%")


def test_from_a_search_to_the_advice_to_stop(albl, seeking):
    rows = albl.label(3, "--search refund")
    assert rows
    assert all("refund" in row["message"] for row in rows)
    read = rows + albl.label(1)
    assert read[-1]["label"] == "billing"
    while not (status := albl.status())["stopping"]["stop"]:
        read += albl.label(6)
    is_find = [row["label"] == "billing" for row in read]
    assert len(read) < 80
    assert sum(is_find) == sum(topic(row["message"]) == "billing" for row in read_rows("data.csv"))
    since = is_find[::-1].index(True)
    assert status["find"] == {
        "label": "billing",
        "recall": 0.8,
        "found": sum(is_find),
        "since_last": since,
    }
    assert status["stopping"]["recall"] >= 0.8
    albl("rename p.albl billing money")
    assert f"Found: {sum(is_find)} 'money'; {since} rows since the last find" in albl(
        "status p.albl"
    )
    assert albl.status()["stopping"]["stop"]
    write_rows("more.csv", [{**read_rows("data.csv")[0], "id": "new"}])
    albl("add p.albl more.csv")
    assert "Keep going" in albl("status p.albl")


def test_searched_rows_are_questions_of_their_own_person(albl, project):
    albl("ask p.albl --search parcel -n 3 -o a.csv --by ann")
    albl("ask p.albl --search parcel -n 3 -o again.csv --by ann")
    albl("ask p.albl --search parcel -n 3 -o b.csv --by bo")
    ann, again, bo = (
        {row["id"] for row in read_rows(f"{name}.csv")} for name in ("a", "again", "b")
    )
    assert ann == again
    assert (len(ann | bo), albl.status()["pending"]) == (6, 6)
    assert "No row without an answer matches" in albl(
        """ask p.albl --search 'zebra" NEAR(' -o c.csv"""
    )


def test_the_other_class_needs_no_flag(albl):
    albl("init data.csv p.albl --id id --find relevant")
    tell(albl, {"0001": "irrelevant", "0002": "irrelevant"})
    tell(albl, {"0003": "relevant"})
    assert albl.status()["classes"] == {"relevant": 1, "irrelevant": 2}
    opened = library.open_project("p.albl")
    assert opened.model.predict_proba(opened.table)[:, 1].argmax() == 2


def test_an_embedded_project_searches_by_meaning(albl, stand_in):
    texts, topics = topic_texts(90)
    write_rows("t.csv", [{"text": text} for text in texts])
    albl("init t.csv p.albl --embed --find animal --classes animal,rest")
    for options in ("--search food", "--by ann"):
        albl(f"ask p.albl -n 5 -o b.csv {options}")
        found = {topics[int(row["row"])] for row in read_rows("b.csv")}
        assert found == {"food" if "search" in options else "animal"}


def test_a_folder_of_images(albl, stand_in):
    pictures(Path("pictures"), 30)
    albl("init pictures p.albl --find red")
    write_rows("a.csv", [{"file": "0.png", "label": "red"}])
    albl("tell p.albl a.csv")
    albl("ask p.albl -n 9 -o b.csv")
    assert {int(Path(row["file"]).stem) % 3 for row in read_rows("b.csv")} == {0}
    assert "no column of text" in albl.refuses("ask p.albl --search red -o c.csv")


def test_sorted_export(albl, seeking):
    albl.label(2, "--search refund")
    albl.label(2, "--search parcel")
    albl("export p.albl -o out.csv --sort")
    rows = read_rows("out.csv")
    assert [row["source"] for row in rows] == ["given"] * 2 + ["predicted"] * 76 + ["given"] * 2
    assert all(row["label"] == topic(row["message"]) for row in rows[:2] + rows[-2:])
    chances = [float(row["p_billing"]) for row in rows[2:-2]]
    assert chances == sorted(chances, reverse=True)
    assert topic(rows[2]["message"]) == "billing"
    originals = {row["id"]: row["message"] for row in read_rows("data.csv")}
    assert {row["id"]: row["message"] for row in rows} == originals


def test_ris_keeps_its_fields_and_gains_the_decisions(albl):
    text = "".join(RIS.format(n=n, topic=["moisture", "frost"][n % 2]) for n in range(12))
    Path("in.ris").write_text(text, encoding="utf-8")
    albl("init in.ris p.albl --find in --classes in,out")
    albl("ask p.albl --search author7 -o b.csv")
    assert [row["row"] for row in read_rows("b.csv")] == ["7"]
    write_rows("a.csv", [{"row": 7, "label": "in"}, {"row": 2, "label": "out"}])
    albl("tell p.albl a.csv")
    albl("export p.albl -o out.ris")
    written = rispy.load(Path("out.ris"), encoding="utf-8")
    assert [record.pop("label", None) for record in written] == [
        {7: "in", 2: "out"}.get(n) for n in range(12)
    ]
    assert "label in, source predicted" in written[1]["notes"][-1]
    assert [{**record, "notes": record["notes"][:-1]} for record in written] == rispy.loads(text)
    albl("init out.ris q.albl --label label")
    assert albl.status("q.albl")["classes"] == {"in": 1, "out": 1}
    assert "RIS has no column" in albl.refuses("ask p.albl -o b.ris")


def test_a_cell_cannot_become_another_field_of_ris(albl):
    write_rows(
        "t.csv", [{"title": f"A long title {n}\nER  - \nTY  - BOOK", "size": n} for n in range(3)]
    )
    albl("init t.csv p.albl --text title")
    albl("export p.albl -o out.ris")
    records = rispy.load(Path("out.ris"))
    assert [record["notes"][0] for record in records] == ["size: 0", "size: 1", "size: 2"]


def test_refusals(albl, project):
    assert "no class 'biling'" in albl.refuses(
        f"init data.csv q.albl --classes {CLASSES} --find biling"
    )
    assert "name of a class" in albl.refuses("init data.csv q.albl --find ?")
    assert "goes with --find" in albl.refuses("init data.csv q.albl --recall 0.9")
    assert "--sort goes by" in albl.refuses("export p.albl -o out.csv --sort")


def test_status_gives_each_class_of_an_audit(albl, project):
    albl.label(20)
    rows = albl.label(12, "--audit")
    (billing,) = (one for one in albl.status()["accuracy"]["by_class"] if one["label"] == "billing")
    assert billing["recall"]["n"] == sum(row["label"] == "billing" for row in rows)
    assert re.search(
        r"Class +Share of all rows +Precision +Recall\n  account +[\d.]+% \(.*too few",
        albl("status p.albl"),
    )
    assert "saw too few rows of 'account'" in albl.out


@pytest.fixture
def tab(seeking):
    path = Path("p.albl").absolute()
    with closing(Lookahead(Project(path))) as lookahead:
        yield Tab(create_app(Project(path), lookahead))


def test_the_page_searches_and_draws_the_finds(tab):
    assert "0 found: billing 0 rows read so far" in tab.text
    tab.open("/search?text=refund+<b>")
    assert "<b>" not in tab.page.partition("<main>")[2].partition("<ol")[0]
    first = tab.row
    tab.post("/answer", row=first, label="billing", back="/search?text=refund")
    assert tab.row != first
    tab.open()
    for _ in range(3):
        tab.answer("account")
    assert "1 found: billing 3 rows since the last find" in tab.text
    assert 'points="0.0,100.0 25.0,0.0 50.0,0.0 75.0,0.0 100.0,0.0"' in tab.page
    tab.open("/classes")
    assert "this project seeks" in tab.post("/remove", 400, old="billing")


def test_a_match_shows_its_words_and_what_it_lacks(albl):
    filler = "nothing of note here. " * 40
    texts = [
        f"{filler}Gastrointestinal <b> in Łódź. {filler}",
        "A gastro unit",
        "我想申请退款",
        "No",
    ]
    write_rows("t.csv", [{"text": text} for text in texts])
    albl("init t.csv p.albl --text text --find wanted")
    project = Project(Path("p.albl").absolute())
    with closing(Lookahead(project)) as lookahead:
        tab = Tab(create_app(project, lookahead))
        whole, partly = tab.open("/search?text=gastro*+AND+lodz").split("<li>")[1:]
        assert "<mark>Gastrointestinal</mark> &lt;b&gt; in <mark>Łódź</mark>." in whole
        assert whole.count("nothing") < 10
        assert ("only some" in whole, "only some words; it lacks: lodz" in partly) == (False, True)
        assert "申请<mark>退款</mark>" in tab.open("/search?text=退款")
        assert 'value="not wanted"' in tab.page


def test_a_search_without_classes_can_reject_a_row_and_a_skip_is_not_read(albl):
    albl("init data.csv p.albl --id id --find billing")
    tell(albl, {"0001": "billing", "0002": "not billing", "0003": "?", "0004": "?"})
    status = albl.status()
    assert status["classes"] == {"billing": 1, "not billing": 1}
    assert status["find"]["since_last"] == 1


def test_the_manual_runs_as_written(albl):
    shutil.copytree(TICKETS.parent, "docs/examples")
    manual = (ROOT / "docs" / "find.md").read_text(encoding="utf-8")
    for command in re.findall(r"^albl ((?!label|compare).*)$", manual, re.MULTILINE):
        albl(command)
        if command.startswith("ask"):
            rows = read_rows("batch.csv")
            assert {topic(row["message"]) for row in rows} == {"billing"}
            write_rows("batch.csv", [{**row, "label": "billing"} for row in rows])
    assert [row["label"] for row in read_rows("results.csv")[:6]] == ["billing"] * 5 + [""]
