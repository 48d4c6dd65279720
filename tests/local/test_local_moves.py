from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import Step, ground
from webuncertainty.core.pages.observation import Line, Locator, Observation
from webuncertainty.nodes.policies.small.legal_actions import (
    MOST_CONTROLS,
    LegalAction,
    controls,
    untyped_moves,
    worded,
)

TEXT = st.lists(st.sampled_from(["a", '"', "\\", " in ", " with ", ", then click ", " → ", "[3]", "é"])).map("".join)


def page_of(*lines):
    return Observation("http://shop.test/", "Shop", list(lines))


def offered(*lines, task="Do it", done=()):
    return [str(move) for move in untyped_moves(controls(page_of(*lines), 4000), task, done)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["click", "type", "select"]), st.sampled_from(["link", "textbox"]), TEXT, TEXT, TEXT)
def test_the_record_of_a_move_is_retold_in_the_words_that_chose_it(op, role, name, context, value):
    line = Line(name, 1, role, context=context)
    move = LegalAction(op, line, None if op == "click" else f"{value}!")
    action = ground([Step(op=op, target=1, value=move.value)], page_of(line))
    assert list(map(worded, action.steps)) == [str(move)] and str(action) == str(move.step)


def test_other_steps_are_retold_without_a_password():
    pin = Locator(role="textbox", name="PIN", password=True)
    steps = [Step(op="type", element=pin, value="1234"), Step(op="press", value="Enter"), Step(op="back")]
    assert list(map(worded, steps)) == ['type "…" into "PIN"', 'press "Enter"', "back"]


def test_moves_that_cannot_help_are_not_offered():
    lines = [
        Line("Pay", 1, "button", ["disabled"]),
        Line("Behind", 2, "link", ["covered"]),
        Line("Post", 3, "radio", ["checked"]),
        Line("Gift", 4, "checkbox", ["checked"]),
        Line("News", 5, "checkbox", ["checked"]),
        Line("Size", 6, "combobox", value="S", options=["S", "M"]),
        Line("Find", 7, "searchbox", ["focused"], value="tea"),
        Line("Next", 8, "link"),
    ]
    done = ['click "Gift"', 'type "tea" into "Find"', 'click "Next"']
    assert offered(*lines, done=done) == ['click "News"', 'click "M"', 'press "Enter"', 'click "Next"']


def test_a_long_list_still_offers_the_option_that_the_task_names():
    countries = Line("Country", 1, "combobox", options=[f"Land {number}x" for number in range(200)])
    moves = offered(countries, task="Ship to land 187x")
    assert 'click "Land 187x"' in moves
    assert len(moves) == 20


def test_a_long_page_offers_the_controls_nearest_the_screen():
    moves = offered(*(Line(f"L{number}", number, "link", away=abs(number - 150)) for number in range(300)))
    assert len(moves) == MOST_CONTROLS
    assert 'click "L150"' in moves
