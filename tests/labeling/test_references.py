"""A literature review, from several databases' files to an export."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st

import albl as library
from albl.cli import main
from albl.labeling.project import Project
from labeling_support import ROOT, answers, read_rows, write_rows

INPUTS = ROOT / "tests" / "fixtures" / "inputs"


@pytest.fixture(autouse=True)
def inputs(albl):
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)


def record(title, year="2020", **fields):
    fields = {"TY": "JOUR", "TI": title, "PY": year, **fields}
    return "".join(f"{tag}  - {text}\n" for tag, text in fields.items() if text) + "ER  - \n\n"


def write(name, *records):
    Path(name).write_text("".join(records), encoding="utf-8")


def decide(albl, labels):
    write_rows("a.csv", [{"row": row, "label": label} for row, label in labels.items()])
    albl("tell p.albl a.csv")


def lines_of(path, without=("N1  - albl: ", "GN  - albl: ", "LB  - ")):
    lines = Path(path).read_text(encoding="utf-8").replace("\ufeff", "").split("\n")
    return [line for line in lines if line and not line.startswith(without)]


def exported(albl, options=""):
    albl(f"export p.albl -o out.csv {options}")
    return read_rows("out.csv")


@pytest.mark.parametrize(
    "name",
    ["repeated_fields.ris", "type_comes_late.ris", "joined.ris", "references.txt", "pubmed.nbib"],
)
def test_each_record_comes_back_as_it_went_in(albl, name):
    assert "with 8 rows" in albl(f"init {name} p.albl --find in --classes in,out")
    decide(albl, {0: "in", 1: "out"})
    rows, output = exported(albl), "out.nbib" if name.endswith("nbib") else "out.ris"
    assert all(row["title"].startswith("Winter") and "counted" in row["abstract"] for row in rows)
    assert [row["year"] for row in rows] == [str(year) for year in range(2001, 2009)]
    albl(f"export p.albl -o {output}")
    assert lines_of(output) == lines_of(name)
    albl(f"init {output} q.albl")
    assert answers("q.albl") == {"0": "in", "1": "out"}


PIECES = ["Lee, A", "; ", ";", "https://x.org/a;b", "2019/03/07/", "é", "語", '"', " ", "\u2028"]
PIECES += ["\nand so on", "\n   indented", "\n\nER - positive", "  - ", "\t", "\\", "=1"]
FIELD = st.tuples(
    st.sampled_from("AU AU A1 UR L1 AD DA PY Y1 N1 KW AB N2 T1 DO LB ID ZZ UK M3".split()),  # noqa: SIM905
    st.lists(st.sampled_from(PIECES), max_size=4).map("".join),
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    records=st.lists(st.lists(FIELD, max_size=8), min_size=1, max_size=4),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_records_survive_the_round_trip(records, end, encoding):
    texts = [
        f"TY  - JOUR\nTI  - A study of the plot {n % 3}\n"
        + "".join(f"{tag}  - {text}\n" for tag, text in fields)
        + "ER  - \n"
        for n, fields in enumerate(records)
    ]
    with tempfile.TemporaryDirectory() as name:
        source, project, told, output = (f"{name}/{f}" for f in ("in", "p", "a.csv", "out.ris"))
        Path(source).write_text("\n".join(texts), encoding, newline=end)
        ignore = ["--ignore", "label"] * any("\nLB  -" in text for text in texts)
        assert main(["init", source, project, "--classes", "kept", *ignore]) == 0
        write_rows(told, [{"row": 0, "label": "kept"}])
        assert main(["tell", project, told]) == 0
        assert main(["export", project, "-o", output, "--no-predictions"]) == 0
        written = Path(output).read_text("utf-8")
    assert "label kept, source given" in written.partition("\nER  - \n")[0]
    assert re.sub("LB  - kept\n|N1  - albl: .*\n", "", written) == "\n".join(texts)


def test_cells_hold_every_author_and_whole_links(albl):
    fields = "AU  - Wang, Y.\nAU  - Wang, Y.\nUR  - https://x.org/a;b\nKW  - soil\nrain\nER  -"
    write(
        "a.ris", "Provider: a database\n\n1.\n", record("Wet soil in\nMay").replace("ER  -", fields)
    )
    albl("init a.ris p.albl")
    [row] = exported(albl)
    assert (row["title"], row["authors"], row["urls"], row["keywords"]) == (
        *("Wet soil in May", "Wang, Y.; Wang, Y.", "https://x.org/a;b", "soil; rain"),
    )


def test_pubmed_becomes_ris_with_all_its_fields(albl):
    more = "AID - 10.1000/x [doi]\nAU  - Example A\nMH  - Animals"
    write("p.txt", Path("pubmed.nbib").read_text().replace("MH  - Animals", more, 1))
    albl("init p.txt p.albl")
    albl("export p.albl -o out.ris")
    first = rispy.load(Path("out.ris"))[0]
    assert first["abstract"].endswith("rose. A second line, wrapped, ends it.")
    assert (first["authors"], first["doi"], first["accession_number"], first["notes"][0]) == (
        *(["Example, Ann"], "10.1000/x", "9000001", "OWN: NLM"),
    )
    albl("add p.albl second_database.ris")
    assert "not every reference came in PubMed's format" in albl.refuses("export p.albl -o o.nbib")


@pytest.mark.parametrize("at_once", [True, False])
def test_a_later_database_keeps_its_fields(albl, at_once):
    if at_once:
        assert "with 16 rows" in albl("init first_database.ris second_database.ris p.albl")
    else:
        albl("init first_database.ris p.albl")
        assert "Added 8 rows" in albl("add p.albl second_database.ris")
    assert "Added 0 rows, and left out 8" in albl("add p.albl second_database.ris")
    assert [r["doi"] for r in exported(albl)] == [""] * 8 + [
        f"10.0000/made.{n}" for n in range(8, 16)
    ]
    albl("export p.albl -o out.ris")
    assert lines_of("out.ris") == lines_of("first_database.ris") + lines_of("second_database.ris")


def test_init_makes_nothing_if_a_later_file_is_bad(albl):
    write("cut.ris", record("A whole record here"), "TY  - JOUR\nTI  - Cut off")
    assert "cut.ris, line 6: a record must run" in albl.refuses("init joined.ris cut.ris p.albl")


def test_duplicates_are_counted_asked_once_and_share_the_decision(albl):
    assert "12 of its 24 references are duplicates" in albl(
        "init duplicates.ris p.albl --find in --classes in,out"
    )
    albl("ask p.albl -n 100 -o b.csv")
    asked = read_rows("b.csv")
    assert len({row["title"] for row in asked}) == len(asked) == 12
    decide(albl, {row["row"]: "in" if "otters" in row["title"] else "out" for row in asked})
    assert albl.status()["find"]["found"] == 2
    rows = exported(albl)
    assert [row["label"] == "in" for row in rows] == ["otters" in row["title"] for row in rows]
    assert [row["duplicate_of"] for row in rows] == [""] * 12 + list(map(str, range(12)))
    assert {row["row"] for row in exported(albl, "--sort")[:4]} == {"0", "12", "8", "20"}
    albl("export p.albl -o out.ris")
    assert [record["label"] for record in rispy.load(Path("out.ris"))] == [r["label"] for r in rows]
    opened = library.open_project("p.albl")
    assert (len(opened.table), len(opened.labels), opened.labels["12"]) == (24, 24, "in")


def test_an_export_with_duplicates_can_be_corrected_on_any_copy(albl):
    albl("init duplicates.ris p.albl --classes in,out")
    decide(albl, {0: "in", 13: "out", 2: "out"})
    rows = exported(albl)
    rows[14]["label"] = "in"
    write_rows("out.csv", rows)
    albl("tell p.albl out.csv")
    assert answers() == {"0": "in", "1": "out", "2": "in"}


TITLE = "Łódź otters: a follow-up"


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        (record(TITLE), record("[ŁODZ <i>OTTERS</i> - A FOLLOW UP.]", "2020/03//"), 1),
        (
            record(TITLE, DO="10.1000/Ab"),
            record("In other words", DO="https://doi.org/10.1000/aB"),
            1,
        ),
        (record(TITLE, DO="10.1000/a"), record(TITLE), 1),
        (record(TITLE, DO="10.1000/a", AB="Same."), record(TITLE, DO="10.1000/b", AB="same"), 1),
        (record("黄河的水獭研究"), record("长江的水獭研究"), 2),
        (record(TITLE), record(TITLE, "2021"), 2),
        (record("Editorial", DO="10.1000/a"), record("Editorial", DO="10.1000/b"), 2),
        (record(TITLE, DO="n/a"), record("In other words", DO="n/a"), 2),
        (record("", AB="One study"), record("", AB="Another study"), 2),
        (record(TITLE, "", AB="One study"), record(TITLE, "", AB="Another study"), 2),
    ],
)
def test_what_makes_a_duplicate(albl, first, second, rows):
    other = record("Something else that is long enough")
    write("a.ris", other, first)
    write("b.ris", second)
    write("both.ris", other, first, second)
    albl("init a.ris b.ris p.albl")
    albl("init both.ris q.albl")
    assert Project(Path("p.albl")).size == Project(Path("q.albl")).size == 1 + rows
    assert len(exported(albl)) == 3


@pytest.mark.parametrize("options", ["", "--embed"])
def test_a_later_copy_brings_the_abstract_and_gets_the_decision(albl, stand_in, options):
    write("a.ris", *(record(f"The trial number {n} of ours") for n in range(4)))
    write("b.ris", record("The trial number 0 of ours", AB="otter"), record("A new one", AB="jam"))
    albl(f"init a.ris p.albl --classes in,out {options}")
    decide(albl, {0: "in", 1: "out"})
    assert "1 of its 2 references are duplicates" in albl("add p.albl b.ris")
    assert Project(Path("p.albl")).cells()["abstract"].tolist() == ["otter", "", "", "", "jam"]
    rows = exported(albl)
    assert [(row["row"], row["abstract"]) for row in rows[::4]] == [("0", ""), ("4", "otter")]
    assert (rows[4]["label"], rows[4]["source"], rows[5]["source"]) == ("in", "given", "predicted")
    assert "abstract" in [column.name for column in library.open_project("p.albl").model[0].columns]
    albl("ask p.albl --search jam -n 1 -o b.csv")
    assert read_rows("b.csv")[0]["row"] == "5"
    albl("predict p.albl a.ris -o new.ris")
    assert lines_of("new.ris") == lines_of("a.ris")


def test_references_in_a_table_are_known_too_but_sentences_about_them_are_not(albl):
    rows = [{"Title": f"A study of plot {n % 3}", "DOI": f"10.1000/{n % 3}"} for n in range(6)]
    write_rows("a.csv", rows)
    assert "with 3 rows" in albl("init a.csv p.albl")
    write("b.ris", record("Another title for it", DO="10.1000/2"))
    assert "Added 0 rows" in albl("add p.albl b.ris")
    write_rows("c.csv", [{"Article Title": "A study of its own", "doi": "10.1000/9"}])
    albl("add p.albl c.csv")
    assert exported(albl)[-1]["Title"] == "A study of its own"
    write_rows("b.csv", [row | {"sentence": f"It says here {n}"} for n, row in enumerate(rows)])
    assert "with 6 rows" in albl("init b.csv q.albl")


def test_the_decisions_of_asreview_are_imported_and_ours_prevail(albl):
    assert "8 references come with a decision" in albl("init screened.ris p.albl --find relevant")
    assert albl.status()["classes"] == {"irrelevant": 4, "relevant": 4}
    decide(albl, {0: "irrelevant"})
    albl("export p.albl -o out.ris")
    assert lines_of("out.ris") == lines_of("screened.ris")
    albl("init out.ris q.albl")
    assert answers("q.albl") == answers()
    albl("init screened.ris r.albl --ignore decision")
    assert not answers("r.albl")


def test_decisions_may_come_with_a_later_file(albl):
    albl("init pubmed.nbib screened.ris p.albl --find relevant")
    status = albl.status()
    assert (status["rows"], status["classes"]) == (12, {"relevant": 4, "irrelevant": 4})


def test_copies_that_disagree_are_asked_again(albl):
    write("a.ris", *(record(TITLE, N1=f"ASReview_{label}") for label in ("relevant", "irrelevant")))
    assert "whose copies disagree" in albl("init a.ris p.albl --text title")
    assert not answers()


def test_a_label_of_the_owner_stays_and_a_second_round_replaces_ours(albl):
    write(
        "a.ris", record("The first of two studies", LB="shelf 3"), record("The second of them all")
    )
    albl("init a.ris p.albl --ignore label --classes in,out")
    decide(albl, {0: "in", 1: "in"})
    albl("export p.albl -o out.ris")
    Path("p.albl").unlink()
    albl("init out.ris p.albl --classes in,out")
    decide(albl, {0: "out", 1: "out"})
    albl("export p.albl -o again.ris")
    records = rispy.load(Path("again.ris"))
    assert [record["label"] for record in records] == ["shelf 3", "out"]
    assert all(len(r["notes"]) == 1 and "label out" in r["notes"][0] for r in records)


def test_a_row_without_a_record_is_exported_beside_its_duplicate(albl):
    write_rows("a.csv", [{"title": TITLE, "year": 2020}, {"title": "One more study", "year": 2021}])
    albl("init a.csv p.albl --classes in,out")
    write("b.ris", record(TITLE.upper()))
    albl("add p.albl b.ris")
    decide(albl, {0: "in"})
    assert [(row["title"], row["label"]) for row in exported(albl)] == [
        *((TITLE, "in"), ("One more study", ""), (TITLE.upper(), "in"))
    ]


def test_a_project_of_an_earlier_release_takes_new_columns(albl):
    shutil.copy(ROOT / "tests" / "fixtures" / "project-2.albl", "p.albl")
    before = exported(albl)
    new = {name: before[0][name] for name in Project(Path("p.albl")).cells()}
    write_rows("more.csv", [new | {"id": "new", "agent": "Ann"}])
    albl("add p.albl more.csv")
    after = exported(albl)
    assert [row["agent"] for row in after] == [""] * len(before) + ["Ann"]
    assert [row["message"] for row in after[:-1]] == [row["message"] for row in before]
