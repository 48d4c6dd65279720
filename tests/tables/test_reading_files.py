import csv
import json
import zipfile
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from tables.saved import read_table

from webuncertainty import UsageError
from webuncertainty.evals.formats import Sources, load_tasks
from webuncertainty.tools.tables.files.delimited import write_csv
from webuncertainty.tools.tables.files.reading import read_tables, sheet_in
from webuncertainty.tools.tables.table import clean_cell

COLUMNS = ["full_name", "zip", "joined", "amount"]
ROWS = [["Zoë, Jr.", "01234", "2024-01-02", "12.50"], ["Total", "90210", "2024-03-15", "-7.25"]]
BODY = '"Zoë, Jr.",01234,2024-01-02,12.50\nTotal,90210,2024-03-15,-7.25\n'
HEADER = "Full name,Zip,Joined,Amount\n"
RECORDS = [dict(zip(["fullName", "ZIP", "joined", "amount"], row, strict=True)) for row in ROWS]


def joined(separator):
    return "\r\n".join(separator.join(row) for row in [["FULL NAME", "Zip ", "joined", "Amount ($)"], *ROWS])


SAME = {
    "clean.csv": HEADER + BODY,
    "semicolons.csv": "\ufeffSales, by person\nMade on Monday, by us\n" + joined(";"),
    "tabs.txt": joined("\t").encode("utf-16"),
    "declared.csv": "sep=|\n" + joined("|"),
    "title.csv": "People,,,\nExported:,2025-01-01,,\n,,,\n" + HEADER + BODY + ",,,\n\nMade by the shop\n",
    "groups.csv": "Who,,What,\n" + HEADER + BODY,
    "units.csv": HEADER + ",,,USD\n" + BODY,
    "dashes.csv": HEADER + ",-,,$\n" + BODY,
    "total.csv": HEADER + BODY + "Total,,,5.25\n",
    "pages.csv": HEADER + BODY.replace("\n", "\n  \n" + HEADER, 1),
    "padded.csv": "".join(f",{line},\r" for line in (HEADER + BODY).splitlines()).replace("ë", "e\u0308"),
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"count": 2, "data": {"items": RECORDS}}, indent=1),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "arrays.json": json.dumps([COLUMNS, *ROWS]),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def workbook(path, formats=(), **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, number_format in dict(formats).items():
        sheet[cell].number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(saved, name):
    table = read_table(saved(name, SAME[name]))
    assert (table.columns, table.rows) == (COLUMNS, ROWS)


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("name,Name,,name_2\na,b,c,d\n", ["name", "name_3", "column_3", "name_2"], [["a", "b", "c", "d"]]),
        (",price\n0,5\n1,6\n", ["column_1", "price"], [["0", "5"], ["1", "6"]]),
        ("Item,Price,\n,net,gross\nTea,1,2\n", ["item", "price_net", "price_gross"], [["Tea", "1", "2"]]),
        (",Q1,,Q2,\nShop,in,out,in,out\nA,1,2,3,4\n", ["shop", "q1_in", "q1_out", "q2_in", "q2_out"], [list("A1234")]),
        ("Shop,2023,2024\nA,1,2\n", ["shop", "2023", "2024"], [["A", "1", "2"]]),
        ("name\nAnn\nLee, Jr.\nBo\n#1\n", ["name"], [["Ann"], ["Lee, Jr."], ["Bo"], ["#1"]]),
        ("firm,sales\nShell,5\nTotal,7\n", ["firm", "sales"], [["Shell", "5"], ["Total", "7"]]),
        (
            "film,year,seen\nUp,2009,1\nTotal Recall,1990,\n",
            ["film", "year", "seen"],
            [["Up", "2009", "1"], ["Total Recall", "1990", ""]],
        ),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("id,tags,more\n1,a;b\n2,c;d,e\n", ["id", "tags", "more"], [["1", "a;b", ""], ["2", "c;d", "e"]]),
        ("[id],#\n", ["id", "number"], []),
        (
            '[{"a": {"b": 1.0}, "c": [1]}, {"C": null, "d": true}]',
            ["a_b", "c", "d"],
            [["1", "[1]", ""], ["", "", "true"]],
        ),
    ],
)
def test_odd_headers_lose_no_row_and_no_cell(saved, text, columns, rows):
    table = read_table(saved("a.csv", text))
    assert (table.columns, table.rows) == (columns, rows)


def test_what_is_left_out_is_named_and_each_row_knows_its_line(saved):
    table = read_table(
        path := saved("a.csv", 'Report\n\nname,town,sum\n"two\nlines",Oslo,17\n\nBo,Rome,25\nTotal,,42\n')
    )
    assert [row.where for row in sheet_in(path.read_bytes(), path).rows] == ["line 4", "line 7"]
    assert [note.partition(",")[0] for note in table.notes] == [
        'line 1 ("Report") stands above the header',
        'line 8 ("Total 42") is a total',
    ]


