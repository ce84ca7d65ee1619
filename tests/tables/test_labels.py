import pandas as pd
import pytest

from albl.tables.labels import apparent_task, read_numbers, take_labels
from albl.tables.options import Reading
from albl.tables.read import read_table
from albl.tables.tags import read_tags, tags_cell, tags_of


@pytest.fixture
def column(tmp_path):
    def column(text, task, name="t.csv", **flags):
        (tmp_path / name).write_text(text, encoding="utf-8")
        table = read_table(tmp_path / name, ["label"], Reading(**flags))
        return table, take_labels(table, "label", task)

    return column


@pytest.mark.parametrize(
    "cell",
    [
        "a;b c",
        " b  c ; a; ",
        "a\uff1bb c",
        "a\r\nb c",
        '["a", "b c"]',
        "['b c', 'a']",
        "['a' 'b c']",
        "{'a', 'b c'}",
        "frozenset({'a', 'b c'})",
    ],
)
def test_tags_are_separated_by_semicolons_or_form_a_list(cell):
    assert tags_of(cell) == {"a", "b c"}


def test_no_tag_differs_from_no_label():
    assert [tags_of(cell) for cell in ("-", "\u2013", "[]", "frozenset()")] == [frozenset()] * 4
    assert tags_of("") is None


@pytest.mark.parametrize("cell", ['["a", "b"', '[{"a": 1}]', "[0, 1, 0]"])
def test_a_list_of_something_else_is_refused(cell):
    with pytest.raises(ValueError, match="tags"):
        tags_of(cell)


@pytest.mark.parametrize("tags", [[], ["a", "b"], ["a;b"], ["-"], ["[x]"], ["(1)"], ['["a']])
def test_any_tags_can_be_written_and_read_again(tags):
    assert tags_of(tags_cell(tags)) == set(tags)


def test_a_column_of_tags_takes_one_spelling_of_each(column):
    lines = ['["Pin", "card"]', '["pin"]', '["pin"]', "[]", "null"]
    text = "".join(f'{{"x": 1, "label": {line}}}\n' for line in lines)
    table, cells = column(text, "tags", "t.jsonl")
    assert list(read_tags(table, cells)) == [{"pin", "card"}, {"pin"}, {"pin"}, set()]
    assert "'pin', 'Pin' count as one" in table.notes[0]
    assert "no tag applies" in table.notes[1]


def test_tags_between_commas_are_refused(column):
    with pytest.raises(ValueError, match=r"line 2.*separate them by ';'"):
        read_tags(*column('x,label\n1,"a, b"\n2,b\n', "tags"))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("x,label\n1,-1.5\n2,\n3,?\n4,n/a\n5,2e3\n", [-1.5, 2000]),
        ("x;label\n1;1.250,5\n2;1.250\n", [1250.5, 1250]),
        ("x;label\n1,5;1,250\n2,5;2,375\n", [1.25, 2.375]),
        ("x;label\n1;1,5\n2;2.5\n", [1.5, 2.5]),
        ("x,label\n1,5 mg\n2,7\n", [5, 7]),
        ("x,label\n1,50%\n2,0\n", [0.5, 0]),
        ("x,label\n1,\n2,\n", []),
    ],
)
def test_numbers_are_read_as_the_file_writes_them(column, text, numbers):
    assert list(read_numbers(*column(text, "number"))) == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;label\n1;1,250\n2;3\n", "line 2.*--decimal"),
        ("x;label\n1;1,5\n2;2.5\n3;1,250\n", "line 4.*both decimal marks"),
        ("x,label\n1,2\n2,high\n", "line 3: 'high'.*not a number"),
        ("x,label\n1,2\n2,>200\n", "line 3.*not a number"),
        ("x,label\n1,5 mg\n2,7 g\n", "another unit"),
        ("x,label\n1,5%\n2,7\n", "line 3.*no percent sign"),
    ],
)
def test_a_doubtful_number_is_refused(column, text, message):
    with pytest.raises(ValueError, match=message):
        read_numbers(*column(text, "number"))


def test_typed_numbers_do_not_take_the_mark_of_other_columns(column):
    text = "x;label\n1.5;1,250\n2.5;3\n"
    with pytest.raises(ValueError, match="ambiguous"):
        read_numbers(*column(text, "number"), typed=True)
    assert list(read_numbers(*column(text, "number", decimal=","), typed=True)) == [1.25, 3]


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["a;b", "b", "a", "c;a", ""], "tags"),
        (['["a", "b"]', '["c"]'], "tags"),
        (["a;b;c", "d", "e;f"], "tags"),
        (["8.39", "", "9", "3.25"], "number"),
        ([f"{n / 4}" for n in range(30)] * 9, "number"),
        ([str(1000 + 37 * n) for n in range(30)], "number"),
        (["animal;dog", "animal;cat", "animal", "plant;other", "animal;other", "other"], None),
        (["yes; surely", "no"], None),
        (['["a"]', '["b"]', "[]"], None),
        ([str(n) for n in range(10)], None),
        ([str(n) for n in range(77)] * 3, None),
        (["1.0", "2.0", "3.0"], None),
        (["0.5", "1", "1.5", "2"] * 5, None),
        ([str(4000 + 10 * n) for n in range(30)] * 5, None),
        (["", ""], None),
    ],
)
def test_only_plain_cases_suggest_another_task(cells, task):
    assert apparent_task(pd.Series(cells, dtype=object)) == task


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("0.45 52% 0.61 0.38", "no percent sign"),
        ("0.4 55% 0.3", "no percent sign"),
        ("500g 750g 1.2kg", "another unit than '500g'"),
    ],
)
def test_labels_do_not_mix_units(column, cells, message):
    text = "id,label\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells.split()))
    with pytest.raises(ValueError, match=message):
        read_numbers(*column(text, "number"))


@pytest.mark.parametrize("mark", [", ", "|"])
def test_lists_of_tags_are_known_by_other_separators_too(mark):
    assert apparent_task(pd.Series([mark.join(tags) for tags in ("ab", "bc", "ca", "a")])) == "tags"
    assert apparent_task(pd.Series(["1,5", "5,1", "2,5", "5,2"] * 9)) is None
    assert apparent_task(pd.Series(["animal, dog", "animal, cat", "plant, oak"])) is None


def test_known_tags_with_a_comma_between_are_refused_beside_semicolons(column):
    lines = ['"a, b"', "a;c", "b", '"d, e"']
    with pytest.raises(ValueError, match="'a, b' looks like several tags"):
        read_tags(*column("x,label\n" + "".join(f"1,{line}\n" for line in lines), "tags"))
    rest = "x,label\n" + "".join(f"1,{line}\n" for line in lines[1:])
    assert read_tags(*column(rest, "tags")).iloc[-1] == {"d, e"}
