"""A request against what was typed."""

import html
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from writes.gate.strategies import encodings, seeded, words

from webuncertainty.core.pages.observation import Locator
from webuncertainty.core.writes.typed import Typed, compare

sentences = st.lists(words | st.sampled_from(["Пётр", "naïve", "東京", "a&b", "<x>"]), min_size=1, max_size=5).map(
    " ".join
)
ENVELOPES = {
    "as it is": lambda text: text,
    "in capitals": str.upper,
    "as HTML": lambda text: f"<p>{html.escape(text)}</p>",
    "as a document": lambda text: json.dumps({"blocks": [{"key": "a1", "text": text}]}),
}


def difference(text, fields, name=""):
    typed = Typed(Locator(role="textbox", name="Body", field=name), text, whole=True)
    (found,) = compare([typed], list(fields), "Body Save").values()
    return found


@seeded
@given(sentences, encodings, st.sampled_from(list(ENVELOPES)), st.sampled_from(["", "body"]))
def test_the_typed_text_is_found_in_any_envelope(text, encode, envelope, name):
    assert difference(text, encode({"body": ENVELOPES[envelope](text), "id": "7"}).fields, name) == ""


@seeded
@given(words, words, encodings, st.sampled_from(list(ENVELOPES)), st.sampled_from(["", "body"]))
def test_more_or_other_text_is_a_difference(text, junk, encode, envelope, name):
    assume(junk not in (text, "body", "save") and text not in ("p", "a", "key", "text", "blocks"))
    for sent in (junk, text + junk, f"{text} {junk}"):
        assert text in difference(text, encode({"body": ENVELOPES[envelope](sent)}).fields, name)


def test_a_second_block_that_the_editor_does_not_show_is_a_difference():
    blocks = [{"text": "Hello."}, {"text": "Hellotails.Hello"}]
    assert "Hellotails" in difference("Hello.", [("body", json.dumps({"blocks": blocks}))])


@pytest.mark.parametrize(
    ("typed", "sent", "same"),
    [
        ("2025550147", "(202) 555-0147", True),
        ("2025550147", "+12025550147", True),
        ("2025550147", "(202) 555-7014", False),
        ("1,250", "1250.00", True),
        ("12,50", "12.5", True),
        ("007", "7", True),
        ("100", "1000", False),
        ("2.50", "250", False),
        ("5", "-5", False),
        ("2027-03-05", "03/05/2027", True),
        ("2027-03-05", "2027-03-04T23:00:00Z", True),
        ("2027-03-05", "2027-04-05", False),
    ],
)
def test_a_format_is_no_difference_and_a_value_is(typed, sent, same):
    assert (difference(typed, [("value", sent)], "value") == "") == same
