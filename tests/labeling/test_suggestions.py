import json
import re
import shutil
from pathlib import Path

import pytest

import albl as library
from labeling_support import (
    CLASSES,
    ROOT,
    TAGS,
    TICKETS,
    Tab,
    answers,
    execute,
    fill_in_with,
    number_in,
    read_rows,
    tags_in,
    tell,
    topic,
    write_rows,
)

ROWS = read_rows(TICKETS)[:80]
TRUTH = {row["id"]: topic(row["message"]) for row in ROWS}
INIT = "init data.csv p.albl --id id"
FIXTURES = ROOT / "tests" / "fixtures"


def rules(row):
    return topic(row["message"])


def with_columns(rows=ROWS, name="data.csv", **columns):
    write_rows(name, [row | {key: of(row) for key, of in columns.items()} for row in rows])


def suggest(albl, texts, options="", column="llm"):
    write_rows("s.csv", [{"id": key, column: text} for key, text in texts.items()])
    return albl(f"suggest p.albl s.csv {options}")


def numbered(*texts):
    return {f"{number:04}": text for number, text in enumerate(texts, 1)}


def exported(albl, column):
    albl("export p.albl -o all.csv")
    return {row["id"]: row[column] for row in read_rows("all.csv") if row[column]}


def counts(albl, name="llm"):
    source = albl.status()["sources"][name]
    return source["rows"], source["left_out"]


def share_right(labels):
    return sum(labels[key] == label for key, label in TRUTH.items()) / len(TRUTH)


@pytest.fixture
def suggested(albl):
    with_columns(rules=rules)
    return albl(f"{INIT} --classes {CLASSES} --suggested rules")


def test_suggestions_give_a_model_but_are_no_answers_and_no_features(albl, suggested):
    assert re.search(r"rules +suggestions: 80 taken", suggested)
    status = albl.status()
    assert (status["labeled"], status["pending"]) == (0, 0)
    assert status["sources"]["rules"]["agreement"] is None
    assert "predictions rest on the suggestions" in albl("export p.albl -o all.csv")
    assert set(exported(albl, "source").values()) == {"predicted"}
    assert share_right(exported(albl, "label")) > 0.95
    assert exported(albl, "rules_suggested") == TRUTH

    assert "Saved 0 new labels" in albl("tell p.albl all.csv")
    albl("export p.albl -o plain.csv --no-predictions")
    assert "--label reads it" not in albl("tell p.albl plain.csv")
    assert not answers()

    write_rows("new.csv", new := read_rows(TICKETS)[80:])
    albl("predict p.albl new.csv -o predicted.csv")
    predicted = [row["label"] for row in read_rows("predicted.csv")]
    assert sum(map(str.__eq__, predicted, map(rules, new))) > 0.8 * len(new)
    opened = library.open_project("p.albl")
    assert list(opened.model.predict(new)) == predicted
    assert not opened.labels
    assert "rules" not in opened.table


def test_no_file_of_questions_has_a_suggestion(albl, suggested):
    for options in (
        "-o a.csv",
        "-o b.csv --audit",
        "-o c.json --audit",
        "-o d.csv --search parcel",
    ):
        albl(f"ask p.albl -n 5 {options}")
        text = Path(options.split()[1]).read_text(encoding="utf-8")
        assert "message" in text
        assert "rules" not in text
        assert "predictions" not in text


def test_the_agreement_comes_from_the_audit_once_there_is_one(albl):
    wrong = {key: "account" if int(key) % 2 else label for key, label in TRUTH.items()}
    with_columns(rules=rules, llm=lambda row: wrong[row["id"]])
    albl(f"{INIT} --classes {CLASSES} --suggested rules --suggested llm")
    chosen = [wrong[row["id"]] == row["label"] for row in albl.label(10)]
    said = albl("status p.albl")
    assert f"agreement {sum(chosen) / 10:.0%} on 10 labeled rows; trust" in said
    assert "an audit measures a source fairly" in said

    audited = [wrong[row["id"]] == row["label"] for row in albl.label(20, "--audit")]
    said, sources = albl("status p.albl"), albl.status()["sources"]
    assert f"agreement {sum(audited) / 20:.0%} on 20 audited rows; trust" in said
    assert "fairly" not in said
    assert sources["llm"]["agreement"] == pytest.approx(sum(chosen + audited) / 30)
    assert sources["rules"]["audit_agreement"] == 1
    assert sources["rules"]["trust"] > sources["llm"]["trust"]


