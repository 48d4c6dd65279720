from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.tools.browser.collecting.assembling import assemble
from webuncertainty.tools.browser.collecting.pages import Pages
from webuncertainty.tools.tables.columns import typed_columns
from webuncertainty.tools.tables.filling import with_list
from webuncertainty.tools.tables.table import Table

QUICK = settings(max_examples=100, derandomize=True, deadline=None)


def typed(cells, name="value", mark=""):
    return typed_columns(Table([name], [[cell] for cell in cells], decimal_mark=mark))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "-$5", "$-5.25", "($7.00)", "$(8.00)", "—", ""], [1234.5, -5, -5.25, -7, -8, None, None]),
        (["1.234,50 €", "1.234 €", "−0,99 €", "12,- €"], [1234.5, 1234, -0.99, 12]),
        (["1 234,5", "12", "3,25-"], [1234.5, 12, -3.25]),
        (["CHF 1’234.50", "CHF 7"], [1234.5, 7]),
        (["₹1,23,456", "₹5"], [123456, 5]),
        (["15%", "+0.5 %", "n/a"], [15, 0.5, None]),
        (["1 day", "12 days"], [1, 12]),
        (["1.5E+03", "１２", ".5", "0.125"], [1500, 12, 0.5, 0.125]),
    ],
)
def test_an_amount_is_a_number_however_it_is_spelt(cells, values):
    [column] = typed(cells)
    assert list(column.values) == values


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("value", ["01234", "90210"]),
        ("value", ["12345678901234567890", "1"]),
        ("order_number", ["100001", "100002"]),
        ("version", ["1.10", "1.0"]),
        ("value", ["+44 207 946 000", "+1 555 123 456"]),
        ("value", ["HG001", "#12", "1.2.3"]),
        ("value", ["12 Baker", "5 High"]),
        ("value", ["1 kg", "500 g"]),
        ("value", ["01/02/2024", "03/04/2024"]),
        ("value", ["13/02/2024", "02/13/2024", "01/02/2024", "03/04/2024", "14/01/2024"]),
    ],
)
def test_ids_and_what_is_unclear_stay_text(name, cells):
    assert [list(column.values) for column in typed(cells, name)] == [cells]


@pytest.mark.parametrize(
    ("cells", "mark", "values", "note"),
    [
        (["1,234", "5"], "", [1234, 5], '"1,234" was taken for 1234'),
        (["1,234", "5"], ",", [1.234, 5], '"1,234" was taken for 1.234'),
        (["$5", "€6"], "", [5, 6], "MIXED currencies"),
        (["$5", "Free"], "", [5, None], 'NULL in 1 row with a text such as "Free"'),
    ],
)
def test_a_guess_or_a_loss_is_told_and_the_text_is_kept(cells, mark, values, note):
    numbers, written = typed(cells, mark=mark)
    assert (list(numbers.values), written.column.name, written.values) == (values, "value_text", cells)
    assert note in numbers.column.note


def test_times_of_day():
    cells = ["Jan. 5, 2025, 3:04 p.m.", "Sept. 9, 2025, noon", "May 1, 2025, 12 a.m.", "2025-03-01T09:00:00.5+0530"]
    expected = ["2025-01-05 15:04:00", "2025-09-09 12:00:00", "2025-05-01 00:00:00", "2025-03-01 09:00:00+05:30"]
    assert typed(cells)[0].values == expected


@QUICK
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "USD {}", "{} zł"]),
)
def test_any_amount_in_any_spelling(cents, marks, form):
    amounts = [Decimal(each) / 100 for each in cents]
    cells = [form.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks))) for amount in amounts]
    assert typed(cells)[0].values == list(map(float, amounts))


@QUICK
@given(
    st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1)), max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%A, %B %d, %Y"]),
)
def test_any_date_in_any_spelling_once_one_shows_the_order(dates, form):
    dates = [*dates, date(2024, 1, 31)]
    assert typed([each.strftime(form) for each in dates])[0].values == list(map(str, dates))


@QUICK
@given(st.lists(st.sampled_from("aab"), min_size=1, max_size=12), st.integers(1, 4), st.booleans())
def test_paging_keeps_each_row_once(letters, size, cumulative):
    """Only the first row of each page is sure to differ, so equal rows meet within pages and across them."""
    texts = [str(at) if at % size == 0 else letter for at, letter in enumerate(letters)]
    shown = [texts[0 if cumulative else start : start + size] for start in range(0, len(texts), size)]
    pages = Pages()
    for at, page in enumerate([*shown, *[shown[-1]] * 30]):  # The server answers any later page with the last.
        if at:
            pages.turn()
        pages.add([[("1", text, "")] for text in page], {"1": "Text"}, "")
        if at and not pages.accept_page():
            break
    assert [row[0] for row in assemble(pages, is_table=True).rows] == texts


def test_a_list_takes_the_names_and_types_of_its_schema():
    town = {"type": "object", "properties": {"zip": {"type": "string"}}}
    fields = {"orderId": {"type": "integer"}, "paid": {"type": "boolean"}, "note": {"type": "string"}, "town": town}
    fields["total"] = {"anyOf": [{"type": "number"}, {"type": "null"}]}
    lists = {"orders": {"type": "array", "items": {"$ref": "#/$defs/Order"}}, "ids": {"items": {"type": "string"}}}
    schema = {"properties": lists, "$defs": {"Order": {"properties": fields, "required": ["total"]}}}
    columns, rows = (
        ["order_id", "paid", "total", "note", "town.zip"],
        [["7", "yes", 0.1 + 0.2, 5, "01"], [8, 0, None, None, None]],
    )
    assert with_list({"n": 2}, "orders", columns, rows, schema) == {
        "n": 2,
        "orders": [
            {"orderId": 7, "paid": True, "total": 0.3, "note": "5", "town": {"zip": "01"}},
            {"orderId": 8, "paid": False, "total": None, "note": "", "town": {"zip": ""}},
        ],
    }
    assert with_list(None, "/ids", ["id"], [[7]], schema) == {"ids": ["7"]}
    with pytest.raises(ValueError, match="no list at 'n'"):
        with_list({}, "n", ["id"], [], schema)
