"""Reading replies, and the schema that is sent."""

import contextlib
import json
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from scripted import GOOD, Verdict

from webuncertainty.tools.model.replies import BadReply, read_object, read_prose
from webuncertainty.tools.model.schema import strict_schema

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
pieces = st.sampled_from([*"{}[]\"'\\:, \n", "```", "```json", "<think>", "</think>", "//", "reason", "é", "8"])
texts = st.lists(pieces, max_size=12).map("".join)
verdicts = st.builds(Verdict, reason=texts, score=st.floats(0, 10), notes=st.lists(texts, max_size=2))


class Move(BaseModel):
    op: Literal["click", "type"]
    target: int | None = Field(default=None, ge=0, description="An element's id.")
    default: str = Field(default="", max_length=9)


class Moves(BaseModel):
    moves: list[Move] = Field(max_length=5)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"Here's my verdict on [12]:\n```\n{GOOD}\n```\nI hope that {{this}} helps :-{{",
        f'<think>Maybe {{"reason": "no", "score": 0}}, or {{"reason": </think>{GOOD}',
        f'Maybe {{"reason": "no\n</think>\n{GOOD}',
        f'A draft: {{"reason": "no", "score": 0}}. Final: {GOOD}',
        f'{GOOD}\nThe page held {{"items": 1}}.',
        f"[12] is the cart, so: {GOOD}",
        f"\ufeff{GOOD}}}",
        f'{{"Verdict": {GOOD}}}',
        f"[{GOOD}]",
        "{'reason': 'The cart holds the lamp', 'score': 8,}",
        '{reason: "The cart holds the lamp", score: 8}',
        '{"reason": "The cart holds the lamp" "score": 8}',
        '{\n// why\n"reason": "The cart holds the lamp", "score": "8", "notes": null, "extra": True}',
        '{"reason": "The cart holds the lamp", "score": 8, "notes": ""}',
    ],
)
def test_a_sloppy_form_is_mended(text):
    assert read_object(text, Verdict) == Verdict(reason="The cart holds the lamp", score=8)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"reason": "I clicked "Save" and it worked", "score": 8}', 'I clicked "Save" and it worked'),
        ('{"reason": "two\nlines", "score": 8}', "two\nlines"),
        ("{'reason': 'a } in text', 'score': 8}", "a } in text"),
        ('{"reason": 404, "score": 8}', "404"),
        ('Verdict: {"reason": "The page says </think>", "score": 8}', "The page says </think>"),
    ],
)
def test_text_in_a_sloppy_reply_is_kept(text, reason):
    assert read_object(text, Verdict).reason == reason


def test_a_bare_list_and_a_lone_item_fill_the_only_list():
    click = Move(op="click", target=3)
    assert read_object('[{"op": "click", "target": 3}, {"op": "type"}]', Moves).moves == [click, Move(op="type")]
    assert read_object('{"moves": {"op": "click", "target": 3, "default": null}}', Moves).moves == [click]
    assert read_object("[]", Moves).moves == []


def test_an_element_id_in_prose_is_no_list():
    with pytest.raises(BadReply, match="no JSON object"):
        read_object("[12] is the button to click, then [13]", Moves)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("  ", "empty"),
        ("<think>The cart", "cut off"),
        (f'{GOOD} Or rather: {{"reason": "no", "sco', "cut off"),
        ("{}", "no JSON object with the fields reason, score, notes"),
        (json.dumps(strict_schema(Verdict)), "no JSON object"),
        ('{"reason": "ok"}', "score: Field required"),
        ('{"reason": "ok", "score": null}', "score: Field required"),
        ('{"reason": "ok", "score": "high"}', "score: Input should be a valid number"),
        ('{"reason": "ok", "score": NaN}', "NaN is not a number"),
        ('{"reason": ' + "[" * 5000 + "]" * 5000 + "}", "not valid JSON|valid string"),
    ],
    ids=range(10),
)
def test_content_is_never_guessed(text, why):
    with pytest.raises(BadReply, match=why):
        read_object(text, Verdict)


@seeded
@given(verdicts, st.sampled_from(["{}", "```json\n{}\n```", "<think>{{</think> {}", "Sure:\n{}\nDone."]))
def test_valid_json_is_read_exactly_whatever_its_strings_hold(verdict, frame):
    assert read_object(frame.format(verdict.model_dump_json()), Verdict) == verdict


@seeded
@given(verdicts, st.sampled_from([None, 2]))
def test_no_cut_off_object_is_accepted(verdict, indent):
    whole = verdict.model_dump_json(indent=indent)
    for end in range(len(whole)):
        with pytest.raises(BadReply):
            read_object(whole[:end], Verdict)


@settings(seeded, max_examples=300)
@given(texts, texts)
def test_noise_raises_nothing_but_bad_reply(before, inside):
    with contextlib.suppress(BadReply):
        assert 0 <= read_object(f'{before}{{"reason": {inside}, "score": 8}}', Verdict).score <= 10


def test_prose_loses_its_thinking_and_nothing_else():
    assert read_prose('<think>Hm.</think>\n[12] opens {"a"}.\n') == '[12] opens {"a"}.'


def test_the_schema_is_flat_and_strict_without_defaults_or_bounds():
    move = {
        "type": "object",
        "properties": {
            "op": {"type": "string", "enum": ["click", "type"]},
            "target": {"anyOf": [{"type": "integer"}, {"type": "null"}], "description": "An element's id."},
            "default": {"type": "string"},
        },
        "required": ["op", "target", "default"],
        "additionalProperties": False,
    }
    assert strict_schema(Moves) == {
        "type": "object",
        "properties": {"moves": {"type": "array", "items": move}},
        "required": ["moves"],
        "additionalProperties": False,
    }
