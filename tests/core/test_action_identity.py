"""Tying steps to elements, and telling when two actions are the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import MOST_STEPS, OPS, Step, control_key, ground
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.votes import is_same_move, tally

seeded = settings(derandomize=True, database=None, deadline=None)
NAME, PASSWORD, GIFT, SMALL, LARGE, SAVE, DELETE, OTHER_DELETE, HELP, OTHER_HELP = range(1, 11)


def form(name=None, checked=(), shift=0, url="http://shop.test/order"):
    lines = [
        Line("Name", role="textbox", value=name),
        Line("Password", role="textbox", states=["type=password"]),
        Line("Gift", role="checkbox"),
        Line("Small", role="radio", field_name="size"),
        Line("Large", role="radio", field_name="size"),
        Line("Save", role="button"),
        Line("Delete", role="button"),
        Line("Delete", role="button"),
        Line("Help", role="link", href="http://shop.test/help"),
        Line("Help", role="link", href="http://shop.test/help"),
    ]
    for number, line in enumerate(lines, start=1):
        line.id = number + shift
        line.states += ["checked"] if number in checked else []
    return Observation(url, "Order", lines, document="first load")


def step(op, target=None, value=None):
    return Step(op=op, target=target, value=value)


def click(target):
    return step("click", target)


def act(*steps):
    return ground(steps, form())


def merge_duplicates(proposed):
    return tally([proposed], form())


def key(page, *steps):
    return control_key(ground(steps, page), page)


values = st.sampled_from([None, "", "Ada", "3", "99", "²", "-1", "9" * 5000]) | st.text(max_size=5)
steps = st.builds(step, st.sampled_from([*OPS, "fly", ""]), st.none() | st.integers(-1, 12), values)
few_steps = st.builds(step, st.sampled_from(["click", "hover"]), st.integers(5, 11))
proposals = st.lists(st.tuples(st.lists(few_steps, max_size=2).map(lambda each: act(*each)), st.floats(0, 1)))


def test_a_step_is_tied_to_what_its_element_means():
    action = act(step("type", NAME, "Ada"), step("drag", GIFT, str(SAVE)))
    assert str(action) == 'type textbox "Name" with "Ada", then drag checkbox "Gift" onto button "Save"'
    assert (action.problem, action.document) == ("", "first load")
    assert action.key == ground([step("type", NAME + 50, "Ada"), step("drag", GIFT + 50, "56")], form(shift=50)).key


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        (click(99), "there is no element 99 on the page"),
        (click(0), "there is no element 0 on the page"),
        (step("drag", GIFT, "99"), "there is no element 99 on the page"),
        (step("fly", SAVE), 'there is no op "fly"'),
        (step("click"), "click needs a target"),
        (step("type", value="Ada"), "type needs a target"),
        (step("goto", value=""), "goto needs a value"),
    ],
)
def test_a_step_that_cannot_be_performed_says_why(wrong, problem):
    assert act(click(GIFT), wrong).problem == problem


def test_the_number_of_steps_is_bounded():
    assert not act().problem and not act(*[click(GIFT)] * MOST_STEPS).problem
    assert "at most" in act(*[click(GIFT)] * (MOST_STEPS + 1)).problem


def test_filler_that_a_strict_schema_forces_on_a_model_is_dropped():
    assert act(step("back", 99, "now")) == act(step("back"))
    assert act(step("click", SAVE, "")) == act(click(SAVE))
    assert act(step("switch_tab", 2)) == act(step("switch_tab", value="2"))
    assert act(step("type", NAME)).steps[0].value == ""


def test_a_typed_password_is_not_shown_but_a_placeholder_is():
    assert "hunter2" not in str(act(step("type", PASSWORD, "hunter2")))
    assert "{{PASSWORD}}" in str(act(step("type", PASSWORD, "{{PASSWORD}}")))


@seeded
@given(st.lists(steps, max_size=4))
@pytest.mark.slow
def test_any_steps_are_grounded_or_refused_and_left_as_they_were(proposed):
    before, action = [each.model_copy() for each in proposed], act(*proposed)
    assert proposed == before and len(action.steps) == len(proposed) and "\n" not in str(action) + action.problem
    if not action.problem:
        assert all(each.element or each.target is None for each in action.steps)
        assert act(*action.steps) == action


def test_a_duplicate_keeps_the_first_place_the_top_confidence_and_any_warning():
    save, gift = act(click(SAVE)), act(click(GIFT))
    flagged = save.model_copy(update={"irreversible": True})
    assert merge_duplicates([(save, 0.3), (gift, 0.5), (flagged, 0.2), (save, 0.6)]) == [(flagged, 0.6), (gift, 0.5)]


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (click(HELP), click(OTHER_HELP), 1),
        (click(DELETE), click(OTHER_DELETE), 2),
        (step("drag", GIFT, str(DELETE)), step("drag", GIFT, str(OTHER_DELETE)), 2),
        (step("type", NAME, "Ada"), step("type", NAME, "ada"), 2),
        (click(98), click(99), 2),
    ],
)
def test_look_alikes_merge_only_as_links_to_one_place(one, other, count):
    assert len(merge_duplicates([(act(one), 0.5), (act(other), 0.5)])) == count


@seeded
@given(proposals)
def test_repeating_candidates_changes_nothing_and_no_action_is_lost(proposed):
    merged = merge_duplicates(proposed)
    assert merge_duplicates(proposed + proposed[::-1]) == merge_duplicates(merged) == merged
    assert all(sum(is_same_move(kept, action, form()) for kept, _ in merged) == 1 for action, _ in proposed)


def test_a_control_with_the_same_values_has_one_key_however_they_got_there():
    at_once = key(form(), step("type", NAME, "Ada"), click(GIFT), click(SAVE))
    assert key(form(), click(GIFT), step("type", NAME, "Bo"), step("type", NAME, "Ada"), click(SAVE)) == at_once
    assert key(form("Ada", [GIFT], shift=50), click(SAVE + 50)) == at_once
    assert key(form("Ada", [GIFT], url="http://shop.test/order?csrf_token=1"), click(SAVE)) == at_once


@pytest.mark.parametrize(
    ("page", "changes", "same_as"),
    [
        (form("Ada", [GIFT]), [step("type", NAME, ""), click(GIFT)], form()),
        (form(), [click(GIFT), click(GIFT)], form()),
        (form(checked=[GIFT]), [click(GIFT), click(GIFT)], form(checked=[GIFT])),
        (form(checked=[SMALL]), [click(LARGE)], form(checked=[LARGE])),
        (form(), [step("type", PASSWORD, "")], form()),
    ],
)
def test_a_value_that_was_undone_leaves_no_mark_on_the_key(page, changes, same_as):
    assert key(page, *changes, click(SAVE)) == key(same_as, click(SAVE))


def test_another_value_control_or_page_has_another_key():
    pages = [form(), form("Ada"), form("Bo"), form(checked=[GIFT]), form(url="http://shop.test/order?id=2")]
    assert len({key(page, click(control)) for page in pages for control in (SAVE, DELETE)}) == 10
