"""Finding a phrase, what an edit leaves in a field, and which option a label names."""

from importlib.resources import files

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import MOST_STEPS, Step, control_key, form_values, ground
from webuncertainty.core.errors import StepError
from webuncertainty.core.pages.choices import choose, fitting
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.pages.phrases import occurrences, only_occurrence, shared_ends

seeded = settings(derandomize=True, database=None, deadline=None)
texts = st.text("ab 5.(\n😀", max_size=12)
SHOWN = r"## Contact\nCall **us** on [555-0100](tel:555-0100)\nor write."


def page(value=SHOWN, *states):
    lines = [Line("Body", 1, "textbox", list(states), value), Line("Save", 2, "button")]
    return Observation("http://shop.test/edit", "Edit", lines)


def action(*steps, on=None):
    return ground([Step(op=name, target=target, value=value) for name, target, value in steps], on or page())


@pytest.mark.parametrize(
    ("phrase", "found"),
    [("555-0100", "555-0100"), ("call US", "Call us"), ("**us** on", "us on"), (r"Contact\nCall", "Contact\nCall")],
)
def test_a_phrase_is_found_as_a_model_may_copy_it(phrase, found):
    text = "Contact\nCall us on 555-0100, not 555-01009"
    assert text[slice(*only_occurrence(text, phrase))] == found


@seeded
@given(texts, texts, texts)
def test_a_phrase_that_is_there_is_found_and_nothing_else_is(before, phrase, after):
    assume(phrase.strip())
    found = occurrences(text := before + phrase + after, phrase)
    assert found
    assert all(text[start:end].split() == phrase.split() for start, end in found)


@seeded
@given(texts.filter(bool), texts.filter(bool))
def test_replacing_only_what_differs_gives_the_new_text(old, new):
    head, tail = shared_ends(old, new)
    assert head + tail < min(len(old), len(new))
    assert old[:head] + new[head : len(new) - tail] + old[len(old) - tail :] == new


@seeded
@given(st.sets(st.integers(-60, 600), min_size=1), st.integers(-60, 600))
def test_a_number_names_only_itself(numbers, wanted):
    options = {index: (str(number), str(index)) for index, number in enumerate(numbers)}
    assert [options[key][0] for key in fitting(options, str(wanted))] == ([str(wanted)] if wanted in numbers else [])


def test_only_a_remark_or_what_was_cut_off_may_be_left_out_of_a_label():
    options = dict(enumerate((label, "") for label in ("Papua New Guinea", "Guinea-Bissau", "Peru (+51)")))
    assert (choose(options, "peru"), choose(options, "Papua N…")) == (2, 0)
    with pytest.raises(StepError, match='"Papua New Guinea", "Guinea-Bissau"'):
        choose(options, "Guinea")


def test_an_edit_is_the_same_write_in_one_action_or_in_several():
    select, insert, save = ("select_text", 1, "555-0100"), ("insert", None, "555-0199"), ("click", 2, None)
    edited = SHOWN.replace("[555-0100]", "[555-0199]")
    assert form_values(action(select, insert, save), page()) == {'textbox "Body"': edited}
    selected = page(SHOWN, "focused", 'selection="555-0100"')
    keys = [
        control_key(action(select, insert, save), page()),
        control_key(action(insert, save, on=selected), selected),
        control_key(action(save), page(edited)),
    ]
    assert len(set(keys)) == 1


def test_other_edits_are_other_writes():
    edits = [
        *([("select_text", 1, phrase), ("insert", 1, text)] for phrase in ("us on", "write") for text in ("x", None)),
        *([("select_text", 1, phrase), ("press", 1, "Control+b")] for phrase in ("Call", "write")),
        [("insert", 1, "x")],
        [],
    ]
    assert len({control_key(action(*steps, ("click", 2, None)), page()) for steps in edits}) == len(edits)


def test_the_prompt_states_the_limit_of_steps():
    prompts = files("webuncertainty.prompts")
    assert f"at most {MOST_STEPS} steps" in (prompts / "actor.jinja").read_text("utf-8")
    assert f"up to {MOST_STEPS} steps" in (prompts / "_moves.jinja").read_text("utf-8")
