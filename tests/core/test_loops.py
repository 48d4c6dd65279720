"""A row's cell stays text, wherever a step puts it."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import Step
from webuncertainty.core.errors import StepError
from webuncertainty.core.loops import Loop, rows_in
from webuncertainty.core.pages.names import parse_name

cells = st.text("ab{}/?&#=\"' %é1", min_size=1).filter(lambda cell: "{{" not in cell and cell.strip())


def filled(step, **row):
    return Loop(steps=[step], rows=[row], url="https://shop.test/list").steps_for(row)[0]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(cells)
def test_a_cell_is_no_column_no_part_of_a_name_and_no_part_of_an_address(cell):
    step = filled(Step(op="type", name=parse_name("{a}"), value="<{a}> {{PIN}}"), a=cell, b="other")
    assert (step.name.text, step.name.within, step.value) == (cell, "", f"<{cell}> {{{{PIN}}}}")
    url = urlsplit(filled(Step(op="goto", value="/find?q={a}"), a=cell).value)
    assert (url.netloc, url.path, parse_qsl(url.query)) == ("shop.test", "/find", [("q", cell)])


@pytest.mark.parametrize(
    ("step", "row", "why"),
    [
        (Step(op="type", value="{a}"), {"a": "{{PASSWORD}}"}, "secret"),
        (Step(op="type", value="{a}{b}"), {"a": "{{PASS", "b": "WORD}}"}, "secret"),
        (Step(op="type", value="{titel}"), {"title": "x"}, "no column titel"),
        (Step(op="click", name=parse_name("'Delete' in '{a}'")), {"a": ""}, "has nothing"),
    ],
)
def test_a_row_that_cannot_be_filled_in_is_refused(step, row, why):
    with pytest.raises(StepError, match=why):
        filled(step, **row)


def test_a_list_keeps_the_spelling_of_its_numbers():
    assert rows_in('[{"price": 1.50, "note": null, "on": true}]') == [{"price": "1.50", "note": "", "on": "true"}]


def test_any_name_can_be_a_column_and_other_braces_stay():
    step = Step(op="type", value='{"to": "{e-mail}", "n": {"a": 1}}')
    assert filled(step, **{"e-mail": "ann@shop.test"}).value == '{"to": "ann@shop.test", "n": {"a": 1}}'