def test_a_language_models_spellings_count_and_its_chatter_is_left_out(albl):
    albl(f"{INIT} --classes 'card_lost,misc.,C,C++'")
    spellings = {
        "card_lost": ["CARD_LOST", "Card lost.", '"card-lost"', "**card_lost**", "['card_lost']"],
        "misc.": ["misc", "“Misc.”"],
        "C": ["`c`."],
        "C++": ["C++."],
    }
    texts = [text for own in spellings.values() for text in own]
    said = suggest(albl, numbered(*texts, "Sorry.", "I think C", "Sorry.", "", "?"))
    assert "9 new suggestions, 3 left out, 2 empty" in said
    assert "left out 3 suggestions naming no class, such as 'Sorry.', 'I think C'" in said
    assert counts(albl) == (9, 3)
    assert list(albl.status()["classes"]) == list(spellings)
    meant = [name for name, own in spellings.items() for _ in own]
    assert exported(albl, "llm_suggested") == numbered(*meant, "Sorry.", "I think C", "Sorry.")
    assert set(exported(albl, "label").values()) <= set(spellings)


def test_a_later_file_changes_and_withdraws_and_a_source_can_be_removed(albl, project):
    suggest(albl, numbered("billing", "billing", "billing", "billing", "account"))
    said = suggest(albl, numbered("Billing", "product", "", "no idea") | {"6": "account"})
    assert "1 new suggestion, 1 changed, 2 withdrawn, 1 unchanged" in said
    now = numbered("billing", "product", "", "no idea", "account", "account")
    assert exported(albl, "llm_suggested") == {key: text for key, text in now.items() if text}

    suggest(albl, TRUTH, "--source Rules", column="label")
    assert "'Rules', from column 'x': 0 new" in suggest(albl, TRUTH, "--source rules", column="x")
    assert "the sources are 'llm', 'Rules'" in albl.refuses("suggest p.albl --remove gpt")
    albl("suggest p.albl --remove LLM")
    assert list(albl.status()["sources"]) == ["Rules"]
    albl("suggest p.albl --remove rules")
    assert "0 predicted" in albl("export p.albl -o all.csv")
    suggest(albl, numbered("account"))
    assert counts(albl) == (1, 0)


def test_a_whole_file_is_one_entry_of_the_log(albl, project):
    [(before,)] = execute(project, "SELECT count(*) FROM log")
    suggest(albl, TRUTH)
    assert "80 unchanged" in albl("suggest p.albl --source llm s.csv")
    assert execute(project, "SELECT count(*) FROM log") == [(before + 1,)]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,llm\n0001,billing\n9999,billing\n", "", "line 3: unknown id '9999'"),
        ("id,llm\n0001,billing\n0001,account\n", "", "line 3: duplicate id"),
        ("key,llm\n0001,billing\n", "", "there is no column 'id'"),
        ("id,llm,why\n0001,billing,money\n", "", "name the column of suggestions with --label"),
        ("id,llm\n0001,billing\n", "--label id", "is the id column"),
        ("id,llm\n0001,billing\n", "--remove llm", "either a FILE"),
    ],
)
def test_a_bad_file_is_refused_whole(albl, project, text, options, cause):
    Path("s.csv").write_text(text)
    assert cause in albl.refuses(f"suggest p.albl s.csv {options}")


def test_ids_that_were_sorted_alone_are_refused(albl, project):
    ids = [row["id"] for row in reversed(ROWS)]
    with_columns(
        [row | {"id": key} for row, key in zip(ROWS, ids, strict=True)], "s.csv", llm=rules
    )
    assert "sorted alone" in albl.refuses("suggest p.albl s.csv")


@pytest.mark.parametrize("flag", ["--label", "--text", "--ignore", "--id"])
def test_a_suggested_column_has_no_other_role(albl, flag):
    with_columns(rules=rules)
    assert "named by both" in albl.refuses(f"init data.csv p.albl --suggested rules {flag} rules")


def test_a_column_that_the_project_shows_gets_a_warning(albl):
    with_columns(rules=rules)
    albl(f"{INIT} --classes {CLASSES} --ignore rules")
    assert "audits show it" in albl("suggest p.albl data.csv --label rules")
    assert exported(albl, "rules_suggested") == exported(albl, "rules") == TRUTH


