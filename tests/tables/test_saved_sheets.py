"""Files as spreadsheets save them: each is read right, or its reader is told why not."""

import io
import json
import random
import re
import tracemalloc
import zipfile
from datetime import timedelta

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from tables.saved import read_table

from webuncertainty import UsageError
from webuncertainty.batches.sheet import read_rows
from webuncertainty.batches.template import Template

PAY = Template("Pay {name} {amount}")
PEOPLE = [["name", "amount", "team"], ["Ann", 17, "red"], ["Bo", 23, "red"], ["Cy", 58, "blue"]]


def sheet_of(rows):
    sheet = Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


@pytest.fixture
def saved(tmp_path):
    """Saves bytes, or a worksheet with replacements in its XML for what openpyxl cannot write."""

    def save(content, *replacements):
        if isinstance(content, bytes):
            (tmp_path / "a.csv").write_bytes(content)
            return tmp_path / "a.csv"
        content.parent.save(written := io.BytesIO())
        with zipfile.ZipFile(written) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as target:
            for name in source.namelist():
                text = source.read(name).decode()
                for pattern, new in replacements:
                    text = re.sub(pattern, new, text)
                target.writestr(name, text)
        return tmp_path / "a.xlsx"

    return save


def paid(path):
    return [(row.values["name"], row.values["amount"]) for row in read_rows(path, PAY).rows]


def result(value):
    return r"</f><v ?/>|</f><v></v>", f"</f><v>{value}</v>"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_western_letters_are_read_as_they_were_written(saved, encoding):
    draw, words = random.Random(0), ["Café", "Müller", "5 €", "£7", "ü", "Ibáñez", "Søren", "Œuvre", "“a”", "äöüß"]
    for cells in [[word] for word in words] + [draw.sample(words, 3) for _ in range(10)]:
        table = read_table(saved("\r\n".join(["name", *cells]).encode(encoding)))
        assert table.rows == [[cell] for cell in cells]
        assert ["Windows-1252" in note for note in table.notes] == ([True] if encoding == "cp1252" else [])


@pytest.mark.parametrize(
    ("part", "whole", "form"),
    [
        ("Subtotal", "Total", "${:.2f}"),
        ("Zwischensumme", "Gesamt", "{:,.2f} €"),
        ("小計", "総計", "{}"),
        ("", "", "{}"),
    ],
)
def test_totals_are_left_out_and_named_in_any_language(saved, part, whole, form):
    def cell(*amounts):
        text = form.format(sum(amounts) * 100.25)
        return text.translate(str.maketrans(",.", ".,")) if "€" in form else text

    red, blue = {"Ann": 17, "Bo": 23}, {"Cy": 58, "Di": 31, "Ed": 4}
    lines = ["name;team;amount"]
    for team, group in (("red", red), ("blue", blue)):
        lines += [f"{name};{team};{cell(amount)}" for name, amount in group.items()]
        lines.append(f"{part};;{cell(*group.values())}")
    lines.append(f"{whole};;{cell(*red.values(), *blue.values())}")
    sheet = read_rows(saved("\n".join(lines).encode()), PAY)
    assert [row.values["name"] for row in sheet.rows] == [*red, *blue]
    assert [note.partition(" (")[0] for note in sheet.notes] == ["line 4", "line 8", "line 9"]


def test_a_line_that_only_may_be_a_total_stops_a_batch_and_is_doubted_in_a_table(saved):
    path = saved(b"name,team,amount\nAnn,red,17\nBo,red,23\nCy,blue,58\nYhteensa,,250\n")
    with pytest.raises(UsageError, match='line 5: "Yhteensa 250" may be a total'):
        paid(path)
    table = read_table(path)
    assert len(table.rows) == 4 and table.doubt.startswith("line 5")


@pytest.mark.parametrize(
    "text",
    [
        "Ann,1\nBo,2\nTotal,3",
        "Ann,5\nBo,7\nTotal,",
        "Ann,a@a.test\nBo,b@b.test\nTotal,2",
        "Ann,1:30\nBo,2:00\nTotal,3:30",
        "Ann,112 Stk\nBo,225 Stk\nCy,131 Stk\nZusammen,468 Stk",
    ],
)
def test_a_total_that_arithmetic_cannot_prove_is_not_entered(saved, text):
    with pytest.raises(UsageError, match=f"line {text.count(chr(10)) + 2}: .* may be a total"):
        paid(saved(f"name,amount\n{text}".encode()))


def test_a_record_that_is_taken_for_a_total_can_be_given_as_json(saved, tmp_path):
    with pytest.raises(UsageError, match="JSON list of objects"):
        paid(saved(b"name,amount\nBolts,10\nNuts,25\nNails,35"))
    rows = [("Bolts", "10"), ("Nuts", "25"), ("Nails", "35")]
    (path := tmp_path / "a.json").write_text(json.dumps([{"name": name, "amount": amount} for name, amount in rows]))
    assert paid(path) == rows


def test_a_firm_may_be_named_total(saved):
    assert paid(saved(b"name,amount,town\nShell,5,Delft\nBP,9,\nTotal,7,Paris\n"))[-1] == ("Total", "7")


def test_a_formula_over_the_rows_above_is_no_record(saved):
    sheet = sheet_of([*PEOPLE, ["All", "=SUM(B2:B4)", "both"]])
    assert [name for name, _ in paid(saved(sheet, result(98)))] == ["Ann", "Bo", "Cy"]
    sheet["B5"] = "=MEDIAN(B$2:B4)"
    with pytest.raises(UsageError, match="row 5: a formula in it sums up other rows"):
        paid(saved(sheet, result(23)))


