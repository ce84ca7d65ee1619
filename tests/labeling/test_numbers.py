import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from albl import open_project
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from labeling_support import Tab, answers, fill_in_with, number_in, read_rows, tell, write_rows


@pytest.fixture
def project(albl):
    albl("init data.csv p.albl --id id --task number")
    return Path("p.albl").absolute()


def label(albl, count, options=""):
    albl(f"ask p.albl -n {count} -o batch.csv {options}")
    given = fill_in_with("batch.csv", number_in)
    albl("tell p.albl batch.csv")
    return given


def test_init_refuses_measurements_as_classes_until_it_is_told_the_task(albl):
    rows = read_rows("data.csv")
    given = {row["id"]: number_in(row) for row in rows[:30]}
    write_rows("data.csv", [{**row, "y": given.get(row["id"], "")} for row in rows])
    init = "init data.csv p.albl --id id --label y"
    assert "--task number, or --task classes" in albl.refuses(init)
    albl(f"{init} --task number")
    assert open_project("p.albl").labels == given
    status = albl.status()
    assert (status["task"], status["classes"]) == ("number", {})
    assert status["numbers"]["lowest"] == min(given.values())

    albl("init data.csv classes.albl --id id --label y --task classes")
    assert len(albl.status("classes.albl")["classes"]) == len(set(given.values()))


def test_ratings_stay_classes(albl):
    write_rows("data.csv", [{"x": n, "stars": n % 5 + 1} for n in range(30)])
    assert "Classes: '1', '2'" in albl("init data.csv p.albl --label stars")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("init data.csv q.albl --best low --classes a,b", "numbers have no classes"),
        ("init data.csv q.albl --best low --task classes", "--best seeks a number"),
        ("init data.csv q.albl --task number --find a", "--find seeks a class"),
        ("rename p.albl 1 2", "no classes"),
        ("export p.albl -o all.csv --probabilities", "label_low"),
        ("export p.albl -o all.csv --sort", "--best"),
        ("predict p.albl data.csv -o new.csv", "different numbers"),
    ],
)
def test_what_does_not_go_with_numbers_is_refused(albl, project, command, message):
    assert message in albl.refuses(command)


def test_ask_tell_audit_export_and_predict(albl, project):
    given = label(albl, 15) | label(albl, 15) | label(albl, 15, "--audit")
    assert open_project("p.albl").labels == given
    assert "Accuracy: mean error" in albl("status p.albl")
    audited = albl.status()["accuracy"]
    assert (audited["measure"], audited["n"], audited["by_class"]) == ("mean error", 15, [])

    assert "45 given, 35 predicted" in albl("export p.albl -o all.csv")
    table = pd.read_csv("all.csv", dtype={"id": str}).set_index("id")
    assert table.label[table.source == "given"].to_dict() == given
    rest = table[table.source == "predicted"]
    truth = pd.Series({row["id"]: number_in(row) for row in read_rows("data.csv")})[rest.index]
    assert (rest.label - truth).abs().mean() < (truth - truth.mean()).abs().mean() / 2
    assert rest.label.between(rest.label_low, rest.label_high).all()
    assert "Saved 0 new labels, 45 already known" in albl("tell p.albl all.csv")

    albl("predict p.albl data.csv -o new.csv")
    new, model = pd.read_csv("new.csv"), open_project("p.albl").model
    rows = read_rows("data.csv")
    assert list(new.label) == pytest.approx(model.predict(rows), abs=1e-4)
    low, _ = model[-1].predict_interval(model[:-1].transform(rows))
    assert list(new.label_low) == pytest.approx(low, abs=1e-4)

    albl("init all.csv again.albl --id id --label label --task number")
    assert list(open_project("again.albl").table) == list(rows[0])
    assert open_project("again.albl").labels == given


def test_spellings_of_a_number_agree_and_other_numbers_do_not(albl, project):
    tell(albl, {"0001": "5", "0002": "-0.50", "0003": "1200", "0004": "0"}, "--by ann")
    Path("b.csv").write_text("id;label\n0001;5,0\n0002;\u22120,5\n0003;1.200,0\n0004;-0\n", "utf-8")
    assert "4 confirmed" in albl("tell p.albl b.csv --by bob")
    assert answers() == {"0001": "5", "0002": "-0.5", "0003": "1200", "0004": "0"}
    assert "disagree on 1 row" in tell(albl, {"0001": "5.1"}, "--by cy", "c.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,250", "--decimal"), ("high", "not a number"), ("1e200", "too large"), ("2-3", "not a")],
)
def test_a_doubtful_number_changes_nothing(albl, project, text, message):
    write_rows("a.csv", [{"id": "0001", "label": "2"}, {"id": "0002", "label": text}])
    refusal = albl.refuses("tell p.albl a.csv")
    assert "line 3" in refusal
    assert message in refusal