@pytest.mark.parametrize("own", ["price_suggested", "rules_suggested"])
def test_an_own_column_that_is_called_like_a_sources_survives_an_export(albl, own):
    with_columns(rules=rules, **{own: lambda row: f"{len(row['message'])}.5"})
    albl(f"{INIT} --classes {CLASSES} --suggested rules")
    prices = exported(albl, own)
    assert prices == {row["id"]: row[own] for row in read_rows("data.csv")}
    lines = read_rows("all.csv")
    write_rows("more.csv", [line | {"id": f"new{line['id']}"} for line in lines[:5]])
    albl("add p.albl more.csv")
    assert exported(albl, own)["new0001"] == prices["0001"]
    assert counts(albl, "rules") == (85, 0)

    Path("p.albl").unlink()
    write_rows("old.csv", lines)
    albl("init old.csv p.albl --id id --label label")
    assert exported(albl, own) == prices
    assert list(read_rows("all.csv")[0]) == list(lines[0])[:-1]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_each_source_returns_from_an_export_as_it_left(albl, suffix):
    def code(row):
        return "1.10" if rules(row) == "billing" else "2"

    with_columns(p_llm=code, p_llm_suggested=lambda _: "2")
    albl(f"{INIT} --classes 1.10,2 --suggested p_llm,p_llm_suggested")
    albl(f"export p.albl -o all.{suffix}")
    assert albl(f"suggest p.albl all.{suffix}").count("80 unchanged") == 2


@pytest.mark.parametrize("case", ["no margin", "no prediction", "ignored"])
def test_an_exports_suggestions_never_become_a_feature(albl, case):
    with_columns(rules=rules)
    albl(f"{INIT} --classes {CLASSES} --suggested rules")
    options = "--no-predictions" if case == "no prediction" else "--probabilities"
    albl(f"export p.albl -o old.csv {options}")
    lines = [line | {"label": TRUTH[line["id"]]} for line in read_rows("old.csv")]
    gone = "margin" if case == "no margin" else None
    write_rows("old.csv", [{key: line[key] for key in line if key != gone} for line in lines])
    Path("p.albl").unlink()
    role = "--ignore" if case == "ignored" else "--label"
    said = albl(f"init old.csv p.albl --id id --classes {CLASSES} {role} label")
    assert "left out the export's suggestions, 'rules_suggested'" in said
    albl("export p.albl -o all.csv")
    names = set(read_rows("all.csv")[0])
    assert not names & {"rules_suggested", *["confidence", "p_billing"] * (case == "ignored")}


def test_another_projects_predictions_are_a_source(albl, project):
    albl.label(30)
    albl("predict p.albl data.csv -o old.csv")
    albl(f"init data.csv new.albl --id id --classes {CLASSES}")
    assert "'suggested', from column 'label': 80 new" in albl("suggest new.albl old.csv")
    assert albl.status("new.albl")["labeled"] == 0


def test_a_suggested_column_called_label_never_becomes_answers(albl):
    with_columns(ROWS[:60], label=rules)
    albl(f"{INIT} --classes {CLASSES} --suggested label")
    with_columns(name="more.csv", label=rules)
    albl("add p.albl more.csv")
    assert "holds this project's suggestions" in albl.refuses("add p.albl more.csv --label label")
    assert exported(albl, "label_suggested") == TRUTH
    albl("tell p.albl all.csv")
    assert "gains" not in albl("add p.albl all.csv")
    assert not answers()


def test_without_classes_suggestions_count_as_their_classes_are_named(albl):
    with_columns(rules=rules)
    assert "it has none yet" in albl(f"{INIT} --suggested rules")
    assert counts(albl, "rules") == (0, 80)
    assert albl.status()["classes"] == {}
    first = {label: key for key, label in TRUTH.items()}
    tell(albl, {first["billing"]: "Billing"}, "--new-classes")
    assert counts(albl, "rules")[0] == list(TRUTH.values()).count("billing")
    tell(albl, {key: label for label, key in first.items()}, "--new-classes", "b.csv")
    assert counts(albl, "rules") == (80, 0)


def test_suggestions_follow_swaps_merges_and_removals(albl, suggested):
    albl.label(8)
    for old, new in ("billing", "x"), ("account", "billing"), ("x", "account"):
        albl(f"rename p.albl {old} {new}")
    albl("rename p.albl delivery product")
    names = {"billing": "account", "account": "billing", "delivery": "product"}
    now = {key: names.get(label, label) for key, label in TRUTH.items()}
    assert exported(albl, "rules_suggested") == now
    assert sum(label == now[key] for key, label in exported(albl, "label").items()) > 76
    assert albl.status()["sources"]["rules"]["agreement"] == 1

    suggest(albl, numbered("Delivery.", "account"))
    assert exported(albl, "llm_suggested") == numbered("product", "account")


def test_the_suggestions_of_a_removed_class_are_left_out(albl, suggested):
    albl("ask p.albl -o batch.csv")
    albl("rename p.albl product --remove")
    assert counts(albl, "rules")[1] == list(TRUTH.values()).count("product")
    assert "product" not in exported(albl, "label").values()


