import csv
import datetime
import gzip
import io
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

from albl.tables import limits
from albl.tables.options import Reading
from albl.tables.read import read_table

ROWS = [
    ["id", "price", "town", "note"],
    ["007", "1.5", "Zürich", 'Der Käufer sagte "später", und ging'],
    ["008", "", "NA", "zwei\nZeilen; eine Zelle für 5 €"],
    ["009", "-3", "Köln", "Grüße aus dem Büro"],
]


def as_text(rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", expect=(), **flags):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, expect, Reading(**flags))

    return read


def rows_of(table):
    return [list(table.cells.columns), *table.cells.to_numpy().tolist()]


SAVED = {
    "clean": as_text(),
    "semicolons": as_text(delimiter=";"),
    "tabs": as_text(delimiter="\t"),
    "crlf": as_text(lineterminator="\r\n"),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "bom": as_text().encode("utf-8-sig"),
    "windows": as_text(delimiter=";").encode("cp1252"),
    "utf-16": as_text(delimiter="\t").encode("utf-16"),
    "decomposed": as_text().replace("ü", "u\u0308"),
    "title": "Sales, first quarter\n\n" + as_text(),
    "padded title": as_text([["Sales", "", "", ""], ["", "", "", ""], *ROWS]),
    "sep line": "sep=;\n" + as_text(delimiter=";"),
    "empty rows": as_text([*ROWS[:2], [], ["", "", "", ""], *ROWS[2:], [" "]]),
    "empty columns": as_text([["", *row, ""] for row in ROWS]),
    "backslashes": as_text(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "apostrophes": as_text(quoting=csv.QUOTE_ALL, quotechar="'"),
    "title with a comma": "Sales, first quarter\n" + as_text(delimiter=";"),
    "mixed line ends": as_text().replace("\n", "\r\n", 1),
    "spaces": as_text([[f" {cell} " for cell in row] for row in ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_cells(read, name):
    assert rows_of(read(SAVED[name])) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "n,m\n1,5\n2,6\n3,7\n6,8\n",
        "full name\nAnn Lee\nBo Wu\n",
        "a,b\n" + "0,0\n" * 20 + "1,1\n1,1\n",
        "id,text\n" + "".join(f"{n},one two three\n" for n in range(9)) + "n/a,one more\n",
    ],
)
def test_rows_that_only_resemble_totals_or_broken_lines_stay(read, text):
    assert rows_of(read(text)) == [line.split(",") for line in text.splitlines()]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("inside", [", ", ";", "\t", "|", ";\n", '" ', "' '", "\\"])
def test_separators_inside_cells_are_text(read, delimiter, inside):
    rows = [["id", "text"], *([f"r{n}", inside.join("abcd")] for n in range(12))]
    assert rows_of(read(as_text(rows, delimiter=delimiter))) == rows


@pytest.mark.parametrize("delimiter", ",\t|")
@pytest.mark.parametrize("cell", ['"Big" apples', '"Big apples', 'a 24" screen', "'yes'"])
def test_quotes_in_a_file_that_quotes_nothing_stay(read, delimiter, cell):
    rows = [["id", "text", "n"], ["a", "pears", "1"], ["b", cell, "2"], ["c", "plums", "3"]]
    assert rows_of(read("\n".join(map(delimiter.join, rows)), "t.txt")) == rows


@pytest.mark.parametrize("delimiter", ";\t|")
@pytest.mark.parametrize("titles", [0, 4])
def test_a_comma_in_every_line_is_not_yet_the_delimiter(read, delimiter, titles):
    rows = [["Artikel", "Preis, EUR"], ["Apfel", "1,50"], ["Birne", "2,25"], ["Kiwi", "0,99"]]
    assert rows_of(read("Export\n" * titles + as_text(rows, delimiter=delimiter))) == rows


def test_stray_quotes_merge_no_rows_of_a_tsv(read):
    rows = [["id", "text", "n"], ["a", '"big tv', "1"], ["b", "no", "2"], ["c", 'of 24"', "3"]]
    assert rows_of(read("\n".join(map("\t".join, rows)), "t.tsv")) == rows


def test_a_tsv_that_quotes_nothing_may_hold_whole_quotations(read):
    rows = [["id", "title"], ["a", '"Big" apples'], ["b", '"Pears"'], ["c", '"Plums"']]
    assert rows_of(read("\n".join(map("\t".join, rows)), "t.tsv")) == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Przesyłka jeszcze nie dotarła, proszę o zwrot pieniędzy"),
        ("cp1251", "Посылка ещё не пришла, верните деньги"),
        ("cp1257", "Siuntinys dar neatėjo, prašau grąžinti pinigus"),
        ("koi8_r", "Посылка ещё не пришла, верните деньги"),
        ("cp1252", "Die Größe paßt nicht, ich möchte das Geld zurück"),
        ("euc_jp", "荷物がまだ届きません"),
        ("utf-16-le", "Köln"),
    ],
)
def test_code_pages(read, encoding, text):
    rows = [["id", "text"], *([f"r{n}", text] for n in range(9))]
    assert rows_of(read(as_text(rows).encode(encoding))) == rows


@pytest.mark.parametrize(
    ("content", "flags", "rows"),
    [
        ("a,b\nx,è\n".encode("cp850"), {"encoding": "cp850"}, [["a", "b"], ["x", "è"]]),
        ("a b\nx,y z\n", {"delimiter": " "}, [["a", "b"], ["x,y", "z"]]),
        ("a\nx,y\nz,w\n", {"delimiter": ""}, [["a"], ["x,y"], ["z,w"]]),
        ('a,b\n"x,1\ny",2\n', {"quote": ""}, [["a", "b"], ['"x', "1"], ['y"', "2"]]),
        ('"open;x;y\nu,v\na,b\n1,2\n', {"header_row": 3}, [["a", "b"], ["1", "2"]]),
        ("a,b\nx,'it\\'s, so'\n", {"quote": "'"}, [["a", "b"], ["x", "it's, so"]]),
        ("1,2\n3,4\n", {"header_row": 0}, [["column 1", "column 2"], ["1", "2"], ["3", "4"]]),
        ("a,b\nx,2\nTotal,2\n", {"skip_rows": (range(3, 4),)}, [["a", "b"], ["x", "2"]]),
    ],
)
def test_flags_settle_what_the_file_does_not(read, content, flags, rows):
    assert rows_of(read(content, **flags)) == rows


def test_repeated_names_are_numbered_unless_the_command_needs_one(read):
    assert list(read("a,A,a_2\nx,y,z\n").cells) == ["a", "A_3", "a_2"]
    with pytest.raises(ValueError, match="line 1: several columns are called 'label'"):
        read("id,label,label\nx,y,z\n", expect=["id", "label"])


@pytest.mark.parametrize("name", ["t[1].csv", "*.csv", "it's.csv"])
def test_a_file_name_is_no_pattern(read, name):
    read("other,file\nx,y\n", "t1.csv")
    assert rows_of(read(as_text(), name)) == ROWS


def test_gzip_is_unpacked_up_to_the_limit(read, monkeypatch):
    assert rows_of(read(gzip.compress(as_text(delimiter="\t").encode()), "t.tsv.gz")) == ROWS
    with pytest.raises(ValueError, match="is damaged"):
        read(gzip.compress(as_text().encode())[:-9], "t.csv.gz")
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000)
    with pytest.raises(ValueError, match="is too large"):
        read(gzip.compress(b"a,b\n" * 1_000), "t.csv.gz")