def test_a_number_on_another_scale_does_not_pass_in_silence(albl, tab_of):
    given = {f"{n:04}": str(40 + n) for n in range(1, 6)}
    tell(albl, given)
    write_rows("b.csv", [{"id": "0006", "label": "52%"}])
    assert "line 2: '52%' has a percent sign" in albl.refuses("tell p.albl b.csv")
    tab = tab_of("")
    assert "percent sign" in tab.post("/answer", 400, row=5, number="52%")
    assert 'name="label" value="4600"' in tab.post("/answer", 409, row=5, number="4600")
    assert answers() == given
    tab.post("/answer", row=5, number="4600", label="4600")
    assert "is the unit the same?" in tell(albl, {"0007": "50000"}, name="c.csv")
    assert answers() == {**given, "0006": "4600", "0007": "50000"}


def test_add_imports_numbers(albl, project):
    write_rows("more.csv", [{**read_rows("data.csv")[0], "id": "a", "y": "2,50"}])
    albl("add p.albl more.csv --label y")
    assert answers() == {"a": "2.5"}


def test_a_workbook_has_numbers_and_saving_it_is_no_edit(albl, project):
    albl("ask p.albl -n 1 -o batch.xlsx")
    sheet = openpyxl.load_workbook("batch.xlsx").active
    assert sheet.cell(2, sheet.max_column).number_format == "General"

    given = {"0001": "-2.5", "0002": "0.00001", "0003": "0.30000000000000004"}
    tell(albl, given)
    albl("export p.albl -o all.csv")
    assert [row["label"] for row in read_rows("all.csv")[:3]] == list(given.values())
    albl("export p.albl -o all.xlsx")
    book = openpyxl.load_workbook("all.xlsx")
    column = next(cells for cells in book.active.columns if cells[0].value == "label")
    assert [cell.value for cell in column[1:3]] == [-2.5, 0.00001]
    column[3].value = 0.3
    book.save("all.xlsx")
    assert "3 already known" in albl("tell p.albl all.xlsx")
    assert answers() == given


def test_review_finds_a_typo(albl, project):
    given = {row["id"]: number_in(row) for row in read_rows("data.csv")[:50]}
    tell(albl, {**given, "0007": 4000})
    albl("ask p.albl --suspects -n 1 -o review.csv")
    [line] = read_rows("review.csv")
    assert (line["id"], line["current_label"]) == ("0007", "4000")
    assert abs(float(line["doubt"].partition("next choice: ")[2])) < 100
    fill_in_with("review.csv", number_in)
    assert "1 changed" in albl("tell p.albl review.csv")


@pytest.mark.parametrize(("aim", "best_of"), [("high", max), ("low", min)])
def test_best_is_sought_reported_and_sorted_first(albl, aim, best_of):
    assert f"find the {aim}est number" in albl(f"init data.csv p.albl --id id --best {aim}")
    assert "est so far: none yet" in albl("status p.albl")
    given = {}
    for _ in range(5):
        given |= label(albl, 4)
    truth = sorted(map(number_in, read_rows("data.csv")), reverse=aim == "high")
    assert best_of(given.values()) in truth[:3]
    best = albl.status()["best"]
    assert best["label"] == given[best["id"]] == best_of(given.values())
    assert best["since"] == len(given) - 1 - list(given).index(best["id"])
    albl("export p.albl -o all.csv --sort")
    labels = [float(row["label"]) for row in read_rows("all.csv")]
    assert labels == sorted(labels, reverse=aim == "high")


def test_under_best_the_page_chooses_each_row_after_the_last_answer(albl, request):
    albl("init data.csv p.albl --id id --best high")
    label(albl, 8)
    opened = Project(Path("p.albl").absolute())
    lookahead = Lookahead(opened)
    request.addfinalizer(lookahead.close)
    tab, rows = Tab(create_app(opened, lookahead)), read_rows("data.csv")
    for _ in range(3):
        tab.post("/answer", row=tab.row, number=f"{number_in(rows[tab.row]):.2f}")
        ledger = opened.ledger()
        question = ledger.questions[tab.row]
        assert question.basis >= max(ledger.standing)
        assert question.detail != "random"
    assert "Highest so far" in tab.text