def test_added_rows_bring_suggestions_and_known_rows_keep_theirs(albl, suggested):
    albl.label(5)
    suggest(albl, numbered("no idea"), column="rules")
    with_columns(read_rows(TICKETS)[:100], "more.csv", Rules=rules)
    said = albl("add p.albl more.csv")
    assert "known rows keep the suggestions that they have" in said
    assert "gains" not in said
    assert counts(albl, "rules") == (99, 1)

    write_rows("more.csv", read_rows(TICKETS)[100:110])
    assert "no suggestions from 'rules'" in albl("add p.albl more.csv")
    albl("suggest p.albl --remove rules")
    with_columns(read_rows(TICKETS)[110:120], "more.csv", rules=rules)
    assert "that source was removed" in albl("add p.albl more.csv")
    assert albl.status()["sources"] == {}
    assert "rules" not in library.open_project("p.albl").table


def test_the_copies_of_a_reference_share_a_suggestion(albl):
    Path("refs.csv").write_text(
        "id,title,abstract,year,llm\n"
        "a,On cats,Cats sleep all day long,2020,\n"
        "b,On dogs,Dogs bark all night long,2021,no\n"
        "c,On cats,Cats sleep all day long,2020,yes\n"
    )
    albl("init refs.csv p.albl --id id --find yes --classes yes,no --suggested llm")
    assert exported(albl, "llm_suggested") == {"a": "yes", "b": "no", "c": "yes"}
    suggest(albl, {"c": "no"})
    assert exported(albl, "llm_suggested") == dict.fromkeys("abc", "no")


def test_a_search_starts_with_the_suggested_rows(albl):
    with_columns(rules=lambda row: "billing" if rules(row) == "billing" else "not billing")
    albl(f"{INIT} --find billing --suggested rules")
    albl("export p.albl -o all.csv --sort")
    albl("ask p.albl -n 5 -o batch.csv")
    assert {rules(row) for row in read_rows("batch.csv") + read_rows("all.csv")[:5]} == {"billing"}


def test_tags_are_read_one_by_one_and_follow_the_projects(albl):
    albl(f"{INIT} --task tags --classes {TAGS}")
    cells = ["Phone, billing.", '["phone", "vip"].', "-.", "[]", "vip", '"product; delivery"']
    assert "names no tag in 2 suggestions" in suggest(albl, numbered(*cells))
    read = ["billing;phone", "phone", "-", "-", "vip", "delivery;product"]
    assert exported(albl, "llm_suggested") == numbered(*read)
    assert counts(albl) == (5, 1)

    tell(albl, {"0002": "phone;VIP"}, "--new-classes")
    albl("rename p.albl phone billing")
    read = ["billing", "VIP;billing", "-", "-", "VIP", "delivery;product"]
    assert exported(albl, "llm_suggested") == numbered(*read)
    assert "agreement (F1) 1.00 on 1 labeled row" in albl("status p.albl")


def test_suggested_tags_give_a_model(albl):
    with_columns(rules=lambda row: ";".join(sorted(tags_in(row))) or "-")
    albl(f"{INIT} --task tags --classes {TAGS} --suggested rules")
    truth = exported(albl, "rules_suggested")
    assert sum(truth[key] == label for key, label in exported(albl, "label").items()) > 72


def test_numbers_are_read_as_the_file_writes_them(albl):
    albl(f"{INIT} --task number")
    said = suggest(albl, numbered("2,5", '"-0,75"', "12.", "about 3", "n/a", "1e200", "1.250,5"))
    assert "left out 3 suggestions giving no number, such as 'about 3', 'n/a', '1e200'" in said
    read = ["2.5", "-0.75", "12", "about 3", "n/a", "1e200", "1250.5"]
    assert exported(albl, "llm_suggested") == numbered(*read)

    Path("s.csv").write_text('id,llm\n0001,"1,250"\n')
    assert "pass --decimal" in albl.refuses("suggest p.albl s.csv")
    assert "1 changed" in albl("suggest p.albl s.csv --decimal ,")
    assert "1 left out" in suggest(albl, {"0010": "unknown"})


def test_suggested_numbers_give_a_model_and_are_judged(albl):
    with_columns(old=number_in)
    albl(f"{INIT} --best high --suggested old")
    albl("ask p.albl -n 4 -o batch.csv")
    measured = fill_in_with("batch.csv", number_in)
    assert max(measured.values()) >= sorted(map(number_in, ROWS))[-5]
    albl("tell p.albl batch.csv")
    assert "agreement (R²) 1.00 on 4 labeled rows" in albl("status p.albl")


