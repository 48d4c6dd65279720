"""The fast profile's short reply says all that the roles' own replies would."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.prompts.turn import Turn
from webuncertainty.tools.model.replies import BadReply, read_object


def candidate(**move):
    return read_object(json.dumps({"candidates": [{"confidence": 1} | move]}), Turn).candidates[0]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.none() | st.integers(0, 10**6), st.none() | st.text() | st.integers().map(str))
def test_a_short_step_keeps_its_target_and_its_value_apart(target, value):
    [step] = candidate(steps=[[part for part in ("type", target, value) if part is not None]]).steps
    assert (step.op, step.target, step.value) == ("type", target, value)


@pytest.mark.parametrize(
    ("steps", "meant"),
    [
        ([["type", "5", 42]], ("type", 5, "42")),
        ([["drag", 3, 7]], ("drag", 3, "7")),
        ([["scroll", None, "down"]], ("scroll", None, "down")),
        (["Click", 12], ("click", 12, None)),
        ([{"op": "click", "target": 12}], ("click", 12, None)),
    ],
)
def test_a_step_with_one_clear_meaning_is_taken(steps, meant):
    assert [(step.op, step.target, step.value) for step in candidate(steps=steps).steps] == [meant]


@pytest.mark.parametrize("move", [{"steps": [[]]}, {"steps": [["type", 1, "a", "b"]]}, {"steps": [], "write": "maybe"}])
def test_an_unclear_candidate_is_asked_for_again(move):
    with pytest.raises(BadReply):
        candidate(**move)


@pytest.mark.parametrize("flag", [{"write": "Yes"}, {"write": True}, {"irreversible": True}, {"write": "again"}])
def test_no_spelling_of_a_warning_is_lost(flag):
    read = candidate(steps=[["click", 1]], **flag)
    assert read.write == ("again" if flag == {"write": "again"} else "yes")


@pytest.mark.parametrize("nested", [True, False])
def test_an_ending_is_read_inside_end_or_beside_it(nested):
    end = {"status": "done", "answer": "7", "evidence": ["Total 7"], "delivered": ["answer"], "confidence": 0.9}
    analysis = read_object(json.dumps({"notes": []} | ({"end": end} if nested else end)), Turn).analysis()
    assert analysis.model_dump(include=set(end)) == end