def test_bold_figures_that_add_up_are_a_total(saved):
    sheet = sheet_of([*PEOPLE[:3], ["Both", 40, "red"]])
    sheet["B4"].font = Font(bold=True)
    assert paid(saved(sheet)) == [("Ann", "17"), ("Bo", "23")]


def test_a_hidden_row_stops_a_batch_and_is_named_in_a_table(saved):
    sheet = sheet_of(PEOPLE)
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[9].hidden = True
    with pytest.raises(UsageError, match="row 3: it is hidden"):
        paid(saved(sheet))
    table = read_table(saved(sheet))
    assert (len(table.rows), table.notes) == (3, ["row 3 (kept): it is hidden, by a filter or by hand"])
    assert "row 3" in table.doubt


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?", "#WERT!", "#¡VALOR!", "#ЗНАЧ!"])
def test_an_error_stops_a_batch_that_uses_its_cell_and_is_named_in_a_table(saved, error):
    rows = [*PEOPLE, ["Di", error, "blue"]]
    for path in (saved(sheet_of(rows)), saved("\n".join(",".join(map(str, row)) for row in rows).encode())):
        with pytest.raises(UsageError, match=f" 5: a cell holds the error {re.escape(error)}"):
            paid(path)
        assert len(read_rows(path, Template("Greet {name}")).rows) == 4
        assert error in read_table(path).notes[0]


def test_a_row_is_no_remark_for_beginning_with_a_hash(saved):
    assert paid(saved(b"name,amount\n#general,\n# made today\n#random,5\n")) == [("#general", ""), ("#random", "5")]


def test_a_cell_that_is_merged_downward_repeats(saved):
    sheet = sheet_of([*PEOPLE, ["Di", 31, "green"], [], ["Ed", 4, "grey"]])
    for cells in ("B2:B4", "A5:A6", "B5:B6", "C5:C6"):
        sheet.merge_cells(cells)
    assert paid(saved(sheet)) == [("Ann", "17"), ("Bo", "17"), ("Cy", "17"), ("Di", "31"), ("Ed", "4")]
    assert read_table(saved(sheet)).notes[0].startswith("row 3, row 4 (kept): a cell is merged")


@pytest.mark.parametrize("title", [[], [["Staff"], []]])
def test_a_header_that_is_merged_downward_is_no_row(saved, title):
    sheet, top = sheet_of([*title, ["Name", "Contact"], [None, "mail", "town"], ["Ann", "a", "Oslo"]]), len(title) + 1
    sheet.merge_cells(f"A{top}:A{top + 1}")
    sheet.merge_cells(f"B{top}:C{top}")
    table = read_table(saved(sheet))
    assert (table.columns, table.rows) == (["name", "contact_mail", "contact_town"], [["Ann", "a", "Oslo"]])
    for task, values in (("Greet {name}", {"name": "Ann"}), ("Send {name} to {town}", {"name": "Ann", "town": "Oslo"})):
        assert [row.values for row in read_rows(saved(sheet), Template(task)).rows] == [values]


def test_a_formula_that_was_never_computed_is_not_taken_for_zero(saved):
    sheet = sheet_of([*PEOPLE, ["Di", "=B2-17", "blue"]])
    with pytest.raises(UsageError, match="row 5: a formula in it was saved as 0"):
        paid(saved(sheet, result(0)))
    table = read_table(saved(sheet, result(0)))
    assert table.rows[-1] == ["Di", "", "blue"] and "never computed" in table.notes[0]
    assert paid(saved(sheet, result(0), (' fullCalcOnLoad="1"', "")))[-1] == ("Di", "0")
    assert paid(saved(sheet, result(6)))[-1] == ("Di", "6")


@pytest.mark.parametrize(
    ("built_in", "value", "text"),
    [*((each, 45352, "2024-03-01") for each in (27, 31, 36, 57, 58, 81)), (32, 0.5, "12:00:00"), (37, 45352, "45352")],
)
def test_the_built_in_date_formats_of_other_locales(saved, built_in, value, text):
    sheet = sheet_of([["name", "due"], ["Ann", value]])
    sheet["B2"].number_format = "0.00%"
    assert read_table(saved(sheet, ('numFmtId="10"', f'numFmtId="{built_in}"'))).rows == [["Ann", text]]


@pytest.mark.parametrize(
    ("minutes", "shown", "text"),
    [
        (-30, "[h]:mm:ss", "-0:30:00"),
        (-1501, "[h]:mm", "-25:01:00"),
        (-30, "h:mm", "-0:30:00"),
        (1501, "[m]", "25:01:00"),
    ],
)
def test_a_duration_keeps_its_sign(saved, minutes, shown, text):
    sheet = sheet_of([["name", "overtime"], ["Ann", timedelta(minutes=minutes)]])
    sheet["B2"].number_format = shown
    assert read_table(saved(sheet)).rows == [["Ann", text]]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "arrays", "objects"])
def test_a_wide_header_over_many_short_rows_is_refused_before_they_are_filled_up(saved, kind):
    header, rows = [f"c{at}" for at in range(5000)], [["x"]] * 3000
    if kind == "xlsx":
        path = saved(sheet_of([header, *rows]))
    elif kind == "csv":
        path = saved("\n".join(map(",".join, [header, *rows])).encode())
    else:
        items = [header, *rows] if kind == "arrays" else [dict.fromkeys(header, 1), *[{"c0": 1}] * len(rows)]
        path = saved(json.dumps(items).encode())
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match=r"a\.\w+.* 5,000 (columns|different keys)"):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 60_000_000  # Filled up, they take 120 MB.
    finally:
        tracemalloc.stop()


def test_the_limit_on_cells_counts_the_empty_ones(saved):
    with pytest.raises(UsageError, match="over 20,000,000 cells"):
        read_table(saved((",".join(f"c{at}" for at in range(900)) + "\nx" * 22_300).encode()))