def test_a_running_page_notices_suggestions_and_shows_them_only_with_the_guess(albl, app, settle):
    tab = Tab(app)
    assert "Suggestions" not in tab.text
    suggest(albl, TRUTH, "--source '<i>llm'")
    settle()
    tab.open()
    assert "<i>llm 80 rows" in tab.text.replace("llm80", "llm 80")
    assert "<i>llm" not in tab.page
    assert "suggests" not in tab.text

    tab.show_guess()
    tab.open()
    label = TRUTH[f"{tab.row + 1:04}"]
    assert f"Guess: {label} <i>llm suggests: {label}" in tab.text
    tab.answer(label)
    albl(f"rename p.albl {label} other")
    settle()
    tab.open()
    assert "agreement 100% on 1 labeled row" in tab.text

    tab.post("/audit", size=5)
    for address in ("/", f"/model?row={tab.row}"):
        assert "No guess is shown in an audit" in tab.open(address)
        assert "suggests" not in tab.page

    albl("suggest p.albl --remove '<i>llm'")
    settle()
    assert "Suggestions" not in tab.open()


def test_a_page_draws_its_rows_again_when_suggestions_come(albl, lookahead, settle):
    suggest(albl, TRUTH)
    settle()
    actions = [action for (action,) in execute("p.albl", "SELECT action FROM log")]
    assert actions[actions.index("suggest") + 1 :] == ["withdraw"] * 4 + ["ask"] * 4


@pytest.mark.parametrize("name", ["project-1", "project-2", "project-3"])
def test_a_project_from_before_suggestions_takes_them(albl, name):
    shutil.copy(FIXTURES / f"{name}.albl", "p.albl")
    before, status = answers(), albl.status()
    assert status["sources"] == {}
    albl("export p.albl -o all.csv")
    assert "new suggestions." in albl("suggest p.albl all.csv")
    assert counts(albl, "suggested") == (status["rows"], 0)
    assert albl.status()["sources"]["suggested"]["agreement"] == 1
    assert answers() == before


def test_a_stored_project_with_suggestions_opens_whole_and_goes_on(albl):
    shutil.copy(FIXTURES / "project-3-suggested.albl", "p.albl")
    expected = json.loads((FIXTURES / "project-3-suggested.json").read_text())
    sources = albl.status()["sources"]
    assert answers() == expected["answers"]
    assert list(sources) == list(expected["sources"])
    for name, source in expected["sources"].items():
        assert {key: sources[name][key] for key in source} == pytest.approx(source)
        assert exported(albl, f"{name}_suggested") == expected["suggestions"][name]
    assert "Wrote 5 rows" in albl("ask p.albl -n 5 -o batch.csv")


def test_tell_takes_no_source_for_answers(albl):
    with_columns(label=rules, llm=rules, gold=lambda row: "account" * (row["id"] == "0001"))
    albl(f"{INIT} --classes {CLASSES} --suggested label --suggested llm --label gold")
    albl("tell p.albl data.csv")
    assert "holds this project's suggestions" in albl.refuses("tell p.albl data.csv --label llm")
    with_columns(label=rules)
    assert "gave this project its suggestions" in albl.refuses("tell p.albl data.csv")
    assert answers() == {"0001": "account"}


def audited_columns(albl, project):
    albl(f"ask {project} --audit -n 40 -o audit.csv")
    return set(read_rows("audit.csv")[0]) - {*ROWS[0], "label"}


def test_what_albl_wrote_beside_a_source_becomes_no_cell(albl):
    with_columns(llm=rules)
    albl(f"{INIT} --classes {CLASSES} --suggested llm")
    albl.label(12)
    albl("export p.albl -o all.csv --probabilities")
    albl("init all.csv again.albl --id id --label label")
    assert not audited_columns(albl, "again.albl")
    with_columns()
    albl("predict p.albl data.csv -o old.csv --probabilities")
    albl(f"init old.csv new.albl --id id --classes {CLASSES} --suggested label")
    assert not audited_columns(albl, "new.albl")


def test_add_knows_the_column_that_a_source_came_from(albl):
    with_columns(ROWS[:40])
    albl(f"{INIT} --classes {CLASSES}")
    with_columns(ROWS[:40], "first.csv", gpt=rules)
    albl("suggest p.albl first.csv --source llm")
    with_columns(ROWS[40:], "more.csv", gpt=rules)
    albl("add p.albl more.csv")
    assert counts(albl) == (80, 0)
    assert not audited_columns(albl, "p.albl")