def test_json_lines(read):
    text = '{"a": 1.50, "m": {"k": "x"}}\n\n{"v": [0.5, 1], "a": null, "t": "\\ud83d"}\n'
    table = read(text, "t.jsonl")
    expected = [["a", "m.k", "v", "t"], ["1.50", "x", "", ""], ["", "", "[0.5, 1]", "\ufffd"]]
    assert (rows_of(table), list(table.cells.index)) == (expected, [1, 3])
    for broken in ('{"a": 1', "[1]"):
        with pytest.raises(ValueError, match="line 4: not one JSON object"):
            read(text + broken, "t.jsonl")


def test_ris(read):
    first = (
        "TY  - JOUR\nT1  - Soil\nA1  - Lee, A\nA1  - Wu, B\nN2  - Wet\nand dry\nY1  - 2019/03//\n"
    )
    second = "TY  - BOOK\nTI  - Rain\nPY  - 2020\nZZ  - ours\nER  -\n"
    assert rows_of(read(f"{first}ER  - \n\n{second}".replace("\n", "\r\n"), "t.ris")) == [
        ["type_of_reference", "title", "authors", "abstract", "year", "ZZ"],
        ["JOUR", "Soil", "Lee, A; Wu, B", "Wet and dry", "2019", ""],
        ["BOOK", "Rain", "", "", "2020", "ours"],
    ]
    for text in (first + second, second + first):
        with pytest.raises(ValueError, match="a record must run from 'TY  -' to 'ER  -'"):
            read(text, "t.ris")


