"""A name fits an element only as a whole."""

import pytest

from webuncertainty.core.pages.names import Name, fitting, nearest, parse_name
from webuncertainty.core.pages.observation import Line, Observation


def page_of(*lines):
    for number, line in enumerate(lines, 1):
        line.id, line.role = number, line.role or "button"
    return Observation("http://shop.test/", "", list(lines))


def test_only_a_name_that_is_spelt_like_a_line_is_split():
    for plain in ("Sign in", "Log in to shop", 'Search in "Inbox"', 'Delete "Q1"'):
        assert parse_name(plain) == Name(text=plain)
    assert parse_name("'Bob's' in 'Ann's list'") == Name(text="Bob's", within="Ann's list")
    for text in ("Edit", 'Say "hi" in "x"', "Item [3]", "C:\\", ""):
        name = Name(text=text, role="button", within="Invoice 17")
        assert parse_name(str(name)) == name


@pytest.mark.parametrize("shown", ["save", "SAVE:", "Save *", "💾 Save", "+ Save", "Save…", "Save ▾", "Ｓａｖｅ"])
def test_marks_around_a_name_do_not_count(shown):
    assert fitting(page_of(Line(shown)), "click", Name(text="Save"))


@pytest.mark.parametrize(
    ("given", "shown"),
    [("Save", "Save all"), ("Save", "Unsave"), ("C", "C++"), ("5", "< 5"), ("5", "-5"), ("+", "-"), ("", "*")],
)
def test_a_part_of_a_name_fits_nothing(given, shown):
    assert not fitting(page_of(Line(shown)), "click", Name(text=given))


@pytest.mark.parametrize(
    ("within", "row"),
    [("17", "170"), ("17", "1.17"), ("17", "17:30"), ("A-17", "A-17-2"), ("ann@x.test", "jo.ann@x.test")],
)
def test_a_part_of_a_word_is_no_place(within, row):
    page = page_of(Line("Edit", around=[f"Row {row}, paid"]), Line("Edit", around=[f"Row {within}, paid"]))
    assert [line.id for line in fitting(page, "click", Name(text="Edit", within=within))] == [2]


def test_an_op_sees_only_what_it_can_act_on_and_links_to_one_place_are_one():
    links = [Line("Search", role="link", href="http://shop.test/find") for _ in range(2)]
    page = page_of(Line("Search", role="textbox"), Line("Search", role="combobox", options=["All"]), *links)
    found = {op: [line.id for line in fitting(page, op, Name(text="Search"))] for op in ("type", "select", "click")}
    assert found == {"type": [1], "select": [2], "click": [1, 2, 3]}


def test_a_long_run_of_icons_takes_no_time():
    assert not fitting(page_of(Line("a" + " ★" * 90 + " b")), "click", Name(text="a"))


def test_the_nearest_hold_the_name_in_part():
    page = page_of(Line("Cancel"), Line("Save as draft"), Line("Save all"))
    assert [line.text for line in nearest(page, "click", Name(text="Save"))] == ["Save all", "Save as draft"]