def test_label_studio_takes_and_gives_numbers(albl, project):
    label(albl, 10)
    before = answers()
    albl("ask p.albl -n 4 -o tasks.json")
    assert ElementTree.parse("tasks.label-studio.xml").find("Number").get("name") == "label"
    tasks = json.loads(Path("tasks.json").read_text())
    assert isinstance(tasks[0]["predictions"][0]["result"][0]["value"]["number"], float)

    def export(*values):
        for task, (kind, value) in zip(tasks, values, strict=False):
            result = {"from_name": "label", "type": kind, "value": {kind: value}}
            task["annotations"] = [{"completed_by": 1, "result": [result]}]
        Path("export.json").write_text(json.dumps(tasks))

    export(("choices", ["a"]))
    assert "reads only Number and Rating" in albl.refuses("tell p.albl export.json")
    export(("number", "many"))
    assert f"id {tasks[0]['data']['id']!r}: 'many'" in albl.refuses("tell p.albl export.json")
    export(("number", 1.234), ("number", 0), ("rating", 4))
    assert "3 new labels, 1 left empty" in albl("tell p.albl export.json")
    ids = [task["data"]["id"] for task in tasks[:3]]
    assert answers() == before | dict(zip(ids, ["1.234", "0", "4"], strict=True))


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        *[("2,5", "2.5"), (" -2.50 ", "-2.5"), ("0,125", "0.125"), ("1.234,5", "1234.5")],
        *[("1 000", "1000"), ("1e3", "1000"), ("1.1%", "0.011"), ("?", "?")],
    ],
)
def test_the_field_takes_either_decimal_mark(tab_of, typed, saved):
    tab = tab_of("")
    tab.post("/answer", row=0, number=typed)
    assert answers() == {"0001": saved}


@pytest.mark.parametrize("typed", ["", "many", "1,2,3", "nan", "inf", "1e200", "5 kg"])
def test_the_field_refuses_what_is_no_number(tab_of, typed):
    tab = tab_of("")
    tab.post("/answer", 400, row=0, number=typed)
    tab.post("/answer", 400, row=0, label=typed)
    assert answers() == {}


def test_the_page_asks_what_three_digits_mean_until_it_knows_the_mark(tab_of):
    tab = tab_of("")
    question = tab.post("/answer", 409, row=0, number="1,250")
    assert "Save 1,25 (decimal comma)" in question
    assert "Save 1250" in question
    assert answers() == {}
    tab.post("/answer", row=0, number="1,250", mark=",")
    tab.post("/answer", row=1, number="2,375")
    tab.post("/answer", 409, row=2, number="2.375")
    tab.post("/answer", row=2, number="2.375", mark=",")
    assert answers() == {"0001": "1.25", "0002": "2.375", "0003": "2375"}


def test_the_guess_is_beside_an_empty_field_and_never_in_an_audit(albl, tab_of):
    label(albl, 10)
    tab = tab_of("")
    tab.show_guess()
    tab.open()
    assert "Guess:" in tab.text
    assert "value=" not in tab.page.partition('id="number"')[2].partition(">")[0]
    tab.post("/audit", size=2)
    assert "No guess is shown in an audit" in tab.text
    for typed in ("1", "2"):
        tab.post("/answer", row=tab.row, number=typed)
    tab.lookahead.run(lambda model: None)
    for address in ("/", "/answers", "/review", "/search?text=parcel"):
        assert "Past answers" in tab.open(address)
    tab.open()
    assert "mean error" in tab.text


def test_a_later_file_in_another_unit_does_not_pass_in_silence(albl):
    weights = [f"{500 + 50 * at} g" if at < 6 else "" for at in range(20)]
    write_rows("d.csv", [{"id": f"r{at}", "x": at, "label": w} for at, w in enumerate(weights)])
    assert "unit 'g' is dropped" in albl("init d.csv p.albl --id id --label label --task number")
    write_rows("a.csv", [{"id": "r10", "label": "1.2 kg"}, {"id": "r11", "label": "0.9 kg"}])
    assert "is the unit the same?" in albl.refuses("tell p.albl a.csv")
    assert len(answers()) == 6
    write_rows("a.csv", [{"id": "r10", "label": "1.25"}, {"id": "r11", "label": "950"}])
    assert "is the unit the same?" in albl("tell p.albl a.csv")