def test_lines_are_numbered_as_in_an_editor(read):
    table = read(SAVED["title"])
    assert (table.header_line, list(table.cells.index)) == (3, [4, 5, 7])
    assert "left out what stands above it, from 'Sales'" in table.notes[0]


def test_columns_are_found_in_any_case_and_spacing(read):
    table = read(" Order ID ,x\n1,2\n")
    assert table.require("orderid") == "Order ID"
    with pytest.raises(ValueError, match="line 1: there is no column 'y'; the header has 'Order"):
        table.require("y")


@pytest.mark.parametrize(
    "text",
    [
        "name,2023,2024\nAnna,1000,2000\nBen,1500,2500\n",
        "0,1,2\n0.5,0.1,0.9\n0.2,0.3,0.4\n",
        "text,spam\nbuy now,spam\nwin big,spam\nlunch?,\n",
        "text,spam\nbuy now,spam\nwin big,spam\nlunch?,ham\n",
        "text,spam,paid\nbuy now,spam,paid\nwin big,spam,paid\nlunch?,,\n",
        'text\n"Well, no"\nThis; that\nFine\n',
    ],
)
def test_unusual_headers_are_headers(read, text):
    assert list(read(text).cells.columns) == text.partition("\n")[0].split(",")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv is empty"),
        ("a,b\n", "line 1: there are no rows"),
        ("5.1,3.5,cat\n4.9,3.0,dog\n", "line 1: these look like values"),
        ("Q001,Where is it\nQ002,Too late\nQ003,Thanks\n", "line 1: these look like values"),
        ("ham\tSee you at noon\nspam\tWin\nham\tOk\nham\tNo\n", "line 1: these look like values"),
        ("p,x,s\ne,x,y\np,b,s\np,x,s\n", "line 1: these look like values"),
        ("id,text\n1,a,x\n2,b,x\n3,c,x\n", "line 1: if 'id' begins the header.*name every column"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: '5' stands beyond the last column"),
        ("a,b,c\n1,2,3\n4\n5,6,7\n", "line 3: 1 of the header's 3 fields"),
        ('a,b\n"1","x"\n"2","y"\n"3","z\n', "line 4: a quote is not closed.*--quote none"),
        ('a,b\n1,"x y"\n2,"he said "no""\n3,"z"\n', "line 3: a quote is not closed"),
        ("tags\nx;y\nx;z\nx;y\n", "line 1: if 'tags' begins the header.*--delimiter .none"),
        ("a;b\nx;2\ny;3\nTotal;465,00 €\n", "line 4: 'Total' looks like a line of totals"),
        ("text\nHello, where is my parcel\nWell, no\nFine, thanks\n", "quote the texts"),
        (
            "title,body,\nA late parcel,It never came at all,x\nNo way in,I lost my key,y\n",
            "line 1: if",
        ),
        ('a,b\n1,x\n2,"cut off', "line 3: a quote is not closed"),
        ("a,b\nx,2\ny,3\nGesamtergebnis,5\nSource: us\n", "line 4: 'Gesamtergebnis' looks like"),
        ("a|b\nx|2\ny|3\n(2 rows)\n", "line 4: .* looks like a line of totals"),
        ("a,b\n" + "".join(f"x,{n}\n" for n in range(11)) + "Yhteensä,55", "line 13: .* totals"),
        ("a;b;c\nx;1,5;2\ny;2;3\nz;3;4\n;6,5;9\n", "line 5: .* totals"),
        ("a b c\nx 1 2.5\nyy   3 4\n", "pass --delimiter ' '"),
        ("a^b\nx^1\ny^2\n", r"pass --delimiter '\^'"),
        (
            "id,text,n\n" + "".join(f"T{n},a b c,1\n" for n in range(9)) + "T9,it is so\nBye,1",
            "line 12",
        ),
        ("a,b\n1,2\na,b\n3,4\n", "line 3: the header is repeated"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "line 4: 'Total' looks like a line of totals"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_sentence_that_names_the_only_column_is_noted(read):
    assert (
        "took 'Where is my parcel' for the name" in read("Where is my parcel\nIt broke\n").notes[0]
    )


@pytest.mark.parametrize("rows_above", [1, 9_000])  # Within the delimiter's sample, and past it.
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_nul_character_is_refused_with_its_line(read, name, rows_above):
    frame = pd.DataFrame({"text": ["some words"] * rows_above + ["cut\0off"], "n": 1})
    content = frame.to_csv(index=False) if name == "t.csv" else frame.to_parquet()
    with pytest.raises(ValueError, match=f"{name}, line {rows_above + 2}: a cell holds a NUL"):
        read(content, name)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.xls", "t.csv"])
def test_a_file_of_another_kind_is_refused_by_name(read, name):
    with pytest.raises(ValueError, match=name):
        read(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, name)


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ROWS", 2), ("MAX_COLUMNS", 3), ("MAX_CELLS", 15), ("MAX_BYTES", 99)]
)
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match="is too large: a table may"):
        read(as_text())


