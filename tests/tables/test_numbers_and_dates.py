"""What a text means as a number or a date, in a table's column and in a replay."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency

from webuncertainty.core.values.formats import respell, same_value
from webuncertainty.core.values.mentions import literals, substitute
from webuncertainty.tools.tables.columns import typed_columns
from webuncertainty.tools.tables.table import Table, clean_cell


def typed(cells):
    return typed_columns(Table(["value"], [[clean_cell(cell)] for cell in cells]))[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["10.00", "50.00 CR", "20.00", "30.00", "5.00"],
        ["$10.00", "$50.00 CR", "$20.00", "$30.00"],
        ["10,00", "50,00 H", "20,00", "30,00"],
        ["10.00 Dr", "50.00 Dr"],
        ["410", "425¹", "431", "440"],
        ["410", "425①", "431", "440"],
        ["900", "1.2 K", "40", "7"],
        ["900", "1.2 Mio", "40", "7"],
        ["900", "1.5 kg", "40", "7"],
        ["5 m", "7 ms"],
        ["3 Mar", "12 Mar"],
        ["3 dec", "12 dec"],
        ["3 mars", "12 mars"],
        ["3 мая", "12 мая"],
        ["3 pm", "5 pm"],
    ],
    ids=lambda cells: cells[1],
)
def test_a_cell_is_a_number_only_if_all_of_its_text_is(cells):
    assert list(typed(cells).values) == cells


def test_the_model_is_told_which_cell_keeps_a_column_from_being_numbers():
    assert '"425¹"' in typed(["410", "425¹", "431", "440"]).column.note


def test_a_code_is_no_amount_though_it_begins_like_a_currency():
    assert list(typed(["TOP-10", "TOP-11"]).values) == ["TOP-10", "TOP-11"]


def test_a_column_that_shows_both_decimal_marks_settles_no_doubt_in_silence():
    assert '"1,234" was taken for' in typed(["1.5", "2.5", "3,5", "1,234"]).column.note


@pytest.mark.parametrize("locale", ["en_IN", "de_CH", "fr", "pt_BR", "nl", "sv", "pl", "ja", "he", "tr"])
def test_money_as_any_locale_writes_it(locale):
    draw = random.Random(locale)
    amounts = [Decimal(draw.randint(-(10**9), 10**9)) / 10 ** draw.choice([2, 2, 0]) for _ in range(30)]
    for currency in ("EUR", "USD", "CHF"):
        cells = [format_currency(each, currency, locale=locale) for each in amounts]
        assert typed(cells).values == list(map(float, amounts))


@pytest.mark.parametrize(
    "locale", ["en_GB", "de", "fr", "es", "pt", "it", "nl", "pl", "hr", "cs", "ru", "hu", "hi", "ko"]
)
def test_dates_as_any_locale_writes_them(locale):
    draw = random.Random(locale)
    days = [date(2020, 1, 1) + timedelta(draw.randrange(3000)) for _ in range(60)]
    for length in ("medium", "long"):
        assert typed([format_date(day, length, locale) for day in days]).values == list(map(str, days))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Montag, 4. März 2024 um 15:04", "5. April 2024"], ["2024-03-04 15:04:00", "2024-04-05"]),
        (["5 listopada 2024", "6 marca 2024"], ["2024-11-05", "2024-03-06"]),
        (["5 listopada 2024", "6 ožujka 2024"], ["2024-10-05", "2024-03-06"]),
        (["01.02.2024", "12.25.2024"], ["2024-01-02", "2024-12-25"]),
        (["01.02.2024", "03.04.2024"], ["2024-02-01", "2024-04-03"]),
        (["5 listopada 2024", "6 listopada 2024"], None),
        (["Order 12/31/2024", "Order 11/30/2024"], None),
    ],
)
def test_a_column_settles_a_date_that_may_be_two_days_or_stays_text(cells, values):
    assert list(typed(cells).values) == (values or cells)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("5 kg", "5"),
        ("$5", "5"),
        ("(5)", "-5"),
        ("425¹", "4251"),
        ("1e+03", "1000"),
        ("3 set", "3 Sep"),
        ("5 listopada 2027", "2027-11-05"),
        ("2027-03-05 10:00", "2027-03-05"),
        ("1,2", "12"),
        ("-" + "1" * 40, "-" + "1" * 39 + "2"),
    ],
)
def test_values_that_only_resemble_each_other_are_not_the_same(one, other):
    assert not same_value(one, other)


def test_a_replay_finds_and_writes_a_date_in_the_language_that_it_was_given_in():
    assert respell("2027-03-05", "5. März 2027", "2027-10-21") == "21. Oktober 2027"
    assert respell("5 de marzo de 2027", "2027-03-05", "1 de julio de 2027") == "2027-07-01"
    assert substitute("Fällig am 5. März 2027", {"2027-03-05": "2027-12-01"}) == "Fällig am 1. Dezember 2027"
    assert literals("Buy 2 kettles 2027 on 2 May, 3 pro or 4 juin 2027") == ["2", "2027", "2 May", "3", "4 juin 2027"]