def test_expected_names_settle_the_header(saved):
    path = saved("a.csv", "Made by,Ann\nName,E-mail\nBo,bo@shop.test\n")
    table = read_table(path, expected=["email"])
    assert (table.columns, table.rows) == (["name", "e_mail"], [["Bo", "bo@shop.test"]])
    assert read_table(saved("b.csv", "Name\nLee, Ann\nNg, Bo\n"), ["name"]).rows == [["Lee, Ann"], ["Ng, Bo"]]
    with pytest.raises(UsageError, match="no header that names the column phone"):
        read_table(path, expected=["phone"])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "a,b\n1,2\n1,2,3\n4,5\n", "line 3: it has more cells than the header"),
        ("a.csv", "name,price\nLee, Ann,5\n", "line 2: it has more cells than the header"),
        ("a.csv", 'a,b\n"1,2\n3,4\n', "line 2 is not valid CSV"),
        ("a.csv", "Ann,12\nBo,13\n", "line 1 holds values"),
        ("a.csv", "name\nИван\nОльга\n".encode("cp1251"), "neither UTF-8 nor Windows-1252"),
        ("a.csv", "name\n東京、大阪\n".encode("cp932"), "neither UTF-8 nor Windows-1252"),
        ("a.csv", "name\nCafé\n".encode() + "Zoë\n".encode("cp1252"), "neither UTF-8 nor Windows-1252"),
        ("a.csv", "", "is empty"),
        ("a.csv", " \n", "is empty"),
        ("a.csv", ",,\n,,\n", "is empty"),
        ("a.csv", "<!DOCTYPE html><title>Sign in</title>", "a web page"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "XLS workbook"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.json", '[{"a": 1},]', "line 1 is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"a": [{"x": 1}], "b": [{"y": 2}]}', r"several tables \(a, b\)"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "line 2: it is not valid JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, name, content, said):
    with pytest.raises(UsageError, match=f"{name}.*{said}"):
        read_table(saved(name, content))


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(10**10)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sheet.xml", bytes(101_000_000))
    for name, said in (("big.csv", "the limit is 50 MB"), ("bomb.xlsx", "unpacks to over 100 MB")):
        with pytest.raises(UsageError, match=said):
            read_table(tmp_path / name)


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    rows = [
        ["People"],
        [],
        [None, "Zip", "Joined", "Seen", "Price", "Share", "Card", "Paid"],
        [None, 1234, date(2024, 1, 2), datetime(2024, 1, 2, 9, 30), 12.5, 0.075, 123456789012345, True],
        [None, "00501", None, None, 0.1 + 0.2 + 0.004, 1, 7.0, False],
    ]
    formats = {"B4": "00000", "E4": '"$"#,##0.00', "E5": "0.00", "F4": "0%"}
    table = read_table(workbook(tmp_path / "a.xlsx", formats, Notes=[["Read me"]], People=rows))
    assert table.columns == ["zip", "joined", "seen", "price", "share", "card", "paid"]
    assert table.rows == [
        ["01234", "2024-01-02", "2024-01-02 09:30:00", "12.50", "7.5%", "123456789012345", "TRUE"],
        ["00501", "", "", "0.304", "1", "7", "FALSE"],
    ]


def test_a_workbook_with_two_tables_or_an_uncomputed_formula(tmp_path):
    two = workbook(tmp_path / "two.xlsx", A=[["task", "url"], ["Greet", "a.test"]], B=[["x", "y"], [1, 2]])
    assert {name: table.rows for name, table in read_tables(two).items()} == {
        "A": [["Greet", "a.test"]],
        "B": [["1", "2"]],
    }
    assert [task.text for task in load_tasks(two, Sources())] == ["Greet"]
    with pytest.raises(UsageError, match=r"several tables \(A, B\)"):
        read_table(two)
    with pytest.raises(UsageError, match="B2 is a formula with no value"):
        read_table(workbook(tmp_path / "formula.xlsx", A=[["x", "y"], [1, "=A2*2"]]))


def test_a_written_cell_is_never_a_formula(tmp_path):
    cells = ["=1+1", " @SUM(A1)", "+44 20", "-2+3", "\t=1", "-12.50", "-", "a=b", -5, None]
    write_csv(tmp_path / "a.csv", ["=a"], [[cell] for cell in cells])
    written = [row[0] for row in csv.reader((tmp_path / "a.csv").read_text().splitlines())]
    assert written == ["'=a", "'=1+1", "' @SUM(A1)", "'+44 20", "'-2+3", "'\t=1", "-12.50", "-", "a=b", "-5", ""]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text("='+-@\",;\t\n |é1a", max_size=6).map(clean_cell), min_size=1, max_size=5))
def test_what_is_written_reads_back(tmp_path_factory, cells):
    path, rows = tmp_path_factory.getbasetemp() / "back.csv", [[str(at), cell] for at, cell in enumerate(cells)]
    write_csv(path, ["id", "text"], rows)
    assert read_table(path).rows == rows