@pytest.mark.parametrize(
    "text",
    [
        'id,text,n\n2,a,2\n3,"big tv,3\n4,b,4\n5,a screen of 24",5\n6,c,6\n',
        'id,text,n\n2,a,2\n3,"big, big tv,3\n\n5,a screen of 24",5\n6,c,6\n',
        'text\na\n"big tv\nb\na screen of 24"\nc\n',
    ],
)
def test_rows_between_stray_quotes_are_noted(read, text):
    assert "lines 3 to 5 were read as one row" in read(text).notes[0]


def test_the_limit_on_a_cell(read):
    assert len(read("a,b\n1," + "x" * 131_072).cells.at[2, "b"]) == 131_072
    with pytest.raises(ValueError, match="line 2: a cell has more than 131,072 characters"):
        read("a,b\n1," + "x" * 131_073)


def test_xlsx_cells_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "notes"
    for number in range(9):
        book.active.append(["a longer sheet", "that lacks the columns", number])
    sheet = book.create_sheet("data")
    for row in (["Title"], [], ["id", "day", "n"], [7, datetime.date(2024, 1, 31), 2.0]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["id"])
    assert rows_of(table) == [["id", "day", "n"], ["007", "2024-01-31", "2"]]
    assert "read the sheet 'data'" in table.notes[0]
    assert (
        len(read_table(tmp_path / "t.xlsx", reading=Reading(sheet="Notes", header_row=1)).cells)
        == 8
    )
    with pytest.raises(ValueError, match="no such sheet, only 'notes', 'data'"):
        read_table(tmp_path / "t.xlsx", reading=Reading(sheet="other"))


def test_escapes_as_excel_saves_them(tmp_path):
    texts = ["id", "p_x005F_x000D_q", "a_x000D_\nb", "img_x1024_"]
    book = openpyxl.Workbook()
    book.save(tmp_path / "empty.xlsx")
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = "".join(f'<row><c t="s"><v>{n}</v></c></row>' for n in range(len(texts)))
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(tmp_path / "empty.xlsx") as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    )
    parts["xl/sharedStrings.xml"] = (
        f"<sst {space}><si><t>{'</t></si><si><t>'.join(texts)}</t></si></sst>"
    )
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    )
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as saved:
        for name, content in parts.items():
            saved.writestr(name, content)
    assert read_table(tmp_path / "t.xlsx").cells["id"].tolist() == [
        "p_x000D_q",
        "a\nb",
        "img_x1024_",
    ]


@pytest.mark.parametrize(
    ("index", "name"),
    [
        (pd.RangeIndex(7, 9, name="id"), "id"),
        (pd.Index([7, 8], name="id"), "id"),
        (pd.Index(["7", "8"]), "index"),
    ],
)
def test_a_parquet_index_is_a_column(read, index, name):
    frame = pd.DataFrame({"meta": [{"a": {"b": 1}}, None]}, index)
    cells = read(frame.to_parquet(), "t.parquet").cells
    assert cells.to_dict("list") == {name: ["7", "8"], "meta.a.b": ["1", ""]}


def test_parquet(tmp_path):
    frame = pd.DataFrame({"id": ["007", "Total"], "10": [1.5, 2.0], "7": [None, 3]}, index=[5, 3])
    frame.to_parquet(tmp_path / "t.parquet")
    expected = [["id", "10", "7"], ["007", "1.5", ""], ["Total", "2", "3"]]
    assert rows_of(read_table(tmp_path / "t.parquet")) == expected


def test_csv_needs_no_extra_and_other_formats_name_it(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        (tmp_path / name).write_text("a,b\n1,x\n2,y\n")
    script = """
import sys
class Absent:
    def find_spec(name, *_):
        if name in ("flask", "openpyxl", "pyarrow", "waitress"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
from albl.cli import main
commands = ["init t.csv p", "ask p -o q.csv", "init t.xlsx other", "ask p -o q.parquet", "label p"]
print([main(command.split()) for command in commands])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.stdout.endswith("[0, 0, 2, 2, 2]\n"), done.stderr
    assert done.stderr.count("pip install flask openpyxl pyarrow waitress") == 3
